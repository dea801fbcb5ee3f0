"""Each leaf or rule's cases in training and on another table."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from c45_kernels.layout import LEAF, Array
from c45_polars.explain.intervals import rate_with_interval
from c45_polars.explain.tables import listed_part, numbered, rules_table
from c45_polars.model.model import Member, Model
from c45_polars.model.predictor import Batch
from c45_polars.model.rules import RuleSet
from c45_polars.model.tree import Tree


@dataclass(frozen=True)
class SegmentCases:
    """The cases that one member's nodes or rules answer for. It adds up over batches."""

    cases: Array
    positives: Array  # those of the class of interest
    squares: Array  # of their weights
    all_cases: float

    def __add__(self, other: "SegmentCases") -> "SegmentCases":
        return SegmentCases(
            self.cases + other.cases,
            self.positives + other.positives,
            self.squares + other.squares,
            self.all_cases + other.all_cases,
        )

    @property
    def shares(self) -> Array:
        return np.asarray(self.cases / self.all_cases)


def cases_in(batch: Batch, trial: int, positive: Array, weights: Array, squares: Array) -> SegmentCases:
    """A row counts in part at each leaf that it reaches, and in full at each rule that it meets."""
    member = batch.model.members[trial]
    own_cases, own_positives, own_squares = np.zeros((3, len(member.weight)))
    for found in batch.visits(trial):
        rows, nodes = found["row"].astype(np.intp), found["node"].astype(np.intp)
        part = found["weight"] if isinstance(member, Tree) else 1.0
        cases = weights[rows] * part
        np.add.at(own_cases, nodes, cases)
        np.add.at(own_positives, nodes, cases * positive[rows])
        np.add.at(own_squares, nodes, squares[rows] * part**2)
    return SegmentCases(own_cases, own_positives, own_squares, float(weights.sum()))


def divides_cases(member: Member) -> bool:
    """Whether no case is counted twice, as it is by rules that overlap."""
    return isinstance(member, Tree) or (isinstance(member, RuleSet) and member.ordered)


def training_cases(model: Model, member: Member, interest: int) -> SegmentCases:
    """From the stored counts, whose weights are taken as numbers of cases."""
    cases = member.weight
    if isinstance(member, Tree):
        total = float(cases[0])
        cases = np.where(member.kind == LEAF, cases, 0.0)
    else:
        total = float(model.classes.weights.sum())
    return SegmentCases(cases, model.cases_of(member, interest), cases, total)


def _figures(member: Member, training: SegmentCases, now: SegmentCases) -> pl.DataFrame:
    own = numbered(member)
    rate, low, high = rate_with_interval(now.positives[own], now.cases[own], now.squares[own])
    with np.errstate(invalid="ignore"):
        training_rate = training.positives[own] / training.cases[own]
    figures = {
        "training_share": training.shares[own],
        "training_rate": training_rate,
        "cases": now.cases[own],
        "share": now.shares[own],
        "rate": rate,
        "rate_low": low,
        "rate_high": high,
    }
    return pl.DataFrame(figures, nan_to_null=True)


def segmented(model: Model) -> Model:
    """With the members whose leaves or rules are segments."""
    return listed_part(model) if model.adds_amounts else model


def segments_table(model: Model, interest: int, segment_cases: list[SegmentCases]) -> pl.DataFrame:
    model = segmented(model)
    figures = pl.concat(
        _figures(member, training_cases(model, member, interest), cases)
        for member, cases in zip(model.members, segment_cases, strict=True)
    )
    return rules_table(model).select("trial", "rule", "conditions").hstack(figures)
