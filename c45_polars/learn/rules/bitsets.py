"""The cases that meet each condition, as sets of bits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import ABOVE_ALL, NONE, TIE, Array
from c45_kernels.rules.covers import Covers, first_two, mark_cases
from c45_kernels.tree.buffers import Cases
from c45_polars.learn.applying import apply_in_blocks
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.workers import Workers
from c45_polars.model.condition import Condition, Op
from c45_polars.model.weights import first_highest

BITSET_BYTES = 2**27  # conditions are turned into bitsets this much at a time
CHUNK = 32  # conditions or paths in one job
_WORD = 64  # bits
_EVERY, _CLASS = -1, -2  # stand for an attribute, in the conditions "any case" and "of this class"

ANY_CASE = Condition(_EVERY, Op.KNOWN)


def of_class(label: int) -> Condition:
    return Condition(_CLASS, Op.IN, codes=(label + 1,))


@dataclass(frozen=True)
class PathBatch:
    """Some paths, with the bitsets of their conditions. The first bitset marks every case."""

    places: range  # among all the paths
    paths: Array  # uint32 [paths, longest]: rows of `bitsets`, padded with 0
    bitsets: Array
    summaries: Array
    conditions: Array  # the number of each bitset's condition


class Bitsets:
    """The cases in an order that keeps each leaf's together, and the bitsets of conditions on them."""

    def __init__(self, table: PreparedTable, draft: Draft, cases: Cases, workers: Workers) -> None:
        self.table, self.workers, tree = table, workers, draft.coded()
        rank = np.empty(len(tree.kind), np.int64)
        rank[[node for node, _ in tree.depth_first()]] = np.arange(len(rank))

        def leaves(_: slice, visits: Iterator[Array]) -> Array:
            return np.concatenate([rank[found["node"]] for found in visits])

        # An unknown value is sent down one branch only: any will do for an order.
        reached = apply_in_blocks(table, tree, cases.rows, workers.team, leaves, unknown=0)
        order = np.argsort(np.concatenate(reached), kind="stable")
        self.rows, self.weights = cases.rows[order], cases.weights[order]
        self.labels = table.labels[self.rows].astype(np.int32)
        self.kernel_weights = self.weights[:0] if (self.weights == 1).all() else self.weights
        self.totals = np.bincount(self.labels, self.weights, table.class_count)
        self.words = -(-len(order) // _WORD)
        self._columns = {_EVERY: self._padded(self.labels + 1), _CLASS: self._padded(self.labels + 1)}
        self._columns |= {a: self._padded(table.codes[a, self.rows]) for a in tree.tests()}

    def _padded(self, codes: Array) -> Array:
        return np.concatenate([codes, np.full(self.words * _WORD - len(codes), NONE, np.int32)])

    def _allowed(self, condition: Condition) -> tuple[int, int, Array]:
        """The codes that meet it: a range, or else a mask that is indexed by code + 1, for the padding."""
        op, cut, no_mask = condition.op, int(condition.threshold), np.zeros(0, np.bool_)
        if op == Op.IN and len(condition.codes) == 1:
            return condition.codes[0], condition.codes[0], no_mask
        if op in (Op.IN, Op.NOT_IN):
            mask = np.full(self.table.value_counts[condition.attribute] + 2, op == Op.NOT_IN)
            mask[:2] = False
            mask[np.add(condition.codes, 1)] = op == Op.IN
            return 0, 0, mask
        ranges = {
            Op.AT_MOST: (1, cut),
            Op.ABOVE: (cut + 1, ABOVE_ALL),
            Op.UNKNOWN: (0, 0),
            Op.KNOWN: (1, ABOVE_ALL),
        }
        return *ranges[op], no_mask

    def build(self, conditions: Sequence[Condition]) -> tuple[Array, Array]:
        """A bitset and a summary for each condition."""
        bitsets = np.empty((len(conditions), self.words), np.uint64)
        summaries = np.zeros((len(conditions), -(-self.words // _WORD)), np.uint64)

        def mark(start: int) -> None:
            for row, condition in enumerate(conditions[start : start + CHUNK], start):
                codes = self._columns[condition.attribute]
                mark_cases(codes, *self._allowed(condition), bitsets[row], summaries[row])

        self.workers.team.map(mark, range(0, len(conditions), CHUNK))
        return bitsets, summaries

    def batches(self, conditions: list[Condition], paths: list[list[int]]) -> Iterator[PathBatch]:
        """`paths` name their conditions by number, and condition 0 is ANY_CASE."""
        start, most = 0, BITSET_BYTES // (8 * self.words)
        while start < len(paths):
            end, used = start, {0}
            while end < len(paths) and (end == start or len(used) < most):
                used.update(paths[end])
                end += 1
            numbers = np.array(sorted(used))
            padded = np.zeros((end - start, max(map(len, paths[start:end]))), np.int64)
            for row, path in zip(padded, paths[start:end], strict=True):
                row[: len(path)] = path
            bitsets, summaries = self.build([conditions[number] for number in numbers])
            rows = numbers.searchsorted(padded).astype(np.uint32)
            yield PathBatch(range(start, end), rows, bitsets, summaries, numbers)
            start = end

    def first_two(self, covers: Covers, rules: Sequence[int] | Array) -> Array:
        """For each case, the positions of the first and second of `rules` that it meets, or NONE."""
        met = np.empty((2, len(self.rows)), np.int64)
        first_two(covers, np.array(rules, np.int64), np.zeros((2, self.words), np.uint64), met)
        return met

    def default_label(self, uncovered: Array) -> int:
        """The class with the most uncovered cases; then the most frequent."""
        left = np.bincount(self.labels[uncovered], self.weights[uncovered], len(self.totals))
        return int(first_highest(np.where(left >= left.max() - TIE, self.totals, -1)[None])[0])
