"""A tree that still speaks in the training table's codes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from c45_kernels.layout import CUT, GROUPS, LEAF, NONE, Array
from c45_kernels.tree.nodes import breadth_first
from c45_polars.model.condition import Condition
from c45_polars.model.tree import Tree
from c45_polars.model.weights import ClassWeights, Shares


@dataclass(frozen=True)
class Draft:
    nodes: Array  # NODE, linked
    weights: Array | ClassWeights  # of each node and class; sparse if a full table would be large
    groupings: Array
    thresholds: Array

    @cached_property
    def counts(self) -> Array:
        """float64 [nodes, classes]"""
        return self.weights.dense() if isinstance(self.weights, ClassWeights) else self.weights

    def arranged(self) -> "Draft":
        """Only the nodes that the root leads to, in the order of `Tree`, whatever threads made them."""
        nodes, order = self.nodes, np.empty(len(self.nodes), np.int64)
        nodes["parent"][0] = NONE
        found = order[: breadth_first(nodes, order[:0], order)]
        by_outcome = found[np.argsort(nodes["outcome"][found])]
        breadth_first(nodes, by_outcome, order)
        new = np.full(len(nodes) + 1, NONE)  # the extra element maps NONE to itself
        new[found] = np.arange(len(found))
        nodes = nodes.take(found)
        for link in ("parent", "first_child", "sibling"):
            nodes[link] = new[nodes[link]]
        return replace(self, nodes=nodes, weights=self.counts.take(found, axis=0))

    @property
    def leaves(self) -> int:
        """Of an arranged draft."""
        return int((self.nodes["kind"] == LEAF).sum())

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth of an arranged draft."""
        parent, levels = self.nodes["parent"].astype(np.int64), [slice(0, 1)]
        while levels[-1].stop < len(parent):
            levels.append(slice(levels[-1].stop, int(parent.searchsorted(levels[-1].stop))))
        return levels

    def summed_up(self, values: Array) -> Array:
        """For each node, the sum of `values` over it and all below it."""
        sums = values.astype(np.float64)
        for level in self.levels[:0:-1]:
            np.add.at(sums, self.nodes["parent"][level], sums[level].copy())
        return sums

    def cut_back(self, leaves: Array) -> "Draft":
        """With the marked nodes made leaves."""
        nodes = self.nodes.copy()
        nodes["kind"][leaves] = LEAF
        return replace(self, nodes=nodes).arranged()

    def used_groupings(self) -> tuple[Array, Array]:
        """The GROUPS tests, and their groupings one after another."""
        grouped = np.flatnonzero(self.nodes["kind"] == GROUPS)
        sizes = self.nodes["grouped"][grouped]
        shifts = self.nodes["first_grouped"][grouped] - (np.cumsum(sizes) - sizes)
        return grouped, self.groupings[np.repeat(shifts, sizes) + np.arange(sizes.sum())]

    def coded(self, smoothing: Array | None = None) -> Tree:
        """A tree whose thresholds are codes, which can be applied to the prepared table."""
        return replace(
            self.tree(np.zeros(self.weights.shape[1]) if smoothing is None else smoothing),
            threshold=self.nodes["cut"].astype(object),
        )

    def with_values(self, rules: list[tuple[Condition, ...]]) -> list[tuple[Condition, ...]]:
        """Rules that came from this tree, with its thresholds in the place of codes."""
        tests = self.nodes[self.nodes["kind"] == CUT]
        keys = zip(tests["attribute"].tolist(), tests["cut"].tolist(), strict=True)
        values = dict(zip(keys, self.thresholds[tests["threshold"]], strict=True))
        return [
            tuple(replace(c, threshold=values[c.attribute, c.threshold]) if c.threshold else c for c in rule)
            for rule in rules
        ]

    def tree(self, smoothing: Array) -> Tree:
        """The finished form of an arranged draft."""
        nodes = self.nodes
        kind = nodes["kind"].astype(np.int8)
        threshold = np.full(len(nodes), None, object)
        threshold[kind == CUT] = self.thresholds[nodes["threshold"][kind == CUT]]
        grouped, used = self.used_groupings()
        groupings = np.column_stack([np.repeat(grouped, nodes["grouped"][grouped]), used])
        attribute = np.where(kind == LEAF, NONE, nodes["attribute"])
        parent, outcome = nodes["parent"].copy(), nodes["outcome"].copy()
        counts = (
            self.weights if isinstance(self.weights, ClassWeights) else ClassWeights.from_dense(self.weights)
        )
        return Tree(kind, attribute, threshold, parent, outcome, groupings, counts, Shares(counts, smoothing))
