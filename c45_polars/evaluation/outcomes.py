"""What a model made of cases with a number, in a form that adds up over batches and folds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.explain.intervals import mean_interval, total_interval
from c45_polars.model.task import Regression

_MOST_KEYS = 250_000  # distinct ones; beyond that they are rounded, to bound the memory
_ROUNDED_DECIMALS, _TIE_DECIMALS = 4, 12
_COARSE_DECIMALS = 2  # for the residuals' spread, which is only drawn
_FINE = 100  # a key tells values apart down to the target's scale over this

# Sums over cases of weight w, exposure e, target y and prediction m. A `square` is w², or w for counts.
SUMS = (
    "cases",  # w
    "exposure",  # w e
    "actual",  # w y
    "expected",  # w m
    "covered",  # w, if y <= m
    "squares",
    "errors",  # square (y - m)²
    "variance",  # square m^power
)


def _key(task: Regression, differences: Array) -> Array:
    """In their order, and without their unit. Rounding it loses about the same share of each."""
    return np.asarray(np.arcsinh(differences * (_FINE / _scale(task))))


def _scale(task: Regression) -> float:
    return task.baseline if task.loss.power else task.spread or 1.0


def _rate_key(task: Regression, rates: Array) -> Array:
    return _key(task, rates if task.loss.power else rates - task.baseline).round(_TIE_DECIMALS)


def _by_key(frame: pl.DataFrame) -> pl.DataFrame:
    frame = frame.group_by("key", maintain_order=True).sum()
    if len(frame) <= _MOST_KEYS:
        return frame
    return frame.group_by(pl.col("key").round(_ROUNDED_DECIMALS), maintain_order=True).sum()


def _by_cell(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.group_by("key", "residual", maintain_order=True).sum()


@dataclass(frozen=True)
class Observed:
    """One batch's cases."""

    actual: Array
    rates: Array  # predicted for one unit of exposure
    exposures: Array
    weights: Array
    squares: Array

    def sums(self, task: Regression) -> dict[str, Array]:
        """Each row's part of the SUMS."""
        weights, squares, expected = self.weights, self.squares, self.rates * self.exposures
        parts = (
            weights,
            weights * self.exposures,
            weights * self.actual,
            weights * expected,
            weights * (self.actual <= expected + _scale(task) * 10.0**-_TIE_DECIMALS),
            squares,
            squares * (self.actual - expected) ** 2,
            squares * expected**task.loss.power,
        )
        return dict(zip(SUMS, parts, strict=True))


@dataclass(frozen=True)
class Outcomes:
    by_rate: pl.DataFrame  # a `key` for the predicted rate, and the SUMS
    by_actual: pl.DataFrame  # a `key` for the actual one, `exposure`, `excess` and `precision`
    residuals: pl.DataFrame  # coarse keys for the predicted rate and the `residual`, and `cases`
    losses: Array  # sums of the squared error, the absolute error and the deviance
    moments: Array  # sums of the target less its training mean, and of the square of that

    @classmethod
    def of(cls, task: Regression, own: Observed) -> "Outcomes":
        weights, expected = own.weights, own.rates * own.exposures
        errors, key, deviations = own.actual - expected, _rate_key(task, own.rates), own.actual - task.mean
        by_actual = {
            "key": _rate_key(task, own.actual / own.exposures),
            "exposure": weights * own.exposures,
            "excess": weights * (own.actual - task.baseline * own.exposures),
            "precision": weights * own.exposures ** (2 - task.loss.power),
        }
        residuals = {
            "key": key.round(_COARSE_DECIMALS),
            "residual": _key(task, errors).round(_COARSE_DECIMALS),
        }
        losses = (errors**2, np.abs(errors), task.loss.deviances(own.actual, expected))
        return cls(
            _by_key(pl.DataFrame({"key": key, **own.sums(task)})),
            _by_key(pl.DataFrame(by_actual)),
            _by_cell(pl.DataFrame(residuals | {"cases": weights})),
            np.array([(weights * part).sum() for part in losses]),
            np.array([(weights * deviations).sum(), (weights * deviations**2).sum()]),
        )

    def __add__(self, other: "Outcomes") -> "Outcomes":
        return Outcomes(
            _by_key(pl.concat([self.by_rate, other.by_rate])),
            _by_key(pl.concat([self.by_actual, other.by_actual])),
            _by_cell(pl.concat([self.residuals, other.residuals])),
            self.losses + other.losses,
            self.moments + other.moments,
        )

    def total(self, name: str) -> float:
        return float(self.by_rate[name].sum())

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.losses[0] / self.total("cases")))

    def residuals_as_numbers(self, task: Regression) -> pl.DataFrame:
        """`residuals`, with the `rate` and the `residual` in the target's unit."""
        rate, residual = (pl.col(name).sinh() * (_scale(task) / _FINE) for name in ("key", "residual"))
        origin = 0 if task.loss.power else task.baseline
        return self.residuals.select("cases", rate=rate + origin, residual=residual)

    def observed(self, task: Regression, sums: dict[str, Array]) -> dict[str, Array]:
        """For groups of these cases, from their SUMS: actual beside expected, for one unit of exposure."""
        with np.errstate(invalid="ignore", divide="ignore"):
            exposure, effective = sums["exposure"], sums["cases"] ** 2 / sums["squares"]
            predicted, observed = sums["expected"] / exposure, sums["actual"] / exposure
            if task.loss.power:  # a group with few events tells little of its own variance
                dispersion = (
                    self.total("errors") / self.total("variance") * sums["variance"] / sums["expected"]
                )
                low, high = (end / exposure for end in total_interval(sums["actual"], dispersion))
            else:
                variance = sums["errors"] / sums["squares"] - (observed - predicted) ** 2
                low, high = mean_interval(observed, variance, effective)
        return {"predicted": predicted, "observed": observed, "observed_low": low, "observed_high": high}
