"""A sum of small numeric trees, laid out for the kernel that replays their tests."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from c45_kernels.gradient.layout import MOST_BINS
from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, NONE, Array
from c45_kernels.model.replay import BYTES, MOST_LEAVES, STRIP, TEST, TREE, Script, add_trees
from c45_kernels.vectors import SET_BYTES
from c45_polars.data.schema import Attribute
from c45_polars.model.model import Model
from c45_polars.model.routers import Comparable
from c45_polars.model.tree import Tree


def can_replay(model: Model) -> bool:
    trees = model.trees
    return len(trees) > 1 and max(len(tree.kind) for tree in trees) < 2 * MOST_LEAVES and has_two_ways(model)


def has_two_ways(model: Model) -> bool:
    """Whether its members are numeric trees, and each test sends every value down one of two branches."""
    trees = model.trees
    if not model.adds_amounts:
        return False
    nodes = Nodes(trees)
    is_test = nodes.kind != LEAF
    return bool(
        np.isin(nodes.kind[is_test], (CUT, GROUPS, KNOWN)).all()
        and (np.bincount(nodes.parent[nodes.parent != NONE], minlength=len(is_test)) == 2 * is_test).all()
        and ((nodes.side > 0) == (nodes.kind != KNOWN))[is_test].all()
        and (nodes.groups[:, 2] == 1).all()
    )


class Nodes:
    """Of one tree after another."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        sizes = np.array([len(tree.kind) for tree in trees])
        roots = np.cumsum(sizes) - sizes
        self.root, self.tree = np.repeat(roots, sizes), np.repeat(np.arange(len(trees)), sizes)
        self.kind, self.attribute, self.threshold, self.side, self.values, parent = (
            np.concatenate(parts)
            for parts in zip(
                *((t.kind, t.attribute, t.threshold, t.sides, t.amounts.values, t.parent) for t in trees),
                strict=True,
            )
        )
        self.parent = np.where(parent == NONE, NONE, parent + self.root)
        self.groups = np.concatenate([tree.groups for tree in trees]).astype(np.int64)
        self.groups[:, 0] += np.repeat(roots, [len(tree.groups) for tree in trees])

    def slots(self) -> Array:
        """A first child keeps its parent's slot. A second child takes the number of its pair."""
        within = np.arange(len(self.kind)) - self.root
        owner = np.where(within % 2, self.parent, within + self.root)
        while (owner != owner[owner]).any():
            owner = owner[owner]
        return np.asarray(within[owner] // 2)


def _alike(listed: Sequence[Array], codes: int) -> Iterator[tuple[Array, int]]:
    """Bins of the codes that a run of tests cannot tell apart, with the run's length. 0 is unknown."""
    bin_of_code, tests = np.minimum(np.arange(codes + 1), 1), 0
    for own in listed:
        if (
            bin_of_code.max() > MOST_BINS // 2
            and len(np.unique(bin_of_code[own])) + bin_of_code.max() > MOST_BINS
        ):
            yield bin_of_code, tests
            bin_of_code, tests = np.minimum(np.arange(codes + 1), 1), 0
        doubled = 2 * bin_of_code
        doubled[own] += 1
        bin_of_code, tests = (np.cumsum(np.bincount(doubled) > 0) - 1)[doubled], tests + 1
    yield bin_of_code, tests


@dataclass
class _Writer:
    """It gives each attribute its columns of bytes, and states the tests on those."""

    nodes: Nodes
    tests: Array  # TEST, for every node
    columns: list[tuple[int, int, int, bool]] = field(default_factory=list)
    edges: list[float] = field(default_factory=list)
    bin_of_code: list[int] = field(default_factory=list)
    sets: list[Array] = field(default_factory=lambda: [np.zeros((0, SET_BYTES), np.uint8)])

    def add_cuts(self, source: int, tested: Array, comparable: Comparable) -> None:
        nodes, tests = self.nodes, self.tests
        tests["column"][tested], cuts = len(self.columns), tested[nodes.kind[tested] == CUT]
        edges, ranks = np.unique(comparable(nodes.threshold[cuts]), return_inverse=True)
        further, place = np.divmod(ranks, MOST_BINS - 1)
        tests["column"][cuts] += further
        tests["low"][cuts], tests["high"][cuts] = nodes.side[cuts] != 1, place + 1
        for start in range(0, max(1, len(edges)), MOST_BINS - 1):
            own = [*edges[start : start + MOST_BINS - 1].tolist(), math.inf]
            self.columns.append((source, len(self.edges), len(self.edges) + len(own), True))
            self.edges += own

    def add_groups(self, source: int, tested: Array, attribute: Attribute) -> None:
        nodes, count = self.nodes, attribute.category_count
        self.tests["column"][tested], grouped = len(self.columns), tested[nodes.kind[tested] == GROUPS]
        owners, codes, _ = nodes.groups[nodes.attribute[nodes.groups[:, 0]] == nodes.attribute[tested[0]]].T
        places, first = grouped.searchsorted(owners), 0
        runs = [(np.arange(count + 1), len(grouped))]
        if count > MOST_BINS:
            runs = list(_alike(np.split(codes, owners.searchsorted(grouped))[1:], count))
        for bin_of_code, tests in runs:
            own, lines = grouped[first : first + tests], slice(*places.searchsorted([first, first + tests]))
            members = np.zeros((tests, MOST_BINS + 1), np.bool_)
            members[places[lines] - first, bin_of_code[codes[lines]]], members[:, 0] = (
                True,
                nodes.side[own] == 1,
            )
            self.tests["column"][own] = len(self.columns)
            self.tests["members"][own] = sum(map(len, self.sets)) + np.arange(tests)
            self.sets.append(np.packbits(members, axis=1, bitorder="little"))
            self.columns.append((source, len(self.bin_of_code), len(self.bin_of_code) + count + 1, False))
            self.bin_of_code += bin_of_code.tolist()
            first += tests


def script_for(model: Model, comparable: Mapping[int, Comparable]) -> Script:
    """The kernel finds an attribute's values at its place in `comparable`."""
    nodes = Nodes(model.trees)
    slots, is_test = nodes.slots(), nodes.kind != LEAF
    writer = _Writer(nodes, np.zeros(len(slots), TEST))  # as it stands, a test asks whether it is unknown
    writer.tests["members"], writer.tests["slot"] = NONE, slots
    order = np.argsort(nodes.attribute, kind="stable")
    starts = nodes.attribute[order].searchsorted(np.arange(len(model.attributes) + 1))
    for source, (index, as_floats) in enumerate(comparable.items()):
        tested = order[starts[index] : starts[index + 1]]
        if model.attributes[index].is_cut:
            writer.add_cuts(source, tested, as_floats)
        else:
            writer.add_groups(source, tested, model.attributes[index])

    trees, tests = np.zeros(len(model.members), TREE), writer.tests[is_test]
    trees["tests"] = np.bincount(nodes.tree[is_test], minlength=len(trees))
    trees["first_test"], trees["output"] = (
        np.cumsum(trees["tests"]) - trees["tests"],
        [t.amounts.output for t in model.trees],
    )
    first_tests = trees["first_test"][nodes.tree]
    tests["new_slot"] = 1 + np.arange(len(tests)) - first_tests[is_test]
    values = np.empty(len(tests) + len(trees))
    values[(first_tests + nodes.tree + slots)[~is_test]] = nodes.values[~is_test]
    return Script(
        columns=np.array(writer.columns, BYTES),
        edges=np.array(writer.edges, np.float64),
        bin_of_code=np.array(writer.bin_of_code, np.uint8),
        tests=tests,
        sets=np.concatenate(writer.sets),
        trees=trees,
        values=values,
    )


def add_replayed(script: Script, values: Array, sums: Array, _team: object) -> None:
    """From float64 [tested attributes, rows], add all the trees' values to `sums` [rows, outputs]."""
    own, bins = np.zeros(sums.shape[::-1]), np.zeros((len(script.columns), STRIP), np.uint8)
    add_trees(script, values, np.empty(2 * STRIP, np.int32), bins, np.zeros(STRIP, np.uint8), own)
    sums += own.T
