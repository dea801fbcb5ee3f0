"""Rounds of boosting. Each tree is grown best leaf first."""

import numpy as np

from c45_kernels.compiler import exact, inner, kernel
from c45_kernels.draws import child_seed, deal, put_back
from c45_kernels.gradient.layout import HALF, Cases, Grown, Scratch, Shared
from c45_kernels.gradient.losses import LARGEST
from c45_kernels.gradient.search import hessian_of, keep_better, step_of
from c45_kernels.gradient.steps import ADD, COUNT, DIVIDE, PACK, SEARCH, ridge_of, share, take_parts
from c45_kernels.layout import NONE, Array, Record, boolean, int64, uint64
from c45_kernels.vectors import SET_BYTES

_LEAST_SIZE = LARGEST // 8  # of all the gradients or hessians together; below it, bits go unused
_MOST_SCALE = 2.0**80  # where there is nothing left to learn, no scale would be enough
_NOISE = 16  # a gain in units of one case's rounding, which chance could give
_SEED_BITS = 31


@exact
def _rescaled(scale: float, size: int) -> float:
    """A scale under which these values add up to somewhat less than LARGEST; the same one if it will do."""
    if _LEAST_SIZE <= size < LARGEST or (size < LARGEST and scale >= _MOST_SCALE):
        return scale
    return min(_MOST_SCALE, scale * (LARGEST // 2) / (size + 1))


@exact
def _pack_gradients(cases: Cases, shared: Shared, grown: Grown, scratch: Scratch) -> int:
    """Returns the rows that the tree learns from. The last tree's scales nearly always do."""
    step, noise = shared.step[0], shared.settings[0].noise
    scales = shared.scales[step.output]
    while True:
        step.gradient_scale, step.hessian_scale = scales[0], scales[1]
        gradients, hessians, rows, squares = share(
            cases, shared, grown, scratch, int64(PACK), len(shared.packed)
        )
        scales[0], scales[1] = _rescaled(scales[0], gradients), _rescaled(scales[1], hessians)
        if step.gradient_scale == scales[0] and step.hessian_scale == scales[1]:
            step.chance_gain = (
                noise * squares / (hessians + 1) if noise else scales[0] * scales[0] / scales[1]
            )
            return rows


@inner
def _draw_columns(
    settings: Record, step: Record, columns: Array, node: int, is_open: bool, deck: Array, drawn: Array
) -> None:
    takes_all, seed = settings.drawn >= len(columns), child_seed(step.seed, node)
    for column in range(len(columns)):
        drawn[column] = is_open and takes_all
    if is_open and not takes_all:
        for dealt in range(settings.drawn):
            drawn[deal(deck, dealt, seed)] = True
        put_back(deck, settings.drawn)
    for column in range(len(columns)):
        if columns[column].output != NONE and columns[column].output != step.output:
            drawn[column] = False


@exact
def _take_best(offers: Array, sets: Array, side: int, ridge: float, node: Record, members: Array) -> None:
    best = offers[0, side]
    for worker in range(1, len(offers)):
        keep_better(offers[worker, side], sets[worker, side], best, sets[0, side])
    if best.gain > _NOISE * node.rows / (hessian_of(node.sums) + ridge):
        node.column, node.gain, node.first_sums = best.column, best.gain, best.first_sums
        node.cut, node.unknown_first = best.cut, best.unknown_first
        for byte in range(SET_BYTES):
            members[byte] = sets[0, side, byte]
    for worker in range(len(offers)):
        offers[worker, side].gain = 0.0


@inner
def _count_and_search(cases: Cases, shared: Shared, grown: Grown, scratch: Scratch) -> None:
    """For the step's children, or for the root."""
    settings, step = shared.settings[0], shared.step[0]
    nodes, children = grown.nodes[step.tree], 1 if step.parent == NONE else 2
    work = len(shared.learned) + nodes[step.smaller].rows * (4 + len(cases.bundle_starts)) // 3
    share(cases, shared, grown, scratch, int64(COUNT), work)
    for side in range(2):
        node = step.larger if side else step.smaller
        is_open = side < children and nodes[node].rows >= max(2, 2 * settings.least_cases)
        _draw_columns(settings, step, cases.columns, node, is_open, shared.deck, shared.drawn[side])
    share(cases, shared, grown, scratch, int64(SEARCH), 5 * shared.histograms.shape[1])
    for worker in range(len(shared.touched)):
        for panel in range(shared.touched.shape[1]):
            shared.touched[worker, panel] = False
    if step.parent == NONE:
        nodes[0].sums = shared.histograms[0, cases.columns[0].first_cell + cases.columns[0].bins]
    for side in range(children):
        node, ridge = step.larger if side else step.smaller, ridge_of(settings, step)
        _take_best(shared.offers, shared.offered_sets, side, ridge, nodes[node], grown.sets[step.tree, node])
        shared.gains[node] = nodes[node].gain


@inner
def _start(node: Record, depth: int, sums: int, low: float, high: float) -> None:
    node.first_child, node.depth, node.sums, node.low, node.high = NONE, depth, sums, low, high
    node.leaf, node.slot, node.gain = 0, 0, 0.0


@exact
def _start_children(parent: Record, column: Record, ridge: float, first: Record, second: Record) -> None:
    """Under a direction, the midpoint of their steps bounds all that comes below each."""
    low, high = parent.low, parent.high
    _start(first, parent.depth + 1, parent.first_sums, low, high)
    _start(second, parent.depth + 1, parent.sums - parent.first_sums, low, high)
    if column.binding and 0 < parent.cut < column.bins:
        middle = (step_of(first.sums, ridge, low, high) + step_of(second.sums, ridge, low, high)) / 2
        if column.direction > 0:
            first.high = second.low = middle
        else:
            first.low = second.high = middle


@inner
def _grow(cases: Cases, shared: Shared, grown: Grown, scratch: Scratch) -> int:
    """Returns the number of nodes."""
    settings, step = shared.settings[0], shared.step[0]
    nodes, size, rows = grown.nodes[step.tree], int64(1), _pack_gradients(cases, shared, grown, scratch)
    gains = shared.gains
    _start(nodes[0], int64(0), int64(0), -np.inf, np.inf)
    step.parent, step.smaller, step.larger, nodes[0].rows, may_grow = NONE, 0, 0, rows, boolean(True)
    while True:
        if may_grow:
            _count_and_search(cases, shared, grown, scratch)
        best, highest = NONE, 0.0
        for node in range(size):
            if gains[node] > highest:
                best, highest = node, gains[node]
        if best == NONE or size == len(nodes):
            return size
        parent = nodes[best]
        gains[best] = gains[size] = gains[size + 1] = 0.0
        parent.first_child, step.parent = size, best
        _start_children(
            parent, cases.columns[parent.column], ridge_of(settings, step), nodes[size], nodes[size + 1]
        )
        first, second = nodes[size], nodes[size + 1]
        first.leaf, second.leaf = parent.leaf, size // 2 + 1
        first.rows, second.rows, _, _ = share(
            cases, shared, grown, scratch, int64(DIVIDE), 3 * len(shared.learned)
        )
        step.smaller, step.larger = (size, size + 1) if first.rows <= second.rows else (size + 1, size)
        nodes[step.smaller].slot, nodes[step.larger].slot = second.leaf, parent.slot
        size += 2
        may_grow = size < len(nodes) and first.depth < settings.most_depth


@exact
def _set_values(settings: Record, step: Record, nodes: Array, values: Array) -> None:
    """From packed units to the loss's own."""
    ridge, unit = ridge_of(settings, step), step.hessian_scale / step.gradient_scale
    for node in nodes:
        value = settings.rate * unit * step_of(node.sums, ridge, node.low, node.high)
        node.value = max(-settings.longest, min(settings.longest, value))
        node.gain *= unit / step.gradient_scale
        if node.first_child == NONE:
            values[node.leaf] = node.value


@exact
def _record_cases(settings: Record, tallies: Array, nodes: Array) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.first_child != NONE:
            first, second = nodes[node.first_child], nodes[node.first_child + 1]
            node.weight, node.total = first.weight + second.weight, first.total + second.total
            continue
        weight = total = int64(0)
        for worker in range(len(tallies)):
            own = tallies[worker, node.leaf]
            weight, total, own[0], own[1] = weight + own[0], total + own[1], 0, 0
        if settings.weight_scale == 1:
            weight, total = weight & (2**HALF - 1), weight >> HALF
        node.weight, node.total = weight / settings.weight_scale, total / settings.weight_scale


@kernel
def boost(
    cases: Cases, shared: Shared, grown: Grown, scratch: Scratch, worker: int, first: int, trees: int
) -> None:
    """As worker 0, write that many trees, of which `first` came before, and add them to the scores.

    Trees take the outputs in turn. Any other worker helps, over many calls, until the board is closed.
    """
    if worker:
        take_parts(cases, shared, grown, scratch, worker)
        return
    settings, step = shared.settings[0], shared.step[0]
    for tree in range(trees):
        step.tree, step.output = tree, (first + tree) % len(shared.scores)
        step.seed = int64(child_seed(settings.seed, first + tree) >> uint64(64 - _SEED_BITS))
        size = grown.sizes[tree] = _grow(cases, shared, grown, scratch)
        _set_values(settings, step, grown.nodes[tree][:size], shared.values)
        share(cases, shared, grown, scratch, int64(ADD), len(shared.packed))
        if settings.weight_scale:
            _record_cases(settings, shared.tallies, grown.nodes[tree][:size])
