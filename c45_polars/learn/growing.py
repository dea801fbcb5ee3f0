"""Growing a tree: threads share the attributes of large nodes, then take whole subtrees."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from c45_kernels.buffers import Cases, Division
from c45_kernels.encoding import list_cases
from c45_kernels.growing import ALL_STEPS, FRAME, LISTS, SCORE, SPLIT, STATE, TALLY, Growth, grow
from c45_kernels.layout import DONE, LEAF, MULTIWAY, NEEDS_ROOM, NODE, NONE, Array
from c45_kernels.shaping import collapse, graft
from c45_polars.learn.engine import Engine, enlarged, stack_of


@dataclass(frozen=True)
class Part:
    """Grown subtrees whose first nodes stand for the nodes `roots` of the whole tree."""

    roots: Array
    nodes: Array
    members: Array


class Grower:
    """A stack of waiting nodes with their cases and lists, and the nodes grown from them."""

    def __init__(
        self, engine: Engine, frames: Array, nodes: Array, cases: Cases, lists: Array, prices: Array
    ) -> None:
        self.engine, self.cases, self.lists = engine, cases, lists
        state, room = np.zeros(1, STATE), len(frames) + 256
        members = np.empty((2 * engine.members, 2), np.int32)
        self.growth = Growth(
            state, enlarged(frames, room, len(frames)), enlarged(nodes, room, len(nodes)), members, prices
        )
        self.state = state[0]
        self.state.frames = self.state.nodes = len(frames)
        self.tally = engine.tally(int((frames["end"] - frames["start"]).max()))

    def call(self, division: Division, steps: int, span: tuple[int, int], budget: int = 0) -> int:
        engine = self.engine
        while True:
            engine.team.check()
            status = grow(
                engine.data, engine.settings, self.growth, self.cases, self.lists, self.tally, division,
                engine.own_scratch(), steps, *span, budget,
            )  # fmt: skip
            if status != NEEDS_ROOM:
                return status
            self._make_room()

    def _make_room(self) -> None:
        state, growth = self.state, self.growth
        if state.needed_cases > len(self.cases.rows):
            used, room = growth.frames[state.frames - 1].end, state.needed_cases * 3 // 2
            self.cases = stack_of(self.cases, room, used)
            self.lists = _lists_copy(self.engine, self.lists, 0, used, room)
        self.growth = growth._replace(
            frames=enlarged(
                growth.frames, 2 * state.needed_nodes * (state.needed_nodes > len(growth.nodes)), state.frames
            ),
            nodes=enlarged(
                growth.nodes, 2 * state.needed_nodes * (state.needed_nodes > len(growth.nodes)), state.nodes
            ),
            members=enlarged(growth.members, state.needed_members, state.members),
        )

    def report(self) -> None:
        self.engine.progress.advance(self.state.settled)
        self.state.settled = 0

    def finish(self, roots: Array) -> Part:
        """Grow everything that is waiting, on this thread."""
        count = len(self.engine.data.attributes)
        while (
            self.call(self.engine.own_division(), ALL_STEPS, (0, count), self.engine.tuning.step // count)
            != DONE
        ):
            self.report()
        self.report()
        return Part(roots, self.growth.nodes[: self.state.nodes], self.growth.members[: self.state.members])

    def share_node(self) -> None:
        """Split the top node, with all threads on its attributes."""
        engine, division = self.engine, self.engine.own_division()
        counted, count = engine.data.cells.shape[1], len(engine.data.attributes)
        if self.call(division, TALLY, (0, 0)) != DONE:
            listed = _spans(counted, count, 4 * engine.team.size)
            engine.team.map(
                partial(self.call, division, SCORE), _spans(0, counted, engine.team.size) + listed
            )
            self.call(division, SPLIT, (0, 0))
            engine.team.map(partial(self.call, division, LISTS), listed)
        self.report()

    def hand_off(self, most: int) -> "partial[Part]":
        """Take the top node off the stack, with as many of its siblings as fit in `most` cases."""
        frames, nodes = self.growth.frames[: self.state.frames][-most:], self.growth.nodes
        parent, end = nodes[frames[-1].node].parent, frames[-1].end
        apart = (frames["start"] < end - most) | (nodes["parent"][frames["node"]] != parent)
        taken = frames[np.flatnonzero(apart).max(initial=-1) + 1 :].copy()
        self.state.frames -= len(taken)
        roots, start = taken["node"].copy(), taken[0].start
        own = nodes[roots]
        own["parent"], taken["node"] = NONE, np.arange(len(taken))
        taken["start"] -= start
        taken["end"] -= start
        prices = self.growth.prices.copy()
        while self.engine.settings[0].costed and parent != NONE:
            prices[0, nodes[parent].attribute], parent = 1, nodes[parent].parent
        size = end - start
        cases = stack_of(Cases(self.cases.rows[start:], self.cases.weights[start:]), size + size // 2, size)
        lists = _lists_copy(self.engine, self.lists, start, end, len(cases.rows))
        return partial(Grower(self.engine, taken, own, cases, lists, prices).finish, roots)


def _spans(first: int, last: int, most: int) -> list[tuple[int, int]]:
    count = min(most, last - first)
    return list(pairwise(first + (last - first) * i // max(count, 1) for i in range(count + 1)))


def _lists_copy(engine: Engine, lists: Array, start: int, end: int, room: int) -> Array:
    copy = np.empty((len(lists), room if len(engine.listed) else 0), np.uint32)
    together = 2**16 // (end - start) + 1  # lists in one NumPy call, which makes a temporary copy of them
    for first in range(0, len(engine.listed), together):
        columns = engine.listed[first : first + together] if together > 1 else engine.listed[first]
        copy[columns, : end - start] = lists[columns, start:end]
    return copy


def root_grower(engine: Engine, cases: Cases) -> Grower:
    """The root, waiting with these cases, whose rows are in order."""
    table, size = engine.table, len(cases.rows)
    lists, table.lists = table.lists, None
    unsorted = engine.listed
    if lists is not None and size == len(table.labels):
        unsorted = np.array([c for c in unsorted if not ((ranked := table.ranks[c]) and ranked.listed)])
    else:
        lists = np.empty((len(table.codes), size), np.uint32)
    values = table.value_counts
    engine.team.map(
        lambda c: list_cases(table.codes[c], cases.rows, np.zeros(values[c] + 2, np.uint32), lists[c]),
        unsorted,
    )
    frames, nodes = np.zeros(1, FRAME), np.zeros(1, NODE)
    frames[0].end = size
    nodes[0].kind, nodes[0].parent, nodes[0].first_child, nodes[0].sibling = LEAF, NONE, NONE, NONE
    return Grower(engine, frames, nodes, stack_of(cases, size, size), lists, np.tile(engine.prices, (2, 1)))


def grow_nodes(engine: Engine, cases: Cases, root_test: int = NONE) -> tuple[Array, Array, float]:
    """The linked NODE array of the grown tree, the members of its grouped tests, and its errors.

    `root_test` is an attribute whose MULTIWAY test the root must have.
    """
    engine.progress.start("Growing", cases.weights.sum())
    trunk = root_grower(engine, cases)
    if root_test != NONE:
        root, trunk.growth.frames[0].branch = trunk.growth.nodes[0], 1
        root.kind, root.attribute, root.weight, root.errors = MULTIWAY, root_test, cases.weights.sum(), np.inf
    most = engine.shared_from(len(cases.rows))
    subtrees = engine.team.jobs()
    while trunk.state.frames and len(cases.rows) > most:
        top = trunk.growth.frames[trunk.state.frames - 1]
        if top.end - top.start > most:
            trunk.share_node()
        else:
            subtrees.add(trunk.hand_off(most))
            subtrees.wait(leaving=2 * (engine.team.size - 1))  # bounds the memory in waiting copies
    whole, parts = trunk.finish(np.zeros(1, np.int64)), subtrees.wait()
    del trunk

    count, first_member = len(whole.nodes), len(whole.members)
    nodes = enlarged(whole.nodes, count + sum(len(part.nodes) for part in parts), count)
    for part in parts:
        count = graft(nodes, count, part.nodes, part.roots, first_member)
        first_member += len(part.members)
    errors = np.zeros(count)
    collapse(nodes[:count], errors, engine.options.collapsing)
    return nodes[:count], np.concatenate([part.members for part in (whole, *parts)]), errors[0]
