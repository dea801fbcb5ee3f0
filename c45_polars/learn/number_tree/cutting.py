"""Which of a grown tree's tests to keep, and how far to trust each."""

import heapq

import numpy as np

from c45_kernels.layout import NONE, Array
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.number_tree.grown import NodeCases

_DECIMALS = 9
import os

PRICE = float(os.environ.get("PRICE", 4))
LAM = float(os.environ.get("LAM", 2))
POOL = float(os.environ.get("POOL", 10))
CP = float(os.environ.get("CP", 1))


def _chance_gains(cases: NodeCases) -> Array:
    """What a test that was not chosen would gain at each node by chance: the dispersion in its children."""
    levels, loss, best = cases.levels, cases.loss, cases.best
    rows = levels.sums_of(cases.leaves, np.ones(len(cases.leaves)))
    if loss.quantile is None:
        squares = levels.sums_of(cases.leaves, cases.weights * np.square(cases.targets, dtype=np.float64))
        own = (squares - best * cases.total).clip(0) / np.where(best > 0, best, 1) ** loss.power
    else:
        own = (
            cases.losses(best)
            * loss.quantile
            * (1 - loss.quantile)
            / 2
            / np.exp(-(ndtri(loss.quantile) ** 2))
            * 2
            * np.pi
        )
    chance = own / rows
    for tests, first, second in levels.tests:
        chance[tests] = (own[first] + own[second] + POOL * chance[tests]) / (rows[tests] + POOL - 2)
        chance[first] = chance[second] = chance[tests]
    return np.asarray(chance)


from scipy.special import ndtri


def shrunk(cases: NodeCases) -> tuple[Array, Array]:
    """Each node's value: its parent's, and that part of their difference which is not likely to be chance."""
    levels, best = cases.levels, cases.best
    gains, chance = cases.gains(best).clip(0), _chance_gains(cases)
    price = (PRICE + CP * cases.price) * chance
    trust = gains / (gains + price + 1e-300)
    values = best.copy()
    for tests, first, second in levels.tests:
        for child in (first, second):
            part = trust[tests] * cases.weight[child] / (cases.weight[child] + LAM)
            if cases.loss.power:
                ratio = np.divide(best[child], best[tests], out=np.ones(len(tests)), where=best[tests] > 0)
                values[child] = values[tests] * (1 + part * (ratio - 1))
            else:
                values[child] = values[tests] + part * (best[child] - best[tests])
    return values, gains * trust ** float(os.environ.get("TP", 1))


def in_order_of_worth(levels: Levels, gains: Array) -> Array:
    """The tests, so that the first k are about the best tree of k + 1 leaves.

    The run of tests with the highest mean gain goes straight after the run that holds its parent. So a test
    that gains little comes early if it leads to some that gain much, as in pruning by the weakest link.
    """
    tests = np.flatnonzero(~levels.is_leaf).tolist()
    parent, sums = levels.parent.tolist(), (gains / (gains.max() or 1)).round(_DECIMALS).tolist()
    runs, joined_to = {test: [test] for test in tests}, list(range(len(parent)))
    waiting = [(-sums[test], test, 1) for test in tests[1:]]
    heapq.heapify(waiting)
    while waiting:
        _, head, length = heapq.heappop(waiting)
        if len(runs.get(head, ())) != length:  # it has grown since, or been joined
            continue
        above = parent[head]
        while joined_to[above] != above:
            joined_to[above] = above = joined_to[joined_to[above]]
        runs[above] += runs.pop(head)
        joined_to[head], sums[above] = above, sums[above] + sums[head]
        if above:
            heapq.heappush(waiting, (-sums[above] / len(runs[above]), above, len(runs[above])))
    return np.array(runs.get(0, []), np.intp)


def cut_to(levels: Levels, tests: Array) -> tuple[Levels, Array]:
    """With only these tests, and which of the nodes are left."""
    is_test = np.zeros(len(levels.nodes), np.bool_)
    is_test[tests] = True
    kept = np.flatnonzero(is_test[levels.parent] | (levels.parent == NONE))
    nodes = levels.nodes[kept]
    nodes["first_child"] = np.where(is_test[kept], kept.searchsorted(nodes["first_child"]), NONE)
    return Levels(nodes), kept
