"""Values and conditions as people read them."""

import math
from dataclasses import replace
from decimal import Context, Decimal
from typing import Any

import polars as pl

from c45_polars.data.precision import printed
from c45_polars.data.schema import Attribute, Number, from_stored
from c45_polars.data.special import IS_SET
from c45_polars.model.condition import Condition, Op

_EXACT = Context(prec=80)


def threshold_value(attribute: Attribute, threshold: Number) -> Any:
    """A threshold as the Python value that the column would hold."""
    dtype = attribute.dtype
    if attribute.categories is not None:
        return attribute.values[int(threshold) - 1]
    if isinstance(dtype, pl.Decimal):
        return Decimal(threshold).scaleb(-dtype.scale, _EXACT)
    return from_stored([math.floor(threshold)], dtype).item() if dtype.is_temporal() else threshold


def threshold_text(attribute: Attribute, threshold: Number) -> str:
    dtype = attribute.dtype
    if (
        attribute.categories is None
        and (dtype == pl.Time or getattr(dtype, "time_unit", "") == "ns")
        and threshold % 1000
    ):
        exact = from_stored([math.floor(threshold)], dtype)  # finer than Python's types can hold
        return str(exact.dt.to_string("polars" if dtype == pl.Duration else "iso").item())
    return value_text(threshold_value(attribute, threshold), dtype)


def value_text(value: Any, dtype: pl.DataType | None = None) -> str:
    if isinstance(value, float):
        return str(value if dtype is None else printed(value, dtype)).removesuffix(".0")
    return plain(format(value, "f") if isinstance(value, Decimal) else str(value))


def plain(text: str) -> str:
    """Users' text on one line: quoted if it is empty, padded or holds control characters."""
    return text if text and text == text.strip() and text.isprintable() else repr(text)


def listed(names: list[str]) -> str:
    return ", ".join(repr(name) if ", " in name else name for name in names)


def special_texts(attribute: Attribute) -> list[str]:
    return [threshold_text(attribute, code) for code in attribute.special_values]


def unknown_text(attribute: Attribute) -> str:
    """All that is unknown to the attribute's own tests."""
    return " or ".join(["unknown", *special_texts(attribute)])


def on_source(attribute: Attribute, condition: Condition) -> tuple[Attribute, Condition]:
    """A condition on a flag, as one on its column with the code for the only category. Others stay."""
    if attribute.flag is None:
        return attribute, condition
    source = attribute.flag.source
    column = Attribute(source.name, source.dtype, from_stored([attribute.flag.code], source.dtype))
    if len(condition.codes) != 1:
        return column, replace(condition, op=Op.KNOWN, codes=()) if condition.codes else condition
    is_code = (condition.codes == (IS_SET,)) == (condition.op == Op.IN)
    return column, replace(condition, op=Op.IN if is_code else Op.NOT_IN, codes=(1,))


def outcome_text(attribute: Attribute, condition: Condition) -> str:
    """A condition without its attribute's name."""
    attribute, condition = on_source(attribute, condition)
    if condition.op == Op.UNKNOWN:
        return f"is {unknown_text(attribute)}"
    if condition.op == Op.KNOWN:
        return " and not ".join(["is known", *special_texts(attribute)])
    if condition.op in (Op.AT_MOST, Op.ABOVE):
        return f"{condition.op.value} {threshold_text(attribute, condition.threshold)}"
    names = [value_text(attribute.values[code - 1], attribute.dtype) for code in condition.codes]
    if len(names) == 1:
        return f"{'=' if condition.op == Op.IN else '!='} {names[0]}"
    return f"{condition.op.value} {{{listed(names)}}}"


def condition_text(attribute: Attribute, condition: Condition) -> str:
    return f"{plain(attribute.source.name)} {outcome_text(attribute, condition)}"


def branch_outcome_text(attribute: Attribute, condition: Condition) -> str:
    """As `outcome_text`, for a tree's branch, which unknown values may share."""
    text = outcome_text(attribute, condition)
    return f"{text} or {unknown_text(attribute)}" if condition.or_unknown else text


def branch_text(attribute: Attribute, condition: Condition) -> str:
    return f"{plain(attribute.source.name)} {branch_outcome_text(attribute, condition)}"


def weight_text(weight: float) -> str:
    return f"{weight:.2f}".rstrip("0").rstrip(".")


def cases_text(weight: float, errors: float) -> str:
    """(cases/errors), as C4.5 and J48 print it."""
    return f"({weight_text(weight)}/{weight_text(errors)})" if errors >= 0.005 else f"({weight_text(weight)})"


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
