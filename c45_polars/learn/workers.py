"""The threads of a fit, and the buffers that each works in."""

import threading

import numpy as np

from c45_kernels.layout import OFFER, Array
from c45_kernels.tree.buffers import (
    BRANCH,
    SUMMARY,
    Cases,
    CutScratch,
    Division,
    GroupScratch,
    Scratch,
    Tally,
)
from c45_kernels.tree.grouping import GROUP
from c45_kernels.tree.kept_tables import SLOTS
from c45_kernels.tree.node_lists import DIGIT_BITS
from c45_kernels.vectors import WORD
from c45_polars.learn.prepared import PreparedTable
from c45_polars.progress import Progress
from c45_polars.team import Team

_BLOCK_FLOATS = 2**17  # for the ends of a list's blocks; with more, they would leave the cache
_PADDING = 16  # floats after a short buffer, so that no two threads write to one cache line


def enlarged(array: Array, needed: int, used: int) -> Array:
    """`array` with room for `needed` elements, of which the first `used` are kept."""
    if needed <= len(array):
        return array
    larger = np.empty((needed + needed // 2, *array.shape[1:]), array.dtype)
    # As bytes: NumPy copies records field by field.
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return larger


def stack_of(cases: Cases, capacity: int, used: int) -> Cases:
    """A copy of the first `used` cases, with room for `capacity`."""
    stack = Cases(np.empty(capacity, np.uint32), np.empty(capacity))
    stack.rows[:used], stack.weights[:used] = cases.rows[:used], cases.weights[:used]
    return stack


def new_tally(table: PreparedTable, cases: int, grouped: int, *, keeping: bool) -> Tally:
    """Only if `keeping` can a node leave its count tables to a child."""
    summary, counted = np.zeros(1, SUMMARY), table.data.cells.shape[1]
    summary["least_kept"] = least = table.tuning.counts_per_cell * table.counted_cells // max(counted, 1)
    slots = SLOTS if keeping and counted and cases >= least else 0
    return Tally(
        summary=summary,
        classes=np.empty(cases, np.uint16),
        local=np.empty(table.class_count, np.uint16),
        totals=np.empty(table.class_count),
        offers=np.zeros(len(table.codes), OFFER),
        groupings=np.empty((grouped, 2), np.int32),
        kept=np.empty((slots, table.counted_cells), np.int32),
    )


def new_cut_scratch(rows: int, classes: int) -> CutScratch:
    block_end = 2 * classes + 2  # floats; however many classes there are, a few block ends must fit
    return CutScratch(
        left=np.zeros(classes + _PADDING),
        terms=np.zeros(classes + _PADDING),
        slopes=np.zeros(classes + _PADDING),
        ends=np.empty(min(_BLOCK_FLOATS, 4 * rows) + 4 * block_end),
    )


def _new_group_scratch(groups: int, classes: int) -> GroupScratch:
    return GroupScratch(
        groups=np.empty(groups, GROUP), table=np.empty((groups, classes)), pairs=np.empty((groups, groups, 2))
    )


class Workspace:
    """One thread's buffers. No node has more cases than there are rows; untouched pages cost nothing."""

    def __init__(self, table: PreparedTable, groups: int) -> None:
        self.table, self.groups = table, groups
        rows, classes, cells = len(table.labels), table.class_count, table.panel_cells
        self.division = Division(
            branches=np.empty(table.most_branches, BRANCH),
            branch_of_outcome=np.zeros(table.most_branches, np.int32),
            outcome_of_code=np.zeros(table.most_branches, np.int32),
            position=np.empty(rows, np.uint32),
            rows=np.empty(rows, np.uint32),
            weights=np.empty(rows),
            branch_of_case=np.empty(rows, np.uint32),
            classes=np.empty(rows, np.uint16),
            spread=np.empty(classes),
            counts=np.empty(classes),
        )
        self.scratch = Scratch(
            table=np.zeros(cells),
            occupied=np.zeros(cells // WORD + WORD, np.uint64),
            entries=np.empty(cells, np.uint32),
            classes=np.empty(cells, np.uint16),
            weights=np.empty(cells),
            cells=np.empty(cells, np.int32),
            known=np.zeros(classes + _PADDING),
            category=np.zeros(classes + _PADDING),
            cuts=new_cut_scratch(rows, classes),
            grouping=_new_group_scratch(groups, classes) if groups else None,
            cursors=np.empty((table.most_branches + 8, 2), np.int64),
            spare=np.empty(rows + 1, np.uint32),
            owners=np.empty(rows, np.uint32),
            keys=np.empty((2, rows), np.int64),
            buckets=np.empty(2**DIGIT_BITS, np.uint32),
            deck=np.arange(len(table.data.attributes), dtype=np.int32),
        )


class Workers:
    """They work on one tree at a time. Trees that grow side by side each have workers of their own."""

    def __init__(self, team: Team | None = None, progress: Progress | None = None) -> None:
        self.team, self.progress = team or Team(1), progress or Progress(False)
        self._own = threading.local()

    def workspace(self, table: PreparedTable, groups: int) -> Workspace:
        """The calling thread's, with room for this many groups of categories. It lasts from tree to tree."""
        own: Workspace | None = getattr(self._own, "workspace", None)
        if own is None or own.table is not table or own.groups != groups:
            own = self._own.workspace = Workspace(table, groups)
        return own
