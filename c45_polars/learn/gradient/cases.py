"""A binned table, laid out for the grower."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from c45_kernels.gradient.binning import fill_panel
from c45_kernels.gradient.layout import COLUMN, GROUP, MOST_BINS, STRIDE, WIDEST, Cases
from c45_kernels.layout import NONE, Array
from c45_kernels.vectors import WORD
from c45_polars.learn.gradient.bins import Column
from c45_polars.team import Team

_CUT_PRICE = 3.0  # for each unit of the log of the number of bins
_ROWS_IN_A_JOB = 2**15
_ROWS_PER_CELL = 200  # of a bundle: with fewer, taking its cells apart would cost more than sharing saves


def _described(columns: Sequence[Column], all_known: Array, directions: Array) -> Array:
    described = np.zeros(len(columns), COLUMN)
    described["bins"], described["lowest"] = [column.bins for column in columns], all_known
    described["cut_price"] = _CUT_PRICE * np.log(described["bins"].clip(1)).round(6)
    described["ordered"] = [column.ordered for column in columns]
    described["output"] = [NONE if column.pooled_for is None else column.pooled_for for column in columns]
    given = directions[[column.attribute for column in columns]]
    # Pools rise with the target. A test that found them falling would have found the folds that made them.
    described["direction"], described["binding"] = np.where(described["output"] == NONE, given, 1), given != 0
    return described


def _bundles(sizes: list[int], most: int) -> list[list[int]]:
    """The largest column that is left takes as many of the smallest as fit in `most` cells."""
    waiting, bundles = sorted(range(len(sizes)), key=sizes.__getitem__), []
    while waiting:
        bundles.append([waiting.pop()])
        cells = sizes[bundles[-1][0]]
        while waiting and cells * sizes[waiting[0]] <= most:
            cells *= sizes[waiting[0]]
            bundles[-1].append(waiting.pop(0))
    return sorted(bundles)


@dataclass(frozen=True)
class Layout:
    """The fields are as in `Cases`. No tree depends on the bundles."""

    columns: Array
    bundled: Array
    bundle_starts: Array
    panels: int
    width: int  # bundles in a panel

    def by_row(self, bins: Array, rows: int, team: Team) -> Array:
        width, by_row = self.width, np.zeros((self.panels, rows * self.width), np.uint8)

        def fill(start: int) -> None:
            stop = min(rows, start + _ROWS_IN_A_JOB)
            for panel, own in enumerate(by_row):
                ends = self.bundle_starts[panel * width : (panel + 1) * width + 1]
                fill_panel(bins, self.columns, self.bundled, ends, width, start, stop, own)

        team.map(fill, range(0, rows, _ROWS_IN_A_JOB))
        return by_row

    def without_rows(self) -> Cases:
        table, floats = np.zeros((0, 0), np.uint8), np.zeros(0, np.float32)
        folds = np.zeros(0, np.uint8)
        return Cases(
            table, self.bundled, self.bundle_starts, table, self.columns, floats, floats, floats, folds
        )

    @cached_property
    def used_cells(self) -> Array:
        """The places, among a node's counts, that some bundle can reach."""
        sizes = (self.columns["bins"] + 1 - self.columns["lowest"])[self.bundled]
        cells = np.multiply.reduceat(sizes, self.bundle_starts[:-1])
        return np.flatnonzero(np.arange(STRIDE) < cells[:, None])


def layout_for(columns: Sequence[Column], all_known: Array, directions: Array, rows: int) -> Layout:
    """`all_known` marks columns in which no row has bin 0. `directions` is by attribute: +1, -1 or 0."""
    described = _described(columns, all_known, directions)
    sizes = (described["bins"] + 1 - described["lowest"]).tolist()
    bundles = _bundles(sizes, min(MOST_BINS, rows // _ROWS_PER_CELL))
    panels = math.ceil(len(bundles) / WIDEST)
    starts, bundled = np.cumsum([0, *map(len, bundles)]), np.concatenate(bundles)
    cells = described["bins"][bundled] + 1
    described["first_cell"][bundled] = np.cumsum(cells) - cells  # so that each worker's cells lie together
    return Layout(described, bundled, starts, panels, GROUP * math.ceil(len(bundles) / panels / GROUP))


def padded(rows: int) -> int:
    return -(-rows // WORD) * WORD
