"""From training rows straight to bins, and to a ground for trees to grow on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, cast

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.examples import Examples
from c45_polars.data.lowering import (
    LEAST_SHARED_ROWS,
    described,
    warn_of_identifiers,
    warn_of_sampled_identifiers,
    without_null_type,
)
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.bins import Binning, Column, in_order
from c45_polars.learn.gradient.blocks import (
    BY_COLUMN,
    BY_ROW,
    FOLDS,
    JUDGING,
    SIZES,
    TARGETS,
    VALIDATION,
    WEIGHTS,
    Block,
)
from c45_polars.learn.gradient.booster import Ground
from c45_polars.learn.gradient.cases import Layout, layout_for, padded
from c45_polars.learn.gradient.coders import LEVEL_ROWS, Coder, bins_of_new_rows, levels_of, lowest_of
from c45_polars.learn.gradient.edges import FINE_BINS
from c45_polars.learn.gradient.guide import Guide
from c45_polars.learn.gradient.in_memory import OneBlock
from c45_polars.learn.rows import InMemory, Part, Rows, joined, piece_of
from c45_polars.team import Team


@dataclass(frozen=True)
class Aimed:
    """Some rows, with their targets as the engine takes them."""

    part: Part[Any]
    guide: Guide
    arrays: dict[str, Array]  # for their block: TARGETS, WEIGHTS, SIZES, and any that the learner needs

    @property
    def strata(self) -> Array:
        """Its classes, or ranges of its target."""
        return np.asarray(self.part.examples.outcomes.get("labels", self.guide.labels))

    @property
    def with_folds(self) -> dict[str, Array]:
        folds = self.part.folds
        return self.arrays | {FOLDS: np.zeros(len(self.part), np.uint8) if folds is None else folds}


@dataclass(frozen=True)
class BinnedTable:
    attributes: list[Attribute]
    columns: list[Column]  # `in_order`

    @property
    def has_pools(self) -> bool:
        """If so, a training case may be in another bin than prediction gives it."""
        return any(column.pooled_for is not None for column in self.columns)


# A validation table, in batches of about so many rows: a series for each attribute, targets and weights.
Judging = Callable[[Sequence[Attribute], int | None], Iterator[tuple[Sequence[pl.Series], Array, Array]]]


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What a learner asks of binning."""

    directions: Array  # +1, -1 or 0 for each attribute
    # Warns of what some rows show. It is given their bins, and about how many values each attribute has.
    check: Callable[[Any, Array, Array], None]
    judging: Judging | None = None


class GrowingGround(Ground, Protocol):
    def add(self, block: Block) -> None: ...


class InPasses(Protocol):
    """Rows that are not in memory."""

    batch_rows: int

    def stored(
        self, layout: Layout, as_block: Callable[[Aimed], Block], names: Sequence[str]
    ) -> GrowingGround: ...


def _stacked(columns: Sequence[Array], rows: int) -> Array:
    bins = np.zeros((len(columns), padded(rows)), np.uint8)
    for own, column in zip(bins, columns, strict=True):
        own[:rows] = column[:rows]
    return bins


def _judges(
    table: BinnedTable, judging: Judging, rows: int | None
) -> Iterator[tuple[list[Array], dict[str, Array]]]:
    """Each batch's bins, and its other arrays."""
    for series, targets, weights in judging(table.attributes, rows):
        bins = [
            bins_of_new_rows(table.attributes[own.attribute], own, series[own.attribute])
            for own in table.columns
        ]
        nothing, folds = np.zeros(len(targets), np.float32), np.full(len(targets), VALIDATION, np.uint8)
        arrays: dict[str, Array] = {
            TARGETS: targets.astype(np.float32),
            WEIGHTS: nothing,
            SIZES: nothing,
            FOLDS: folds,
        }
        yield bins, arrays | {JUDGING: weights}


def _with_judges(
    table: BinnedTable, bins: Array, arrays: dict[str, Array], judging: Judging
) -> tuple[Array, dict[str, Array]]:
    rows = len(arrays[FOLDS])
    pieces = [(list(bins[:, :rows]), arrays | {JUDGING: np.zeros(rows)}), *_judges(table, judging, None)]
    arrays = {name: np.concatenate([own[name] for _, own in pieces]) for name in pieces[-1][1]}
    columns = [np.concatenate(own) for own in zip(*(own for own, _ in pieces), strict=True)]
    return _stacked(columns, len(arrays[FOLDS])), arrays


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
    bins = np.vstack([firsts, _stacked(further, rows)]) if further else firsts
    if wanted.judging is not None:
        bins, arrays = _with_judges(table, bins, arrays, wanted.judging)
    return table, OneBlock(table.columns, bins, wanted.directions, arrays, team)


def _glance(numbers: Array, aimed: Aimed) -> tuple[list[Examples], tuple[list[Any], ...], list[list[int]]]:
    """The sampled rows, each number's lowest value, and the outputs that get pools."""
    examples = aimed.part.examples
    lowest = tuple(
        [] if examples.is_categorical(i) else lowest_of(own) for i, own in enumerate(examples.columns)
    )
    return [piece_of(examples, aimed.part.places_of(numbers))], lowest, [list(aimed.guide.pooled_by)]


def _tallies(coders: Sequence[Coder], aimed: Aimed) -> tuple[Any, ...]:
    columns = aimed.part.examples.columns
    return tuple(
        aimed.part.team.map(lambda own: own.tallies(own.codes(columns[own.index]), aimed.guide), coders)
    )


def _block(
    layout: Layout, first: int, columns: Sequence[Array], arrays: dict[str, Array], team: Team
) -> Block:
    bins = _stacked(columns, rows := len(arrays[FOLDS]))
    return Block(first, rows, {BY_ROW: layout.by_row(bins, rows, team), BY_COLUMN: bins, **arrays})


def _as_block(
    coders: Sequence[Coder], binnings: Sequence[list[Binning]], layout: Layout, aimed: Aimed
) -> Block:
    part = aimed.part

    def bins_of(coder: Coder) -> list[Array]:
        bins = coder.bins(part.examples.columns[coder.index], binnings[coder.index], aimed.guide)
        return [own.astype(np.uint8, copy=False) for own in bins]

    return _block(layout, part.first, in_order(part.team.map(bins_of, coders)), aimed.with_folds, part.team)


def _settled(rows: Rows[Aimed], wanted: Wanted) -> tuple[list[Coder], list[list[Binning]]]:
    """In one pass for a sample, and one for the tallies."""
    attributes, names = rows.attributes(), rows.examples.names
    pieces, lowest, (outputs, *_) = rows.summed(partial(_glance, sampled_rows(rows.count, LEVEL_ROWS)), names)
    sample = joined(pieces)
    del pieces
    coders = [
        Coder(
            index,
            own,
            None if own.categories is not None else levels_of(sample.columns[index], lowest[index].copy),
        )
        for index, own in enumerate(attributes)
    ]
    tallies = rows.summed(partial(_tallies, coders), names)
    binnings = [coder.binnings(own, outputs) for coder, own in zip(coders, tallies, strict=True)]
    bins = np.stack(
        [own.bins(sample.columns[own.index], binnings[own.index])[0].astype(np.uint8) for own in coders]
    )
    warn_of_sampled_identifiers(sample, attributes, rows.count)
    wanted.check(
        sample,
        bins,
        np.array([own.attribute.category_count or binnings[own.index][0].column.bins for own in coders]),
    )
    return coders, binnings


def _in_passes(rows: Rows[Aimed], wanted: Wanted) -> tuple[BinnedTable, Ground]:
    coders, binnings = _settled(rows, wanted)
    table = BinnedTable([own.attribute for own in coders], [own.column for own in in_order(binnings)])
    layout = layout_for(table.columns, np.zeros(len(table.columns), np.bool_), wanted.directions, rows.count)
    streamed, first = cast(InPasses, rows), rows.count
    ground = streamed.stored(layout, partial(_as_block, coders, binnings, layout), rows.examples.names)
    if wanted.judging is not None:
        for bins, arrays in _judges(table, wanted.judging, streamed.batch_rows):
            ground.add(_block(layout, first, bins, arrays, Team(1)))
            first += len(arrays[FOLDS])
    return table, ground


def binned(rows: Rows[Aimed], wanted: Wanted) -> tuple[BinnedTable, Ground]:
    """The rows of a validation table come after the training rows."""
    return _in_memory(rows.item, wanted) if isinstance(rows, InMemory) else _in_passes(rows, wanted)
