"""Attributes as columns of bytes. Bin 0 is unknown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from c45_kernels.gradient.binning import tally_codes, write_bins
from c45_kernels.gradient.layout import MOST_BINS
from c45_kernels.layout import Array
from c45_polars.data.sampling import sampled_rows
from c45_polars.learn.gradient.edges import FINE_BINS, bin_ends, quantile_ends
from c45_polars.learn.gradient.pools import pooled

_MOST_LABELS = 8  # that are told apart in placing cuts, and that get pools of their own
_RANGE_ENDS = (0.05, 0.25, 0.5, 0.75, 0.95)  # quantiles of a numeric target
_FEWEST_CASES, _HEAVY_SHARE = 20, 0.005  # of one among very many categories, for a bin of its own


@dataclass(frozen=True, eq=False)
class Column:
    """What its bins stand for. An attribute with very many categories has more than one."""

    attribute: int
    bins: int  # besides unknown
    ordered: bool
    bin_of_code: Array  # uint8
    pooled_for: int | None = None  # the output by whose mean its bins are pools, in rising order
    thresholds: Sequence[object] = ()  # of a number: the highest value of each bin but the last


@dataclass(frozen=True)
class Guide:
    """What binning may know of the targets."""

    labels: Array  # uint8: the class, though rare ones share a number; or a range of the target
    label_count: int
    weights: Array  # float32, in cases
    pooled_by: dict[int, Array]  # for some outputs, the cases' targets
    counted: bool  # a row of weight k is k cases
    seed: int

    def tallies(self, codes: Array, size: int) -> Array:
        """float64 [codes, labels]."""
        tallies = np.zeros((size, self.label_count))
        tally_codes(codes, self.labels, self.weights, tallies)
        return tallies


def class_guide(labels: Array, classes: int, weights: Array, counted: bool, seed: int) -> Guide:
    """With two classes there is one output, for class 1."""
    if classes <= 2:
        own = labels.astype(np.uint8)
        return Guide(own, 2, weights, {0: own}, counted, seed)
    commonest = np.argsort(-np.bincount(labels, weights), kind="stable")[:_MOST_LABELS]
    label_of = np.full(classes, len(commonest) - 1, np.uint8)
    label_of[commonest] = np.arange(len(commonest))
    pooled_by = {int(label): labels == label for label in commonest}
    return Guide(label_of[labels], len(commonest), weights, pooled_by, counted, seed)


def number_guide(targets: Array, weights: Array, counted: bool, seed: int) -> Guide:
    """The labels are ranges of the number, narrower in its tails."""
    some = np.sort(targets[sampled_rows(len(targets))])
    labels = np.zeros(len(targets), np.uint8)
    for end in np.unique(some[(np.array(_RANGE_ENDS) * len(some)).astype(np.intp)]):
        labels += targets > end
    return Guide(labels, max(2, 1 + int(labels.max())), weights, {0: targets}, counted, seed)


Binned = list[tuple[Column, Array]]  # with each case's bin


def _with_bins(column: Column, codes: Array) -> tuple[Column, Array]:
    bins = np.empty(len(codes), np.uint8)
    write_bins(codes, column.bin_of_code, bins)
    return column, bins


def ordered_bins(attribute: int, codes: Array, count: int, guide: Guide, quantiles: int) -> Binned:
    """Of int32 `codes` from 1 to `count`. The thresholds are codes too."""
    tallies = guide.tallies(codes, count + 1)[1:]
    present = np.flatnonzero(np.einsum("vl->v", tallies))
    if len(present) > 2 * FINE_BINS:
        fine = quantile_ends(np.einsum("vl->v", tallies)[present], FINE_BINS)
        present, tallies = present[fine], np.add.reduceat(tallies, np.append(0, present[fine[:-1]] + 1))
    else:
        tallies = tallies[present]
    tops = 1 + present[bin_ends(tallies, quantiles)][:-1]
    bin_of_code = np.repeat(np.arange(len(tops) + 2, dtype=np.uint8), np.diff([-1, 0, *tops, count]))
    return [_with_bins(Column(attribute, len(tops) + 1, True, bin_of_code, thresholds=tops.tolist()), codes)]


def category_bins(attribute: int, codes: Array, count: int, guide: Guide) -> Binned:
    """A bin for each if they fit. If not, the heaviest have one each, and further columns pool them all."""
    if count <= MOST_BINS:
        return [
            (Column(attribute, count, False, np.arange(count + 1, dtype=np.uint8)), codes.astype(np.uint8))
        ]
    totals = guide.tallies(codes, count + 1).sum(axis=1)
    totals[0] = 0
    present, bin_of_code = np.flatnonzero(totals), np.zeros(count + 1, np.uint8)
    if len(present) <= MOST_BINS:
        bin_of_code[present] = np.arange(1, len(present) + 1)
        return [_with_bins(Column(attribute, len(present), False, bin_of_code), codes)]
    heaviest = np.argsort(-totals, kind="stable")[: MOST_BINS - 1]
    heaviest = np.sort(heaviest[totals[heaviest] >= max(_FEWEST_CASES, _HEAVY_SHARE * totals.sum())])
    bin_of_code[present] = len(heaviest) + 1
    bin_of_code[heaviest] = np.arange(1, len(heaviest) + 1)
    found = [_with_bins(Column(attribute, len(heaviest) + 1, False, bin_of_code), codes)]
    weights = guide.weights.astype(np.float64)
    for output, targets in guide.pooled_by.items():
        pools = pooled(codes, count + 1, targets, weights, guide.counted, guide.seed + attribute)
        found.append(
            (Column(attribute, int(pools.of_code.max()), True, pools.of_code, output), pools.of_case)
        )
    return found


def in_order(binned: Sequence[Binned]) -> Binned:
    """Each attribute's first column has the attribute's place, and any others come after all those."""
    return [own[0] for own in binned] + [column for own in binned for column in own[1:]]
