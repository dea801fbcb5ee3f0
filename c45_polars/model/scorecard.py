"""A scorecard: a base, and rules whose points add up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.schema import Attribute
from c45_polars.model.condition import Condition, thresholds_of
from c45_polars.model.weights import ClassWeights, TargetSums


@dataclass(frozen=True, eq=False)
class CasesBySum:
    """How the training cases scored, on a card of two classes."""

    sums: Array  # int64: of the points of the rules that a case meets, without the base
    counts: ClassWeights  # a row for each sum


@dataclass(frozen=True, eq=False)
class Bins:
    """A card of single conditions, restated: a case is in one bin of each column, and gets its points."""

    conditions: list[tuple[Condition, ...]]  # a column's bins lie together
    points: Array  # int64 [bins, classes]
    counts: ClassWeights


def by_column(rule: Iterable[Condition], attributes: list[Attribute]) -> dict[str, list[Condition]]:
    parts: dict[str, list[Condition]] = {}
    for condition in rule:
        parts.setdefault(attributes[condition.attribute].source.name, []).append(condition)
    return parts


@dataclass(frozen=True, eq=False)
class Scorecard:
    """`points` and `seen` have one more row than there are rules: the base's, which every case meets.

    With two classes, only the class of interest has points. A number's are amounts, or the logs of factors.
    """

    conditions: list[tuple[Condition, ...]]
    points: Array  # int64 [rules + 1, classes], or float64 [rules + 1, 1] for a number
    seen: ClassWeights | TargetSums  # the training cases that meet each rule
    by_sum: CasesBySum | None = None
    # For each rule and column, the share of the training cases that meet its conditions on that column.
    shares: list[dict[str, float]] | None = None
    bins: Bins | None = None

    @property
    def counts(self) -> ClassWeights:
        """Of a card for classes."""
        assert isinstance(self.seen, ClassWeights)
        return self.seen

    @property
    def sums(self) -> TargetSums:
        """Of a card for a number."""
        assert isinstance(self.seen, TargetSums)
        return self.seen

    @property
    def weight(self) -> Array:
        return self.seen.totals

    @property
    def strengths(self) -> Array:
        """How far each rule moves a case that meets it."""
        own = self.points[:-1]
        return np.asarray(np.ptp(own, axis=1) if own.shape[1] > 1 else np.abs(own[:, 0]))

    @property
    def size(self) -> int:
        return len(self.conditions)

    @property
    def factors(self) -> list[float]:
        """Of a card under a log link. They were round, and their logarithms may have lost a last digit."""
        return [float(f"{factor:.12g}") for factor in np.exp(self.points[:, 0]).tolist()]

    def with_counts_scaled(self, factors: Array) -> "Scorecard":
        """With each class's cases times its factor, and the same answers."""
        by_sum = self.by_sum and CasesBySum(self.by_sum.sums, self.by_sum.counts.scaled(factors))
        bins = self.bins and replace(self.bins, counts=self.bins.counts.scaled(factors))
        return replace(self, seen=self.counts.scaled(factors), by_sum=by_sum, bins=bins)

    def tests(self) -> dict[int, Array]:
        """Each tested attribute's thresholds."""
        return thresholds_of(self.conditions)

    def importances(self, attributes: int) -> Array:
        """How far each attribute's rules move a case's points from the average, summed over the cases."""
        total, met = np.zeros(attributes), self.weight[:-1] / self.weight[-1]
        moved = self.strengths * met * (1 - met)
        for rule, own in zip(self.conditions, moved, strict=True):
            tested = list({condition.attribute for condition in rule})
            total[tested] += own / len(tested)
        return total
