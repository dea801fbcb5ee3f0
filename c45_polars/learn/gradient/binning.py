"""From training rows straight to bins, and to a ground for trees to grow on."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.lowering import (
    LEAST_SHARED_ROWS,
    described,
    warn_of_identifiers,
    without_null_type,
)
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.binning_in_passes import binned_in_passes
from c45_polars.learn.gradient.bins import Binning, in_order
from c45_polars.learn.gradient.blocks import (
    FOLDS,
    JUDGING,
)
from c45_polars.learn.gradient.booster import Ground
from c45_polars.learn.gradient.cases import padded
from c45_polars.learn.gradient.coders import LEVEL_ROWS, Coder, levels_of, lowest_of
from c45_polars.learn.gradient.edges import FINE_BINS
from c45_polars.learn.gradient.in_memory import OneBlock
from c45_polars.learn.gradient.table import Aimed, BinnedTable, Judging, Wanted, judges_of, stacked
from c45_polars.learn.rows import InMemory, Rows


def _with_judges(
    table: BinnedTable, bins: Array, arrays: dict[str, Array], judging: Judging
) -> tuple[Array, dict[str, Array]]:
    rows = len(arrays[FOLDS])
    pieces = [(list(bins[:, :rows]), arrays | {JUDGING: np.zeros(rows)}), *judges_of(table, judging, None)]
    arrays = {name: np.concatenate([own[name] for _, own in pieces]) for name in pieces[-1][1]}
    columns = [np.concatenate(own) for own in zip(*(own for own, _ in pieces), strict=True)]
    return stacked(columns, len(arrays[FOLDS])), arrays


def _value_count(series: pl.Series, coder: Coder, tallies: Any) -> int:
    """As far as it has been seen, unless it may be an identifier."""
    levels = coder.levels
    if levels is None:
        return coder.attribute.category_count
    if (
        series.dtype.is_integer()
        and len(levels) >= FINE_BINS
        and len(series) / 2 < int(levels[-1]) - int(levels[0]) < 2 * len(series)
    ):
        return series.n_unique()
    return int(max(tallies[0]))


def _in_memory(aimed: Aimed, wanted: Wanted) -> tuple[BinnedTable, Ground]:
    """An attribute at a time, so that its codes are made only once."""
    examples, guide, rows, team = aimed.part.examples, aimed.guide, len(aimed.part), aimed.part.team
    sample = pl.Series(sampled_rows(rows, LEVEL_ROWS).astype(np.uint32))
    firsts = np.zeros((len(examples.columns), padded(rows)), np.uint8)

    def bin_attribute(index: int) -> tuple[Attribute, list[Binning], list[Array], int]:
        series, codes = without_null_type(examples.columns[index]), np.empty(rows, np.int32)
        coder = Coder(index, described(examples, index, codes))
        if coder.attribute.categories is None:
            some, lowest = (
                (series, list) if len(sample) == rows else (series[sample], partial(lowest_of, series))
            )
            coder = replace(coder, levels=levels_of(some, lowest))
            codes = coder.codes(series)
        tallies = coder.tallies(codes, guide)
        first, *others = binnings = coder.binnings(tallies, list(guide.pooled_by))
        firsts[index, :rows] = first.bins(codes)
        return (
            coder.attribute,
            binnings,
            [own.bins(codes, guide) for own in others],
            _value_count(series, coder, tallies),
        )

    found = (team if rows >= LEAST_SHARED_ROWS else team.each_alone()).map(bin_attribute, range(len(firsts)))
    attributes, binnings, others, counts = zip(*found, strict=True)
    table = BinnedTable(list(attributes), [own.column for own in in_order(binnings)])
    if not examples.keep_identifiers:
        warn_of_identifiers(examples, np.array(counts))
    wanted.check(examples, firsts[:, :rows], np.array(counts))
    further, arrays = [own for bins in others for own in bins], aimed.with_folds
    bins = np.vstack([firsts, stacked(further, rows)]) if further else firsts
    if wanted.judging is not None:
        bins, arrays = _with_judges(table, bins, arrays, wanted.judging)
    return table, OneBlock(table.columns, bins, wanted.directions, arrays, team)


def binned(rows: Rows[Aimed], wanted: Wanted) -> tuple[BinnedTable, Ground]:
    """The rows of a validation table come after the training rows."""
    return _in_memory(rows.item, wanted) if isinstance(rows, InMemory) else binned_in_passes(rows, wanted)
