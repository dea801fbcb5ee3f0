"""What the learners of a number share: the task, and the target without its unit and origin."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.examples import TableOptions
from c45_polars.data.number_examples import NumberExamples, read_numbers
from c45_polars.data.sources import Source
from c45_polars.learn.gradient.quantiles import quantile_of
from c45_polars.learn.gradient.weighing import Weighed
from c45_polars.learn.learner import Learner, Parameters, by_name
from c45_polars.model.model import Model
from c45_polars.model.number_loss import NumberLoss
from c45_polars.model.predictor import Batch, Predictor
from c45_polars.model.task import Regression
from c45_polars.model.unseen import UnseenValues

_NO_RATE = 1e-12  # of a table without one event
_DIGITS = 4  # of figures that settings follow, so that rounding in another unit cannot change those
_LOSS_PARAMETERS = {"quantile": ("quantile", 0.5), "tweedie": ("power", 1.5)}  # with their defaults


def _loss_from(parameters: Parameters) -> NumberLoss:
    name, parameter = parameters["loss"], 0.0
    for loss, (own, default) in _LOSS_PARAMETERS.items():
        given = float(parameters.get(own, default))
        if loss == name:
            parameter = given
        elif given != default:
            raise ValueError(f"{own} needs the loss {loss!r}, and the loss is {name!r}")
    found = NumberLoss(name, parameter)
    if parameters["exposure"] is not None and not found.power:
        raise ValueError(f"exposure needs the loss 'poisson', 'gamma' or 'tweedie', and the loss is {name!r}")
    return found


def common_fields(parameters: Parameters) -> dict[str, Any]:
    """Those of a `NumberLearner` that no parameter gives as it is."""
    options = by_name(TableOptions, parameters, warn_of_weight_scale=False)
    return {"options": options, "loss": _loss_from(parameters)}


@dataclass(frozen=True, kw_only=True)
class NumberLearner(Learner[NumberExamples]):
    loss: NumberLoss

    def read(self, source: Source, y: Any, sample_weight: Any) -> NumberExamples:
        return read_numbers(source, y, sample_weight, self.options, self.loss.name, self.loss.power)


def weighted_sum(values: Array, weights: Array) -> float:
    """Not by BLAS, whose sums depend on its threads."""
    if weights.strides == (0,):
        return float(weights[0] * values.sum(dtype=np.float64))
    return float((values * weights).sum(dtype=np.float64))


def regression_of(examples: NumberExamples, loss: NumberLoss) -> Regression:
    rates, exposed = examples.values, examples.weights
    if examples.exposure_column is not None:
        rates, exposed = rates / examples.exposures, exposed * examples.exposures
    total, lowest, highest = float(exposed.sum()), float(rates.min()), float(rates.max())
    mean, width = min(highest, max(lowest, weighted_sum(rates, exposed) / total)), highest - lowest or 1.0
    baseline = mean if loss.quantile is None else quantile_of(rates, exposed, loss.quantile)
    return Regression(
        column=examples.target_column,
        loss=loss,
        exposure=examples.exposure_column,
        cases=examples.weight,
        exposed=total,
        mean=mean,
        spread=width * math.sqrt(weighted_sum(np.square((rates - mean) / width), exposed) / total),
        lowest=lowest,
        baseline=baseline or (_NO_RATE if loss.power else 0.0),
    )


@dataclass(frozen=True)
class Standard:
    """A score of the engine's is `origin + unit * score` on the link's scale.

    Under a log link, a row with an exposure is the same to the loss as its rate with another weight.
    """

    task: Regression

    @property
    def origin(self) -> float:
        return math.log(self.task.baseline) if self.task.loss.power else self.task.baseline

    @property
    def unit(self) -> float:
        return 1.0 if self.task.loss.power else self.task.spread or 1.0

    def targets(self, values: Array, exposures: Array) -> Array:
        """float32, whose rounding also hides what another unit would change."""
        if not self.task.loss.power:
            return ((values - self.origin) / self.unit).astype(np.float32)
        if not self.task.mean:
            return np.ones(len(values), np.float32)
        return np.asarray(values / exposures / self.task.baseline, np.float32)

    def precisions(self, exposures: Array) -> Array:
        """float32: the factors on the rows' weights."""
        task = self.task
        if task.exposure is None:
            return np.broadcast_to(np.float32(1), len(exposures))
        return ((exposures * (task.cases / task.exposed)) ** (2 - task.loss.power)).astype(np.float32)


def rounded(figure: float) -> float:
    return float(f"{figure:.{_DIGITS}g}")


def case_weight(given: Weighed[NumberExamples]) -> float:
    """The weight that is as much evidence as one plain case."""
    weights = given.examples.weights
    if given.folds is not None:
        return 1.0
    return float(weights[0] if weights.strides == (0,) else np.square(weights).sum() / weights.sum())


def training_batch(model: Model, examples: NumberExamples, n_jobs: int | None) -> Batch:
    """The examples, as the finished model reads them."""
    columns = dict(zip(examples.names, examples.columns, strict=True)) | dict(examples.with_codes)
    frame = pl.DataFrame({name: columns[name] for name in model.tested_columns} or {"": examples.values})
    names = [attribute.source.name for attribute in model.tested_attributes]
    return Predictor(model).read_columns(Source(frame, frame.columns), names, UnseenValues("unknown"), n_jobs)


def with_actual_total(
    model: Model, examples: NumberExamples, n_jobs: int | None, total: float | None
) -> Model:
    """Under a log link, with the base at which the examples' predicted `total` is their actual one."""
    task = model.number
    if not (task.loss.power and task.mean):
        return model
    if total is None:
        rates = training_batch(model, examples, n_jobs).rates()
        total = weighted_sum(rates * examples.exposures, examples.weights)
    ratio = task.mean * task.exposed / total
    return replace(
        model, combination=replace(model.combination, base=model.combination.base + math.log(ratio))
    )
