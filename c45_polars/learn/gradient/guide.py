"""What binning may know of the targets."""

from dataclasses import dataclass

import numpy as np

from c45_kernels.gradient.binning import tally_codes
from c45_kernels.layout import Array
from c45_polars.data.exact import on_grid

MOST_LABELS = 8  # that are told apart in placing cuts, and that get pools of their own
_RANGE_ENDS = (0.05, 0.25, 0.5, 0.75, 0.95)  # quantiles of a numeric target


@dataclass(frozen=True)
class Guide:
    """For some rows. Its sums are exact, so they may be added in any order."""

    first: int  # the number of the first row
    labels: Array  # uint8: the class, though rare ones share a number; or a range of the target
    label_count: int
    weights: Array  # float32, in cases
    pooled_by: dict[int, Array]  # for some outputs, the cases' targets
    reach: float  # the sizes of those, weighted, add up to no more than this in the whole table
    counted: bool  # a row of weight k is k cases
    seed: int

    def tallies(self, codes: Array, size: int) -> Array:
        """float64 [codes, labels]."""
        tallies = np.zeros((size, self.label_count))
        tally_codes(codes, self.labels, self.weights, tallies)
        return tallies


def _summable(weights: Array, total: float) -> Array:
    return weights if (weights == 1).all() else on_grid(weights, total, np.ceil).astype(np.float32)


@dataclass(frozen=True)
class ClassGuiding:
    """With two classes there is one output, for class 1."""

    totals: Array  # each class's cases in the whole table
    counted: bool
    seed: int

    def guide(self, first: int, labels: Array, weights: Array) -> Guide:
        total, count = float(self.totals.sum()), 2
        if len(self.totals) <= 2:
            own = labels.astype(np.uint8)
            pooled_by = {0: own}
        else:
            commonest = np.argsort(-self.totals, kind="stable")[:MOST_LABELS]
            label_of = np.full(len(self.totals), len(commonest) - 1, np.uint8)
            label_of[commonest] = np.arange(count := len(commonest))
            own, pooled_by = label_of[labels], {int(label): labels == label for label in commonest}
        return Guide(first, own, count, _summable(weights, total), pooled_by, total, self.counted, self.seed)


def range_ends(sample: Array) -> Array:
    """From some of the targets. The ranges are narrower in the tails."""
    return np.unique(np.sort(sample)[(np.array(_RANGE_ENDS) * len(sample)).astype(np.intp)])


@dataclass(frozen=True)
class NumberGuiding:
    """The labels are ranges of the number."""

    ends: Array
    weight: float  # of the whole table
    reach: float
    counted: bool
    seed: int

    def guide(self, first: int, targets: Array, weights: Array) -> Guide:
        labels = np.zeros(len(targets), np.uint8)
        for end in self.ends:
            labels += targets > end
        weights, count = _summable(weights, self.weight), len(self.ends) + 1
        return Guide(first, labels, count, weights, {0: targets}, self.reach, self.counted, self.seed)
