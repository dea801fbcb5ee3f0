"""The cases in bands of one class's probability, likeliest first, with intervals on their rates."""

import numpy as np
import polars as pl
from scipy.special import expit, ndtri

from c45_kernels.layout import Array

_BANDS = 10
_SHARE_DECIMALS = 9  # so that the order in which weights were summed cannot move a band's end


_Z = float(ndtri(0.975))  # standard errors on each side of a 95% interval


def squared_weights(weights: Array, counted: bool) -> Array:
    """Each row's sum of its cases' squared weights. If `counted`, weight k is k cases of weight 1."""
    return weights if counted else weights**2


def rate_with_interval(positives: Array, cases: Array, squares: Array) -> tuple[Array, Array, Array]:
    """The rate, and its 95% Wilson interval for Kish's effective number of cases. NaN for no cases."""
    with np.errstate(invalid="ignore", divide="ignore"):
        rate, effective = (positives / cases).clip(0, 1), cases**2 / squares
        added = _Z**2 / effective
        centre = (rate + added / 2) / (1 + added)
        reach = np.sqrt(added * rate * (1 - rate) + added**2 / 4) / (1 + added)
    return rate, (centre - reach).clip(0, rate), (centre + reach).clip(rate, 1)


def band_starts(weights: Array, count: int) -> Array:
    """The first item of each of at most `count` runs of items, whose weights are as even as may be."""
    edges = np.append(0, weights.cumsum()) / weights.sum()
    wanted = np.arange(count) / count
    above = edges.searchsorted(wanted).clip(1)
    nearer_below = (2 * wanted - edges[above - 1] - edges[above]).round(_SHARE_DECIMALS) <= 0
    starts = np.unique(above - nearer_below)
    return np.asarray(starts[starts < len(weights)])


def bands_of(scores: pl.DataFrame) -> pl.DataFrame:
    """From one class's `Predictions.scores`, the sums for each band. Equal probabilities share a band."""
    weight = pl.col("weight")
    tied = (
        scores.group_by("log_odds")
        .agg(cases=weight.sum(), positives=(weight * pl.col("actual")).sum(), squares=pl.sum("squares"))
        .sort("log_odds", descending=True)
    )
    sums = {name: tied[name].to_numpy() for name in ("cases", "positives", "squares")}
    sums["expected"] = sums["cases"] * expit(tied["log_odds"].to_numpy())
    starts = band_starts(sums["cases"], _BANDS)
    return pl.DataFrame({name: np.add.reduceat(values, starts) for name, values in sums.items()})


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
