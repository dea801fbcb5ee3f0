"""Running the pruning kernel: at large nodes, all children but the largest go to other threads."""

import threading
from functools import partial
from itertools import pairwise

import numpy as np

from c45_kernels.layout import CAN_SHARE, DONE, LEAF, NEEDS_NODES, NEEDS_ROOM, Array, Record
from c45_kernels.tree.buffers import Cases
from c45_kernels.tree.error_pruning import ENTER, FRAME, STATE, TRY, Pruning, beats, prune
from c45_polars.learn.tree.setup import Setup
from c45_polars.learn.workers import enlarged, stack_of
from c45_polars.team import Jobs

_LEASE = 64  # nodes set aside for a thread at a time
_SPARE = 4096  # nodes, besides as many as the tree has
_SPARE_FRAMES = 128
_STACK_ROOM = 3  # times the cases: room for those that are spread, and for trying a raised subtree


class SharedTree:
    """The nodes that all threads prune, and spare ones for empty leaves that raising fills."""

    def __init__(
        self, setup: Setup, nodes: Array, groupings: Array, spare: int, most: int, counted: bool
    ) -> None:
        self.setup, self.groupings = setup, groupings
        self.most = most  # the children of a node with more cases than this are shared among the threads
        self.nodes = enlarged(nodes, len(nodes) + spare, len(nodes))
        self.counts = np.empty((len(self.nodes) if counted else 0, setup.table.class_count))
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
            state,
            enlarged(frames, len(frames) + _SPARE_FRAMES, len(frames)),
            tree.nodes,
            tree.counts,
            tree.groupings,
        )
        self.state = state[0]  # read by key, which in Python is many times quicker than by attribute
        self.state["frames"], self.state["least_shared"] = len(frames), tree.most

    def _call(self, floor: int, budget: int) -> int:
        tree, setup, state = self.tree, self.tree.setup, self.state
        while not tree.overflowed:
            setup.workers.team.check()
            status = prune(
                setup.data, setup.settings, self.work, self.cases, setup.workspace().division, floor, budget
            )
            if status == NEEDS_NODES:
                state["next_node"], state["last_node"] = tree.lease(max(state["needed"], _LEASE))
            elif status == NEEDS_ROOM and state["needed"] > len(self.cases.rows):
                self.cases = stack_of(
                    self.cases, 2 * state["needed"], self.work.frames[state["frames"] - 1].top
                )
            elif status == NEEDS_ROOM:
                self.work = self.work._replace(
                    frames=enlarged(self.work.frames, 2 * len(self.work.frames), state["frames"])
                )
            else:
                setup.workers.progress.advance(state["settled"])
                state["settled"] = 0
                return status
        state["frames"] = 0
        return DONE

    def run(self) -> None:
        state, budget = self.state, self.tree.setup.table.tuning.step
        handed: list[tuple[int, Jobs[float]]] = []  # to wait for, once only so many frames are left
        while state["frames"] or handed:
            status = self._call(handed[-1][0] if handed else 0, budget)
            if status == CAN_SHARE:
                handed.append((state["first_child"], self._hand_off(state["first_child"])))
            elif status == DONE and handed:
                state["as_branch"] += sum(handed.pop()[1].wait())

    def _hand_off(self, height: int) -> Jobs[float]:
        """Leave only the largest of the frames above `height` here."""
        jobs = self.tree.setup.workers.team.jobs()
        children = self.work.frames[height : self.state["frames"]].copy()
        sizes = _sizes(children)
        kept = int(sizes.argmax())
        self.work.frames[height], self.state["frames"] = children[kept], height + 1
        # A large child is a job of its own, and small neighbours are bundled into one.
        large, bundle = sizes > self.tree.most, np.cumsum(sizes) // self.tree.most
        breaks = np.flatnonzero(large[1:] | large[:-1] | (np.diff(bundle) > 0)) + 1
        for first, last in pairwise(sorted({0, kept, kept + 1, *breaks.tolist(), len(children)})):
            if first != kept:
                jobs.add(partial(_prune_apart, self.tree, children[first:last], self.cases, self.state))
        return jobs


def _sizes(frames: Array) -> Array:
    return np.asarray(frames["end"] - frames["start"] + frames["spread_end"] - frames["spread"])


def _prune_apart(tree: SharedTree, frames: Array, cases: Cases, parent: Record) -> float:
    """Take neighbouring siblings on a stack of their own. Their parent leaves their cases alone.

    In a trial, returns what they add to its errors. The parent may have added some already, which only
    decides how soon a lost trial stops.
    """
    trying = frames[0]["step"] == TRY
    if trying and not beats(parent["as_branch"], parent["as_tree"]):
        return 0.0
    start, end = frames[0]["start"], frames[-1]["end"]
    spread, spread_end = frames[0]["spread"], frames[0]["spread_end"]
    known, size = end - start, end - start + spread_end - spread
    own = stack_of(Cases(cases.rows[start:], cases.weights[start:]), _STACK_ROOM * size, known)
    own.rows[known:size], own.weights[known:size] = (
        cases.rows[spread:spread_end],
        cases.weights[spread:spread_end],
    )
    frames["start"] -= start
    frames["end"] -= start
    frames["spread"], frames["spread_end"], frames["top"] = known, size, size
    pruner = Pruner(tree, frames, own)
    pruner.state["adding"] = parent["adding"]
    pruner.state["as_tree"] = parent["as_tree"] - parent["as_branch"]
    pruner.run()
    return float(pruner.state["as_branch"]) if trying else 0.0


def prune_nodes(
    setup: Setup, nodes: Array, groupings: Array, cases: Cases, *, counted: bool = True
) -> tuple[Array, Array]:
    """A pruned copy of the linked `nodes`, and the class weights of each. Some are no longer linked.

    Unless they are to be `counted`, all the classes are given as one.
    """
    table, size = setup.table, len(cases.rows)
    if nodes[0].kind == LEAF:
        counts = np.bincount(table.labels[cases.rows], cases.weights, table.class_count)
        return nodes[:1], counts[None] if counted else counts.sum(keepdims=True)[None]
    spare, most = len(nodes) + _SPARE, max(size // table.tuning.shares, table.tuning.least_pruned_apart)
    while True:
        setup.workers.progress.start("Pruning", cases.weights.sum())
        tree, frames = SharedTree(setup, nodes, groupings, spare, most, counted), np.zeros(1, FRAME)
        frames["step"], frames["end"], frames["top"] = ENTER, size, size
        Pruner(tree, frames, stack_of(cases, _STACK_ROOM * size, size)).run()
        if not tree.overflowed:
            return tree.nodes, tree.counts if counted else tree.nodes["weight"][: tree.used, None]
        spare = 4 * tree.used  # the threads share the arrays, which cannot grow under them
