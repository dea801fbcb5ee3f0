"""From a cut between two values at a node to the threshold that the test states."""

import math

import numpy as np

from c45_kernels.layout import CUT, TIE, Array
from c45_polars.data.schema import Number
from c45_polars.learn.tree.setup import Setup

_ROUNDING_ROOM = 1 / 8  # of the gap between two values, by which a shorter midpoint may be off


def reach(low: Array, high: Array) -> Array:
    """The midpoints of cuts between these values, and a little more, so that rounding decides nothing."""
    if low.dtype.kind != "f":  # as Python integers, which neither overflow nor round
        start, end = low.astype(object), high.astype(object)
        return np.asarray(start + (end - start) * (10**9 + 2) // (2 * 10**9), low.dtype)
    low, high = low.astype(np.float64), high.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        middle = low / 2 + high / 2
        beyond = np.where(np.isfinite(middle), middle + (high * TIE - low * TIE), middle)
    return np.where(np.isnan(beyond), 0.0, beyond)


def place_cuts(levels: Array, below: Array, above: Array) -> tuple[Array, list[Number]]:
    """The code and value of the largest level that does not exceed each cut's midpoint."""
    limits = reach(levels[below - 1], levels[above - 1])
    levels = levels.astype(limits.dtype, copy=False)
    codes = np.minimum(np.maximum(levels.searchsorted(limits, "right"), below), above - 1)
    return codes, (levels[codes - 1] + 0).tolist()


def midpoints(lows: Array, highs: Array, fractions: bool) -> list[Number]:
    """The values that `threshold="midpoint"` states for cuts between these."""

    def between(low: Number, high: Number) -> Number:
        if isinstance(low, int) and isinstance(high, int):
            halfway = fractions and (low + high) % 2 and abs(low + high) < 2**53
            return (low + high) / 2 if halfway else (low + high) // 2
        middle = low / 2 + high / 2
        # 0.15, not 0.15000000000000002.
        short = float(lows.dtype.type(f"{middle:.{np.finfo(lows.dtype).precision}g}"))
        if short == low or (low < short < high and abs(short - middle) < (high - low) * _ROUNDING_ROOM):
            return short
        return middle if low < middle < high and middle != short else low

    return list(map(between, lows.tolist(), highs.tolist()))


def place_midpoints(levels: Array, below: Array, above: Array, fractions: bool) -> tuple[Array, list[Number]]:
    """Each cut's midpoint, and the code of the largest level that does not exceed it."""
    values = midpoints(levels[below - 1], levels[above - 1], fractions)
    if levels.dtype.kind == "f":
        return levels.astype(np.float64).searchsorted(values, "right"), values
    return levels.searchsorted(np.array(list(map(math.floor, values)), levels.dtype), "right"), values


def set_thresholds(setup: Setup, nodes: Array) -> Array:
    """Move each cut to its threshold's code. Returns the values, which `nodes["threshold"]` indexes."""
    table, tests = setup.table, np.flatnonzero(nodes["kind"] == CUT)
    attributes = nodes["attribute"][tests]
    order = np.argsort(attributes, kind="stable")
    tests, attributes = tests[order], attributes[order]
    below, above = nodes["cut"][tests], nodes["above"][tests]
    values = np.empty(len(tests), object)

    def place(column: int) -> None:
        own = slice(*attributes.searchsorted([column, column + 1]))
        ranked, low, high = table.ranks[column], below[own], above[own]
        if ranked is None:  # ordered categories: the levels are the codes that occur
            levels = np.flatnonzero(np.bincount(table.codes[column])[1:]) + 1
            _, codes = place_cuts(levels, levels.searchsorted(low) + 1, levels.searchsorted(high) + 1)
            below[own] = values[own] = codes
        elif setup.spec.threshold == "midpoint":
            fractions = table.attributes[column].dtype.is_numeric()
            below[own], values[own] = place_midpoints(ranked.levels(), low, high, fractions)
        else:
            below[own], values[own] = place_cuts(ranked.levels(), low, high)

    setup.workers.team.map(place, dict.fromkeys(attributes.tolist()))
    nodes["cut"][tests], nodes["threshold"][tests] = below, np.arange(len(tests))
    return values
