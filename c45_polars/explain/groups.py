"""The leaves or rules whose rates are most surely high, or low."""

import numpy as np
import polars as pl

from c45_polars.explain.intervals import mean_interval, rate_with_interval
from c45_polars.explain.tables import with_rates
from c45_polars.model.model import Model
from c45_polars.model.task import Regression

_ROUNDING = 1e-9
_SIZEABLE_SHARE = 0.01
_LEAST_CASES = 10  # among many smaller groups, some would look clear by chance


def _with_limits(groups: pl.DataFrame) -> pl.DataFrame:
    """Of a class's rate, with the weights taken as counts."""
    cases = groups["cases"].to_numpy()
    _, low, high = rate_with_interval(groups["rate"].to_numpy() * cases, cases, cases)
    return groups.with_columns(low=pl.Series(low, nan_to_null=True), high=pl.Series(high, nan_to_null=True))


def training_groups(model: Model, rules: pl.DataFrame, interest: int) -> pl.DataFrame:
    """A `rules_table` with each one's `rate`, the `low` and `high` ends of its interval, and its `share`."""
    groups = with_rates(model, rules, interest)
    if not isinstance(model.task, Regression):
        return _with_limits(groups)
    spreads = groups["spread"].to_numpy() if "spread" in groups else np.full(len(groups), np.nan)
    low, high = mean_interval(groups["rate"].to_numpy(), spreads**2, groups["cases"].to_numpy())
    return groups.with_columns(low=pl.Series(low, nan_to_null=True), high=pl.Series(high, nan_to_null=True))


def with_complements(model: Model, groups: pl.DataFrame) -> pl.DataFrame:
    """For a scorecard of classes, also the cases that fail each rule, under its number negated."""
    if model.card is None or isinstance(model.task, Regression):
        return groups
    cases, events = pl.col("cases"), pl.col("cases") * pl.col("rate").fill_null(0)  # the base's are last
    failing = groups.with_columns(
        rule=-pl.col("rule"),
        conditions="not (" + pl.col("conditions") + ")",
        cases=cases.last() - cases,
        share=1 - pl.col("share"),
        rate=((events.last() - events) / (cases.last() - cases)).clip(0, 1),
    )
    return pl.concat([groups, _with_limits(failing.filter(pl.col("share") > _ROUNDING))])


def top_groups(groups: pl.DataFrame, most: int, overall: float, lowest: bool = False) -> pl.DataFrame:
    """Those beyond the `overall` rate, by the nearer end of their intervals, so that a few cases cannot lead.

    If any are not tiny, only those; and likewise if any are clearly beyond it.
    All the cases together are not a group.
    """
    way, rate = -1 if lowest else 1, pl.col("rate")
    groups = groups.filter(way * (rate - overall) > 0, pl.col("share") < 1 - _ROUNDING)
    groups = groups.unique("conditions", keep="first", maintain_order=True)
    limit = pl.col("high" if lowest else "low")
    if groups["low"].null_count() == len(groups):  # a rate for one unit of exposure has none in training
        limit = overall + (rate - overall) * (pl.col("share") / _SIZEABLE_SHARE).clip(upper_bound=1)
    for wanted in (pl.col("cases") >= _LEAST_CASES, way * (limit - overall) > 0):
        if len(some := groups.filter(wanted)):
            groups = some
    return groups.sort(way * limit, "cases", descending=True, nulls_last=True, maintain_order=True).head(most)
