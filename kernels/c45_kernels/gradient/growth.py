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
def settle_scales(shared: Shared, gradients: int, hessians: int, squares: int) -> bool:
    """From the sizes of what has been packed. If the step's scales will not do, it is given others."""
    step, noise = shared.step[0], shared.settings[0].noise
    scales = shared.scales[step.output]
    scales[0], scales[1] = _rescaled(scales[0], gradients), _rescaled(scales[1], hessians)
    step.chance_gain = noise * squares / (hessians + 1) if noise else scales[0] * scales[0] / scales[1]
    will_do = boolean(step.gradient_scale == scales[0] and step.hessian_scale == scales[1])
    step.gradient_scale, step.hessian_scale = scales[0], scales[1]
    return will_do


@inner
def _pack_gradients(cases: Cases, shared: Shared, grown: Grown, scratch: Scratch) -> int:
    """Returns the rows that the tree learns from. The last tree's scales nearly always do."""
    while True:
        gradients, hessians, rows, squares = share(
            cases, shared, grown, scratch, int64(PACK), len(shared.packed)
        )
        if settle_scales(shared, gradients, hessians, squares):
            return rows


@inner
def _draw_columns(
    settings: Record, step: Record, columns: Array, seed: int, is_open: bool, deck: Array, drawn: Array
) -> None:
    takes_all = settings.drawn >= len(columns)
    for column in range(len(columns)):
        drawn[column] = is_open and takes_all
    if is_open and not takes_all:
        for dealt in range(settings.drawn):
            drawn[deal(deck, dealt, uint64(seed))] = True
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
def open_search(cases: Cases, shared: Shared, nodes: Array, children: int) -> None:
    """For the step's smaller child and, if there are two, its larger."""
    settings, step = shared.settings[0], shared.step[0]
    for side in range(2):
        node = nodes[step.larger if side else step.smaller]
        is_open = side < children and node.rows >= max(2, 2 * settings.least_cases)
        _draw_columns(settings, step, cases.columns, node.seed, is_open, shared.deck, shared.drawn[side])


@inner
def close_search(cases: Cases, shared: Shared, nodes: Array, sets: Array, children: int) -> None:
    """Give each child the best of the workers' offers."""
    settings, step = shared.settings[0], shared.step[0]
    for worker in range(len(shared.touched)):
        for panel in range(shared.touched.shape[1]):
            shared.touched[worker, panel] = False
    if step.smaller == 0:
        nodes[0].sums = shared.histograms[0, cases.columns[0].first_cell + cases.columns[0].bins]
    for side in range(children):
        node, ridge = step.larger if side else step.smaller, ridge_of(settings, step)
        _take_best(shared.offers, shared.offered_sets, side, ridge, nodes[node], sets[node])


@inner
def _count_and_search(cases: Cases, shared: Shared, grown: Grown, scratch: Scratch) -> None:
    """For the step's children, or for the root."""
    step = shared.step[0]
    nodes, children = grown.nodes[step.tree], int64(1 if step.parent == NONE else 2)
    work = len(shared.learned) + nodes[step.smaller].rows * (4 + len(cases.bundle_starts)) // 3
    share(cases, shared, grown, scratch, int64(COUNT), work)
    open_search(cases, shared, nodes, children)
    share(cases, shared, grown, scratch, int64(SEARCH), 5 * shared.histograms.shape[1])
    close_search(cases, shared, nodes, grown.sets[step.tree], children)
    shared.gains[step.smaller], shared.gains[step.larger] = nodes[step.smaller].gain, nodes[step.larger].gain


@inner
def _seed_below(seed: int, number: int) -> int:
    return int64(child_seed(seed, number) >> uint64(1))


@inner
def _start(node: Record, depth: int, seed: int, sums: int, low: float, high: float) -> None:
    node.first_child, node.depth, node.seed, node.sums, node.low, node.high = (
        NONE,
        depth,
        seed,
        sums,
        low,
        high,
    )
    node.leaf, node.slot, node.gain = 0, 0, 0.0


@inner
def start_tree(shared: Shared, number: int, root: Record) -> None:
    """Trees take the outputs in turn."""
    step = shared.step[0]
    step.output = number % len(shared.scales)
    step.seed = int64(child_seed(shared.settings[0].seed, number) >> uint64(64 - _SEED_BITS))
    step.gradient_scale, step.hessian_scale = shared.scales[step.output, 0], shared.scales[step.output, 1]
    step.parent, step.smaller, step.larger = NONE, 0, 0
    _start(root, int64(0), _seed_below(step.seed, int64(0)), int64(0), -np.inf, np.inf)


@exact
def start_children(shared: Shared, columns: Array, nodes: Array, index: int, first_child: int) -> None:
    """Under a direction, the midpoint of their steps bounds all that comes below each."""
    parent, first, second = nodes[index], nodes[first_child], nodes[first_child + 1]
    column, low, high, depth = columns[parent.column], parent.low, parent.high, parent.depth + 1
    _start(first, depth, _seed_below(parent.seed, int64(1)), parent.first_sums, low, high)
    _start(second, depth, _seed_below(parent.seed, int64(2)), parent.sums - parent.first_sums, low, high)
    parent.first_child, first.leaf, second.leaf = first_child, parent.leaf, first_child // 2 + 1
    if column.binding and 0 < parent.cut < column.bins:
        ridge = ridge_of(shared.settings[0], shared.step[0])
        middle = (step_of(first.sums, ridge, low, high) + step_of(second.sums, ridge, low, high)) / 2
        if column.direction > 0:
            first.high = second.low = middle
        else:
            first.low = second.high = middle


@inner
def _grow(cases: Cases, shared: Shared, grown: Grown, scratch: Scratch) -> int:
    """Returns the number of nodes."""
    settings, step, gains = shared.settings[0], shared.step[0], shared.gains
    nodes, size, may_grow = grown.nodes[step.tree], int64(1), boolean(True)
    nodes[0].rows = _pack_gradients(cases, shared, grown, scratch)
    while True:
        if may_grow:
            _count_and_search(cases, shared, grown, scratch)
        best, highest = NONE, 0.0
        for node in range(size):
            if gains[node] > highest:
                best, highest = node, gains[node]
        if best == NONE or size == len(nodes):
            return size
        gains[best] = gains[size] = gains[size + 1] = 0.0
        start_children(shared, cases.columns, nodes, int64(best), size)
        step.parent, first, second = best, nodes[size], nodes[size + 1]
        first.rows, second.rows, _, _ = share(
            cases, shared, grown, scratch, int64(DIVIDE), 3 * len(shared.learned)
        )
        step.smaller, step.larger = (size, size + 1) if first.rows <= second.rows else (size + 1, size)
        nodes[step.smaller].slot, nodes[step.larger].slot = second.leaf, nodes[best].slot
        size += 2
        may_grow = size < len(nodes) and first.depth < settings.most_depth


@exact
def set_values(settings: Record, step: Record, nodes: Array, values: Array) -> None:
    """From packed units to the loss's own."""
    ridge, unit = ridge_of(settings, step), step.hessian_scale / step.gradient_scale
    for node in nodes:
        value = settings.rate * unit * step_of(node.sums, ridge, node.low, node.high)
        node.value = max(-settings.longest, min(settings.longest, value))
        node.gain *= unit / step.gradient_scale
        if node.first_child == NONE:
            values[node.leaf] = node.value


@exact
def record_cases(settings: Record, tallies: Array, nodes: Array) -> None:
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

    Any other worker helps, over many calls, until the board is closed.
    """
    if worker:
        take_parts(cases, shared, grown, scratch, worker)
        return
    settings, step = shared.settings[0], shared.step[0]
    for tree in range(trees):
        step.tree = tree
        start_tree(shared, first + tree, grown.nodes[tree, 0])
        size = grown.sizes[tree] = _grow(cases, shared, grown, scratch)
        set_values(settings, step, grown.nodes[tree][:size], shared.values)
        share(cases, shared, grown, scratch, int64(ADD), len(shared.packed))
        if settings.weight_scale:
            record_cases(settings, shared.tallies, grown.nodes[tree][:size])
