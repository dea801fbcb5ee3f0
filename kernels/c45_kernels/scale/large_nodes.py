"""For nodes too large for memory: counting keys into bins, and the decisions that Python then asks for.

A *key* is an unsigned integer in the order of a column's values; 0 is unknown.
"""

from typing import Any, NamedTuple

from c45_kernels.compiler import kernel, twin
from c45_kernels.instructions import distance, pick
from c45_kernels.layout import NONE, Array, int64, record, uint64
from c45_kernels.tree.best_offer import choose, choose_by_cost
from c45_kernels.tree.branches import divide
from c45_kernels.tree.buffers import Division
from c45_kernels.tree.error_pruning import estimate

# Keys from `low` to `high` go to bin `first + ((key - low) >> shift)`.
RANGE = record(low="u8", high="u8", shift="u8", first="u8")
BIN = record(rows="i8", low="u8", high="u8")  # its least and greatest key


class Guide(NamedTuple):
    """Which ranges each *cell* of keys overlaps. Cells are equally wide, from the first range's `low`."""

    shift: Any  # uint64: the log of their width
    firsts: Array  # int32
    sizes: Array  # int32; a last cell, with none, is for all keys beyond
    near: Array  # uint32: scratch, for the keys whose cells have any


@kernel
def fill_bins(
    keys: Array, labels: Array, weights: Array, ranges: Array, guide: Guide, bins: Array, counts: Array
) -> None:
    """Add cases to `bins` and their class weights `counts`. `ranges` are in order and do not overlap.

    Without `weights`, each case has 1.
    """
    low, last, near = ranges[0].low, uint64(len(guide.sizes) - 1), guide.near
    for start in range(0, len(keys), len(near)):
        count = uint64(0)
        for i in range(uint64(start), uint64(min(len(keys), start + len(near)))):
            near[count] = i
            count += uint64(guide.sizes[min(last, distance(low, uint64(keys[i])) >> guide.shift)] > 0)
        for i in near[:count]:
            key = uint64(keys[i])
            cell = distance(low, key) >> guide.shift
            found, size = int64(guide.firsts[cell]), int64(guide.sizes[cell])
            while size > 1:
                half = size >> 1
                found = pick(ranges[uint64(found + half)].low <= key, found + half, found)
                size -= half
            key_range = ranges[uint64(found)]
            if distance(key_range.low, key) <= distance(key_range.low, key_range.high):
                place = key_range.first + ((key - key_range.low) >> key_range.shift)
                counts[place, labels[i]] += weights[i] if len(weights) else 1.0
                held = bins[place]
                held.rows, held.low, held.high = held.rows + 1, min(held.low, key), max(held.high, key)


fill_bins_narrow = twin(fill_bins, "fill_bins_narrow")  # for uint32 keys; the other takes uint64


@kernel
def choose_offer(
    offers: Array, settings: Array, node_weight: float, total: float, count: int, prices: Array, nodes: Array
) -> int:
    """As `grow` chooses. `prices` has a spare row, and `nodes` is any NODE array."""
    if settings[0].costed:
        return choose_by_cost(offers, prices[0], nodes, NONE, prices[1])
    return choose(offers, settings[0], node_weight, total, count)


@kernel
def estimate_leaves(counts: Array, settings: Array) -> float:
    """The estimated errors of leaves with these rows of class weights, together."""
    total = 0.0
    for leaf in range(len(counts)):
        total += estimate(counts[leaf], settings[0])[1]
    return total


@kernel
def route(
    codes: Array,
    nodes: Array,
    groupings: Array,
    rows: Array,
    weights: Array,
    division: Division,
    outcomes: Array,
) -> None:
    """Write to `outcomes` the outcome of each of `rows` under the test `nodes[0]`. Unknown values get 0."""
    count = divide(codes, nodes, nodes[0], groupings, True, rows, weights, division)
    for b in range(1, count):
        branch = division.branches[b]
        for i in range(branch.start, branch.start + branch.count):
            outcomes[division.rows[i]] = branch.outcome
