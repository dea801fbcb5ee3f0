"""Running the pruning kernel: at large nodes, all children but the largest go to other threads."""

import threading
from functools import partial
from itertools import pairwise

import numpy as np

from c45_kernels.buffers import Cases
from c45_kernels.layout import DONE, LEAF, NEEDS_NODES, NEEDS_ROOM, Array
from c45_kernels.pruning import DECIDE, ENTER, FRAME, STATE, Pruning, prune
from c45_polars.learn.engine import Engine, enlarged, stack_of
from c45_polars.team import Jobs

_LEASE = 64  # nodes set aside for a thread at a time
_SPARE = 4096


class SharedTree:
    """The nodes that all threads prune, and spare ones for empty leaves that raising fills."""

    def __init__(
        self, engine: Engine, settings: Array, nodes: Array, members: Array, spare: int, most: int
    ) -> None:
        self.engine, self.settings, self.members, self.most = engine, settings, members, most
        self.nodes = enlarged(nodes, len(nodes) + spare, len(nodes))
        self.counts = np.empty((len(self.nodes), engine.class_count))
        self.used = len(nodes)
        self._lock = threading.Lock()

    @property
    def overflowed(self) -> bool:
        return self.used > len(self.nodes)

    def lease(self, count: int) -> tuple[int, int]:
        with self._lock:
            self.used += count
            return self.used - count, self.used


class Pruner:
    def __init__(self, tree: SharedTree, frames: Array, cases: Cases) -> None:
        self.tree, self.cases = tree, cases
        state = np.zeros(1, STATE)
        self.work = Pruning(
            state, enlarged(frames, len(frames) + 128, len(frames)), tree.nodes, tree.counts, tree.members
        )
        self.state = state[0]
        self.state.frames = len(frames)

    def _call(self, floor: int, budget: int) -> int:
        tree, engine, state = self.tree, self.tree.engine, self.state
        while not tree.overflowed:
            engine.team.check()
            status = prune(
                engine.data, tree.settings, self.work, self.cases, engine.own_division(), floor, budget
            )
            if status == NEEDS_NODES:
                state.next_node, state.last_node = tree.lease(max(state.needed, _LEASE))
            elif status == NEEDS_ROOM and state.needed > len(self.cases.rows):
                self.cases = stack_of(self.cases, 2 * state.needed, self.work.frames[state.frames - 1].top)
            elif status == NEEDS_ROOM:
                self.work = self.work._replace(
                    frames=enlarged(self.work.frames, 2 * len(self.work.frames), state.frames)
                )
            else:
                engine.progress.advance(state.settled)
                state.settled = 0
                return status
        state.frames = 0
        return DONE

    def run(self) -> None:
        engine, state = self.tree.engine, self.state
        handed: list[tuple[int, Jobs[None]]] = []  # the children of the frame at each height
        while state.frames:
            height, top = state.frames, self.work.frames[state.frames - 1]
            if top.step == DECIDE:
                handed.pop()[1].wait()
                self._call(height - 1, 0)
            elif _sizes(top) > self.tree.most:
                self._call(height - 1, 0)
                handed.append((height, self._hand_off(height)))
            else:
                while self._call(handed[-1][0] if handed else 0, engine.tuning.step) != DONE:
                    pass
        for _, jobs in handed:
            jobs.wait()

    def _hand_off(self, height: int) -> Jobs[None]:
        """Leave only the largest of the frames above `height` here."""
        jobs = self.tree.engine.team.jobs()
        children = self.work.frames[height : self.state.frames].copy()
        if len(children) > 1:
            sizes = _sizes(children)
            kept = int(sizes.argmax())
            self.work.frames[height], self.state.frames = children[kept], height + 1
            big = sizes > self.tree.most
            bundle = np.cumsum(sizes) // self.tree.most
            starts = {
                kept,
                kept + 1,
                *(np.flatnonzero(big[1:] | big[:-1] | (np.diff(bundle) > 0)) + 1).tolist(),
            }
            edges = sorted(starts | {0, len(children)})
            for first, last in pairwise(edges):
                if first != kept:
                    jobs.add(partial(_prune_apart, self.tree, children[first:last], self.cases))
        return jobs


def _sizes(frames: Array) -> Array:
    return np.asarray(frames["end"] - frames["start"] + frames["spread_end"] - frames["spread"])


def _prune_apart(tree: SharedTree, frames: Array, cases: Cases) -> None:
    """Prune neighbouring siblings on a stack of their own. Their parent leaves their cases alone."""
    start, end, spread, spread_end = frames[0].start, frames[-1].end, frames[0].spread, frames[0].spread_end
    known, size = end - start, end - start + spread_end - spread
    own = stack_of(Cases(cases.rows[start:], cases.weights[start:]), 3 * size, known)
    own.rows[known:size], own.weights[known:size] = (
        cases.rows[spread:spread_end],
        cases.weights[spread:spread_end],
    )
    frames["start"] -= start
    frames["end"] -= start
    frames["spread"], frames["spread_end"], frames["top"] = known, size, size
    Pruner(tree, frames, own).run()


def prune_nodes(
    engine: Engine, settings: Array, nodes: Array, members: Array, cases: Cases
) -> tuple[Array, Array]:
    """A pruned copy of the linked `nodes`, and the class weights of each. Some are no longer linked."""
    size = len(cases.rows)
    if nodes[0].kind == LEAF:
        return nodes[:1], np.bincount(engine.table.labels[cases.rows], cases.weights, engine.class_count)[
            None
        ]
    spare = len(nodes) + _SPARE
    while True:
        engine.progress.start("Pruning", cases.weights.sum())
        tree = SharedTree(
            engine,
            settings,
            nodes,
            members,
            spare,
            max(size // engine.tuning.shares, engine.tuning.least_pruned_apart),
        )
        frames = np.zeros(1, FRAME)
        frames[0].step, frames[0].end, frames[0].top = ENTER, size, size
        Pruner(tree, frames, stack_of(cases, 3 * size, size)).run()
        if not tree.overflowed:
            return tree.nodes, tree.counts
        spare = 4 * tree.used  # the threads share the arrays, which cannot grow under them
