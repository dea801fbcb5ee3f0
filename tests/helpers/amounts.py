"""Tables with a numeric target, and a fitted regressor of every kind."""

import functools

import numpy as np
import polars as pl

from c45_polars import GradientBoostedRegressor, ScorecardRegressor, TreeRegressor

LEARNERS = {
    "tree": TreeRegressor,
    "card": functools.partial(ScorecardRegressor, max_rules=8),
    "boosted": functools.partial(GradientBoostedRegressor, n_estimators=12, learning_rate=0.3, max_leaves=6),
}
LOSSES = {
    "squared": {},
    "quantile": {"loss": "quantile", "quantile": 0.8},
    "poisson": {"loss": "poisson", "exposure": "years"},
    "gamma": {"loss": "gamma"},
    "tweedie": {"loss": "tweedie", "power": 1.4, "exposure": "years"},
}
KINDS = [
    f"{learner} {loss}" for learner in LEARNERS for loss in LOSSES if (learner, loss) != ("card", "quantile")
]


def policies(rows, seed, loss="squared"):
    """The table, and each row's true rate."""
    rng = np.random.default_rng(seed)
    age, power = rng.integers(18, 80, rows), rng.normal(90, 25, rows).round(1)
    town, years = rng.choice(["Ayr", "it's <b>", "Cork", "Diss"], rows), rng.uniform(0.1, 1, rows).round(2)
    rate = 0.5 * np.where(age < 30, 3, 1) * np.where(town == "Cork", 2, 1) * np.where(power > 110, 1.5, 1)
    counts = rng.poisson(rate * years)
    target = {
        "poisson": counts,
        "tweedie": rng.gamma(2 * counts, 0.5),
        "gamma": rate * rng.gamma(4, 0.25, rows),
    }
    frame = pl.DataFrame({"age": age, "power": power, "town": town, "years": years})
    frame = frame.with_columns(frame["power"].scatter(np.arange(0, rows, 11), None))
    return frame.with_columns(y=target.get(loss, rate * (1 + 0.3 * rng.normal(size=rows)))), rate


def unfitted(kind, **parameters):
    learner, loss = kind.split()
    return LEARNERS[learner](**LOSSES[loss] | parameters)


def table_for(kind, rows=1200, seed=0):
    return policies(rows, seed, kind.split()[1])[0]


@functools.cache
def fitted(kind):
    """A model, and new rows with nulls and an unseen category."""
    fresh = table_for(kind, 60, 1)
    fresh = fresh.with_columns(fresh["town"].scatter([2, 3], ["new", None]), fresh["age"].scatter(5, None))
    return unfitted(kind).fit(table_for(kind), "y"), fresh
