"""Attributes as columns of bytes. Bin 0 is unknown.

An attribute's codes are tallied, which can be done a part at a time, and the tallies settle its bins.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from c45_kernels.gradient.binning import write_bins
from c45_kernels.gradient.layout import MOST_BINS
from c45_kernels.layout import Array
from c45_polars.learn.gradient.edges import FINE_BINS, bin_ends, quantile_ends
from c45_polars.learn.gradient.guide import Guide
from c45_polars.learn.gradient.pools import cells_of, pool_sums, pooled

_FEWEST_CASES, _HEAVY_SHARE = 20, 0.005  # of one among very many categories, for a bin of its own

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Column:
    """What its bins stand for. An attribute with very many categories has more than one."""

    attribute: int
    bins: int  # besides unknown
    ordered: bool
    bin_of_code: Array  # uint8
    pooled_for: int | None = None  # the output by whose mean its bins are pools, in rising order
    thresholds: Sequence[object] = ()  # of a number: the highest value of each bin but the last


def _looked_up(codes: Array, table: Array) -> Array:
    bins = np.empty(len(codes), np.uint8)
    write_bins(codes, table, bins)
    return bins


@dataclass(frozen=True, eq=False)
class Binning:
    """A column, and how the training cases get their bins in it."""

    column: Column
    bin_of_cell: Array | None = None  # of pools

    def bins(self, codes: Array, guide: Guide | None = None) -> Array:
        """Without a `guide`, as prediction would give them."""
        if guide is None or self.bin_of_cell is None:
            return _looked_up(codes, self.column.bin_of_code)
        return self.bin_of_cell.take(cells_of(codes, guide.first, guide.seed + self.column.attribute))


def bin_for_each(attribute: int, count: int, ordered: bool) -> Column:
    bin_of_code = np.arange(count + 1, dtype=np.uint8)
    return Column(attribute, count, ordered, bin_of_code, thresholds=range(1, count) if ordered else ())


def ordered_column(attribute: int, tallies: Array, quantiles: int) -> Column:
    """From a guide's tallies. The thresholds are codes."""
    count, tallies = len(tallies) - 1, tallies[1:]
    present = np.flatnonzero(np.einsum("vl->v", tallies))
    if len(present) > 2 * FINE_BINS:
        fine = quantile_ends(np.einsum("vl->v", tallies)[present], FINE_BINS)
        present, tallies = present[fine], np.add.reduceat(tallies, np.append(0, present[fine[:-1]] + 1))
    else:
        tallies = tallies[present]
    tops = 1 + present[bin_ends(tallies, quantiles)][:-1]
    bin_of_code = np.repeat(np.arange(len(tops) + 2, dtype=np.uint8), np.diff([-1, 0, *tops, count]))
    return Column(attribute, len(tops) + 1, True, bin_of_code, thresholds=tops.tolist())


def category_tallies(attribute: int, codes: Array, count: int, guide: Guide) -> tuple[Any, ...]:
    """`pool_sums` for each of the guide's outputs, if there are too many categories for a bin each."""
    if count <= MOST_BINS:
        return ()
    cells = cells_of(codes, guide.first, guide.seed + attribute)
    return tuple(pool_sums(codes, count + 1, cells, own, guide) for own in guide.pooled_by.values())


def category_binnings(
    attribute: int, count: int, tallies: tuple[Any, ...], outputs: Sequence[int]
) -> list[Binning]:
    """A bin for each if they fit. If not, the heaviest have one each, and further columns pool them all."""
    if count <= MOST_BINS:
        return [Binning(bin_for_each(attribute, count, False))]
    totals = np.append(0, tallies[0][0][1:, 0])
    present, bin_of_code = np.flatnonzero(totals), np.zeros(count + 1, np.uint8)
    if len(present) <= MOST_BINS:
        bin_of_code[present] = np.arange(1, len(present) + 1)
        return [Binning(Column(attribute, len(present), False, bin_of_code))]
    heaviest = np.argsort(-totals, kind="stable")[: MOST_BINS - 1]
    heaviest = np.sort(heaviest[totals[heaviest] >= max(_FEWEST_CASES, _HEAVY_SHARE * totals.sum())])
    bin_of_code[present] = len(heaviest) + 1
    bin_of_code[heaviest] = np.arange(1, len(heaviest) + 1)
    found = [Binning(Column(attribute, len(heaviest) + 1, False, bin_of_code))]
    for output, sums in zip(outputs, tallies, strict=True):
        of_code, of_cell = pooled(*sums)
        found.append(Binning(Column(attribute, int(of_code.max()), True, of_code, output), of_cell))
    return found


def in_order(by_attribute: Sequence[Sequence[Item]]) -> list[Item]:
    """Each attribute's first column has the attribute's place, and any others come after all those."""
    return [own[0] for own in by_attribute] + [column for own in by_attribute for column in own[1:]]
