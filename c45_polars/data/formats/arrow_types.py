"""The Polars type of each Arrow column, wherever the column comes from."""

import re
from collections.abc import Iterable
from functools import cache

import polars as pl
import pyarrow as pa

_MOST_DIGITS = 38  # of a Polars decimal
_FOREIGN = (
    pa.types.is_interval,
    pa.types.is_union,
    pa.types.is_list_view,
    pa.types.is_large_list_view,
    pa.types.is_run_end_encoded,
)
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def is_unnamed_index(name: str) -> bool:
    """Whether pandas or Dask made this column from row labels."""
    return _UNNAMED_INDEX.fullmatch(name) is not None


@cache
def _is_known_zone(zone: str) -> bool:
    """Polars has no zone for an offset such as +05:30, nor for a name from another list than IANA's."""
    try:
        pl.DataFrame(pa.table({"at": pa.array([], pa.timestamp("us", zone))}))
    except pl.exceptions.PolarsError:
        return False
    return True


def settled(dtype: pa.DataType) -> pa.DataType:
    """`dtype`, or the nearest type that Polars can hold."""
    if pa.types.is_timestamp(dtype) and dtype.tz and not _is_known_zone(dtype.tz):
        return pa.timestamp(dtype.unit, "UTC")
    if pa.types.is_decimal256(dtype):
        fits = dtype.precision <= _MOST_DIGITS
        return pa.decimal128(dtype.precision, dtype.scale) if fits else pa.float64()
    if pa.types.is_dictionary(dtype) and settled(dtype.value_type) != dtype.value_type:
        return settled(dtype.value_type)
    if pa.types.is_struct(dtype):
        return pa.struct([field.with_type(settled(field.type)) for field in dtype])
    is_list = pa.types.is_list(dtype) or pa.types.is_large_list(dtype)
    if is_list and settled(dtype.value_type) != dtype.value_type:
        return pa.large_list(settled(dtype.value_type))
    return dtype


def is_foreign(dtype: pa.DataType) -> bool:
    """Whether Polars cannot hold this type, even once it is `settled`."""
    if isinstance(dtype, pa.BaseExtensionType):
        return is_foreign(dtype.storage_type)
    if pa.types.is_dictionary(dtype):
        return is_foreign(dtype.value_type)
    parts = [settled(dtype).field(place).type for place in range(dtype.num_fields)]
    return any(test(dtype) for test in _FOREIGN) or any(is_foreign(p) or settled(p) != p for p in parts)


def is_ordinary(dtype: pa.DataType) -> bool:
    """Whether Polars can surely open a file with such a column, which it must even to read the others.

    Parquet's intervals reach Arrow as bytes of a fixed length, and its variants as structs.
    """
    if pa.types.is_nested(dtype) or pa.types.is_fixed_size_binary(dtype):
        return False
    return not isinstance(dtype, pa.BaseExtensionType) and not is_foreign(dtype) and settled(dtype) == dtype


def is_ordered(field: pa.Field) -> bool:
    """Whether these are words in a declared order. Polars marks every Enum so, which then says nothing."""
    if not (pa.types.is_dictionary(field.type) and field.type.ordered):
        return False
    is_enum = any(key.startswith(b"_PL_ENUM") for key in field.metadata or ())
    return not is_enum and field.type.value_type in (pa.string(), pa.large_string(), pa.string_view())


def levels_of(chunks: Iterable[pa.DictionaryArray]) -> list[str]:
    """The levels of an ordered column. Empty unless one chunk has them all, and the others keep its order."""
    orders = {tuple(chunk.dictionary.drop_null().to_pylist()) for chunk in chunks}
    longest: tuple[str, ...] = max(orders, key=len, default=())
    places = {level: place for place, level in enumerate(longest)}
    ranks = ([places.get(level, -1) for level in order] for order in orders)
    return list(places) if all(-1 not in own and own == sorted(own) for own in ranks) else []


def with_type(table: pa.Table, place: int, dtype: pa.DataType) -> pa.Table:
    field = table.field(place)
    if field.type == dtype:
        return table
    return table.set_column(place, field.with_type(dtype), table.column(place).cast(dtype))


def to_polars(table: pa.Table) -> pl.DataFrame:
    """A column that `is_foreign` becomes empty bytes, which no model takes, so the others can be used."""
    for place, field in enumerate(table.schema):
        if is_foreign(field.type):
            table = table.set_column(place, field.name, pa.repeat(b"", len(table)))
        else:
            table = with_type(table, place, settled(field.type))
    frame = pl.DataFrame(table)
    frame.columns = table.column_names  # Polars renames a column that has no name
    return frame
