"""How common one class is at each node or rule, in training."""

from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import Array
from c45_polars.explain.numbers import counted, percent, signed, times
from c45_polars.model.model import Member, Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.tree import Tree
from c45_polars.model.words import value_text


def is_reweighted(member: Member) -> bool:
    """Whether its counts are those of boosting, which say nothing true of the cases."""
    return isinstance(member, RuleSet) and member.reweighted


def all_cases(model: Model, member: Member) -> float:
    """What a share is a share of. A tree may have seen only a sample of the table."""
    return float(member.weight[0] if isinstance(member, Tree) else model.classes.weights.sum())


@dataclass(frozen=True)
class Rates:
    label: str
    overall: float
    cases: Array  # this and the rest have one value for each node or rule; NaN if it was not saved
    share: Array
    rate: Array  # NaN without cases
    lift: Array

    def text(self, row: int) -> str:
        if np.isnan(self.cases[row]):
            return "cases not saved"
        if not self.cases[row]:
            return "no cases"
        return (
            f"{percent(self.rate[row])} {self.label}, lift {times(self.lift[row])}, "
            f"{counted(self.cases[row], 'case', 'cases')} ({percent(self.share[row])})"
        )


def real_cases(member: Member) -> Array:
    return np.full(len(member.weight), np.nan) if is_reweighted(member) else member.weight


def verdict_texts(model: Model, member: Member) -> list[str]:
    """What each node or rule answers: a class, or the amount that it adds."""
    if isinstance(member, Tree) and model.adds_amounts:
        return list(map(signed, member.amounts.values.tolist()))
    names = list(map(value_text, model.classes.labels))
    return [names[label] for label in model.labels_of(member).tolist()]


def rates_of(model: Model, member: Member, interest: int) -> Rates:
    cases = real_cases(member)
    with np.errstate(invalid="ignore", divide="ignore"):
        rate = model.cases_of(member, interest) / cases
        overall = float(rate[0] if isinstance(member, Tree) else model.classes.prior[interest])
        lift = rate / overall
    share = cases / all_cases(model, member)
    return Rates(value_text(model.classes.labels[interest]), overall, cases, share, rate, lift)
