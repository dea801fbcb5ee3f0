"""The task's part of the model file."""

from typing import assert_never

import polars as pl
from msgspec import field

from c45_polars.data.schema import Attribute
from c45_polars.data.target import MOST_CLASSES
from c45_polars.model.file.columns import SavedColumn, read_column, write_column
from c45_polars.model.file.fields import (
    Amount,
    DamagedError,
    Index,
    Part,
    Positive,
    Share,
    Weight,
    expect,
    floats,
)
from c45_polars.model.number_loss import NumberLoss
from c45_polars.model.task import Classification, Cutoff, Regression, Task
from c45_polars.parameters.choices import LossName


class _Cutoff(Part):
    label: Index = field(name="class")
    probability: Share


class SavedClassification(Part, tag_field="kind", tag="classification"):
    target: SavedColumn
    class_weights: list[Positive]
    class_of_interest: Index
    given_weights: list[Positive] | None = None
    class_rows: list[Weight] | None = None
    costs: list[Weight] | None = None
    cutoff: _Cutoff | None = None


class SavedRegression(Part, tag_field="kind", tag="regression"):
    target: SavedColumn
    loss: LossName
    parameter: Weight
    exposure: SavedColumn | None
    cases: Positive
    exposed: Positive
    mean: Amount
    spread: Weight
    lowest: Amount
    baseline: Amount


_FIGURES = ("cases", "exposed", "mean", "spread", "lowest", "baseline")


SavedTask = SavedClassification | SavedRegression


def write_task(task: Task) -> SavedTask:
    match task:
        case Classification():
            return SavedClassification(
                target=write_column(Attribute(task.target, task.values.dtype, task.values)),
                class_weights=task.weights.tolist(),
                class_of_interest=task.of_interest,
                given_weights=None if task.given_weights is None else task.given_weights.tolist(),
                class_rows=None if task.rows is None else task.rows.astype(float).tolist(),
                costs=None if task.costs is None else task.costs.ravel().tolist(),
                cutoff=None if task.cutoff is None else _Cutoff(task.cutoff.label, task.cutoff.probability),
            )
        case Regression():
            return SavedRegression(
                target=write_column(task.column),
                loss=task.loss.name,
                parameter=task.loss.parameter,
                exposure=None if task.exposure is None else write_column(task.exposure),
                **{name: getattr(task, name) for name in _FIGURES},
            )
        case _:
            assert_never(task)


def _read_classification(saved: SavedClassification) -> Classification:
    values = read_column(saved.target).categories
    if values is None or not 0 < len(values) <= MOST_CLASSES:
        raise DamagedError("the target has no classes, or too many")
    count, given, rows, costs = len(values), saved.given_weights, saved.class_rows, saved.costs
    expect(0 <= saved.class_of_interest < count, "class_of_interest is out of range")
    if saved.cutoff is not None:
        expect(count == 2 and saved.cutoff.label in (0, 1), "a cutoff needs one of two classes")
    return Classification(
        target=saved.target.name,
        values=values,
        weights=floats(saved.class_weights, "class_weights", count),
        of_interest=saved.class_of_interest,
        given_weights=None if given is None else floats(given, "given_weights", count),
        rows=None if rows is None else floats(rows, "class_rows", count),
        costs=None if costs is None else floats(costs, "costs", count**2).reshape(count, count),
        cutoff=None if saved.cutoff is None else Cutoff(saved.cutoff.label, saved.cutoff.probability),
    )


def _read_regression(saved: SavedRegression) -> Regression:
    in_range = {"quantile": 0 < saved.parameter < 1, "tweedie": 1 <= saved.parameter <= 2}
    expect(in_range.get(saved.loss, saved.parameter == 0), "the parameter does not suit the loss")
    task = Regression(
        column=read_column(saved.target),
        loss=NumberLoss(saved.loss, saved.parameter),
        exposure=None if saved.exposure is None else read_column(saved.exposure),
        **{name: getattr(saved, name) for name in _FIGURES},
    )
    expect(task.loss.power or task.exposure is None, "an exposure needs a log link")
    expect(not task.loss.power or task.baseline > 0, "the baseline must be above 0")
    for column in (task.column, task.exposure or task.column):
        expect(column.dtype == pl.Float64 and column.categories is None, f"{column.name!r} must hold numbers")
    return task


def read_task(saved: SavedTask) -> Task:
    match saved:
        case SavedClassification():
            return _read_classification(saved)
        case SavedRegression():
            return _read_regression(saved)
        case _:
            assert_never(saved)
