"""Quantiles of weighted values. In a long table, they are those of a sample."""

from collections.abc import Sequence

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.sampling import quota_for
from c45_polars.learn.holdout import chances

QUANTILE_ROWS = 2**18  # the most that are sorted

# A sort key holds a group, the leading bits of a value, and a row.
_ROW_BITS, _VALUE_BITS = 30, 22
_SHORT = 1 - 1e-12  # of the wanted weight, so that rounding in a sum cannot move a quantile


def quantile_of(values: Array, weights: Array, share: float) -> float:
    """The lowest value that has this share of the weight at or below it."""
    order = np.argsort(values)
    running = np.cumsum(weights[order], dtype=np.float64)
    return float(values[order[running.searchsorted(share * running[-1] * _SHORT)]])


def group_quantiles(groups: Array, count: int, values: Array, weights: Array, share: float) -> Array:
    """As `quantile_of`, to four digits, for up to 4,096 groups of float32 values. 0 for an empty group."""
    bits = values.view(np.uint32)
    rising = bits ^ ((values.view(np.int32) >> 31).view(np.uint32) | np.uint32(2**31))
    keys = groups.astype(np.uint64) << np.uint64(_VALUE_BITS) | rising >> np.uint32(32 - _VALUE_BITS)
    keys = keys << np.uint64(_ROW_BITS) | np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    order = (keys & np.uint64(2**_ROW_BITS - 1)).view(np.int64)
    starts = keys.searchsorted(np.arange(count, dtype=np.uint64) << np.uint64(_ROW_BITS + _VALUE_BITS))
    ends = np.append(starts[1:], len(keys))
    running = np.append(0, np.cumsum(weights.take(order), dtype=np.float64))
    wanted = running[starts] + share * _SHORT * (running[ends] - running[starts])
    places = (running.searchsorted(wanted) - 1).clip(starts, ends - 1)
    found = np.zeros(count)
    found[ends > starts] = values[order[places[ends > starts]]]
    return found


def rates_for(sizes: Array) -> Array:
    """From the rows of each leaf, the share of them to sample. Small leaves are taken whole."""
    return np.asarray(np.minimum(1, quota_for(sizes, QUANTILE_ROWS) / sizes.clip(1)))


def drawn_by_leaf(first: int, rows: Array, leaves: Array, rates: Array, seed: int) -> Array:
    """Some of these `rows` of a block."""
    if rates.min() == 1:
        return rows
    return np.asarray(rows[(chances(first, len(leaves), seed) < rates.take(leaves))[rows]])


def in_row_order(pieces: Sequence[Sequence[Array]]) -> list[Array]:
    """Each piece has its rows' numbers, and then their fields along the last axis. Returns the fields."""
    pieces = sorted(pieces, key=lambda piece: piece[0][:1].tolist())
    return [np.concatenate(own, axis=-1) for own in list(zip(*pieces, strict=True))[1:]]
