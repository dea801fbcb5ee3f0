"""What the learners of a number share: the task, and the target without its unit and origin."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.exact import Exact, times
from c45_polars.data.examples import TableOptions
from c45_polars.data.number_examples import NumberExamples, read_numbers
from c45_polars.data.sampling import SAMPLED_ROWS
from c45_polars.data.sources import Source
from c45_polars.learn.gradient.guide import NumberGuiding, range_ends
from c45_polars.learn.gradient.quantiles import QUANTILE_ROWS, quantile_of
from c45_polars.learn.gradient.weighing import Weighed
from c45_polars.learn.learner import Parameters, RowsLearner, by_name
from c45_polars.learn.rows import Part, Rows, sampled
from c45_polars.model.model import Model
from c45_polars.model.number_loss import NumberLoss
from c45_polars.model.predictor import Predictor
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
class NumberLearner(RowsLearner[NumberExamples]):
    loss: NumberLoss

    def read(self, source: Source, y: Any, sample_weight: Any) -> NumberExamples:
        return read_numbers(source, y, sample_weight, self.options, self.loss.name, self.loss.power)


def weighted_sum(values: Array, weights: Array) -> Exact:
    return Exact.of(times(values, weights))


def _rates(examples: NumberExamples) -> tuple[Array, Array]:
    """With their weights."""
    if examples.exposure_column is None:
        return examples.values, examples.weights
    return examples.values / examples.exposures, times(examples.exposures, examples.weights)


def _moments(part: Part[NumberExamples]) -> tuple[Exact, Exact, list[float]]:
    rates, exposed = _rates(part.examples)
    return Exact.of(exposed), weighted_sum(rates, exposed), [float(rates.min()), float(rates.max())]


def _squares(mean: float, width: float, part: Part[NumberExamples]) -> Exact:
    rates, exposed = _rates(part.examples)
    return weighted_sum(np.square((rates - mean) / width), exposed)


def regression_of(rows: Rows[Part[NumberExamples]], loss: NumberLoss) -> Regression:
    examples, (exposed, summed, ends) = rows.examples, rows.summed(_moments)
    total, lowest, highest = float(exposed), min(ends), max(ends)
    baseline = mean = min(highest, max(lowest, float(summed) / total))
    if loss.quantile is not None:
        rates, weights = sampled(rows, _rates, QUANTILE_ROWS)
        baseline = quantile_of(rates, weights, loss.quantile)
    width = highest - lowest or 1.0
    return Regression(
        column=examples.target_column,
        loss=loss,
        exposure=examples.exposure_column,
        cases=examples.weight,
        exposed=total,
        mean=mean,
        spread=width * math.sqrt(float(rows.summed(partial(_squares, mean, width))) / total),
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


@dataclass(frozen=True)
class Evidence:
    """What the rows of a number are worth, and how its targets guide binning."""

    case_weight: float  # the weight that is as much evidence as one plain case
    cases: float
    squares: float  # the sum of the squares of the rows' cases
    dispersion: float  # under a log link: the targets' variance, if that is above a count's. Else 1.
    guiding: NumberGuiding


def engine_arrays(
    standard: Standard, case_weight: float, examples: NumberExamples
) -> tuple[Array, Array, Array]:
    """float32: the targets, their weights in the loss, and the cases that each row is worth."""
    sizes = np.divide(examples.weights, case_weight, dtype=np.float32)
    weights = times(sizes, standard.precisions(examples.exposures))
    return standard.targets(examples.values, examples.exposures), weights, sizes


def _deviations(standard: Standard, case_weight: float, part: Part[NumberExamples]) -> tuple[Exact, Exact]:
    targets, weights, _ = engine_arrays(standard, case_weight, part.examples)
    return Exact.of(weights), weighted_sum(np.square(targets - 1, dtype=np.float64), weights)


def _squared_weights(part: Part[NumberExamples]) -> Exact:
    return weighted_sum(part.examples.weights, part.examples.weights)


def evidence_of(given: Weighed[NumberExamples], standard: Standard, counted: bool, seed: int) -> Evidence:
    """`counted` is for the guides."""
    rows, task = given.rows, standard.task
    squares = float(rows.summed(_squared_weights)) if rows.examples.is_weighted else task.cases
    unit = 1.0 if given.counted else squares / task.cases
    weight = cases = task.cases / unit
    dispersion, reach = 1.0, cases * (1 + abs(task.mean - task.baseline) / standard.unit)
    if task.loss.power:
        weight, deviations = map(float, rows.summed(partial(_deviations, standard, unit)))
        dispersion, reach = (
            max(1.0, rounded(deviations / rounded(cases))),
            weight + math.sqrt(weight * deviations),
        )
    values, exposures = sampled(rows, lambda own: (own.values, own.exposures), SAMPLED_ROWS)
    guiding = NumberGuiding(range_ends(standard.targets(values, exposures)), weight, reach, counted, seed)
    return Evidence(unit, rounded(cases), squares / unit**2, dispersion, guiding)


def _predicted_total(model: Model, n_jobs: int | None, part: Part[NumberExamples]) -> Exact:
    examples = part.examples
    columns = dict(zip(examples.names, examples.columns, strict=True)) | dict(examples.with_codes)
    frame = pl.DataFrame({name: columns[name] for name in model.tested_columns} or {"": examples.values})
    names = [attribute.source.name for attribute in model.tested_attributes]
    batch = Predictor(model).read_columns(
        Source(frame, frame.columns), names, UnseenValues("unknown"), n_jobs
    )
    return weighted_sum(batch.rates() * examples.exposures, examples.weights)


def with_actual_total(
    model: Model, rows: Rows[Part[NumberExamples]], n_jobs: int | None, total: float | None
) -> Model:
    """Under a log link, with the base at which the rows' predicted `total` is their actual one."""
    task = model.number
    if not (task.loss.power and task.mean):
        return model
    if total is None:
        total = float(rows.summed(partial(_predicted_total, model, n_jobs), list(model.tested_columns)))
    ratio = task.mean * task.exposed / total
    return replace(
        model, combination=replace(model.combination, base=model.combination.base + math.log(ratio))
    )
