"""The cases in bands of one class's probability, likeliest first, with intervals on their rates."""

import numpy as np
import polars as pl
from scipy.special import expit

from c45_kernels.layout import Array
from c45_polars.explain.intervals import Z, rate_with_interval
from c45_polars.model.model import Model

BANDS = 10
_CUTOFFS = 100
_PROBABILITY_DECIMALS = 12
_SHARE_DECIMALS = 9  # so that the order in which weights were summed cannot move a band's end


def squared_weights(weights: Array, counted: bool) -> Array:
    """Each row's sum of its cases' squared weights. If `counted`, weight k is k cases of weight 1."""
    return weights if counted else weights**2


def band_starts(weights: Array, count: int) -> Array:
    """The first item of each of at most `count` runs of items, whose weights are as even as may be."""
    edges = np.append(0, weights.cumsum()) / weights.sum()
    wanted = np.arange(count) / count
    above = edges.searchsorted(wanted).clip(1)
    nearer_below = (2 * wanted - edges[above - 1] - edges[above]).round(_SHARE_DECIMALS) <= 0
    starts = np.unique(above - nearer_below)
    return np.asarray(starts[starts < len(weights)])


def bands_of(scores: pl.DataFrame, count: int = BANDS) -> pl.DataFrame:
    """From one class's `Predictions.scores`, the sums for each band, and its `lowest` log odds.

    Equal probabilities share a band.
    """
    weight = pl.col("weight")
    tied = (
        scores.group_by("log_odds")
        .agg(cases=weight.sum(), positives=(weight * pl.col("actual")).sum(), squares=pl.sum("squares"))
        .sort("log_odds", descending=True)
    )
    sums = {name: tied[name].to_numpy() for name in ("cases", "positives", "squares")}
    sums["expected"] = sums["cases"] * expit(tied["log_odds"].to_numpy())
    starts = band_starts(sums["cases"], count) if count else np.arange(len(tied))
    lowest = np.minimum.reduceat(tied["log_odds"].to_numpy(), starts)
    return pl.DataFrame(
        {name: np.add.reduceat(values, starts) for name, values in sums.items()} | {"lowest": lowest}
    )


def cutoffs_table(scores: pl.DataFrame, model: Model, interest: int) -> pl.DataFrame:
    """A row for each total of a scorecard, and for each probability of another model if they are few."""
    has_points = model.card is not None and len(model.classes) == 2
    is_whole = has_points or scores["log_odds"].n_unique() <= _CUTOFFS
    bands = bands_of(scores, 0 if is_whole else _CUTOFFS)
    log_odds = bands["lowest"].to_numpy()
    flagged, caught = (bands[name].to_numpy().cumsum() for name in ("cases", "positives"))
    columns = {"probability": expit(log_odds).round(_PROBABILITY_DECIMALS)}
    if has_points:
        scored, combination = model.classes.of_interest, model.combination
        own = (log_odds if interest == scored else -log_odds) - combination.base[scored]
        columns["points"] = np.rint(own / combination.scale).astype(np.int64)
    with np.errstate(invalid="ignore", divide="ignore"):
        columns |= {
            "flagged_share": flagged / flagged[-1],
            "caught_share": caught / caught[-1],
            "flagged_rate": caught / flagged,
            "passed_rate": (caught[-1] - caught) / (flagged[-1] - flagged),
        }
    return pl.DataFrame(columns, nan_to_null=True)


def auc_interval(scores: pl.DataFrame) -> tuple[float, float] | None:
    """DeLong's, at 95%, from one class's `Predictions.scores`. None without two cases on each side."""
    places = scores["log_odds"].rank("dense").to_numpy().astype(np.intp) - 1
    actual, weights, squares = (scores[name].to_numpy() for name in ("actual", "weight", "squares"))
    positives, negatives = (np.bincount(places, weights * side) for side in (actual, ~actual))
    auc, variance = 0.0, 0.0
    for own, others, side in ((negatives, positives, ~actual), (positives, negatives, actual)):
        effective = own.sum() ** 2 / squares[side].sum() if side.any() and others.any() else 0
        if effective <= 1:
            return None
        below = (others.cumsum() - others / 2) / others.sum()  # the share of the others below each score
        auc = float(np.average(below, weights=own))
        variance += float(np.average((below - auc) ** 2, weights=own)) / (effective - 1)
    return max(0.0, auc - Z * variance**0.5), min(1.0, auc + Z * variance**0.5)


def gains_table(bands: pl.DataFrame) -> pl.DataFrame:
    cases, positives = pl.col("cases"), pl.col("positives")
    return bands.select(
        band=pl.int_range(1, pl.len() + 1, dtype=pl.Int64),
        cases=cases,
        positives=positives,
        rate=positives / cases,
        lift=(positives / cases) / (positives.sum() / cases.sum()),
        cumulative_share=cases.cum_sum() / cases.cum_sum().last(),
        captured=positives.cum_sum() / positives.cum_sum().last(),
    ).fill_nan(None)


def calibration_table(bands: pl.DataFrame) -> pl.DataFrame:
    rate, low, high = rate_with_interval(
        *(bands[name].to_numpy() for name in ("positives", "cases", "squares"))
    )
    return pl.DataFrame(
        {
            "cases": bands["cases"],
            "predicted": bands["expected"] / bands["cases"],
            "observed": rate,
            "observed_low": low,
            "observed_high": high,
        }
    )
