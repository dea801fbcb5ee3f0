"""Cases in which time may grow much faster than the table."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

import workloads
from measure import markdown, timed

ROWS_PER_CATEGORY = 100
CLASSES = 2_000


def _categories(rows: int, seed: int) -> pl.DataFrame:
    """A column of many categories, each with its own rate of the two classes, and one of noise."""
    rng, count = np.random.default_rng(seed), rows // ROWS_PER_CATEGORY
    codes = rng.integers(count, size=rows)
    return pl.DataFrame(
        {"c": codes.astype(str), "x": rng.normal(size=rows), "y": rng.random(rows) < rng.random(count)[codes]}
    )


def _row(name: str, first: float, second: float) -> list[str]:
    return [name, f"{first:.3g}", f"{second:.3g}", f"{second / first:.1f}"]


def _growth(name: str, model: Any, small: pl.DataFrame, large: pl.DataFrame) -> list[str]:
    fit, target = model.fit, small.columns[-1]
    fit(small, target)  # loads kernels
    return _row(name, *(timed(partial(fit, frame, target), seconds=2)[0] for frame in (small, large)))


def binary_splits(seed: int) -> list[str]:
    from c45_polars import C45Classifier

    name = '`categorical_split="binary"`: 5,000 rows and 50 categories, then ten times both'
    model = C45Classifier(categorical_split="binary")
    return _growth(name, model, _categories(5_000, seed), _categories(50_000, seed))


def monotonic(seed: int) -> list[str]:
    from c45_polars import C45Classifier

    name = "A `monotonic` tree with no budget: 30,000 rows of `floats`, then ten times as many"
    model = C45Classifier(monotonic={"x0": "yes", "x1": "yes"})
    return _growth(name, model, workloads.floats(30_000, seed), workloads.floats(300_000, seed))


def one_cost(seed: int) -> list[str]:
    from c45_polars import C45Classifier

    frame = pl.DataFrame({"x": np.random.default_rng(seed).integers(CLASSES, size=20_000)})
    frame = frame.with_columns(y="x")
    models = [C45Classifier(costs=costs).fit(frame, "y") for costs in (None, {(0, 1): 5})]
    seconds = [timed(partial(model.predict, frame), seconds=1)[0] for model in models]
    return _row(f"`predict` with {CLASSES:,} classes: without `costs`, then with one entry", *seconds)


def cliffs(seed: int) -> str:
    from c45_polars import C45RulesClassifier, C50Classifier

    flights = workloads.flights()
    tenth = flights.sample(fraction=0.1, seed=seed)
    rows = [
        _growth(f"`{model!r}`: a tenth of `flights`, then all", model, tenth, flights)
        for model in (C45RulesClassifier(), C50Classifier(rules=True))
    ]
    rows += [binary_splits(seed), monotonic(seed), one_cost(seed)]
    return markdown(["", "First, seconds", "Then, seconds", "Times as long"], rows)
