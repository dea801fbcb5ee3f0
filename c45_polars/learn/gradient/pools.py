"""Categories that are too many for a bin each. Those with like targets are pooled.

A category's mean would give away the targets of the very cases that it came from, and so look far better than
it is. So a training case is put in the pool that its category would have without the case's own fold.
"""

from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import Array

_POOLS = 16  # of equal weight, and as many again of equal width, which set the extreme categories apart
_FOLDS = 8
_SHRINKAGE = (1.0, 1000.0)  # the least and most cases that draw a category towards the overall mean
_DECIMALS = 9


@dataclass(frozen=True)
class Pools:
    """They are numbered from 1, in the order of their means."""

    of_code: Array  # uint8
    of_case: Array  # uint8


def _shrinkage(weights: Array, sums: Array, variance: float) -> float:
    """The variance within categories over that between them. The targets have a mean of 0."""
    present, total = weights > 0, weights.sum()
    excess = (sums[present] ** 2 / weights[present]).sum() - (present.sum() - 1) * variance
    between = excess / (total - (weights**2).sum() / total)
    if between <= 0:
        return _SHRINKAGE[1]
    return float(np.clip((variance - between) / between, *_SHRINKAGE))


def pooled(codes: Array, size: int, targets: Array, weights: Array, counted: bool, seed: int) -> Pools:
    """`size` is the number of codes, with 0. If `counted`, a row of weight k is k cases."""
    targets = targets - np.average(targets, weights=weights)
    totals, sums = (np.bincount(codes, own, size) for own in (weights, weights * targets))
    variance = float(np.average(targets**2, weights=weights))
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

    cells = codes * np.int64(_FOLDS) + np.random.default_rng(seed).integers(_FOLDS, size=len(codes))
    own = np.minimum(weights, 1) if counted else weights
    left_out = [np.bincount(cells, part, size * _FOLDS).reshape(size, -1) for part in (own, own * targets)]
    without = (sums[:, None] - left_out[1]) / (totals[:, None] - left_out[0] + prior) / unit
    of_code, of_cell = ((1 + edges.searchsorted(part)).astype(np.uint8) for part in (means, without))
    of_code[totals == 0] = of_code[0] = of_cell[0] = 0
    return Pools(of_code, of_cell.take(cells))
