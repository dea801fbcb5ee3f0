"""How a column is given to the ONNX model, and how it becomes doubles that compare as `predict`'s do."""

from fractions import Fraction
from functools import partial

import numpy as np
import polars as pl
from onnx import TensorProto, ValueInfoProto, helper

from c45_kernels.layout import Array
from c45_polars.data.precision import applied, forms, known_forms, null_forms
from c45_polars.data.quantities import LARGEST
from c45_polars.data.schema import Attribute, Number, is_text, kind_of, unit_of
from c45_polars.data.special import IS_SET
from c45_polars.export.onnx.graph import DOUBLE, Graph, Tensor
from c45_polars.model.model import Model
from c45_polars.model.routers import Comparable

ROWS = "rows"  # the name of the first dimension of every input and output

_EXACT = 2**53  # a double holds every whole number up to this
_NANOSECONDS_IN_MICROSECOND = 1000
_MEANINGS = {
    "numbers": "a number",
    "true or false": "1 for true and 0 for false",
    "dates": "days since 1970",
    "times of day": "microseconds since midnight",
    "durations": "microseconds",
    "datetimes with a time zone": "microseconds since 1970 in UTC",
    "datetimes without a time zone": "microseconds since 1970",
}


def input_attributes(model: Model) -> list[Attribute]:
    """The tested ones and any exposure. A model with none still needs an input, to count the rows by."""
    read = [*model.tested_columns.values(), *([] if model.exposure is None else [model.exposure])]
    return read or model.attributes[:1] or [Attribute(ROWS, pl.Float64())]


def declared(attribute: Attribute) -> ValueInfoProto:
    if is_text(attribute.dtype):
        meaning = "text; any that is not one of the categories is unknown"
        return helper.make_tensor_value_info(attribute.name, TensorProto.STRING, [ROWS], meaning)
    meaning = _MEANINGS.get(kind_of(attribute.dtype, attribute.name), _MEANINGS["numbers"])
    return helper.make_tensor_value_info(attribute.name, DOUBLE, [ROWS], f"{meaning}; NaN is unknown")


def _step(dtype: pl.DataType) -> Fraction:
    """What one step of the stored number is worth in the input's unit."""
    return unit_of(dtype) / (_NANOSECONDS_IN_MICROSECOND if dtype.is_temporal() and dtype != pl.Date else 1)


def _as_given(attribute: Attribute, value: Number) -> float:
    """From a value as it is stored to the input's unit."""
    dtype = attribute.dtype
    if dtype.is_float():
        return value
    step = _step(dtype)
    exact = Fraction(value) * step
    is_whole = exact.denominator == 1 and dtype != pl.Decimal
    stands_apart = float(exact - step) < float(exact) < float(exact + step)
    if abs(exact) >= _EXACT or not (is_whole or stands_apart):
        raise ValueError(f"ONNX cannot express the values of {attribute.name!r}: a double has too few digits")
    return float(exact)


def _thresholds(attribute: Attribute, thresholds: Array) -> Array:
    if attribute.categories is not None:
        return thresholds.astype(np.float64)
    given = {own: _as_given(attribute, applied(own, attribute.dtype)) for own in set(thresholds.tolist())}
    return np.array([given[own] for own in thresholds.tolist()], np.float64)


def comparables(model: Model) -> dict[int, Comparable]:
    """For each tested attribute, from its thresholds to the doubles that `values` are compared with."""
    return {index: partial(_thresholds, model.attributes[index]) for index in model.tested}


def _codes(graph: Graph, attribute: Attribute) -> Tensor:
    forms = known_forms(attribute)
    if is_text(attribute.dtype):
        keys = np.array([form for form, _ in forms], object)
    else:
        keys = np.array([_as_given(attribute, form) for form, _ in forms], np.float64)
    return graph.look_up(attribute.name, keys, np.array([code for _, code in forms], np.float64), np.nan)


def _numbers(graph: Graph, attribute: Attribute, special: bool = True) -> Tensor:
    column = attribute.name
    for form in null_forms(attribute, special):
        given = np.array(float(form * _step(attribute.dtype)))
        column = graph.op("Where", graph.op("Equal", column, given), np.array(np.nan), column)
    return column


def exposures(graph: Graph, attribute: Attribute) -> Tensor:
    """double [rows], with NaN where `predict` would refuse the row."""
    given = _numbers(graph, attribute)
    is_fine = graph.op("And", graph.op("Greater", given, 1 / LARGEST), graph.op("Less", given, LARGEST))
    return graph.op("Where", is_fine, given, np.array(np.nan))


def _column(graph: Graph, attribute: Attribute) -> Tensor:
    if attribute.flag is None:
        return _numbers(graph, attribute) if attribute.categories is None else _codes(graph, attribute)
    source = attribute.flag.source
    numbers = _numbers(graph, source, special=False)
    keys = np.array([float(own * _step(source.dtype)) for own in forms(attribute.flag.code, source.dtype)])
    codes = graph.look_up(numbers, keys, np.full(len(keys), float(IS_SET)), default=1.0)
    return graph.op("Where", graph.op("IsNaN", numbers), numbers, codes)


def values(graph: Graph, model: Model) -> Tensor:
    """double [inputs, rows]. A category is its code, and NaN is unknown or unseen."""
    if not model.tested:
        return graph.op("Expand", np.full((1, 1), np.nan), graph.length(input_attributes(model)[0].name))
    columns = [_column(graph, a) for a in model.tested_attributes]
    return graph.join(*(graph.op("Unsqueeze", column, [0]) for column in columns))
