"""Scorecards that are made up, so that they have every kind of condition, and ways to add them up."""

import datetime as dt

import numpy as np
import polars as pl

from c45_polars import ScorecardClassifier
from c45_polars.data.schema import Attribute
from c45_polars.model.combination import Combination
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Model, Training
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification
from c45_polars.model.weights import ClassWeights

ATTRIBUTES = [
    Attribute("age", pl.Int64()),
    Attribute("it's <x>", pl.Float64()),
    Attribute("day", pl.Date()),
    Attribute("town", pl.String(), pl.Series(["Ayr", "Bath", "Cork", "a&b"])),
    Attribute("size", pl.String(), pl.Series(["S", "M", "L", "XL"]), ordered=True),
]
TOWN = 3


def card_of(rules, points, costs=None):
    """A fitted estimator. Each rule has 10 cases of each class, and the base 100."""
    points = np.array(points, np.int64)
    classes = points.shape[1]
    counts = np.full(points.shape, 10.0)
    counts[-1] = 100
    model = Model(
        inputs=[attribute.name for attribute in ATTRIBUTES],
        named=True,
        attributes=ATTRIBUTES,
        task=Classification(
            target="y",
            values=pl.Series(["no", "yes", "<maybe>", "it's"][:classes]),
            weights=counts[-1],
            of_interest=min(1, classes - 1),
            costs=costs,
        ),
        members=[Scorecard(rules, points, ClassWeights.from_dense(counts))],
        combination=Combination.of_points(classes),
        training=Training(),
    )
    return ScorecardClassifier()._adopt(model)


def _random_condition(rng):
    index, or_unknown = int(rng.integers(len(ATTRIBUTES))), bool(rng.integers(2))
    if rng.random() < 0.15:
        return Condition(index, [Op.KNOWN, Op.UNKNOWN][rng.integers(2)])
    if index == TOWN:
        codes = tuple(sorted((1 + rng.choice(4, rng.integers(1, 3), replace=False)).tolist()))
        return Condition(index, [Op.IN, Op.NOT_IN][rng.integers(2)], codes=codes, or_unknown=or_unknown)
    threshold = (float if index == 1 else int)(rng.integers(1, 4))
    return Condition(index, [Op.AT_MOST, Op.ABOVE][rng.integers(2)], threshold, or_unknown=or_unknown)


def random_card(seed):
    """A model, and rows with nulls, NaN and unseen categories. Totals often tie, or else are huge."""
    rng, classes = np.random.default_rng(seed), [2, 3, 2, 4][seed % 4] if seed != 11 else 1
    size = 0 if seed in (9, 10, 11) else 14
    rules = [tuple(_random_condition(rng) for _ in range(rng.integers(1, 4))) for _ in range(size)]
    points = rng.integers(-2, 3, (size + 1, classes)) * (30_000 if seed in (4, 5) else 7)
    if classes == 2:
        points[:, 0] = 0
    costs = rng.integers(1, 4, (classes, classes)) * (1 - np.eye(classes)) if seed % 3 == 0 else None
    values = [
        [None, 1, 2, 3, 4],
        [None, np.nan, 1.0, 2.0, 2.5, 4.0],
        [None, *(dt.date(1970, 1, day) for day in range(2, 6))],
        [None, "new", *ATTRIBUTES[3].values],
        [None, "new", *ATTRIBUTES[4].values],
    ]
    columns = (
        pl.Series(a.name, own).gather(rng.integers(len(own), size=80))
        for a, own in zip(ATTRIBUTES, values, strict=True)
    )
    return card_of(rules, points, costs), pl.DataFrame(list(columns))


def explained_probabilities(model, rows):
    """From the points of `explain` alone."""
    lines = {column.name: column.to_numpy() for column in model.explain(rows)}
    totals = np.zeros((len(rows), len(model.classes_)))
    for place, label in enumerate(model.classes_):
        if len(model.classes_) != 2:
            np.add.at(totals[:, place], lines["row"], lines[f"points_{label}"])
        elif label == lines["label"][0]:
            np.add.at(totals[:, place], lines["row"], lines["points"])
    odds = 2 ** ((totals - totals.max(axis=1, keepdims=True)) / 20)
    return odds / odds.sum(axis=1, keepdims=True)
