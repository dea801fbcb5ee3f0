"""Categories that are too many for a bin each. Those with like targets are pooled.

A category's mean would give away the targets of the very cases that it came from, and so look far better than
it is. So a training case is put in the pool that its category would have without the case's own fold.
"""

from typing import NamedTuple

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.exact import Exact, on_grid
from c45_polars.learn.gradient.guide import Guide
from c45_polars.learn.holdout import chances

_POOLS = 16  # of equal weight, and as many again of equal width, which set the extreme categories apart
FOLDS = 8
_SHRINKAGE = (1.0, 1000.0)  # the least and most cases that draw a category towards the overall mean
_DECIMALS = 9


class Pools(NamedTuple):
    """They are numbered from 1, in the order of their means."""

    of_code: Array  # uint8
    of_cell: Array  # uint8, by `cells_of`


def _shrinkage(weights: Array, sums: Array, variance: float) -> float:
    """The variance within categories over that between them. The targets have a mean of 0."""
    present, total = weights > 0, weights.sum()
    excess = (sums[present] ** 2 / weights[present]).sum() - (present.sum() - 1) * variance
    between = excess / (total - (weights**2).sum() / total)
    if between <= 0:
        return _SHRINKAGE[1]
    return float(np.clip((variance - between) / between, *_SHRINKAGE))


def cells_of(codes: Array, first: int, seed: int) -> Array:
    """One for each code and fold."""
    return np.asarray(codes * np.int64(FOLDS) + (chances(first, len(codes), seed) * FOLDS).astype(np.int64))


def pool_sums(
    codes: Array, size: int, cells: Array, targets: Array, guide: Guide
) -> tuple[Array, Array, Exact]:
    """The weights and the weighted targets, each [codes, all and then by fold]; and the weighted squares.

    `size` is the number of codes, with 0. Of a row that is several cases, only one is in its fold.
    """
    weights = guide.weights.astype(np.float64)
    own = np.minimum(weights, 1) if guide.counted else weights

    def summed(whole: Array, in_fold: Array) -> Array:
        by_fold = np.bincount(cells, in_fold, size * FOLDS).reshape(size, FOLDS)
        return np.column_stack([np.bincount(codes, whole, size), by_fold])

    products = weights * targets
    sums = summed(on_grid(products, guide.reach), on_grid(own * targets, guide.reach))
    return summed(weights, own), sums, Exact.of(products * targets)


def pooled(all_weights: Array, all_sums: Array, squares: Exact) -> Pools:
    """From `pool_sums`."""
    totals, weight = all_weights[:, 0], all_weights[:, 0].sum()
    mean = all_sums[:, 0].sum() / weight
    all_sums, variance = all_sums - mean * all_weights, max(0.0, float(squares) / weight - mean**2)
    sums = all_sums[:, 0]
    prior, unit = _shrinkage(totals, sums, variance), np.sqrt(variance) or 1.0
    means = (sums / (totals + prior) / unit).round(_DECIMALS)

    present = np.flatnonzero(totals[1:]) + 1
    order = present[np.argsort(means[present], kind="stable")]
    levels, shares = means[order], np.cumsum(totals[order]) / totals[order].sum()
    steps = np.arange(1, _POOLS) / _POOLS
    evenly = levels.searchsorted(levels[0] + steps * (levels[-1] - levels[0]), "right") - 1
    tops = np.unique(levels[np.concatenate([shares.searchsorted(steps), evenly])])
    tops = tops[tops < levels[-1]]
    edges = (tops + levels[levels.searchsorted(tops, "right")]) / 2

    without = (sums[:, None] - all_sums[:, 1:]) / (totals[:, None] - all_weights[:, 1:] + prior) / unit
    of_code, of_cell = ((1 + edges.searchsorted(part)).astype(np.uint8) for part in (means, without))
    of_code[totals == 0] = of_code[0] = of_cell[0] = 0
    return Pools(of_code, of_cell.ravel())
