"""Which of a grown tree's tests to keep, and how far to trust each."""

import heapq
import math

import numpy as np
from scipy.special import ndtri

from c45_kernels.layout import NONE, Array
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.number_tree.grown import NodeCases

_DECIMALS = 9
_PRICE = (
    4.0  # of any test, in chance gains. Its column adds to that, for the ways that it had to choose from.
)
_CUT_PRICE = 0.5  # for each unit of the log of the number of bins
_PARENT_CASES = 2.0  # that draw each child towards its parent
_POOLED_CASES = 10.0  # that draw a node's dispersion towards its parent's
_TINY = 1e-300


def _summed_dispersions(cases: NodeCases) -> Array:
    """For each node, its rows times what a test that was not chosen would gain there by chance."""
    loss, best = cases.loss, cases.best
    if (share := loss.quantile) is not None:  # from the mean pinball loss, as if the residuals were normal
        return np.asarray(cases.losses(best) * share * (1 - share) * math.pi * math.exp(ndtri(share) ** 2))
    return np.asarray(
        (cases.squares - best * cases.total).clip(0) / np.where(best > 0, best, 1) ** loss.power
    )


def _chance_gains(cases: NodeCases) -> Array:
    """At each test, going by the dispersion in its children."""
    own, rows = _summed_dispersions(cases), cases.rows
    chance = own / rows
    for tests, first, second in cases.levels.tests:
        pooled = own[first] + own[second] + _POOLED_CASES * chance[tests]
        chance[tests] = chance[first] = chance[second] = pooled / (rows[tests] + _POOLED_CASES - 2)
    return np.asarray(chance)


def _prices(nodes: Array, columns: Array) -> Array:
    own = columns[nodes["column"]]
    choices = np.where(
        own["ordered"], _CUT_PRICE * np.log(own["bins"].clip(1)), np.minimum(own["bins"], nodes["rows"]) - 1
    )
    return np.asarray(_PRICE + choices)


def shrunk(cases: NodeCases, columns: Array) -> tuple[Array, Array]:
    """Each node's value, and the worth of its test.

    A value is the parent's, and that part of their difference which is not likely to be chance.
    """
    levels, best = cases.levels, cases.best
    gains = cases.gains(best).clip(0)
    trust = gains / (gains + _prices(levels.nodes, columns) * _chance_gains(cases) + _TINY)
    values = best.copy()
    for tests, first, second in levels.tests:
        for child in (first, second):
            part = trust[tests] * cases.weight[child] / (cases.weight[child] + _PARENT_CASES)
            if cases.loss.power:
                ratio = np.divide(best[child], best[tests], out=np.ones(len(tests)), where=best[tests] > 0)
                values[child] = values[tests] * (1 + part * (ratio - 1))
            else:
                values[child] = values[tests] + part * (best[child] - best[tests])
    return values, gains * trust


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
