"""One of the kernels' trees, for NumPy to go through a level at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from c45_kernels.layout import NONE, Array


@dataclass(frozen=True, eq=False)
class Levels:
    nodes: Array  # NODE

    @cached_property
    def is_leaf(self) -> Array:
        return np.asarray(self.nodes["first_child"] == NONE)

    @cached_property
    def tests(self) -> list[tuple[Array, Array, Array]]:
        """From the root down: a level's tests, their first children and their second."""
        found, level, first_child = [], np.zeros(1, np.intp), self.nodes["first_child"]
        while len(level := level[~self.is_leaf[level]]):
            found.append((level, first_child[level], first_child[level] + 1))
            level = np.concatenate(found[-1][1:])
        return found

    @cached_property
    def parent(self) -> Array:
        parent, tests = np.full(len(self.nodes), NONE), np.flatnonzero(~self.is_leaf)
        parent[self.nodes["first_child"][tests] + [[0], [1]]] = tests
        return parent

    def at_nodes(self, by_leaf: Array) -> Array:
        """From values by the kernels' numbers for the leaves. A test gets 0."""
        return np.where(self.is_leaf, by_leaf[self.nodes["leaf"]], 0.0)

    def at_leaves(self, values: Array) -> Array:
        """The inverse of `at_nodes`."""
        by_leaf = np.empty(len(values) // 2 + 1, values.dtype)
        by_leaf[self.nodes["leaf"][self.is_leaf]] = values[self.is_leaf]
        return by_leaf

    def summed_up(self, values: Array) -> Array:
        """With each test's value as the sum of its children's."""
        sums = values.copy()
        for tests, first, second in reversed(self.tests):
            sums[tests] = sums[first] + sums[second]
        return sums

    def sums_of(self, by_leaf: Array) -> Array:
        """For each node, the sum over its leaves."""
        return self.summed_up(self.at_nodes(by_leaf))

    def bounded(self, values: Array, columns: Array) -> Array:
        """Under a direction, the midpoint of two children's values bounds all that comes below each."""
        own, cuts = columns[self.nodes["column"]], self.nodes["cut"]
        direction = own["direction"] * (own["binding"] & (cuts > 0) & (cuts < own["bins"]) & ~self.is_leaf)
        if not direction.any():
            return values
        low, high = np.full(len(values), -np.inf), np.full(len(values), np.inf)
        for tests, first, second in self.tests:
            lowest, highest, way = low[tests], high[tests], direction[tests]
            middle = (values[first].clip(lowest, highest) + values[second].clip(lowest, highest)) / 2
            low[first], high[first] = np.where(way < 0, middle, lowest), np.where(way > 0, middle, highest)
            low[second], high[second] = np.where(way > 0, middle, lowest), np.where(way < 0, middle, highest)
        return np.asarray(values.clip(low, high))
