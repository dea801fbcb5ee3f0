"""The parts that a model file has in several places. msgspec checks the types, and the readers the rest."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, field, structs

from c45_kernels.layout import Array
from c45_polars.data.schema import Attribute, Number, from_stored
from c45_polars.model.weights import Amounts, ClassWeights, Shares, TargetSums

_LARGEST = 1e300

Index = Annotated[int, Meta(ge=-1, lt=2**31)]
Weight = Annotated[float, Meta(ge=0, le=_LARGEST)]
Positive = Annotated[float, Meta(gt=0, le=_LARGEST)]
Amount = Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)]
Share = Annotated[float, Meta(ge=0, le=1)]
JsonNumber = int | float | Literal["inf", "-inf"]


class Part(Struct, omit_defaults=True):
    """A key that has its default is not written."""


class DamagedError(ValueError):
    pass


def expect(holds: Any, otherwise: str) -> None:
    if not holds:
        raise DamagedError(otherwise)


def to_json_number(value: Number) -> JsonNumber:
    if isinstance(value, float) and math.isinf(value):
        return "inf" if value > 0 else "-inf"
    return value


def from_json_number(value: JsonNumber) -> Number:
    return float(value) if isinstance(value, str) else value


def floats(values: list[float], what: str, length: int) -> Array:
    expect(len(values) == length, f"{what} has {len(values)} entries, not {length}")
    return np.array(values, np.float64)


def integers(values: list[int], what: str, low: int, high: int, length: int | None = None) -> Array:
    """From `low` up to, but not including, `high`."""
    expect(length in (None, len(values)), f"{what} has {len(values)} entries, not {length}")
    array = np.array(values, np.int64)
    expect(((array >= low) & (array < high)).all(), f"{what} is out of range")
    return array


class SavedClassWeights(Part):
    row: list[Index]
    label: list[Index] = field(name="class")
    weight: list[Weight]


def write_class_weights(own: ClassWeights) -> SavedClassWeights:
    return SavedClassWeights(own.rows.tolist(), own.classes.tolist(), own.weights.tolist())


def read_class_weights(saved: SavedClassWeights, rows: int, classes: int) -> ClassWeights:
    row = integers(saved.row, "row", 0, rows)
    label = integers(saved.label, "class", 0, classes, len(row))
    weight = floats(saved.weight, "weight", len(row))
    expect((np.diff(row * classes + label) > 0).all(), "class weights are out of order")
    return ClassWeights(row[weight > 0], label[weight > 0], weight[weight > 0], (rows, classes))


class SavedShares(Part):
    weights: SavedClassWeights | None  # None for the counts themselves, which are not written twice
    smoothing: list[Weight]


def write_shares(shares: Shares, counts: ClassWeights) -> SavedShares:
    weights = None if shares.weights is counts else write_class_weights(shares.weights)
    return SavedShares(weights, shares.smoothing.tolist())


def read_shares(saved: SavedShares, counts: ClassWeights) -> Shares:
    own = counts if saved.weights is None else read_class_weights(saved.weights, *counts.shape)
    shares = Shares(own, floats(saved.smoothing, "smoothing", counts.shape[1]))
    expect(shares.totals.all(), "a node or rule has no output")
    return shares


class SavedSums(Part):
    weight: list[Positive]
    total: list[Amount] | None = None
    exposure: list[Positive] | None = None
    spread: list[Weight] | None = None


def write_sums(sums: TargetSums) -> SavedSums:
    return SavedSums(**{name: own.tolist() for name, own in vars(sums).items() if own is not None})


def read_sums(saved: SavedSums, rows: int) -> TargetSums:
    parts = structs.asdict(saved).items()
    return TargetSums(**{name: floats(own, name, rows) for name, own in parts if own is not None})


class SavedAmounts(Part):
    output: Index
    values: list[Amount]


def read_amounts(saved: SavedAmounts, rows: int, outputs: int) -> Amounts:
    expect(0 <= saved.output < outputs, "output is out of range")
    return Amounts(floats(saved.values, "values", rows), saved.output, outputs)


def check_thresholds(attribute: Attribute, thresholds: list[Number]) -> None:
    """They must be values that the attribute could have."""
    problem = f"a threshold does not suit {attribute.name!r}"
    if attribute.categories is not None:
        expect(attribute.ordered or not thresholds, problem)
        expect(all(type(t) is int and 0 < t < len(attribute.categories) for t in thresholds), problem)
    elif attribute.dtype.is_float():
        expect(all(type(t) is float or float(t) == t for t in thresholds), problem)
    else:
        expect(not from_stored([math.floor(t) for t in thresholds], attribute.dtype).null_count(), problem)
