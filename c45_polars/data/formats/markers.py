"""The values that a marker of unknown, such as -9 or 9999-12-31, stands for in a column that has a type."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import polars as pl

from c45_polars.data.formats import dates, numbers
from c45_polars.data.precision import forms
from c45_polars.data.schema import Number, is_dated, is_text, stored, unit_of

_WIDEST = 2**127  # no column holds a whole number this large


def _number(marker: str, dtype: pl.DataType, mark: str) -> Number | None:
    cell = numbers.without_unit(pl.Series([marker]))[0]
    mark = next((own for own in (mark, ".") if numbers.are_numbers(cell, own).all()), "")
    if not mark or math.isnan(value := float(digits := numbers.plain_digits(cell, mark)[0])):
        return None
    if dtype.is_float():
        narrowed: float = pl.Series([value]).cast(dtype)[0]
        return narrowed if math.isinf(narrowed) == math.isinf(value) else None
    if not 1 / _WIDEST < abs(value) < _WIDEST:
        return value if value else 0
    exact = Fraction(digits) / unit_of(dtype)
    # A column of whole numbers may have held -9.5, and be whole only because that is unknown.
    return int(exact) if exact.denominator == 1 else float(exact)


def _moment(marker: str, dtype: pl.DataType, spelling: str | None) -> int | None:
    cell = pl.Series([marker])
    for own in [*([spelling] if spelling else []), *dates.formats_of(marker)]:
        parsed = dates.parse_dates(cell, own)
        if parsed.count() and is_dated(parsed.dtype) == is_dated(dtype):
            value: int | None = stored(parsed.cast(dtype, strict=False))[0]
            return value
    return None


def values_of(markers: Sequence[str], dtype: pl.DataType, spelling: str | None = None) -> tuple[Any, ...]:
    """As stored, for those of the markers that a column of this type and spelling can hold."""
    values: Sequence[Any] = ()
    worded = [marker for marker in markers if any(map(str.isdigit, marker)) or "inf" in marker.lower()]
    if is_text(dtype):
        values = markers
    elif dtype.is_numeric():
        values = [_number(marker, dtype, spelling or ".") for marker in worded]
    elif is_dated(dtype) or dtype == pl.Time:
        values = [_moment(marker, dtype, spelling) for marker in worded]
    return tuple(dict.fromkeys(value for value in values if value is not None))


def _restated(values: Sequence[Number], dtype: pl.DataType, column: pl.Series) -> pl.Series:
    """Values that are stored as `dtype`, as `column` would store them."""
    ratio = unit_of(dtype) / unit_of(column.dtype)
    numbers = [form for value in values for form in forms(value, dtype)]
    exact = [Fraction(str(number)) * ratio for number in numbers if math.isfinite(number)]
    if column.dtype.is_float():
        finite = (
            pl.Series([float(own) for own in exact], dtype=pl.Float64).cast(column.dtype).cast(pl.Float64)
        )
        infinite = pl.Series([number for number in numbers if math.isinf(number)], dtype=pl.Float64)
        return pl.concat([finite.filter(finite.is_finite()), infinite])
    whole = pl.Series(
        [int(own) for own in exact if own.denominator == 1 and abs(own) < _WIDEST], dtype=pl.Int128
    )
    return whole.cast(column.to_physical().dtype, strict=False).drop_nulls()


def without_values(column: pl.Series, values: Sequence[Any], dtype: pl.DataType) -> pl.Series:
    """With null in place of these values, which are stored as `dtype`, a type of the column's kind."""
    if not values:
        return column
    if isinstance(column.dtype, pl.Enum):
        levels = [level for level in column.dtype.categories if level not in values]
        return column.cast(pl.String).cast(pl.Enum(levels), strict=False)
    if is_text(column.dtype):
        unknown = column.cast(pl.String).is_in(list(values))
    else:
        restated = _restated(values, dtype, column)
        unknown = column.to_physical().cast(restated.dtype).is_in(restated.implode())
    return pl.select(pl.when(~unknown).then(column)).to_series() if unknown.any() else column


def without_markers(column: pl.Series, markers: Sequence[str], spelling: str | None = None) -> pl.Series:
    if not markers:
        return column
    return without_values(column, values_of(markers, column.dtype, spelling), column.dtype)
