"""One column: from Arrow buffers to codes, where 0 is unknown and 1, 2, ... are its values in order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from c45_kernels.data.encoding import (
    SORTED_BITS,
    number_distinct,
    number_views,
    pack_keys,
    rank_sorted,
    rank_whole_numbers,
    renumber,
    sort_packed,
)
from c45_kernels.layout import NONE, Array
from c45_polars.data.schema import order_of

ALL_KNOWN = np.zeros(0, np.bool_)
_HASH_SIZES = (128, 2048, 16384)  # distinct values; tried in turn, because a small table stays in the cache
_SLOTS_PER_VALUE = 4  # of a hash table, so that collisions are rare
_VIEW_BYTES = 16
_STRIP = 2**15  # rows
_WIDEST_SPAN = 2**14  # of whole numbers that are ranked through a table
_GLANCE = 256  # rows that are tried before a long column is converted
_FEW_CATEGORIES = 256  # which Python sorts before Polars has started
_LEAST_VIEWED = 20_000  # rows, from which the views of more categories repay being read
NUMPY_TYPES: dict[Any, Any] = {
    getattr(pl, name): np.dtype(name.lower())
    for name in (
        "Int8",
        "Int16",
        "Int32",
        "Int64",
        "UInt8",
        "UInt16",
        "UInt32",
        "UInt64",
        "Float32",
        "Float64",
    )
}


@dataclass(frozen=True)
class Ranked:
    """A lowered numeric column."""

    count: int  # distinct known values
    # Those values in order, as stored. They are not kept, as they can be as large as the column.
    levels: Callable[[], Array]
    listed: bool = False  # its list has been written too


def as_stored(series: pl.Series) -> pl.Series:
    """For a plain number, `to_physical` would start a query only to change nothing."""
    return series if type(series.dtype) in NUMPY_TYPES else series.to_physical()


def buffers(series: pl.Series) -> tuple[Array, Array]:
    """The Arrow values of a column of up to 64 bits, and its validity mask (ALL_KNOWN if it has no nulls)."""
    dtype = NUMPY_TYPES.get(type(series.dtype))
    if dtype is None:
        series = series.to_physical()
        if type(series.dtype) not in NUMPY_TYPES:
            series = series.cast(pl.Float32 if series.dtype.is_float() else pl.Int64)
        dtype = NUMPY_TYPES[type(series.dtype)]
    # In Polars 1.43, `to_arrow` can deadlock if another thread uses the same Series. A clone copies no data.
    own = series.clone() if series.n_chunks() == 1 else series.rechunk()
    if not own.null_count():
        values = own.to_numpy()
        values.flags.writeable = False
        return values, ALL_KNOWN
    array = own.to_arrow()
    validity, data = array.buffers()
    start, end = array.offset, array.offset + len(array)
    values = np.frombuffer(data, dtype, end)[start:]
    known = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    return values, known[start:end].view(np.bool_)


def _not_null(series: pl.Series) -> Array:
    return series.is_not_null().to_numpy(writable=True) if series.null_count() else ALL_KNOWN


def _at(series: pl.Series, rows: Array) -> pl.Series:
    """With `gather` or signed indices, Polars would start a query, which is slow for so few rows."""
    return series[rows.astype(np.uint32)]


def _read_only(keys: Array) -> Array:
    """Arrow's buffers are read-only, so all keys must be, or the kernels would compile twice."""
    keys = keys.view(np.int64)
    keys.flags.writeable = False
    return keys


def _first_rows(values: Array, known: Array, codes: Array) -> Array | None:
    """Number distinct values as they appear, and return a row for each. None if there are many."""
    if values.itemsize != 8:
        if len(values) > _STRIP and _first_rows(values[:_STRIP], known[:_STRIP], codes) is None:
            return None  # the first rows have shown it, which spares widening them all
        values = values.view(f"i{values.itemsize}").astype(np.int64)
    keys = _read_only(values)
    for size in _HASH_SIZES:
        first_rows = np.empty(size, np.int64)
        count = number_distinct(
            keys, known, np.zeros((_SLOTS_PER_VALUE * size, 2), np.int64), first_rows, codes
        )
        if count != NONE:
            return first_rows[:count]
    return None


def _whole_levels(values: Array, known: Array, codes: Array) -> Array | None:
    """Rank whole numbers that lie close together, and return the distinct ones. None for any others."""
    if len(values) > _STRIP and _whole_levels(values[:_GLANCE], known[:_GLANCE], codes) is None:
        return None
    with np.errstate(invalid="ignore"):  # the bits under a null may be anything
        floats = values.astype(np.float64, copy=False).view()
    floats.flags.writeable = False
    ranks, levels = np.empty(_WIDEST_SPAN, np.int32), np.empty(_WIDEST_SPAN, np.int32)
    count = rank_whole_numbers(floats, known, ranks, levels, codes)
    return None if count == NONE else levels[:count].astype(values.dtype)


def recode(codes: Array, new_codes: Array | list[int]) -> None:
    """Replace the codes from 1 up."""
    table = np.zeros(len(new_codes) + 1, np.int32)
    table[1:] = new_codes
    renumber(codes, table)


def _write_ordered_keys(values: Array, keys: Array) -> None:
    """int64 in the same order as `values`. A strip at a time, so that the steps between stay in the cache."""
    for start in range(0, len(values), _STRIP):
        own = values[start : start + _STRIP]
        if own.dtype == np.uint64:
            own = (own ^ np.uint64(2**63)).view(np.int64)  # flipping the top bit gives signed order
        elif own.dtype.kind == "f":
            with np.errstate(invalid="ignore"):
                own = (own + 0).view(f"i{own.itemsize}")  # adding 0 turns -0.0 into 0.0
            # Negative floats are in reverse order, so flip all their bits but the sign.
            own ^= (own >> (8 * own.itemsize - 1)) & np.iinfo(own.dtype).max
        keys[start : start + _STRIP] = own


def _sorted(packed: Array, row_bits: int) -> Array:
    spare, buckets = np.empty_like(packed), np.empty(2**SORTED_BITS, np.uint32)
    in_spare = sort_packed(packed.view(np.int64), row_bits, buckets, spare.view(np.int64))
    return spare if in_spare else packed


def _rank_by_sorting(values: Array, known: Array, codes: Array, entries: Array) -> int:
    """As `rank_numbers`. Each key is packed with its row into 64 bits, which sorts faster than argsort."""
    if values.dtype.kind == "f" and (nan := np.isnan(values)).any():
        known = known & ~nan if len(known) else ~nan
    shift = len(values).bit_length()
    mask = (1 << shift) - 1
    rows: Array = np.empty(len(values) + 1, np.uint64)
    # Narrow keys fit whole beside their rows. They are not needed again, so they are packed in place.
    keys = rows[:-1].view(np.int64) if values.itemsize <= 4 else np.empty(len(values), np.int64)
    _write_ordered_keys(values, keys)
    count, exact = pack_keys(_read_only(keys), known, shift, rows)
    rows = in_order = _sorted(rows[:count], shift)
    if not exact:  # the dropped bits can reorder only neighbours, which a stable sort mends in one pass
        in_order, shift = keys[(rows & np.uint64(mask)).view(np.int64)], 0
        if (in_order[1:] < in_order[:-1]).any():
            mended = np.argsort(in_order, kind="stable")
            in_order, rows = in_order[mended], rows[mended]
    unknown = len(values) - count
    if unknown:
        codes[:] = 0
        entries[:unknown] = np.flatnonzero(~known) << 1
    return rank_sorted(in_order.view(np.uint64), shift, rows, mask, codes, entries[unknown:])


def _is_wide(series: pl.Series) -> bool:
    """Whether some value needs more than 64 bits."""
    if type(series.dtype) not in (pl.Decimal, pl.Int128, pl.UInt128):
        return False
    return series.to_physical().cast(pl.Int64, strict=False).null_count() > series.null_count()


def rank_numbers(series: pl.Series, codes: Array, entries: Array) -> Ranked:
    """Write the ranks of a numeric or temporal column to `codes`, and perhaps its list to `entries`."""
    if _is_wide(series):
        wide = series.to_physical()
        codes[:] = wide.rank("dense").fill_null(0).to_numpy()
        return Ranked(int(codes.max()), lambda: np.array(wide.drop_nulls().unique().sort().to_list(), object))
    values, known = buffers(series)
    whole = _whole_levels(values, known, codes)
    if whole is not None:
        return Ranked(len(whole), lambda: whole)
    first_rows = _first_rows(values, known, codes)
    if first_rows is not None:
        distinct = values[first_rows]
        sorted_values = np.sort(distinct)
        keep = ~np.isnan(sorted_values)  # NaN is unknown
        keep[1:] &= sorted_values[1:] != sorted_values[:-1]  # and -0.0 is 0.0
        sorted_values = sorted_values[keep]
        recode(codes, np.where(np.isnan(distinct), 0, sorted_values.searchsorted(distinct) + 1))
        return Ranked(len(sorted_values), lambda: sorted_values)
    count = _rank_by_sorting(values, known, codes, entries)

    def levels() -> Array:
        again = buffers(series)[0]  # `values` may be a copy, which is not worth keeping
        by_code = np.empty(count + 1, again.dtype)
        by_code[codes] = again
        return by_code[1:]

    return Ranked(count, levels, listed=True)


def _first_views(series: pl.Series, most: int, codes: Array) -> Array | None:
    """As `_first_rows`, for text, from Arrow's views alone. None if there are more than `most`.

    A view is 16 bytes: a short text itself, or the place of a longer one. Parquet files keep one copy of a
    repeated text, so its views are equal. Elsewhere one text may have many views.
    """
    array = pa.chunked_array(series)
    if array.type != pa.string_view():
        return None
    slots, first_rows = np.zeros((_SLOTS_PER_VALUE * most, 4), np.int64), np.empty(most, np.int64)
    known, start, count, earlier_buffers = _not_null(series), 0, 0, 0
    for chunk in filter(len, array.chunks):
        own, parts, before = slice(start, start + len(chunk)), chunk.buffers(), count
        words = _read_only(np.frombuffer(parts[1], np.int64, 2 * len(chunk), _VIEW_BYTES * chunk.offset))
        count = number_views(words, earlier_buffers, known[own], slots, first_rows, count, codes[own])
        if count == NONE:
            return None
        first_rows[before:count] += start
        start, earlier_buffers = own.stop, earlier_buffers + len(parts)
    return first_rows[:count]


def few_texts(series: pl.Series, codes: Array) -> list[str] | None:
    """As `number_categories`, but a text may have several codes. None unless it is text with few values."""
    first_rows = _first_views(series, _FEW_CATEGORIES, codes) if isinstance(series.dtype, pl.String) else None
    return None if first_rows is None else list(map(series.item, first_rows.tolist()))


def _number_text(series: pl.Series, codes: Array) -> pl.Series | None:
    """As `number_categories`. None if there are many."""
    first_rows = _first_views(series, _HASH_SIZES[-1], codes)
    if first_rows is None:
        return None
    found = _at(series, first_rows)
    if found.n_unique() == len(found):
        return found
    new_codes = np.empty(len(found), np.int32)
    found = _number_values(found, new_codes)
    recode(codes, new_codes)
    return found


def number_categories(series: pl.Series, codes: Array) -> pl.Series:
    """Write a code for each row, in no particular order. Returns the value of each code from 1."""
    dtype = series.dtype
    if isinstance(dtype, pl.Enum) or dtype == pl.Boolean:
        values, known = buffers(series)
        np.add(values, 1, out=codes, dtype=np.int32, casting="unsafe")
        if len(known):
            codes *= known
        return dtype.categories if isinstance(dtype, pl.Enum) else pl.Series([False, True])
    if dtype.is_float():
        series = series.fill_nan(None).replace(0.0, 0.0)  # -0.0 is 0.0
    elif dtype == pl.Categorical:
        series = series.cast(pl.String)
    found = None
    if series.dtype == pl.String and len(series) >= _LEAST_VIEWED:
        found = _number_text(series, codes)
    return _number_values(series, codes) if found is None else found


def _number_values(series: pl.Series, codes: Array) -> pl.Series:
    # Values are told apart by a 64-bit hash only while they are few: the odds of a clash are below 1e-11.
    is_own_key = series.dtype.is_integer() and type(series.dtype) in NUMPY_TYPES
    first_rows = _first_rows(buffers(series if is_own_key else series.hash())[0], _not_null(series), codes)
    if first_rows is not None:
        return _at(series, first_rows)
    codes[:] = series.rank("dense").fill_null(0).to_numpy()
    rows = np.empty(int(codes.max()) + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return _at(series, rows[1:])


def code_categories(series: pl.Series, codes: Array) -> pl.Series:
    """Write the codes of a column of categories. Returns them: as an Enum declares, or else sorted."""
    if (texts := few_texts(series, codes)) is not None:
        code_of = {text: code for code, text in enumerate(sorted(set(texts)), 1)}
        recode(codes, [code_of[text] for text in texts])
        return pl.Series(series.name, list(code_of), pl.String)
    found = number_categories(series, codes)
    if isinstance(series.dtype, pl.Enum) or found.is_sorted():
        return found
    order = order_of(found) if len(found) <= _FEW_CATEGORIES else found.arg_sort().to_numpy()
    new_codes = np.empty(len(found), np.int32)
    new_codes[order] = np.arange(1, len(found) + 1)
    recode(codes, new_codes)
    return _at(found, order)
