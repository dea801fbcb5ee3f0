"""Parameters as JSON. A label may be of any type, so the file names a class by its number."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from c45_polars.data.target import class_index
from c45_polars.model.model import Model
from c45_polars.model.task import Regression
from c45_polars.parameters.declarations import PARAMETERS
from c45_polars.parameters.kinds import (
    CLASS_WEIGHTS,
    DIRECTIONS,
    ERROR_COSTS,
    LABEL,
    ORDERS,
    SCALE,
    VALUES,
    Kind,
)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _write_label(label: Any, model: Model) -> int | str:
    """A label that is not among the model's classes goes by its text."""
    index = class_index(label, model.classes.values)
    return str(label) if index is None else index


def _read_label(written: int | str, model: Model) -> Any:
    return written if isinstance(written, str) else model.classes.labels[written]


def _write_level(level: Any, kind: Kind) -> Any:
    """A level such as a date goes by its text, which matches the same category."""
    is_number = kind is VALUES and isinstance(level, float) and math.isfinite(level)
    return level if is_number or isinstance(level, str | int | np.integer) else str(level)


def _write_value(name: str, value: Any, model: Model) -> Any:
    kind = PARAMETERS[name].kind
    if kind is LABEL and value is not None:
        return [_write_label(value, model)]
    if not isinstance(value, Mapping):
        return value
    if kind is CLASS_WEIGHTS:
        return [[_write_label(label, model), weight] for label, weight in value.items()]
    if kind is ERROR_COSTS and value:
        return [
            [_write_label(actual, model), _write_label(predicted, model), cost]
            for (actual, predicted), cost in value.items()
        ]
    if kind is DIRECTIONS and not isinstance(model.task, Regression):
        return [[column, _write_label(label, model)] for column, label in value.items()]
    if kind is ORDERS or kind is VALUES:
        return {column: [_write_level(level, kind) for level in levels] for column, levels in value.items()}
    return value


def _read_value(name: str, written: Any, model: Model) -> Any:
    if not isinstance(written, list) or name not in PARAMETERS:
        return written
    kind = PARAMETERS[name].kind
    if kind is LABEL:
        return _read_label(written[0], model)
    if kind is SCALE:
        return tuple(written)
    if kind is CLASS_WEIGHTS:
        return {_read_label(label, model): weight for label, weight in written}
    if kind is DIRECTIONS:
        return {column: _read_label(label, model) for column, label in written}
    if kind is ERROR_COSTS:
        return {
            (_read_label(actual, model), _read_label(predicted, model)): cost
            for actual, predicted, cost in written
        }
    return written


def write_parameters(parameters: dict[str, Any], model: Model) -> dict[str, Any]:
    return {name: _plain(_write_value(name, value, model)) for name, value in parameters.items()}


def read_parameters(written: dict[str, Any], model: Model) -> dict[str, Any]:
    """They are not checked yet: the constructor refuses a name that it does not know."""
    return {name: _read_value(name, value, model) for name, value in written.items()}
