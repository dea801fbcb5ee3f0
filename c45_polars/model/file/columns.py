"""A column's part of the model file."""

from typing import Any, Literal

import polars as pl
from msgspec import convert

from c45_polars.data.schema import Attribute, from_stored, is_dated, stored
from c45_polars.data.special import flag_of
from c45_polars.model.file.fields import JsonNumber, Part, expect, from_json_number, to_json_number

_WIDTHS = (8, 16, 32, 64, 128)
_DTYPE_FIELDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("String", "Boolean", "Date", "Time", "Float16", "Float32", "Float64"), ()),
    **{f"{sign}Int{bits}": () for sign in ("", "U") for bits in _WIDTHS},
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "Decimal": ("precision", "scale"),
}


class SavedColumn(Part):
    name: str
    type: str
    time_unit: Literal["ns", "us", "ms", None] = None
    time_zone: str | None = None
    precision: int | None = None
    scale: int | None = None
    categories: list[Any] | None = None
    ordered: bool = False
    spelling: str | None = None
    extent: tuple[int, int] | None = None
    null_values: list[Any] | None = None
    markers: tuple[str, ...] = ()
    special_values: list[Any] | None = None


def _write_values(values: list[Any]) -> list[Any]:
    return [to_json_number(value) if isinstance(value, float) else value for value in values]


def _read_values(values: list[Any], dtype: pl.DataType, whole: Any = int) -> list[Any]:
    if dtype == pl.String:
        return convert(values, list[str])
    if dtype == pl.Boolean:
        return convert(values, list[bool])
    if dtype.is_float():
        return [float(from_json_number(value)) for value in convert(values, list[JsonNumber])]
    return list(map(from_json_number, convert(values, list[whole])))


def write_column(attribute: Attribute) -> SavedColumn:
    kind = type(attribute.dtype).__name__
    return SavedColumn(
        name=attribute.name,
        type=kind,
        **{field: getattr(attribute.dtype, field) for field in _DTYPE_FIELDS[kind]},
        categories=None if attribute.categories is None else _write_values(stored(attribute.categories)),
        ordered=attribute.ordered,
        spelling=attribute.spelling,
        extent=attribute.extent,
        null_values=_write_values(list(attribute.null_values)) or None,
        markers=attribute.markers,
        special_values=_write_values(list(attribute.special_values)) or None,
    )


def read_column(saved: SavedColumn) -> Attribute:
    name, categories = saved.name, None
    expect(saved.type in _DTYPE_FIELDS, f"column {name!r} has the unknown type {saved.type!r}")
    dtype = getattr(pl, saved.type)(*(getattr(saved, field) for field in _DTYPE_FIELDS[saved.type]))
    pl.Series(dtype=dtype)  # Polars checks the time zone and the scale
    if saved.categories is None:
        expect(
            dtype not in (pl.String, pl.Boolean) and not saved.ordered, f"column {name!r} has no categories"
        )
    else:
        categories = from_stored(_read_values(saved.categories, dtype), dtype)
        expect(categories.drop_nulls().n_unique() == len(categories), f"column {name!r} repeats a category")
    if saved.extent is not None:
        expect(is_dated(dtype) and saved.extent[0] <= saved.extent[1], f"the extent does not suit {name!r}")
        from_stored(saved.extent, dtype)  # Polars checks that the type can hold them
    nulls = tuple(_read_values(saved.null_values or [], dtype, JsonNumber))  # -9.5 may stand among integers
    special = tuple(_read_values(saved.special_values or [], dtype))
    expect(not special or categories is None, f"column {name!r} has both categories and special values")
    return Attribute(
        name, dtype, categories, saved.ordered, saved.spelling, saved.extent, nulls, saved.markers, special
    )


def write_attributes(attributes: list[Attribute]) -> list[SavedColumn]:
    """Flags are not written, as they follow from the special values."""
    return [write_column(attribute) for attribute in attributes if attribute.flag is None]


def read_attributes(saved: list[SavedColumn]) -> list[Attribute]:
    columns = list(map(read_column, saved))
    return columns + [flag_of(source, code) for source in columns for code in source.special_values]
