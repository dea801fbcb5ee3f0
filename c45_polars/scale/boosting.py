"""Boosting on blocks that are with the shards. The trees are here, and only counts come back."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np

from c45_kernels.gradient.layout import FIRST, HALF, ROWS, SECOND, SQUARES, Grown
from c45_kernels.layout import NONE, Array
from c45_kernels.scale import blocks as kernels
from c45_polars.learn.gradient.blocks import Block, Result
from c45_polars.learn.gradient.booster import Booster, Course, Names, new_scratch, new_shared, new_trees
from c45_polars.learn.gradient.cases import Layout
from c45_polars.learn.rows import added
from c45_polars.scale import sweeps
from c45_polars.scale.budget import BlockBudget
from c45_polars.scale.exploring import Explored
from c45_polars.scale.rounds import Rounds
from c45_polars.scale.shard import Shard
from c45_polars.scale.stored_blocks import TALLIED_TREES, WORKING, Lane
from c45_polars.team import Team


def _of_each_block(work: Callable[[Block], Any], shard: Shard) -> list[Any]:
    def of_lane(lane: Lane) -> Any:
        return reduce(added, map(work, lane.blocks))

    return list(shard.store.each_lane(of_lane, shard.team))


def _add_block(block: Block, index: int, shard: Shard) -> None:
    if shard.index == index:
        shard.store.add(block)


class ShardedGround:
    """A `Ground`."""

    def __init__(self, rounds: Rounds, layout: Layout, budget: BlockBudget, rows: int) -> None:
        self.rounds, self.layout, self.budget, self.rows = rounds, layout, budget, rows
        self.numbers = count()

    def add(self, block: Block) -> None:
        self.rounds.change(partial(_add_block, block, next(self.numbers) % self.rounds.site.shards))
        self.rounds.at_once(lambda _: [])

    def summed(self, work: Callable[[Block], Result]) -> Result:
        return reduce(added, self.rounds.at_once(partial(_of_each_block, work)))  # type: ignore[no-any-return]

    def change(self, work: Callable[[Block], None]) -> None:
        self.rounds.change(partial(_of_each_block, work))

    def booster(self, course: Course, threads: int = 1) -> Booster:
        return _ShardedBooster(self, course, Names(f"{next(self.numbers)}: ", WORKING))

    def side_by_side(self, team: Team) -> Team:
        return team.each_alone()


class _ShardedBooster(Booster):
    ground: ShardedGround

    def __init__(self, ground: ShardedGround, course: Course, names: Names) -> None:
        super().__init__(ground, course, names)
        scores = np.zeros((len(course.base), 0), np.float32)
        self._shared = new_shared(ground.layout, self.settings, scores, course.leaves, histograms=1)
        self._cases, self._scratch = ground.layout.without_rows(), new_scratch()
        self._packing, self._last_gain = NONE, 0.0

    def _sweep(self, tree: Explored, done: int, slots: Array | None = None) -> sweeps.Sweep:
        course, splits = self.course, tree.nodes[tree.splits]
        splits["rows"] = splits["rows"] * min(1, self.ground.budget.block_rows / self.ground.rows)
        return sweeps.Sweep(
            packing=self._packing,
            names=self.names,
            targets=course.targets,
            weights=course.weights,
            outputs=len(course.base),
            settings=self.settings,
            step=self._shared.step.copy(),
            splits=splits,
            sets=tree.sets[tree.splits],
            done=done,
            slots=np.full((len(splits), 2), NONE) if slots is None else slots,
        )

    def _counted(self, sweep: sweeps.Sweep) -> sweeps.Counted:
        return reduce(added, self.ground.rounds.at_once(partial(sweeps.count, sweep)))

    def _search(self, tree: Explored, node: int, counts: Array) -> None:
        self._shared.counts.reshape(-1)[self.ground.layout.used_cells] = counts
        kernels.search_node(self._cases, self._shared, self._scratch, tree.nodes, tree.sets, node)

    def _root_counts(self, tree: Explored) -> Array:
        while True:
            self._packing = next(self.ground.numbers)
            found, counts, _ = self._counted(self._sweep(tree, 0))
            if kernels.settle_scales(self._shared, *found[[FIRST, SECOND, SQUARES]].tolist()):
                tree.nodes[0].rows = found[ROWS]
                return np.asarray(counts[0])

    def _sides_to_count(self, tree: Explored, node: int, is_last: bool, has_counts: bool) -> list[int]:
        """The lighter child, as the other is its parent less that; or both; or none, if they stay leaves."""
        first, second = tree.nodes[tree.nodes[node].first_child :][:2]
        if is_last or first.depth >= self.settings[0].most_depth:
            return []
        return [int(first.sums % 2**HALF > second.sums % 2**HALF)] if has_counts else [0, 1]

    def _split(self, tree: Explored, order: list[int], kept: dict[int, Array]) -> None:
        """In one pass, as many as there is room for. `kept` has the counts of some leaves."""
        budget, done, counted = self.ground.budget, len(tree.splits), list[tuple[int, int]]()
        last = order[-1] if len(order) == tree.needed else NONE
        for node in tree.next_splits(order):
            kernels.start_children(
                self._shared, self._cases.columns, tree.nodes, node, 2 * len(tree.splits) + 1
            )
            counted += [
                (len(tree.splits), side)
                for side in self._sides_to_count(tree, node, node == last, node in kept)
            ]
            tree.splits.append(node)
            if len(counted) + 2 > budget.counted_nodes:
                break
        slots = np.full((len(tree.splits), 2), NONE)
        for slot, place in enumerate(counted):
            slots[place] = slot
        _, counts, sizes = self._counted(self._sweep(tree, done, slots))
        tree.nodes["rows"][2 * done + 1 :][: sizes.size] = sizes.ravel()

        for number, own in enumerate(slots[done:].tolist(), done):
            parent = kept.pop(tree.splits[number], None)
            if max(own) != NONE:
                for node, slot in enumerate(own, 2 * number + 1):
                    child = parent - counts[max(own)] if slot == NONE else counts[slot].copy()
                    self._search(tree, node, child)
                    if tree.nodes[node].gain and len(kept) < budget.kept_nodes:
                        kept[node] = child

    def _explored(self, number: int) -> tuple[Explored, list[int]]:
        tree = Explored(self.course.leaves, self._last_gain)
        kernels.start_tree(self._shared, number, tree.nodes)
        kept = {0: self._root_counts(tree)}
        self._search(tree, 0, kept[0])
        while tree.next_splits(order := tree.order()):
            kept = {node: kept[node] for node in order if node in kept}
            self._split(tree, order, kept)
        self._last_gain = float(tree.nodes["gain"][order].min()) if order else 0.0
        return tree, order

    def _grow(self, first: int, most: int) -> Grown:
        grown = new_trees(min(most, TALLIED_TREES), self.course.leaves)
        shared, rounds = self._shared, self.ground.rounds
        for place in range(len(grown.sizes)):
            explored, order = self._explored(first + place)
            tree = explored.finished(order)
            kernels.set_values(shared, tree.nodes)
            sweep, size = self._sweep(explored, len(explored.splits)), len(tree.nodes)
            rounds.change(partial(sweeps.add_tree, sweep, tree.leaves, shared.values.copy()))
            grown.nodes[place, :size], grown.sets[place, :size], grown.sizes[place] = (
                tree.nodes,
                tree.sets,
                size,
            )
        if self.course.recording:
            tallies = reduce(added, rounds.at_once(partial(sweeps.last_tallies, len(grown.sizes))))
            for nodes, size, own in zip(grown.nodes, grown.sizes, tallies, strict=True):
                shared.tallies[0] = own
                kernels.record_cases(shared, nodes[:size])
        return grown
