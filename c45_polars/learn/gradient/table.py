"""From examples straight to bins. No column is sorted whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from c45_kernels.gradient.binning import rank_values, write_bins
from c45_kernels.gradient.layout import MOST_BINS
from c45_kernels.layout import Array
from c45_kernels.model.tree_routing import blank_unknown
from c45_kernels.vectors import WORD
from c45_polars.data.columns import NUMPY_TYPES, as_stored, buffers, rank_numbers
from c45_polars.data.examples import Examples
from c45_polars.data.lowering import LEAST_SHARED_ROWS, code_attribute, warn_of_identifiers, without_null_type
from c45_polars.data.matching import Matcher
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import Attribute, extent_of
from c45_polars.learn.gradient.bins import Binned, Column, Guide, category_bins, in_order, ordered_bins
from c45_polars.learn.gradient.edges import FINE_BINS
from c45_polars.team import Team

_QUANTILES = 120  # with more bins, a panel's counts would no longer fit in the nearest cache
_SAMPLED_ROWS = 8 * FINE_BINS
_STRETCH = 2**17  # rows that are held as floats at a time
_EXACT = 2**53  # float64 holds every integer below this


@dataclass(frozen=True)
class BinnedTable:
    attributes: list[Attribute]
    columns: list[Column]  # `in_order`
    bins: Array  # uint8 [columns, rows padded to whole words]
    rows: int

    @property
    def has_pools(self) -> bool:
        """If so, a training case may be in another bin than prediction gives it."""
        return any(column.pooled_for is not None for column in self.columns)


def padded(rows: int) -> int:
    return -(-rows // WORD) * WORD


def _ranks(values: Array, known: Array, edges: Array) -> Array:
    """int32: 1 + how many of the `edges` are lower than each value, or 0 if it is unknown."""
    ranks, edges = np.empty(len(values), np.int32), np.append(edges.astype(np.float64), math.inf)
    guesses = np.empty(2 * len(edges), np.int32)
    for start in range(0, len(values), _STRETCH):
        part = slice(start, start + _STRETCH)
        with np.errstate(invalid="ignore"):  # the bits under a null may be anything
            floats = values[part].astype(np.float64)
        if len(known):
            blank_unknown(known[part], floats)
        rank_values(floats, edges, guesses, ranks[part])
    return ranks


def _fine_edges(values: Array, known: Array, sample: Array) -> Array:
    """Observed values: all those of the sample, or many of its quantiles."""
    some = np.sort(values[sample[known[sample]] if len(known) else sample])
    some = some[: some.searchsorted(np.nan)] if some.dtype.kind == "f" else some
    distinct = np.append(some[:1], some[1:][some[1:] != some[:-1]])
    if len(distinct) > FINE_BINS:
        distinct = np.unique(np.append(some[:: len(some) // FINE_BINS], some[-1]))
    elif len(sample) < len(values) and len(distinct):  # it may have missed a rare code below all the others
        lowest = np.fmin.reduce(values, where=known if len(known) else True, initial=some[0])
        distinct = np.union1d(distinct, lowest)
    return np.asarray(distinct + 0)  # which turns -0.0 into 0.0


def _fits_floats(series: pl.Series) -> bool:
    stored = as_stored(series)
    if stored.dtype.is_float():
        return True
    ends = (stored.min() or 0, stored.max() or 0)
    return type(stored.dtype) in NUMPY_TYPES and all(abs(int(end)) < _EXACT for end in ends)  # type: ignore[arg-type]


def _number_bins(index: int, series: pl.Series, guide: Guide, sample: Array) -> tuple[Binned, int]:
    """With the number of values that it has been seen to have."""
    if _fits_floats(series):
        values, known = buffers(series)
        levels = _fine_edges(values, known, sample)
        codes = _ranks(values, known, levels)
        count = int(codes.max())
    else:
        codes = np.empty(len(series), np.int32)
        ranked = rank_numbers(series, codes, np.empty(len(series), np.uint32))
        levels, count = ranked.levels(), ranked.count
    if count <= MOST_BINS:
        column = Column(
            index,
            count,
            True,
            np.arange(count + 1, dtype=np.uint8),
            thresholds=levels[: max(0, count - 1)].tolist(),
        )
        return [(column, codes)], count
    ((column, bins),) = ordered_bins(index, codes, count, guide, _QUANTILES)
    thresholds = levels[np.array(column.thresholds, np.intp) - 1].tolist()
    if (
        series.dtype.is_integer()
        and len(levels) >= FINE_BINS
        and len(series) / 2 < int(levels[-1]) - int(levels[0]) < 2 * len(series)
    ):
        count = series.n_unique()  # it may be an identifier
    return [(replace(column, thresholds=thresholds), bins)], count


def binned_table(examples: Examples, guide: Guide, team: Team) -> tuple[BinnedTable, Array]:
    """With about how many values each attribute has."""
    rows = len(guide.labels)
    sample, firsts = (
        sampled_rows(rows, _SAMPLED_ROWS),
        np.zeros((len(examples.columns), padded(rows)), np.uint8),
    )

    def bin_attribute(index: int) -> tuple[Attribute, Binned, int]:
        series = without_null_type(examples.columns[index])
        if examples.is_categorical(index):
            codes = np.empty(rows, np.int32)
            attribute = code_attribute(examples, index, series, codes)
            count = attribute.category_count
            if attribute.ordered:
                binned = ordered_bins(index, codes, count, guide, _QUANTILES)
            else:
                binned = category_bins(index, codes, count, guide)
        else:
            attribute = Attribute(examples.names[index], series.dtype, extent=extent_of(series))
            binned, count = _number_bins(index, series, guide, sample)
        firsts[index, :rows] = binned[0][1]
        binned[0] = (binned[0][0], firsts[index])
        return examples.as_read[attribute.name].given_to(attribute), binned, count

    attributes, binned, counts = zip(
        *(team if rows >= LEAST_SHARED_ROWS else team.each_alone()).map(bin_attribute, range(len(firsts))),
        strict=True,
    )
    columns = in_order(binned)
    further = [np.pad(bins, (0, padded(rows) - rows)) for _, bins in columns[len(firsts) :]]
    if not examples.keep_identifiers:
        warn_of_identifiers(examples, np.array(counts))
    bins = np.vstack([firsts, *further]) if further else firsts
    return BinnedTable(list(attributes), [column for column, _ in columns], bins, rows), np.array(counts)


def _bins_of_new_rows(attribute: Attribute, column: Column, series: pl.Series) -> Array:
    thresholds = np.array(column.thresholds, object)
    matcher = Matcher(attribute, thresholds.tolist())
    values, known = matcher.read(matcher.as_learned(series))
    if attribute.categories is None:
        return _ranks(values, known, matcher.comparable(thresholds))
    bins = np.empty(len(series), np.uint8)
    write_bins(values.clip(0).astype(np.int32), column.bin_of_code, bins)
    return bins


def with_more_rows(table: BinnedTable, series: Sequence[pl.Series]) -> BinnedTable:
    """Followed by another table's rows, as prediction would read them. It has a series for each attribute."""
    rows = table.rows + len(series[0])
    bins = np.zeros((len(table.columns), padded(rows)), np.uint8)
    bins[:, : table.rows] = table.bins[:, : table.rows]
    for own, column in zip(bins, table.columns, strict=True):
        index = column.attribute
        own[table.rows : rows] = _bins_of_new_rows(table.attributes[index], column, series[index])
    return replace(table, bins=bins, rows=rows)
