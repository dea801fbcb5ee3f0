"""From a cut between two values at a node to the threshold that the test states."""

import numpy as np

from c45_kernels.layout import CUT, TIE, Array
from c45_polars.data.schema import Number
from c45_polars.learn.engine import Engine


def place_cuts(levels: Array, below: Array, above: Array) -> tuple[Array, list[Number]]:
    """The code and value of the largest level that does not exceed each cut's midpoint."""
    low, high = levels[below - 1], levels[above - 1]
    if levels.dtype.kind == "f":
        low, high = low.astype(np.float64), high.astype(np.float64)
        with np.errstate(invalid="ignore", over="ignore"):
            middle = low / 2 + high / 2
            reach = np.where(np.isfinite(middle), middle + (high * TIE - low * TIE), middle)
        levels = levels.astype(np.float64)
        reach = np.where(np.isnan(reach), 0.0, reach)
    else:  # as Python integers, which neither overflow nor round
        low, high = low.astype(object), high.astype(object)
        reach = (low + (high - low) * (10**9 + 2) // (2 * 10**9)).astype(levels.dtype)
    codes = np.minimum(np.maximum(levels.searchsorted(reach, "right"), below), above - 1)
    return codes, (levels[codes - 1] + 0).tolist()


def set_thresholds(engine: Engine, nodes: Array) -> Array:
    """Move each cut to its threshold's code. Returns the values, which `nodes["threshold"]` indexes."""
    tests = np.flatnonzero(nodes["kind"] == CUT)
    attributes = nodes["attribute"][tests]
    order = np.argsort(attributes, kind="stable")
    tests, attributes = tests[order], attributes[order]
    below, above = nodes["cut"][tests], nodes["above"][tests]
    values = np.empty(len(tests), object)

    def place(column: int) -> None:
        own = slice(*attributes.searchsorted([column, column + 1]))
        ranked = engine.table.ranks[column]
        levels = ranked.levels() if ranked else np.arange(1, above[own].max() + 1)
        below[own], values[own] = place_cuts(levels, below[own], above[own])

    engine.team.map(place, dict.fromkeys(attributes.tolist()))
    nodes["cut"][tests], nodes["threshold"][tests] = below, np.arange(len(tests))
    return values
