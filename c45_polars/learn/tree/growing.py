"""Growing a tree: threads share the attributes of large nodes, then take whole subtrees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from c45_kernels.board import new_board
from c45_kernels.layout import DONE, LEAF, MULTIWAY, NEEDS_ROOM, NODE, NONE, Array
from c45_kernels.tree.buffers import Cases
from c45_kernels.tree.growth import (
    ALL_STEPS,
    FRAME,
    SCORE,
    STATE,
    TALLY,
    Growth,
    Sharing,
    grow,
    grow_with_groups,
)
from c45_kernels.tree.kept_tables import SLOTS
from c45_kernels.tree.nodes import collapse, graft
from c45_polars.learn.meeting import meeting, places_for
from c45_polars.learn.tree.setup import Setup
from c45_polars.learn.workers import enlarged, new_tally, stack_of

_SPARE_NODES = 256  # that a grower starts with
_LIST_PARTS = 8  # for each thread; lists differ in their cost, so smaller parts share them out more evenly
_COPIED_TOGETHER = 2**16  # list entries in one NumPy call, which makes a temporary copy of them


@dataclass(frozen=True)
class Grown:
    """A tree as it was grown and collapsed."""

    nodes: Array  # NODE, linked
    groupings: Array  # of its GROUPS tests
    errors: float  # on the training cases


@dataclass(frozen=True)
class _Subtrees:
    """Grown apart. Their first nodes stand for the nodes `roots` of the whole tree."""

    roots: Array
    nodes: Array
    groupings: Array


def _spans(counted: int, attributes: int, threads: int) -> Array:
    """For `Sharing`. Each thread gets a span of the counted attributes, and then some of the listed."""

    def even(first: int, last: int, each: int) -> Array:
        ends = first + (last - first) * np.arange(threads * each + 1) // (threads * each)
        return np.stack([ends[:-1], ends[1:]], axis=1).reshape(threads, each, 2)

    list_parts = min(_LIST_PARTS, -(-(attributes - counted) // threads))
    spans = [even(0, counted, 1), *([even(counted, attributes, list_parts)] if list_parts else [])]
    return np.concatenate(spans, axis=1).reshape(-1, 2)


def _copy_of_lists(lists: Array, listed: Array, start: int, end: int, room: int) -> Array:
    copy = np.empty((len(lists), room if len(listed) else 0), np.uint32)
    together = _COPIED_TOGETHER // (end - start) + 1
    for first in range(0, len(listed), together):
        columns = listed[first : first + together] if together > 1 else listed[first]
        copy[columns, : end - start] = lists[columns, start:end]
    return copy


class Grower:
    """A stack of waiting nodes with their cases and lists, and the nodes grown from them."""

    def __init__(
        self, setup: Setup, frames: Array, nodes: Array, cases: Cases, lists: Array, prices: Array
    ) -> None:
        self.setup, self.cases, self.lists = setup, cases, lists
        room = len(frames) + _SPARE_NODES
        nodes = enlarged(nodes, room, len(nodes))
        self.growth = Growth(
            state=np.zeros(1, STATE),
            frames=enlarged(frames, room, len(frames)),
            nodes=nodes,
            groupings=np.empty((2 * setup.grouped, 2), np.int32),
            prices=prices,
            counts=np.empty((len(nodes) if setup.spec.drawn else 0, setup.table.class_count)),
        )
        self.state = self.growth.state[0]
        self.state["frames"] = self.state["nodes"] = len(frames)
        most_cases = int((frames["end"] - frames["start"]).max())
        self.tally = new_tally(setup.table, most_cases, setup.grouped, keeping=not setup.spec.drawn)
        self._alone = Sharing(new_board(1), np.array([[0, len(setup.data.attributes)]], np.int64))

    def take(self, steps: int, least: int = 0, budget: int = 0, spans: Array | None = None) -> int:
        """Have the kernel take these steps. With `spans`, the team's other threads help."""
        setup, workspace = self.setup, self.setup.workspace()
        team, kernel = setup.workers.team, grow if workspace.scratch.grouping is None else grow_with_groups
        while True:
            team.check()
            call = partial(
                kernel, setup.data, setup.settings, self.growth, self.cases, self.lists, self.tally,
                workspace.division,
            )  # fmt: skip
            if spans is None:
                status = call(workspace.scratch, self._alone, 0, steps, least, budget)
            else:  # a new board each time, since making room moves the arrays that the helpers hold
                sharing = Sharing(new_board(team.size), spans)
                with meeting(team, sharing.board, team.size, partial(self._help, call, sharing)):
                    status = call(workspace.scratch, sharing, 0, steps, least, budget)
            if status != NEEDS_ROOM:
                return status
            self._make_room()

    def _help(self, call: Callable[..., int], sharing: Sharing, worker: int) -> None:
        call(self.setup.workspace().scratch, sharing, worker, 0, 0, 0)

    def _make_room(self) -> None:
        state, growth = self.state, self.growth
        if state["needed_cases"] > len(self.cases.rows):
            used, room = growth.frames[state["frames"] - 1].end, state["needed_cases"] * 3 // 2
            self.cases = stack_of(self.cases, room, used)
            self.lists = _copy_of_lists(self.lists, self.setup.listed, 0, used, room)
        if state["needed_nodes"] > len(growth.nodes):
            growth = growth._replace(
                frames=enlarged(growth.frames, 2 * state["needed_nodes"], state["frames"]),
                nodes=enlarged(growth.nodes, 2 * state["needed_nodes"], state["nodes"]),
            )
            if len(growth.counts):
                growth = growth._replace(
                    counts=enlarged(growth.counts, 2 * state["needed_nodes"], state["nodes"])
                )
        self.growth = growth._replace(
            groupings=enlarged(growth.groupings, state["needed_grouped"], state["grouped"])
        )

    def _report_progress(self) -> None:
        self.setup.workers.progress.advance(self.state["settled"])
        self.state["settled"] = 0

    @property
    def top_size(self) -> int:
        """The number of cases at the node that is next in line."""
        top = self.growth.frames[self.state["frames"] - 1]
        return int(top["end"] - top["start"])

    def finish(self, roots: Array) -> _Subtrees:
        """Grow everything that is waiting, on this thread."""
        scored = self.setup.spec.drawn or len(self.setup.data.attributes)
        budget, status = self.setup.table.tuning.step // scored, None
        while status != DONE:
            status = self.take(ALL_STEPS, budget=budget)
            self._report_progress()
        growth = self.growth
        return _Subtrees(
            roots, growth.nodes[: self.state["nodes"]], growth.groupings[: self.state["grouped"]]
        )

    def grow_large(self, least: int, spans: Array | None) -> None:
        """Split the top node while it has more than `least` cases, until it is time for a pause."""
        budget = (
            self.setup.workers.team.size * self.setup.table.tuning.step // len(self.setup.data.attributes)
        )
        self.take(ALL_STEPS, least, budget, spans)
        self._report_progress()

    def _prices_below(self, node: int) -> Array:
        """An attribute that is tested at or above `node` has been paid for."""
        prices, nodes = self.growth.prices.copy(), self.growth.nodes
        if self.setup.spec.attribute_costs is not None:
            while node != NONE:
                prices[0, nodes[node].attribute] = 1
                node = nodes[node].parent
        return prices

    def hand_off(self, most: int) -> Callable[[], _Subtrees]:
        """Take the top node off the stack, with as many of its siblings as fit in `most` cases."""
        frames, nodes = self.growth.frames[: self.state["frames"]][-most:], self.growth.nodes
        parent, end = nodes[frames[-1].node].parent, frames[-1].end
        staying = (frames["start"] < end - most) | (nodes["parent"][frames["node"]] != parent)
        taken = frames[np.flatnonzero(staying).max(initial=-1) + 1 :].copy()
        self.state["frames"] -= len(taken)

        # They become the first nodes, and their cases the first cases, of a grower of their own.
        roots, start = taken["node"].copy(), taken[0].start
        own_nodes, size = nodes[roots], end - start
        own_nodes["parent"], taken["node"] = NONE, np.arange(len(taken))
        taken["start"] -= start
        taken["end"] -= start
        taken["slot"], taken["inherited"] = 0, False
        cases = stack_of(Cases(self.cases.rows[start:], self.cases.weights[start:]), size + size // 2, size)
        lists = _copy_of_lists(self.lists, self.setup.listed, start, end, len(cases.rows))
        grower = Grower(self.setup, taken, own_nodes, cases, lists, self._prices_below(parent))
        return partial(grower.finish, roots)


def root_grower(setup: Setup, cases: Cases, seed: int = 0) -> Grower:
    """The root, waiting with these cases, whose rows are in order."""
    size = len(cases.rows)
    lists = setup.table.lists.of(cases.rows, setup.listed, setup.workers.team)
    frames, nodes = np.zeros(1, FRAME), np.zeros(1, NODE)
    frames["end"], frames["seed"] = size, seed
    nodes["kind"], nodes["parent"], nodes["first_child"], nodes["sibling"] = LEAF, NONE, NONE, NONE
    return Grower(setup, frames, nodes, stack_of(cases, size, size), lists, np.tile(setup.prices, (2, 1)))


def score_root(setup: Setup, cases: Cases, hidden_cuts: int = 0) -> Grower | None:
    """The root with its offers in `tally`, or None if it must stay a leaf.

    `hidden_cuts` are allowed cuts that the cases do not show, because their values stand for ranges.
    """
    grower = root_grower(setup, cases)
    grower.growth.frames[0].slot = SLOTS  # no child will follow
    if grower.take(TALLY) == DONE:
        return None
    grower.tally.summary[0].hidden_cuts = hidden_cuts
    grower.take(SCORE)
    return grower


def _grow_parts(setup: Setup, cases: Cases, seed: int, root_test: int) -> list[_Subtrees]:
    """The top of the tree, and then the subtrees that were grown apart."""
    trunk, team, tuning = root_grower(setup, cases, seed), setup.workers.team, setup.table.tuning
    if root_test != NONE:
        root = trunk.growth.nodes[0]
        root.kind, root.attribute, root.weight, root.errors = MULTIWAY, root_test, cases.weights.sum(), np.inf
        trunk.growth.frames[0].branch = 1
    most = max(len(cases.rows) // tuning.shares, tuning.least_shared // len(setup.data.attributes), 1)
    subtrees, spans = team.jobs(), None
    if places_for(team.size) > 1:
        spans = _spans(setup.data.cells.shape[1], len(setup.data.attributes), team.size)
    while trunk.state["frames"] and len(cases.rows) > most:
        if trunk.top_size > most:
            trunk.grow_large(most, spans)
        else:
            subtrees.add(trunk.hand_off(most))
            subtrees.wait(leaving=2 * (team.size - 1))  # bounds the memory in waiting copies
    return [trunk.finish(np.zeros(1, np.int64)), *subtrees.wait()]


def grow_nodes(setup: Setup, cases: Cases, seed: int = 0, root_test: int = NONE) -> Grown:
    """`root_test` is an attribute whose MULTIWAY test the root must have."""
    setup.workers.progress.start("Growing", cases.weights.sum())
    top, *parts = _grow_parts(setup, cases, seed, root_test)
    count, first_grouped = len(top.nodes), len(top.groupings)
    nodes = enlarged(top.nodes, count + sum(len(part.nodes) for part in parts), count)
    for part in parts:
        count = graft(nodes, count, part.nodes, part.roots, first_grouped)
        first_grouped += len(part.groupings)
    errors = np.zeros(count)
    collapse(nodes[:count], errors, setup.spec.collapse)
    return Grown(nodes[:count], np.concatenate([part.groupings for part in (top, *parts)]), errors[0])


def grow_counted(setup: Setup, cases: Cases, seed: int) -> tuple[Grown, Array]:
    """A tree whose nodes draw their attributes, and each node's class weights. It takes only this thread."""
    grower = root_grower(setup, cases, seed)
    whole = grower.finish(np.zeros(1, np.int64))
    errors = np.zeros(len(whole.nodes))
    collapse(whole.nodes, errors, setup.spec.collapse)
    return Grown(whole.nodes, whole.groupings, errors[0]), grower.growth.counts[: len(whole.nodes)]
