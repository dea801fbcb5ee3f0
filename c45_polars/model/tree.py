"""A decision tree as flat arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from c45_kernels.layout import CUT, KNOWN, LEAF, MULTIWAY, Array
from c45_polars.model.condition import Condition, Op
from c45_polars.model.weights import Amounts, ClassWeights, Shares, TargetSums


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
    groups: Array  # [., 3] sorted (node, code, outcome) of GROUPS tests; other categories take the next
    seen: ClassWeights | TargetSums  # of the training cases at each node
    outputs: Shares | Amounts
    # A numeric tree never blends. At each test, this is the outcome that an unknown value shares with known
    # ones, or 0 if it has a branch to itself.
    unknown_side: Array | None = None

    @property
    def counts(self) -> ClassWeights:
        """Of a tree that gives probabilities."""
        assert isinstance(self.seen, ClassWeights)
        return self.seen

    @property
    def shares(self) -> Shares:
        """Of a tree that gives probabilities."""
        assert isinstance(self.outputs, Shares)
        return self.outputs

    @property
    def amounts(self) -> Amounts:
        """Of a numeric tree."""
        assert isinstance(self.outputs, Amounts)
        return self.outputs

    @property
    def sums(self) -> TargetSums:
        """Of a numeric tree."""
        assert isinstance(self.seen, TargetSums)
        return self.seen

    @property
    def sides(self) -> Array:
        """`unknown_side`, which is 0 throughout if there is none."""
        return np.zeros(len(self.kind), np.int8) if self.unknown_side is None else self.unknown_side

    def blends(self, node: int) -> bool:
        """Whether a row whose value is unknown at this test takes every branch."""
        return self.unknown_side is None and self.outcome[self.first_child[node]] != 0

    @cached_property
    def first_child(self) -> Array:
        """The children of `node` are `first_child[node]` to `first_child[node + 1]`."""
        return np.concatenate([[1], 1 + np.cumsum(np.bincount(self.parent[1:], minlength=len(self.kind)))])

    @property
    def weight(self) -> Array:
        return self.seen.totals

    @cached_property
    def branch_shares(self) -> Array:
        """For each node, the part that it gets of a row whose value at its parent's test is unknown."""
        parent, weight = self.parent[1:], self.weight[1:]
        return np.concatenate([[1.0], weight / np.bincount(parent, weight, len(self.kind))[parent]])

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

    def groups_at(self, node: int) -> Array:
        """The (code, outcome) pairs of a GROUPS test."""
        return self.groups[self._first_group[node] : self._first_group[node + 1], 1:]

    @cached_property
    def _first_group(self) -> Array:
        return np.searchsorted(self.groups[:, 0], np.arange(len(self.kind) + 1))

    def condition(self, node: int) -> Condition:
        """What a row must meet to go from this node's parent to it."""
        condition = self._known_condition(node)
        if self.unknown_side is not None and 0 < self.outcome[node] == self.unknown_side[self.parent[node]]:
            return replace(condition, or_unknown=True)
        return condition

    def _known_condition(self, node: int) -> Condition:
        parent, outcome = self.parent[node], int(self.outcome[node])
        kind, attribute = self.kind[parent], int(self.attribute[parent])
        if outcome == 0 or kind == KNOWN:
            return Condition(attribute, Op.KNOWN if outcome else Op.UNKNOWN)
        if kind == CUT:
            return Condition(attribute, Op.AT_MOST if outcome == 1 else Op.ABOVE, self.threshold[parent])
        if kind == MULTIWAY:
            return Condition(attribute, Op.IN, codes=(outcome,))
        codes, outcomes = self.groups_at(parent).T
        own = tuple(codes[outcomes == outcome].tolist())
        return Condition(attribute, Op.IN if own else Op.NOT_IN, codes=own or tuple(codes.tolist()))

    def tests(self) -> dict[int, Array]:
        """Each tested attribute's thresholds."""
        return {a: self.threshold[nodes[self.kind[nodes] == CUT]] for a, nodes in self.nodes_testing.items()}

    @cached_property
    def nodes_testing(self) -> dict[int, Array]:
        """The nodes that test each attribute."""
        nodes = np.flatnonzero(self.kind != LEAF)
        nodes = nodes[np.argsort(self.attribute[nodes], kind="stable")]
        attributes, starts = np.unique(self.attribute[nodes], return_index=True)
        return dict(zip(attributes.tolist(), np.split(nodes, starts[1:]), strict=False))

    def importances(self, attributes: int) -> Array:
        """The information that each attribute's tests gain on the training cases, or the variance."""
        if isinstance(self.outputs, Amounts):
            moved = self.outputs.values[1:] - self.outputs.values[self.parent[1:]]
            gained = np.bincount(self.parent[1:], self.weight[1:] * moved**2, len(self.kind))
        else:
            bits = self.counts.information()
            gained = bits - np.bincount(self.parent[1:], bits[1:], len(bits))
        tests = self.kind != LEAF
        return np.bincount(self.attribute[tests], gained[tests].clip(0), attributes)
