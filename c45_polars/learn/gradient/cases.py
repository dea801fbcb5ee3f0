"""A binned table, laid out for the grower."""

import math
from collections.abc import Sequence

import numpy as np

from c45_kernels.gradient.binning import fill_panel
from c45_kernels.gradient.layout import COLUMN, GROUP, MOST_BINS, WIDEST, Cases
from c45_kernels.layout import NONE, Array
from c45_polars.learn.gradient.bins import Column
from c45_polars.team import Team

_CUT_PRICE = 3.0  # for each unit of the log of the number of bins
_ROWS_IN_A_JOB = 2**15
_ROWS_PER_CELL = 200  # of a bundle: with fewer, taking its cells apart would cost more than sharing saves


def _described(columns: Sequence[Column], bins: Array, directions: Array) -> Array:
    described = np.zeros(len(columns), COLUMN)
    described["bins"], described["lowest"] = [column.bins for column in columns], bins.min(axis=1) > 0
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


def cases_for(
    columns: Sequence[Column],
    bins: Array,
    directions: Array,
    targets: Array,
    weights: Array,
    folds: Array,
    team: Team,
) -> Cases:
    """`bins` is padded to whole words, and `directions` has +1, -1 or 0 for each attribute."""
    rows = len(targets)
    described = _described(columns, bins[:, :rows], directions)
    sizes = (described["bins"] + 1 - described["lowest"]).tolist()
    bundles = _bundles(sizes, min(MOST_BINS, rows // _ROWS_PER_CELL))
    panels = math.ceil(len(bundles) / WIDEST)
    width = GROUP * math.ceil(len(bundles) / panels / GROUP)
    by_row = np.zeros((panels, rows * width), np.uint8)
    starts, bundled = np.cumsum([0, *map(len, bundles)]), np.concatenate(bundles)
    cells = described["bins"][bundled] + 1
    described["first_cell"][bundled] = np.cumsum(cells) - cells  # so that each worker's cells lie together

    def fill(start: int) -> None:
        for panel, own in enumerate(by_row):
            ends = starts[panel * width : (panel + 1) * width + 1]
            fill_panel(bins, described, bundled, ends, width, start, min(rows, start + _ROWS_IN_A_JOB), own)

    team.map(fill, range(0, rows, _ROWS_IN_A_JOB))
    return Cases(by_row, bundled, starts, bins, described, targets, weights, weights, folds)
