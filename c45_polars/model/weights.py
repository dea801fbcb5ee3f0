"""What each node or rule of a model saw, and what it answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from c45_kernels.layout import TIE, Array


def first_highest(scores: Array) -> Array:
    """For each row, the first column that ties with the highest."""
    return np.asarray((scores >= scores.max(axis=1, keepdims=True) - TIE).argmax(axis=1))


@dataclass(frozen=True, eq=False)
class ClassWeights:
    """A weight for each row (a node or a rule) and class.

    Zeros are not stored, so memory follows the cases, and not the rows times the classes.
    """

    rows: Array  # int64 [entries]; entries are in order of row, then class
    classes: Array  # int64 [entries]
    weights: Array  # float64 [entries]
    shape: tuple[int, int]

    @classmethod
    def from_dense(cls, table: Array) -> Self:
        cells = np.flatnonzero(table)
        rows, classes = np.divmod(cells, table.shape[1])
        return cls(rows, classes, table.take(cells), (table.shape[0], table.shape[1]))

    @classmethod
    def from_sparse(cls, table: Any) -> Self:
        """From SciPy's compressed rows."""
        table = table.sorted_indices()
        rows = np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))
        return cls(rows, table.indices.astype(np.int64), table.data, table.shape)

    @cached_property
    def starts(self) -> Array:
        """The entries of `row` are `starts[row]` to `starts[row + 1]`."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.rows, minlength=self.shape[0]))])

    @cached_property
    def totals(self) -> Array:
        """The weight of each row."""
        return np.bincount(self.rows, self.weights, self.shape[0]).astype(np.float64, copy=False)

    def of_row(self, row: int) -> dict[int, float]:
        """The weight of each class that the row has."""
        own = slice(self.starts[row], self.starts[row + 1])
        return dict(zip(self.classes[own].tolist(), self.weights[own].tolist(), strict=True))

    def of_class(self, classes: Array | int) -> Array:
        """For each row, the weight of one class: the same for all, or a class for each."""
        wanted = self.classes == np.broadcast_to(classes, self.shape[0])[self.rows]
        found = np.zeros(self.shape[0])
        found[self.rows[wanted]] = self.weights[wanted]
        return found

    def dense(self, start: int = 0, stop: int | None = None) -> Array:
        """float64 [rows, classes], for the rows from `start` to `stop`."""
        stop = self.shape[0] if stop is None else min(stop, self.shape[0])
        own = slice(self.starts[start], self.starts[stop])
        table = np.zeros((stop - start, self.shape[1]))
        table[self.rows[own] - start, self.classes[own]] = self.weights[own]
        return table

    def scaled(self, factors: Array) -> Self:
        """With each class's weights times its factor."""
        return replace(self, weights=self.weights * factors[self.classes])

    def information(self) -> Array:
        """For each row, the bits needed to say the class of every case."""
        bits = self.weights * np.log2(self.totals[self.rows] / self.weights)
        return np.bincount(self.rows, bits, self.shape[0])


@dataclass(frozen=True, eq=False)
class Shares:
    """The class probabilities of each node or rule: its `weights` plus `smoothing`, as shares of their sum.

    For a plain tree, `weights` are its counts. Boosting and monotonic constraints choose others.
    """

    weights: ClassWeights
    smoothing: Array  # float64 [classes]

    @cached_property
    def totals(self) -> Array:
        return np.asarray(self.weights.totals + self.smoothing.sum())

    def dense(self, start: int = 0, stop: int | None = None) -> Array:
        """float64 [rows, classes], for the rows from `start` to `stop`."""
        return np.asarray((self.weights.dense(start, stop) + self.smoothing) / self.totals[start:stop, None])

    def of_class(self, classes: Array | int) -> Array:
        """For each row, the probability of one class: the same for all, or a class for each."""
        return np.asarray((self.weights.of_class(classes) + self.smoothing[classes]) / self.totals)

    def scaled(self, factors: Array) -> Self:
        """As if each class had weighed its factor times as much."""
        return replace(self, weights=self.weights.scaled(factors), smoothing=self.smoothing * factors)


@dataclass(frozen=True, eq=False)
class Amounts:
    """What each node of a numeric tree adds to one of a model's outputs. It reads as `Shares` does."""

    values: Array  # float64 [nodes]
    output: int = 0
    outputs: int = 1

    def dense(self, start: int = 0, stop: int | None = None) -> Array:
        """float64 [nodes, outputs], for the nodes from `start` to `stop`."""
        table = np.zeros((len(self.values[start:stop]), self.outputs))
        table[:, self.output] = self.values[start:stop]
        return table

    def of_class(self, classes: Array | int) -> Array:
        return np.where(classes == self.output, self.values, 0.0)


@dataclass(frozen=True, eq=False)
class TargetSums:
    """What each node or rule saw of a number: the target, or 1 for a case of its tree's class."""

    weight: Array  # float64 [nodes]
    total: Array | None = None  # of the numbers, each times its weight; not kept in boosting a number
    exposure: Array | None = None  # likewise, if the model has one
    spread: Array | None = None  # the standard deviation, if it has none

    @property
    def totals(self) -> Array:
        """The weight of each node, as `ClassWeights` names it."""
        return self.weight

    def of(self, rows: Any) -> Self:
        """Of some of the nodes or rules."""
        return replace(self, **{name: own[rows] for name, own in vars(self).items() if own is not None})

    @property
    def exposed(self) -> Array:
        return self.weight if self.exposure is None else self.exposure

    @property
    def actual(self) -> Array:
        """`total`, or NaN."""
        return np.full(len(self.weight), np.nan) if self.total is None else self.total

    @property
    def spreads(self) -> Array:
        """`spread`, or NaN."""
        return np.full(len(self.weight), np.nan) if self.spread is None else self.spread
