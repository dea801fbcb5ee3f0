"""Sending rows down a finished tree."""

import math
from typing import NamedTuple

from c45_kernels.compiler import inner, kernel
from c45_kernels.instructions import pick
from c45_kernels.layout import CUT, KNOWN, LEAF, NONE, TIE, Array, int64, record, uint32, uint64

STEP = record(threshold="f8", first_child="u4", column="u4")  # threshold: NaN unless a cut with two sides
STOP = record(
    kind="i4",
    children="i4",
    first_edge="i8",
    edges="i4",
    otherwise="i4",  # where a known value with no edge goes: a child, or the node itself
    if_unknown="i4",  # a child, or NONE to blend them all
    share="f8",  # of its parent's training weight
)
# A test's stretch of `Router.slots` has one for an unknown value, and then one for each key up to `last_key`.
# The key is a category's code; or where `last_key` is 1, whether the value is above the threshold.
SHORTCUT = record(threshold="f8", first_slot="i8", column="u4", last_key="u4")
VISIT = record(row="i4", node="i4", weight="f8")  # a row has reached a node that answers for it


class Router(NamedTuple):
    """A tree laid out for prediction. A node's children lie side by side."""

    steps: Array  # STEP [nodes]
    stops: Array  # STOP [nodes]
    edges: Array  # int32 [., 2]: (category, child), sorted within each test


class Shortcuts(NamedTuple):
    """The same tree as tables, which take a row down with no branch for the processor to mispredict."""

    tests: Array  # SHORTCUT [nodes]
    slots: Array  # int32: the next test; or ~node, for the node at which the row leaves the tables


@inner
def follow(router: Router, node: int, value: float) -> int:
    """The child that `value` leads to; `node` itself if that branch is empty; NONE to blend."""
    stop, step = router.stops[node], router.steps[node]
    if math.isnan(value):
        return int64(stop.if_unknown)
    if stop.kind == CUT:
        return int64(step.first_child) + (value > step.threshold)  # type: ignore[no-any-return]
    low, size = stop.first_edge, int64(stop.edges)
    while size > 1:
        half = size >> 1
        low += half * (router.edges[low + half, 0] <= value)
        size -= half
    found = stop.kind != KNOWN and router.edges[low, 0] == value
    return int64(router.edges[low, 1] if found else stop.otherwise)


@kernel
def descend(shortcuts: Shortcuts, values: Array, at: Array, moving: Array) -> None:
    """Take every row as far as the tables go, which is never past blending, and write that node to `at`.

    `values` is float64 [columns, rows], with NaN for unknown. All rows take one step before any takes
    the next, so that the processor overlaps their memory accesses. `moving` is int32 [2, rows] scratch.
    """
    rows, nodes, count = moving[0], moving[1], len(at)
    for row in range(len(at)):
        rows[row], nodes[row] = row, 0
    while count:
        for i in range(count):
            test = shortcuts.tests[uint32(nodes[i])]
            value = values[test.column, uint32(rows[i])]
            code = int64(min(max(0.0, value), float(test.last_key)))
            key = pick(test.last_key == 1, int64(value > test.threshold), code)
            nodes[i] = shortcuts.slots[uint64(test.first_slot + pick(math.isnan(value), int64(0), 1 + key))]
        kept = int64(0)
        for i in range(count):
            row, node = rows[i], nodes[i]
            at[uint32(row)], rows[uint64(kept)], nodes[uint64(kept)] = ~node, row, node
            kept += node >= 0
        count = kept


@kernel
def blank_unknown(known: Array, values: Array) -> None:
    """Write NaN wherever the mask `known` is False."""
    for row in range(len(values)):
        values[row] = values[row] if known[row] else math.nan


@kernel
def visit(
    router: Router, values: Array, at: Array, first_row: int, stack: Array, visits: Array
) -> tuple[int, int]:
    """Write the visits of the rows from `first_row` on, while they fit. Returns the next row and their count.

    `stack` (VISIT) has an element for each node, and `visits` at least as many.
    """
    count = 0
    for row in range(first_row, len(at)):
        if count + len(stack) > len(visits):
            return row, count
        node, weight, waiting = int64(at[row]), 1.0, 0
        while True:
            step, stop = router.steps[node], router.stops[node]
            child = node if stop.kind == LEAF else follow(router, node, values[step.column, row])
            if child == NONE:
                for other in range(step.first_child + stop.children - 1, step.first_child - 1, -1):
                    stack[waiting].node, stack[waiting].weight = other, weight * router.stops[other].share
                    waiting += 1
            elif child == node:
                visits[count].row, visits[count].node, visits[count].weight = row, node, weight
                count += 1
            else:
                node = child
                continue
            if waiting == 0:
                break
            waiting -= 1
            node, weight = int64(stack[waiting].node), stack[waiting].weight
    return len(at), count


@kernel
def add_shares(visits: Array, shares: Array, sums: Array) -> None:
    """Add each visited node's `shares` [nodes, outputs], times the visit's weight, to its row."""
    for reached in visits:
        row, node = uint32(reached.row), uint32(reached.node)
        for c in range(shares.shape[1]):
            sums[row, c] += reached.weight * shares[node, c]


@kernel
def add_sparse_shares(
    visits: Array,
    starts: Array,
    classes: Array,
    weights: Array,
    smoothing: Array,
    totals: Array,
    sums: Array,
) -> None:
    """As `add_shares`, for shares that are (weight + smoothing) / total, with only some weights stored."""
    for reached in visits:
        row, scale = sums[reached.row], reached.weight / totals[reached.node]
        for c in range(len(smoothing)):
            row[c] += scale * smoothing[c]
        for entry in range(starts[reached.node], starts[reached.node + 1]):
            row[classes[entry]] += scale * weights[entry]


@kernel
def count_visits(visits: Array, labels: Array, weights: Array, shared: bool, counts: Array) -> None:
    """Add each visitor's weight to `counts` [nodes, classes]; if `shared`, only the visit's share of it."""
    for reached in visits:
        share = reached.weight if shared else 1.0
        counts[reached.node, labels[reached.row]] += share * weights[reached.row]


@kernel
def first_best(scores: Array, chosen: Array) -> None:
    """For each row, write the first class whose score ties with the highest."""
    for row in range(len(scores)):
        highest = scores[row, 0]
        for c in range(scores.shape[1]):
            highest = max(highest, scores[row, c])
        best = 0
        for c in range(scores.shape[1] - 1, -1, -1):
            best = c if scores[row, c] >= highest - TIE else best
        chosen[row] = best
