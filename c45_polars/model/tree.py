"""A decision tree as flat arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, MULTIWAY, NONE, TIE, Array
from c45_kernels.routing import STEP, STOP, VISIT, Router, descend, visit
from c45_polars.model.condition import Comparable, Condition, Op, Visitor


def first_highest(scores: Array) -> Array:
    """For each row, the first column that ties with the highest."""
    return np.asarray((scores >= scores.max(axis=1, keepdims=True) - TIE).argmax(axis=1))


def information(counts: Array) -> Array:
    """The bits needed to say every case's class, for each row of class weights."""
    rows, classes = np.nonzero(counts)
    present = counts[rows, classes]
    return np.bincount(rows, present * np.log2(counts.sum(axis=1)[rows] / present), len(counts))


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are in breadth-first order, and siblings in the order of their outcomes.

    Empty branches are not stored: a row that takes one is answered by the node that it would leave.
    Kinds and outcomes are those of `c45_kernels.layout`.
    """

    kind: Array
    attribute: Array  # NONE at a leaf
    threshold: Array  # object: a Python number at a CUT, so that large integers stay exact
    parent: Array
    outcome: Array
    counts: Array  # float64 [nodes, classes]
    members: (
        Array  # [., 3] sorted (node, code, outcome) of GROUPS tests; other categories take the next outcome
    )
    smoothing: Array  # added to each class's weight

    @cached_property
    def first_child(self) -> Array:
        """The children of `node` are `first_child[node]` to `first_child[node + 1]`."""
        return np.concatenate([[1], 1 + np.cumsum(np.bincount(self.parent[1:], minlength=len(self.kind)))])

    @cached_property
    def weight(self) -> Array:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def shares(self) -> Array:
        total = self.weight + self.smoothing.sum()
        return np.asarray((self.counts + self.smoothing) / total[:, None])

    @property
    def size(self) -> int:
        return int((self.kind == LEAF).sum())

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node + 1])

    def depth_first(self) -> Iterator[tuple[int, int]]:
        """Every node with its depth, in reading order."""
        stack = [(0, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            stack.extend((child, depth + 1) for child in self.branches(node)[::-1])

    def branches(self, node: int) -> list[int]:
        """The children in reading order: a branch for unknown values comes last."""
        return sorted(self.children(node), key=lambda child: self.outcome[child] == 0)

    def groups(self, node: int) -> Array:
        """The (code, outcome) pairs of a GROUPS test."""
        return self.members[self._first_member[node] : self._first_member[node + 1], 1:]

    @cached_property
    def _first_member(self) -> Array:
        return np.searchsorted(self.members[:, 0], np.arange(len(self.kind) + 1))

    def condition(self, node: int) -> Condition:
        """What a row must meet to go from this node's parent to it."""
        parent, outcome = self.parent[node], int(self.outcome[node])
        kind, attribute = self.kind[parent], int(self.attribute[parent])
        if outcome == 0 or kind == KNOWN:
            return Condition(attribute, Op.KNOWN if outcome else Op.UNKNOWN)
        if kind == CUT:
            return Condition(attribute, Op.AT_MOST if outcome == 1 else Op.ABOVE, self.threshold[parent])
        if kind == MULTIWAY:
            return Condition(attribute, Op.IN, codes=(outcome,))
        codes, outcomes = self.groups(parent).T
        own = tuple(codes[outcomes == outcome].tolist())
        return Condition(attribute, Op.IN if own else Op.NOT_IN, codes=own or tuple(codes.tolist()))

    def tests(self) -> dict[int, Array]:
        """Each tested attribute's thresholds."""
        return {a: self.threshold[nodes[self.kind[nodes] == CUT]] for a, nodes in self._testing.items()}

    @cached_property
    def _testing(self) -> dict[int, Array]:
        nodes = np.flatnonzero(self.kind != LEAF)
        nodes = nodes[np.argsort(self.attribute[nodes], kind="stable")]
        attributes, starts = np.unique(self.attribute[nodes], return_index=True)
        return dict(zip(attributes.tolist(), np.split(nodes, starts[1:]), strict=False))

    def importances(self, attributes: int) -> Array:
        """The information that each attribute's tests gain on the training cases."""
        bits = information(self.counts)
        gained = bits - np.bincount(self.parent[1:], bits[1:], len(bits))
        tests = self.kind != LEAF
        return np.bincount(self.attribute[tests], gained[tests].clip(0), attributes)

    def visitor(self, comparable: Mapping[int, Comparable]) -> Visitor:
        """Lay the tree out for the kernels, which find an attribute at its place in `comparable`."""
        size, parent = len(self.kind), self.parent[1:]
        steps, stops = np.zeros(size, STEP), np.zeros(size, STOP)
        child = np.arange(1, size)
        null = self.outcome[1:] == 0
        stops["kind"], stops["children"] = self.kind, np.diff(self.first_child)
        stops["if_unknown"], stops["otherwise"] = NONE, np.arange(size)
        stops["if_unknown"][parent[null]] = child[null]
        stops["share"][1:] = self.weight[1:] / np.bincount(parent, self.weight[1:], size)[parent]
        # Stepping starts from the first child for a known value; an unknown branch lies just before it.
        steps["first_child"] = (self.first_child[:-1] + (stops["if_unknown"] != NONE)) * (self.kind != LEAF)
        steps["threshold"] = np.nan
        for column, (attribute, as_floats) in enumerate(comparable.items()):
            if (nodes := self._testing.get(attribute)) is not None:
                cuts = nodes[self.kind[nodes] == CUT]
                steps["column"][nodes], steps["threshold"][cuts] = (
                    column,
                    as_floats(self.threshold[cuts]),
                )

        ways = child[~null & (self.kind[parent] == MULTIWAY)]
        node, code, outcome = self.members.T
        keys = (self.parent.astype(np.int64) << 32) + self.outcome
        wanted = (node.astype(np.int64) << 32) + outcome
        found = np.searchsorted(keys, wanted).clip(max=size - 1)
        edges = np.concatenate(
            [
                [self.parent[ways], self.outcome[ways], ways],
                [node, code, np.where(keys[found] == wanted, found, node)],
            ],
            axis=1,
        )
        edges = edges[:, np.argsort(edges[0], kind="stable")]
        starts = np.searchsorted(edges[0], np.arange(size + 1))
        stops["first_edge"], stops["edges"] = starts[:-1], np.diff(starts)
        last_group = np.zeros(size, np.int64)
        np.maximum.at(last_group, node, outcome)
        rest = child[np.isin(self.kind[parent], (GROUPS, KNOWN)) & (self.outcome[1:] > last_group[parent])]
        stops["otherwise"][self.parent[rest]] = rest
        return partial(_visits, Router(steps, stops, np.ascontiguousarray(edges[1:].T, np.int32)))


def _visits(router: Router, values: Array) -> Iterator[Array]:
    rows = values.shape[1]
    at = np.empty(rows, np.uint32)
    descend(router, values, at, np.empty((3, rows), np.uint32))
    stack = np.empty(len(router.steps), VISIT)
    found = np.empty(len(stack) + 4 * rows, VISIT)
    row = 0
    while row < rows:
        row, count = visit(router, values, at, row, stack, found)
        yield found[:count]
