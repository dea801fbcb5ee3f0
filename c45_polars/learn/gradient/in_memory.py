"""Boosting on one block, in memory. A kernel grows whole trees, and the threads meet inside it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import count

import numpy as np

from c45_kernels.gradient.growth import boost
from c45_kernels.gradient.layout import Grown
from c45_kernels.layout import Array
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.gradient.blocks import BY_COLUMN, BY_ROW, FOLDS, SIZES, Block, Result
from c45_polars.learn.gradient.booster import Booster, Course, Names, new_scratch, new_shared, new_trees
from c45_polars.learn.gradient.cases import layout_for
from c45_polars.learn.meeting import meeting, places_for
from c45_polars.team import Team

_WORK_IN_A_CALL = 2e8  # about a tenth of a second
_MOST_TREES_IN_A_CALL = 64


class OneBlock:
    """A `Ground`. The `bins` [columns, rows] are padded to whole words."""

    def __init__(
        self, columns: Sequence[Column], bins: Array, directions: Array, arrays: dict[str, Array], team: Team
    ) -> None:
        rows = len(arrays[FOLDS])
        self.layout = layout_for(columns, bins[:, :rows].min(axis=1) > 0, directions, rows)
        self.block = Block(0, rows, {**arrays, BY_COLUMN: bins, BY_ROW: self.layout.by_row(bins, rows, team)})
        self._numbers = count()

    def summed(self, work: Callable[[Block], Result]) -> Result:
        return work(self.block)

    def change(self, work: Callable[[Block], None]) -> None:
        work(self.block)

    def booster(self, course: Course, threads: int = 1) -> Booster:
        own = f"{next(self._numbers)}: "
        return _MemoryBooster(self, course, Names(own, own), threads)

    def side_by_side(self, team: Team) -> Team:
        return team


class _MemoryBooster(Booster):
    def __init__(self, ground: OneBlock, course: Course, names: Names, threads: int) -> None:
        super().__init__(ground, course, names)
        block, leaves, self._scratch = ground.block, course.leaves, new_scratch()
        self._cases = ground.layout.without_rows()._replace(
            by_row=block[BY_ROW],
            by_column=block[BY_COLUMN],
            targets=block[course.targets].ravel(),
            weights=block[course.weights],
            sizes=block[SIZES],
            folds=block[FOLDS],
        )
        self._shared = shared = new_shared(
            ground.layout, self.settings, block[names.scores], leaves, histograms=leaves, workers=threads
        )
        block[names.leaves], block[names.packed] = shared.leaves, shared.packed
        # A call is short, so that Ctrl-C is heard.
        cost = block.rows * (len(ground.layout.columns) + leaves / 8 + 10) + 4 * shared.histograms.size
        self._grown = new_trees(int(np.clip(_WORK_IN_A_CALL // cost, 1, _MOST_TREES_IN_A_CALL)), leaves)

    def helped_by(self, team: Team) -> AbstractContextManager[None]:
        def help_as(worker: int) -> None:
            boost(self._cases, self._shared, self._grown, new_scratch(), worker, 0, 0)

        return meeting(team, self._shared.board, places_for(len(self._shared.found)), help_as)

    def _grow(self, first: int, most: int) -> Grown:
        trees = min(most, len(self._grown.sizes))
        boost(self._cases, self._shared, self._grown, self._scratch, 0, first, trees)
        return Grown(*(part[:trees] for part in self._grown))
