"""What a shard does to its blocks while a tree grows on gradients.

A message has all the tree's splits so far. So a shard that has been made again, or that is asked twice, can
start from the root.
"""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from c45_kernels.gradient.layout import FOUND_FIELDS, STRIDE, Cases, Shared
from c45_kernels.layout import NONE, Array
from c45_kernels.scale.blocks import add_to_block, divide_block, pack_block
from c45_kernels.vectors import WORD
from c45_polars.learn.gradient.blocks import BY_COLUMN, BY_ROW, FOLDS, SIZES
from c45_polars.learn.gradient.booster import Names, new_scratch, new_shared
from c45_polars.learn.gradient.cases import Layout, padded
from c45_polars.learn.rows import added
from c45_polars.scale.shard import Shard
from c45_polars.scale.stored_blocks import WORKING, Lane, StoredBlock

_LEARNED, _NORMS = f"{WORKING}learned", "norms"

Counted = tuple[Array, Array, Array]  # what packing has found; counts [slots, used cells]; rows [splits, 2]


@dataclass(frozen=True)
class Sweep:
    """A tree as far as it has grown."""

    packing: int  # a number for each time that the gradients are packed
    names: Names
    targets: str
    weights: str
    outputs: int
    settings: Array
    step: Array
    splits: Array  # NODE
    sets: Array
    done: int  # splits that earlier messages have had
    slots: Array  # as for `divide_block`


class _Sweeper:
    """One thread's work on one message."""

    def __init__(self, sweep: Sweep, layout: Layout, lane: Lane, leaves: int = 1) -> None:
        self.sweep, self.lane, self.scratch, self.output = (
            sweep,
            lane,
            new_scratch(),
            int(sweep.step[0].output),
        )
        self.cases = layout.without_rows()
        self.shared = new_shared(
            layout, sweep.settings, np.zeros((sweep.outputs, 0), np.float32), leaves, histograms=0
        )
        slots = int(sweep.slots.max(initial=NONE)) + 1 if len(sweep.splits) else 1
        self.counts = lane.buffer("counts", (slots, layout.panels, layout.width * STRIDE), np.int64)
        self.counts.fill(0)
        self.sizes = np.zeros((len(sweep.splits), 2), np.int64)

    def _make_room(self, block: StoredBlock) -> None:
        names, rows = self.sweep.names, padded(block.rows)
        if names.leaves not in block:
            block[names.leaves], block[_LEARNED] = (
                np.zeros(rows, np.uint16),
                np.zeros(rows // WORD, np.uint64),
            )
            block[names.packed] = np.zeros(rows, np.int64)
        if self.sweep.outputs > 1 and _NORMS not in block:
            block[_NORMS] = np.zeros((2, block.rows), np.float32)

    def packed(self, block: StoredBlock) -> Shared:
        """With every row in leaf 0, which has yet to be given back."""
        sweep, names, step, is_first = self.sweep, self.sweep.names, self.sweep.step.copy(), self.output == 0
        self._make_room(block)
        step["seed"] += block.first
        shared = self.shared._replace(
            step=step,
            scores=block.lent(names.scores, None if is_first else [self.output], "scores"),
            packed=block.lent(names.packed, ()),
            learned=block.lent(_LEARNED, ()),
            leaves=block.lent(names.leaves, ()),
        )
        if sweep.outputs > 1:
            shared = shared._replace(norms=block.lent(_NORMS, () if is_first else None))
        shared.packed[block.rows :] = 0
        targets, weights = block.lent(sweep.targets, purpose="targets").ravel(), block.lent(sweep.weights)
        pack_block(
            self.cases._replace(targets=targets, weights=weights, folds=block.lent(FOLDS)),
            shared,
            self.scratch,
        )
        block.give_back(names.packed, shared.packed)
        block.give_back(_LEARNED, shared.learned)
        if sweep.outputs > 1 and is_first:
            block.give_back(_NORMS, shared.norms)
        return shared

    def resumed(self, block: StoredBlock) -> Shared:
        names, lines = self.sweep.names, None if len(self.counts) else ()
        return self.shared._replace(
            packed=block.lent(names.packed, lines),
            learned=block.lent(_LEARNED),
            leaves=block.lent(names.leaves),
        )

    def divide(self, block: StoredBlock, shared: Shared, first: int) -> None:
        sweep = self.sweep
        cases = self.cases._replace(by_row=block.viewed(BY_ROW), by_column=block.viewed(BY_COLUMN))
        shared = shared._replace(sides=self.lane.buffer("sides", (2, len(shared.learned)), np.uint64))
        divide_block(
            cases, shared, self.scratch, sweep.splits, sweep.sets, first, sweep.slots, self.counts, self.sizes
        )

    def add(self, block: StoredBlock, leaves: Array, final_leaves: Array) -> None:
        names, lines = self.sweep.names, [self.output]
        shared = self.shared._replace(
            step=self.sweep.step, scores=block.lent(names.scores, lines, "scores"), leaves=leaves
        )
        cases: Cases = self.cases._replace(
            targets=block.lent(self.sweep.targets, purpose="targets").ravel(), sizes=block.lent(SIZES)
        )
        add_to_block(cases, shared, self.scratch, final_leaves)
        block.give_back(names.scores, shared.scores, lines)
        block.give_back(names.leaves, leaves)


def _is_behind(sweep: Sweep, shard: Shard) -> bool:
    """Whether it must start from the root. Until the work is done, it must."""
    stage, shard.store.stage = shard.store.stage, None
    return stage != (sweep.packing, sweep.done)


def _counted(sweep: Sweep, is_behind: bool, shard: Shard, lane: Lane) -> Counted:
    sweeper = _Sweeper(sweep, shard.layout, lane)
    for block in lane.blocks:
        shard.team.check()
        shared = sweeper.packed(block) if is_behind else sweeper.resumed(block)
        sweeper.divide(block, shared, 0 if is_behind else sweep.done)
        block.give_back(sweep.names.leaves, shared.leaves)
    counts = sweeper.counts.reshape(len(sweeper.counts), sweeper.shared.counts.size)
    return sweeper.shared.found[0], counts.take(shard.layout.used_cells, axis=1), sweeper.sizes[sweep.done :]


def count(sweep: Sweep, shard: Shard) -> list[Counted]:
    """Make the new splits, and count their children. Nothing, from a shard that has no rows."""
    found = shard.store.each_lane(
        partial(_counted, sweep, _is_behind(sweep, shard) or not len(sweep.splits), shard), shard.team
    )
    shard.store.stage = sweep.packing, len(sweep.splits)
    return [reduce(added, found)] if found else []


def _added(
    sweep: Sweep, is_behind: bool, final_leaves: Array, values: Array, shard: Shard, lane: Lane
) -> Array:
    sweeper = _Sweeper(sweep, shard.layout, lane, len(values))
    sweeper.shared.values[:] = values
    for block in lane.blocks:
        shard.team.check()
        shared = sweeper.packed(block) if is_behind else sweeper.resumed(block)
        if is_behind and len(sweep.splits):
            sweeper.divide(block, shared, 0)
        sweeper.add(block, shared.leaves, final_leaves)
    return np.asarray(sweeper.shared.tallies[0])


def add_tree(sweep: Sweep, final_leaves: Array, values: Array, shard: Shard) -> None:
    """Add its leaves' `values` to the scores."""
    work = partial(_added, sweep, _is_behind(sweep, shard), final_leaves, values, shard)
    nothing = np.zeros((len(values) + FOUND_FIELDS, 2), np.int64)
    shard.store.tallies.append(sum(shard.store.each_lane(work, shard.team), nothing))


def last_tallies(trees: int, shard: Shard) -> list[Array]:
    return [np.stack(list(shard.store.tallies)[-trees:])]
