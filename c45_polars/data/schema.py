"""What a column means to a model, apart from how one frame happens to store it."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from c45_kernels.layout import Array

Number = int | float  # a value as it is stored: a count of days, of microseconds, of hundredths...

_SHOWN_COLUMNS = 12  # in a message
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6}
_TEXT = (pl.String, pl.Categorical, pl.Enum)
_KINDS: dict[Any, str] = {
    **dict.fromkeys(_TEXT, "text"),
    pl.Boolean: "true or false",
    pl.Date: "dates",
    pl.Time: "times of day",
    pl.Duration: "durations",
    pl.Null: "nulls",
}


def kind_of(dtype: pl.DataType, name: str) -> str:
    """Columns of one kind can stand in for each other at prediction."""
    if kind := _KINDS.get(type(dtype)):
        return kind
    if dtype.is_numeric():
        return "numbers"
    if isinstance(dtype, pl.Datetime):
        return "datetimes with a time zone" if dtype.time_zone else "datetimes without a time zone"
    shape = "nested" if dtype.is_nested() else "unsupported"
    raise ValueError(f"column {name!r} has the {shape} type {dtype}: convert it or leave it out")


def is_text(dtype: pl.DataType) -> bool:
    return type(dtype) in _TEXT


def is_dated(dtype: pl.DataType) -> bool:
    return type(dtype) in (pl.Date, pl.Datetime)


def extent_of(values: pl.Series) -> tuple[int, int] | None:
    """The first and last of a column's dates or datetimes, as stored. None for any other column."""
    if not is_dated(values.dtype) or values.null_count() == len(values):
        return None
    whole = values.to_physical()
    return cast("tuple[int, int]", (whole.min(), whole.max()))


def order_of(values: pl.Series) -> Array:
    """The places of a few distinct values, lowest first. Polars would take far longer to start a query."""
    plain = stored(values)
    return np.array(sorted(range(len(plain)), key=plain.__getitem__), np.int64)


def unit_of(dtype: pl.DataType) -> Fraction:
    """What one step of the stored integer is worth, comparable among dtypes of one kind."""
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return Fraction(_NANOSECONDS[dtype.time_unit])
    return Fraction(1, 10**dtype.scale) if isinstance(dtype, pl.Decimal) else Fraction(1)


def stored(values: pl.Series) -> list[Any]:
    """Values as plain text, Booleans and numbers."""
    if values.dtype.is_temporal() or values.dtype.is_decimal():
        values = values.to_physical()
    return values.to_list()


def from_stored(values: Sequence[Any], dtype: pl.DataType) -> pl.Series:
    """The inverse of `stored`."""
    if isinstance(dtype, pl.Decimal):
        return pl.Series([f"{value}e-{dtype.scale}" for value in values], dtype=pl.String).cast(dtype)
    if dtype.is_temporal():
        return pl.Series(values, dtype=pl.Int64).cast(dtype)
    return pl.Series(values, dtype=dtype)


def _hint(missing: str, names: Sequence[str]) -> str:
    if all(part.strip() in names for part in str(missing).split(",")) and "," in str(missing):
        return "name each column separately"
    close = difflib.get_close_matches(str(missing).lower(), {name.lower() for name in names}, n=1)
    if close:
        return f"did you mean {next(name for name in names if name.lower() == close[0])!r}?"
    shown = ", ".join(map(repr, names[:_SHOWN_COLUMNS]))
    if len(names) > _SHOWN_COLUMNS:
        shown += ", ..."
    return f"the columns are {shown}"


def require_columns(wanted: Iterable[str], names: Sequence[str], role: str) -> None:
    present = set(names)
    for name in wanted:
        if name not in present:
            raise ValueError(f"{role} {name!r} is not a column; {_hint(name, names)}")


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column that a model may test."""

    name: str
    dtype: pl.DataType  # String for every sort of text
    categories: pl.Series | None = None  # in the order of their codes, from 1; None for numbers
    ordered: bool = False  # its categories are cut like numbers
    spelling: str | None = None  # its date format or decimal mark in the training file
    extent: tuple[int, int] | None = None  # of dates that are cut: the first and last in training, as stored
    null_values: tuple[Any, ...] = ()  # what training took as unknown besides null, such as -9; as stored
    markers: tuple[str, ...] = ()  # the `null_values` that its training file was read with, as written
    special_values: tuple[Number, ...] = ()  # codes such as -7, which are unknown to its own tests; as stored
    flag: "Flag | None" = None  # it is no column of the table, but says whether one holds such a code

    @property
    def source(self) -> "Attribute":
        """The attribute of the table's column that it is read from."""
        return self if self.flag is None else self.flag.source

    @cached_property
    def values(self) -> list[Any]:
        """The categories as Python values."""
        return [] if self.categories is None else self.categories.to_list()

    @property
    def is_cut(self) -> bool:
        return self.categories is None or self.ordered

    @property
    def category_count(self) -> int:
        return 0 if self.categories is None else len(self.categories)


@dataclass(frozen=True)
class Flag:
    """It is 1 where its source holds the code, 0 where that holds any other value, and else unknown."""

    source: Attribute
    code: Number
