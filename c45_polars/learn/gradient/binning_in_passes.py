"""Binning rows that are not in memory: all attributes at once, in a pass for each step."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.examples import Examples
from c45_polars.data.lowering import (
    warn_of_sampled_identifiers,
)
from c45_polars.data.sampling import sampled_rows
from c45_polars.learn.gradient.bins import Binning, in_order
from c45_polars.learn.gradient.blocks import (
    BY_COLUMN,
    BY_ROW,
    FOLDS,
    Block,
)
from c45_polars.learn.gradient.booster import Ground
from c45_polars.learn.gradient.cases import Layout, layout_for
from c45_polars.learn.gradient.coders import LEVEL_ROWS, Coder, levels_of, lowest_of
from c45_polars.learn.gradient.table import Aimed, BinnedTable, Wanted, judges_of, stacked
from c45_polars.learn.rows import Rows, joined, piece_of
from c45_polars.team import Team


class GrowingGround(Ground, Protocol):
    def add(self, block: Block) -> None: ...


class InPasses(Protocol):
    """Rows that are not in memory."""

    batch_rows: int

    def stored(
        self, layout: Layout, as_block: Callable[[Aimed], Block], names: Sequence[str]
    ) -> GrowingGround: ...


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
    bins = stacked(columns, rows := len(arrays[FOLDS]))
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


def binned_in_passes(rows: Rows[Aimed], wanted: Wanted) -> tuple[BinnedTable, Ground]:
    coders, binnings = _settled(rows, wanted)
    table = BinnedTable([own.attribute for own in coders], [own.column for own in in_order(binnings)])
    layout = layout_for(table.columns, np.zeros(len(table.columns), np.bool_), wanted.directions, rows.count)
    streamed, first = cast(InPasses, rows), rows.count
    ground = streamed.stored(layout, partial(_as_block, coders, binnings, layout), rows.examples.names)
    if wanted.judging is not None:
        for bins, arrays in judges_of(table, wanted.judging, streamed.batch_rows):
            ground.add(_block(layout, first, bins, arrays, Team(1)))
            first += len(arrays[FOLDS])
    return table, ground
