"""From the outcomes of a number to figures, under the keys that `--json` prints, and to frames."""

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.evaluation.bands import BANDS, band_starts
from c45_polars.evaluation.figures import Figures
from c45_polars.evaluation.outcomes import SUMS, Outcomes
from c45_polars.explain.intervals import rate_with_interval
from c45_polars.learn.gradient.quantiles import quantile_of
from c45_polars.model.task import Regression

_ROUNDING = 1e-12  # of a sum of squares
_RESIDUAL_SHARES = {"lowest": 0.05, "low": 0.25, "median": 0.5, "high": 0.75, "highest": 0.95}


def _concentration(keys: pl.Series, exposure: Array, excess: Array) -> float:
    """How far the excess lies with the high keys."""
    order = keys.arg_sort().to_numpy()
    shares = exposure[order] / exposure.sum()
    return float((excess[order] * (shares.cumsum() - shares / 2 - 0.5)).sum())


def _gini(outcomes: Outcomes, task: Regression) -> float | None:
    """Normalised: 1 for the best order that there is. With a target of 0 or 1, it is 2 AUC - 1."""
    own, best = outcomes.by_rate, outcomes.by_actual
    if len(best) < 2:
        return None
    exposure = own["exposure"].to_numpy()
    reached = _concentration(own["key"], exposure, own["actual"].to_numpy() - task.baseline * exposure)
    return reached / _concentration(best["key"], best["exposure"].to_numpy(), best["excess"].to_numpy())


def _deviance_explained(outcomes: Outcomes, task: Regression) -> float | None:
    """Against the table's own mean or quantile, as R² is."""
    if len(outcomes.by_actual) < 2:
        return None
    exposure, excess, precision = (
        outcomes.by_actual[name].to_numpy() for name in ("exposure", "excess", "precision")
    )
    rates, constant = excess / exposure, excess.sum() / exposure.sum()
    if task.loss.quantile is not None:
        constant = quantile_of(rates, exposure, task.loss.quantile)
    if task.loss.power:
        rates, constant = (rates + task.baseline).clip(task.baseline * _ROUNDING**2), constant + task.baseline
    return float(1 - outcomes.losses[2] / (precision * task.loss.deviances(rates, constant)).sum())


def number_figures(outcomes: Outcomes, task: Regression) -> Figures:
    cases, actual, expected = map(outcomes.total, ("cases", "actual", "expected"))
    squares = outcomes.moments[1] - outcomes.moments[0] ** 2 / cases
    figures = {
        "cases": cases,
        "mean": actual / outcomes.total("exposure"),
        "spread": float(np.sqrt(max(0, squares) / cases)),
        "rmse": outcomes.rmse,
        "mae": float(outcomes.losses[1] / cases),
        "r2": float(1 - outcomes.losses[0] / squares) if squares > _ROUNDING * outcomes.moments[1] else None,
        "deviance_explained": _deviance_explained(outcomes, task),
        "actual_to_expected": actual / expected if expected else None,
        "gini": _gini(outcomes, task),
    }
    if task.exposure is not None:
        figures["exposure"] = outcomes.total("exposure")
    if task.loss.quantile is not None:
        figures["coverage"] = outcomes.total("covered") / cases
    return figures


def band_sums(outcomes: Outcomes) -> dict[str, Array]:
    """The SUMS for about ten bands of equal exposure, the highest predictions first."""
    ranked = outcomes.by_rate.sort("key", descending=True)
    starts = band_starts(ranked["exposure"].to_numpy(), BANDS)
    return {name: np.add.reduceat(ranked[name].to_numpy(), starts) for name in SUMS}


def side_by_side(outcomes: Outcomes, task: Regression, sums: dict[str, Array]) -> pl.DataFrame:
    """Actual beside expected, for groups with these SUMS."""
    columns = {"cases": sums["cases"]} | ({} if task.exposure is None else {"exposure": sums["exposure"]})
    columns |= outcomes.observed(task, sums)
    if task.loss.quantile is not None:
        shares = rate_with_interval(sums["covered"], sums["cases"], sums["squares"])
        columns |= dict(zip(("coverage", "coverage_low", "coverage_high"), shares, strict=True))
    return pl.DataFrame(columns, nan_to_null=True)


def number_gains(sums: dict[str, Array], task: Regression) -> pl.DataFrame:
    """Lift and the share captured mean nothing, and are null, for a number that can be negative."""
    exposure, actual = sums["exposure"], sums["actual"]
    total = actual.sum() if task.lowest >= 0 and actual.min() >= 0 and actual.any() else np.nan
    columns = {
        "band": np.arange(1, len(actual) + 1),
        "cases": sums["cases"],
        "mean": actual / exposure,
        "lift": actual / exposure / (total / exposure.sum()),
        "cumulative_share": exposure.cumsum() / exposure.sum(),
        "captured": actual.cumsum() / total,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def residual_ranges(outcomes: Outcomes, task: Regression) -> pl.DataFrame:
    """For about ten bands, lowest first: the mean prediction, and quantiles of actual less predicted."""
    cells = outcomes.residuals_as_numbers(task).sort("rate", "residual")
    rates, residuals, cases = (cells[name].to_numpy() for name in ("rate", "residual", "cases"))
    firsts = np.flatnonzero(np.diff(rates, prepend=-np.inf))
    starts = firsts[band_starts(np.add.reduceat(cases, firsts), BANDS)].tolist()
    rows = [
        {"predicted": np.average(rates[own], weights=cases[own])}
        | {name: quantile_of(residuals[own], cases[own], share) for name, share in _RESIDUAL_SHARES.items()}
        for own in map(slice, starts, [*starts[1:], None])
    ]
    return pl.DataFrame(rows)
