"""Special values: codes such as -7 for "never late", in a column of numbers.

No learner needs to know of them. To the column's own attribute a code is unknown, so it meets no threshold
and is exempt from `monotonic`. Each code has a further attribute, its flag, by which it can be tested.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from c45_polars.data.formats.markers import values_of, without_values
from c45_polars.data.schema import Attribute, Flag, Number, from_stored

FLAG_VALUES = pl.Series([0, 1], dtype=pl.Int8)
IS_SET = 2  # the code of a flag's value 1


def stored_values(given: Sequence[Any], attribute: Attribute, parameter: str) -> tuple[Number, ...]:
    """Numbers or dates from a parameter, as the column stores them."""
    if attribute.dtype.is_numeric() or attribute.dtype.is_temporal():
        found = [values_of([str(value)], attribute.dtype) for value in given]
        if all(found):
            return tuple(dict.fromkeys(value for (value,) in found))
    raise ValueError(
        f"{parameter} needs numbers or dates that suit the column, "
        f"but gives {list(given)!r} for {attribute.name!r}, which is {attribute.dtype}"
    )


def flag_of(source: Attribute, code: Number) -> Attribute:
    text = str(from_stored([code], source.dtype)[0]).removesuffix(".0")
    return Attribute(f"{source.name} = {text}", FLAG_VALUES.dtype, FLAG_VALUES, flag=Flag(source, code))


def with_flags(attribute: Attribute, given: Sequence[Any]) -> list[Attribute]:
    """The attribute with these special values, and then their flags."""
    codes = stored_values(given, attribute, "special_values")
    if not attribute.dtype.is_float():
        held = pl.Series(codes, strict=False).cast(
            pl.Series(dtype=attribute.dtype).to_physical().dtype, strict=False
        )
        if held.to_list() != list(codes):
            raise ValueError(
                f"special_values gives {list(given)!r} for {attribute.name!r}, "
                f"but its type, {attribute.dtype}, cannot hold them all"
            )
    source = replace(
        attribute, special_values=tuple(own for own in codes if own not in attribute.null_values)
    )
    return [source, *(flag_of(source, code) for code in source.special_values)]


def as_tested(attribute: Attribute, column: pl.Series) -> pl.Series:
    """The attribute's values, from those of its source's column."""
    if attribute.flag is None:
        return without_values(column, attribute.special_values, attribute.dtype)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    others = without_values(column, [attribute.flag.code], attribute.flag.source.dtype)
    flags = pl.when(column.is_not_null()).then(others.is_null().cast(FLAG_VALUES.dtype))
    return pl.select(flags.alias("")).to_series()
