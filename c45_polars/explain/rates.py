"""Each node or rule's rate of one class or mean of a number, in training; and its own answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from c45_kernels.layout import LEAF, Array
from c45_polars.explain.numbers import amount, counted, factor, percent, quantity, signed, times
from c45_polars.model.model import Member, Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree
from c45_polars.model.words import value_text

_NOTICEABLE = 0.005  # between a probability and a rate


def is_reweighted(member: Member) -> bool:
    """Whether its counts are those of boosting, which say nothing true of the cases."""
    return isinstance(member, RuleSet) and member.reweighted


def all_cases(model: Model, member: Member) -> float:
    """What a share is a share of. A tree may have seen only a sample of the table."""
    return float(member.weight[0] if isinstance(member, Tree) else model.task.cases)


@dataclass(frozen=True)
class Measure:
    """What a group's *rate* is: its share of one class, or its mean of a number."""

    heading: str
    label: str  # the class, if it is one
    overall: float
    text: Callable[[float | None], str]
    has_lift: bool  # a ratio of means says nothing if the number can be negative


def measure_of(model: Model, interest: int) -> Measure:
    task = model.task
    if isinstance(task, Regression):
        # Rare events' rates are far smaller than their spread.
        text = partial(quantity, spread=min(task.spread, task.mean) if task.loss.power else task.spread)
        return Measure("Mean", "", task.mean, text, task.lowest >= 0 and task.mean > 0)
    return Measure("Rate", value_text(task.labels[interest]), float(task.prior[interest]), percent, True)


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


def step_text(model: Model) -> Callable[[float], str]:
    """For what a tree adds to a sum."""
    if not isinstance(model.task, Regression):
        return signed
    return factor if model.task.loss.power else amount


def verdict_texts(model: Model, member: Member) -> list[str]:
    """What each node or rule answers: a class, a number, or its step in a sum."""
    if isinstance(member, Tree) and model.adds_amounts:
        if model.leaves_answer:
            return list(map(measure_of(model, 0).text, model.numbers_at(member).tolist()))
        return list(map(step_text(model), member.amounts.values.tolist()))
    if isinstance(model.task, Regression):
        return [""] * len(member.weight)
    names = list(map(value_text, model.classes.labels))
    return [names[label] for label in model.labels_of(member).tolist()]


def rates_of(model: Model, member: Member, interest: int) -> Rates:
    cases, measure = real_cases(member), measure_of(model, interest)
    with np.errstate(invalid="ignore", divide="ignore"):
        if isinstance(model.task, Regression) and not isinstance(member, RuleSet):
            rate, overall = member.sums.actual / member.sums.exposed, measure.overall
        else:
            rate = model.cases_of(member, interest) / cases
            overall = float(rate[0]) if isinstance(member, Tree) else measure.overall
        lift = rate / overall
    return Rates(measure.label, overall, cases, cases / all_cases(model, member), rate, lift)


def has_answers(model: Model) -> bool:
    """Whether one leaf or rule gives a row the model's whole answer."""
    member = model.members[0]
    decides = isinstance(member, Tree) or (isinstance(member, RuleSet) and member.ordered)
    return decides and model.leaves_answer and len(model.members) == 1


def answers_of(model: Model, labels: Array | int) -> Array:
    """The model's probability of a class, or its number, at each node or rule. It must `has_answers`."""
    member = model.members[0]
    assert not isinstance(member, Scorecard)
    if isinstance(member, Tree) and model.adds_amounts:
        return model.numbers_at(member)
    return member.outputs.of_class(labels)


def answers_differ(model: Model) -> bool:
    """Whether the model's answers are not just its leaves' or rules' rates in training."""
    if not has_answers(model) or isinstance(model.task, Regression):
        return has_answers(model)
    member = model.members[0]
    labels, answering = model.labels_of(member), member.weight > 0
    if isinstance(member, Tree):
        answering &= member.kind == LEAF
    rates = model.cases_of(member, labels)[answering] / member.weight[answering]
    return bool((np.abs(answers_of(model, labels)[answering] - rates) > _NOTICEABLE).any())
