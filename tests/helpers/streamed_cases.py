"""Tables and learners on the gradient engine that take every path of a fit in passes."""

import numpy as np
import polars as pl

from c45_polars import (
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
    TreeRegressor,
)


def mixed(rows=3000, seed=0):
    """Every kind of column, and a target of each kind. Some rows lack a target or a weight."""
    rng = np.random.default_rng(seed)
    x, shop, size = rng.normal(size=rows), rng.integers(400, size=rows), rng.integers(3, size=rows)
    signal = x + np.sin(shop) + size / 2 + rng.normal(size=rows) / 2
    years = rng.uniform(0.1, 2, rows)

    def with_gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(rows) < 0.05), None)

    return pl.DataFrame(
        {
            "x": with_gaps(x),
            "noise": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)).astype(np.float32),
            "code": np.where(signal > 2, -9, rng.integers(40, size=rows)),
            "shop": with_gaps([f"shop {own}" for own in shop]),
            "size": pl.Series(np.array(["s", "m", "l"])[size], dtype=pl.Enum(["xs", "s", "m", "l"])),
            "colour": pl.Series(rng.choice(["red", "blue"], rows), dtype=pl.Categorical),
            "flag": with_gaps(signal + rng.normal(size=rows) > 1),
            "when": pl.Series(17 * 10**17 + (1e15 * (signal + 3 * rng.normal(size=rows))).astype(int)).cast(
                pl.Datetime("ns")
            ),
            "price": pl.Series((x + rng.normal(size=rows)).round(2)).cast(pl.Decimal(9, 2)),
            "two": with_gaps(np.where(signal > 1, "yes", "no")),
            "three": np.digitize(signal, [0, 1]),
            "amount": with_gaps(100 + 7.1 * signal),
            "claims": rng.poisson(years * np.exp(signal / 2 - 1)),
            "years": years,
            "weight": rng.exponential(size=rows) * (rng.random(rows) > 0.05),
        }
    )


def counts(rows=3000, seed=0):
    """A row for each value of x, of the group and of the target, with its number of cases."""
    rng = np.random.default_rng(seed)
    x, group, two = np.indices((rows // 10, 5, 2)).reshape(3, -1)
    cases = 1 + rng.poisson(np.where(two, 30 * x / x.max() + 3 * group, 15))
    return pl.DataFrame(
        {"x": x, "group": group.astype(str), "two": two, "amount": 2.5 * two, "weight": cases}
    )


def wide(rows=1500):
    """With more columns than one panel of counts takes."""
    x = np.random.default_rng(0).normal(size=(rows, 30))
    return pl.DataFrame(x).with_columns(two=x[:, ::7].sum(axis=1) > 0)


_NOT_INPUTS = ("two", "three", "amount", "claims", "years", "weight")
_FAST = {"learning_rate": 0.6}
_SPECIAL = {"special_values": {"code": [-9]}, "ordered": ["size"]}
_CLAIMS = {"loss": "poisson", "exposure": "years"}

# The table, the learner, its parameters, the target and the weights.
CASES = {
    "two classes": (mixed, GradientBoostedClassifier, _FAST, "two", None),
    "three classes": (
        mixed,
        GradientBoostedClassifier,
        {"n_estimators": 4, "max_leaves": 30},
        "three",
        "weight",
    ),
    "options": (
        mixed,
        GradientBoostedClassifier,
        {
            "n_estimators": 5,
            "max_leaves": 20,
            "max_depth": 4,
            "monotonic": {"x": "yes"},
            "class_weight": "balanced",
            "normalize_weights": True,
            **_SPECIAL,
        },
        "two",
        "weight",
    ),
    "a class left out": (
        mixed,
        GradientBoostedClassifier,
        {"n_estimators": 2, "class_weight": {1: 0}},
        "three",
        None,
    ),
    "wide": (wide, GradientBoostedClassifier, {"n_estimators": 3}, "two", None),
    "counts": (counts, GradientBoostedClassifier, _FAST, "two", "weight"),
    "few rows": (lambda: mixed(300), GradientBoostedClassifier, _FAST, "two", "weight"),
    "amounts": (mixed, GradientBoostedRegressor, _FAST | {"normalize_weights": True}, "amount", "weight"),
    "claims": (mixed, GradientBoostedRegressor, {"n_estimators": 4, **_CLAIMS}, "claims", "weight"),
    "claims without pools": (
        lambda: mixed().drop("shop"),
        GradientBoostedRegressor,
        {"n_estimators": 4, **_CLAIMS},
        "claims",
        None,
    ),
    "quantile": (
        mixed,
        GradientBoostedRegressor,
        {"learning_rate": 1.0, "loss": "quantile", "quantile": 0.8},
        "amount",
        None,
    ),
    "tree": (mixed, TreeRegressor, _SPECIAL, "amount", "weight"),
    "tree of claims": (mixed, TreeRegressor, {"max_leaves": 9, **_CLAIMS}, "claims", None),
    "tree of counts": (counts, TreeRegressor, {}, "amount", "weight"),
    "tree of a quantile": (mixed, TreeRegressor, {"max_leaves": 6, "loss": "quantile"}, "amount", "weight"),
    "card": (mixed, ScorecardClassifier, {"max_rules": 6}, "two", "weight"),
    "card of bins": (
        mixed,
        ScorecardClassifier,
        {"max_rules": 6, "max_conditions": 1, "cuts": {"x": [-1, 0, 1]}, **_SPECIAL},
        "three",
        None,
    ),
    "card of amounts": (mixed, ScorecardRegressor, {"max_rules": 6}, "amount", "weight"),
    "card of claims": (mixed, ScorecardRegressor, {"max_rules": 4, **_CLAIMS}, "claims", None),
    "card of counts": (counts, ScorecardRegressor, {"max_rules": 4}, "amount", "weight"),
}


def case(name):
    """The table, a learner, the target and the weights."""
    make, kind, parameters, target, weights = CASES[name]
    kept = (target, weights, parameters.get("exposure"))
    return (
        make().drop([own for own in _NOT_INPUTS if own not in kept], strict=False),
        kind(**parameters),
        target,
        weights,
    )


def saved(model):
    """All of it, to the bit."""
    return model._file_text()
