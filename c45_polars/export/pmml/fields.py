"""Tags, fields and the predicates on them."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any
from xml.sax.saxutils import quoteattr

import polars as pl

from c45_polars.data.matching import goes_by_rank
from c45_polars.data.precision import applied, forms, known_forms, null_forms
from c45_polars.data.schema import Attribute, is_text, stored, unit_of
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Model

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INTEGERS = range(-(2**31), 2**31)  # all that JPMML's `integer` holds
_OPERATORS = {
    Op.AT_MOST: "lessOrEqual",
    Op.ABOVE: "greaterThan",
    Op.UNKNOWN: "isMissing",
    Op.KNOWN: "isNotMissing",
}


def _text(value: Any) -> str:
    if isinstance(value, bool | float):
        return str(value).lower().replace("inf", "Infinity")  # pypmml cannot read INF
    if _NOT_XML.search(found := str(value)):
        raise ValueError(f"PMML cannot express the control character in {found!r}")
    return found


def tag(element: str, close: bool = True, **fields: Any) -> str:
    attributes = "".join(f" {key}={quoteattr(_text(value))}" for key, value in fields.items())
    return f"<{element}{attributes}/>" if close else f"<{element}{attributes}>"


def applying(function: str, *arguments: str) -> str:
    return f'<Apply function="{function}">{"".join(arguments)}</Apply>'


def literal(value: float) -> str:
    return f'<Constant dataType="double">{float(value)!r}</Constant>'


def _data_type(attribute: Attribute) -> str:
    dtype = attribute.dtype
    if is_text(dtype) or dtype == pl.Boolean:
        return "string" if is_text(dtype) else "boolean"
    return "integer" if attribute.categories is not None and dtype.is_integer() else "double"


def _input_type(attribute: Attribute) -> str:
    kind = _data_type(attribute)
    is_wide = kind == "integer" and any(
        int(value) not in _INTEGERS for value in (*attribute.values, *attribute.null_values)
    )
    return "double" if is_wide else kind


def _optype(attribute: Attribute) -> str:
    """pypmml matches the wrong category in a categorical field of doubles, so those are continuous."""
    return (
        "continuous" if attribute.categories is None or _input_type(attribute) == "double" else "categorical"
    )


def _constant(attribute: Attribute, value: Any) -> Any:
    """From a value as it is stored. Consumers cannot be relied on to compare dates, so those are numbers."""
    dtype = attribute.dtype
    if dtype == pl.Decimal or (dtype.is_temporal() and dtype != pl.Date):
        return float(Fraction(value) * unit_of(dtype) / (10**9 if dtype.is_temporal() else 1))
    return value


def data_field(name: str, optype: str, kind: str, valid: list[Any], missing: list[Any]) -> Iterator[str]:
    yield tag("DataField", False, name=name, optype=optype, dataType=kind)
    yield from (tag("Value", value=value) for value in valid)
    yield from (tag("Value", value=value, property="missing") for value in missing)
    yield "</DataField>"


def input_field(attribute: Attribute) -> Iterator[str]:
    known = [] if attribute.categories is None else known_forms(attribute)
    valid = [_constant(attribute, form) for form, _ in known]
    missing = [_constant(attribute, form) for form in null_forms(attribute, special=False)]
    return data_field(attribute.name, _optype(attribute), _input_type(attribute), valid, missing)


def label_type(model: Model) -> str:
    return (
        "string"
        if model.classes.values.dtype.is_temporal()
        else _data_type(Attribute("", model.classes.values.dtype, model.classes.values))
    )


def mining_schema(
    model: Model, with_target: bool = True, tested: Iterable[int] | None = None
) -> Iterator[str]:
    yield "<MiningSchema>" + (
        tag("MiningField", name=model.task.target, usageType="target") if with_target else ""
    )
    sources = (model.attributes[index].source for index in (model.tested if tested is None else tested))
    exposure = [model.exposure] if model.exposure is not None and with_target else []
    for name in dict.fromkeys(attribute.name for attribute in (*sources, *exposure)):
        yield tag("MiningField", name=name, invalidValueTreatment="asMissing")
    yield "</MiningSchema>"


def _field_name(attribute: Attribute) -> str:
    """A column with special values is tested through a field in which those are missing."""
    return f"c45_ordinary {attribute.name}" if attribute.special_values else attribute.name


def derived_fields(model: Model) -> Iterator[str]:
    """For the attributes that have special values, and their flags."""
    for attribute in model.tested_attributes:
        source = attribute.source
        codes = source.special_values if attribute.flag is None else (attribute.flag.code,)
        if not codes:
            continue
        field = tag("FieldRef", field=source.name)
        constants = [_constant(source, form) for code in codes for form in forms(code, source.dtype)]
        tests = [applying("equal", field, literal(constant)) for constant in constants]
        is_code = tests[0] if len(tests) == 1 else applying("or", *tests)
        if attribute.flag is None:
            kind, value = "double", applying("if", applying("not", is_code), field)
        else:
            one, zero = (f'<Constant dataType="integer">{own}</Constant>' for own in (1, 0))
            kind, value = "integer", applying("if", is_code, one, zero)
        value = applying("if", applying("isNotMissing", field), value)
        head = tag(
            "DerivedField", False, name=_field_name(attribute), optype=_optype(attribute), dataType=kind
        )
        yield f"{head}{value}</DerivedField>"


def joined(operator: str, parts: list[str]) -> str:
    return (
        parts[0]
        if len(parts) == 1
        else f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'
    )


def _comparison(attribute: Attribute, operator: str, stored_value: Any) -> str:
    """Consumers spell infinity in different ways, so it is said as what lies beyond the largest double."""
    field, value = _field_name(attribute), _constant(attribute, stored_value)
    if value == -math.inf:
        operator = "lessThan" if operator in ("equal", "lessOrEqual") else "greaterOrEqual"
        value = -sys.float_info.max
    elif value == math.inf and operator in ("equal", "notEqual"):
        operator, value = "greaterThan" if operator == "equal" else "lessOrEqual", sys.float_info.max
    elif value == math.inf:  # every known value is at most that, and none is above
        sides = [_comparison(attribute, side, 0.0) for side in ("lessOrEqual", "greaterThan")]
        return joined("or" if operator == "lessOrEqual" else "and", sides)
    return tag("SimplePredicate", field=field, operator=operator, value=value)


def predicate_of(model: Model, condition: Condition) -> str:
    attribute, op, codes = model.attributes[condition.attribute], condition.op, condition.codes
    if condition.or_unknown:
        ways = Condition(condition.attribute, Op.UNKNOWN), replace(condition, or_unknown=False)
        return joined("or", [predicate_of(model, way) for way in ways])
    if op in (Op.UNKNOWN, Op.KNOWN):
        return tag("SimplePredicate", field=_field_name(attribute), operator=_OPERATORS[op])
    if not (codes or attribute.ordered):
        if goes_by_rank(attribute, [condition.threshold]):
            raise ValueError(
                f"PMML cannot express the thresholds of {attribute.name!r}: a double has too few digits"
            )
        return _comparison(attribute, _OPERATORS[op], applied(condition.threshold, attribute.dtype))
    assert attribute.categories is not None
    codes = codes or tuple(range(1, int(condition.threshold) + 1))
    operator, joint = ("equal", "or") if op in (Op.IN, Op.AT_MOST) else ("notEqual", "and")
    return joined(
        joint,
        [
            _comparison(attribute, operator, form)
            for value in stored(attribute.categories.gather([code - 1 for code in codes]))
            for form in forms(value, attribute.dtype)
        ],
    )
