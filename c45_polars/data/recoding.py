"""Codes for some rows of a column, by categories or levels that are already settled."""

import math
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.gradient.binning import rank_values
from c45_kernels.layout import Array
from c45_kernels.model.tree_routing import blank_unknown
from c45_polars.data.columns import NUMPY_TYPES, as_stored, buffers, number_categories, recode
from c45_polars.data.schema import is_text

_STRETCH = 2**17  # rows that are held as floats at a time
_MOST_GUESSES = 2**15  # more leave less to search, but take longer to make
_EXACT = 2**53  # float64 holds every integer below this


def portable(series: pl.Series) -> pl.Series:
    """In a form that means the same in every file and process."""
    if series.dtype.is_float():
        return series.fill_nan(None) if math.isnan(series.sum()) else series  # a sum is far quicker
    return series.cast(pl.String) if series.dtype == pl.Categorical else series


def codes_among(series: pl.Series, among: pl.Series, **default: Any) -> Array:
    """int32: each value's place in `among`, from 1, and 0 for unknown."""
    codes = np.zeros(len(series), np.int32)
    if series.null_count() == len(series):
        return codes
    found = number_categories(series, codes)
    if series.dtype in (pl.Enum, pl.Boolean):  # these come with values that no row has
        default = {"default": 0} | default
    numbers = pl.Series(np.arange(1, len(among) + 1, dtype=np.int32))
    found = found.cast(pl.String) if is_text(found.dtype) else found
    recode(codes, found.replace_strict(among, numbers, return_dtype=pl.Int32, **default).to_numpy())
    return codes


def ranks_of(values: Array, known: Array, levels: Array) -> Array:
    """As `ranks_among`, from `buffers` whose values are exact as float64."""
    ranks, edges = np.empty(len(values), np.int32), np.append(levels.astype(np.float64), math.inf)
    guesses = np.empty(max(2 * len(edges), min(_MOST_GUESSES, 16 * len(edges), len(values) // 4)), np.int32)
    for start in range(0, len(values), _STRETCH):
        part = slice(start, start + _STRETCH)
        with np.errstate(invalid="ignore"):  # the bits under a null may be anything
            floats = values[part].astype(np.float64)
        if len(known):
            blank_unknown(known[part], floats)
        rank_values(floats, edges, guesses, ranks[part])
    return ranks


def ranks_among(series: pl.Series, levels: Array) -> Array:
    """int32: 1 + how many of the sorted, stored `levels` are lower than each value, or 0 if it is unknown."""
    stored = as_stored(series)
    if stored.dtype.is_float() or all(abs(end or 0) < _EXACT for end in (stored.min(), stored.max())):  # type: ignore[arg-type,operator]
        return ranks_of(*buffers(series), levels)
    dtype = pl.UInt128 if stored.dtype == pl.UInt128 else pl.Int128
    edges = pl.Series([math.floor(level) for level in levels.tolist()], dtype=dtype)
    places = edges.search_sorted(stored.fill_null(0).cast(dtype), "left").to_numpy()
    return np.asarray((places + 1) * stored.is_not_null().to_numpy(), np.int32)


def sorted_values(series: pl.Series) -> Array:
    """The known ones, as stored."""
    stored = as_stored(series)
    if not stored.dtype.is_float() and type(stored.dtype) not in NUMPY_TYPES:
        return np.array(stored.drop_nulls().sort().to_list(), object)
    values, known = buffers(series)
    values = np.sort(values[known] if len(known) else values)
    return values[: values.searchsorted(np.nan)] if values.dtype.kind == "f" else values
