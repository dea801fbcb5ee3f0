"""PMML consumers agree with `predict` on dates, infinities and branches for unknown values."""

import datetime as dt
import math

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45ForestClassifier, C50Classifier, ScorecardClassifier
from extremes import DAY, NOON, two_values
from pmml_engines import CONSUMERS, QUIET, through_pmml

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), QUIET]

LEARNERS = [
    C45Classifier(),
    C45Classifier(threshold="midpoint"),
    C45Classifier(categorical=["x"]),
    C45Classifier(categorical=["x"], categorical_split="binary"),
    ScorecardClassifier(),
]


def assert_agrees(consumer, model, frame):
    labels, shares = through_pmml(consumer, model, frame)
    np.testing.assert_allclose(shares, model.predict_proba(frame), atol=1e-9, rtol=0)
    assert labels == model.predict(frame).tolist()


@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize(
    "values",
    [
        (DAY, DAY + dt.timedelta(1), pl.Date),
        (dt.date(1800, 1, 1), dt.date(1800, 1, 2), pl.Date),
        (NOON, NOON.replace(microsecond=1), pl.Datetime("us")),
        (1711845000001, 1711845000002, pl.Datetime("ms", "Europe/Paris")),
        (dt.time(9), dt.time(9, 0, 0, 1), pl.Time),
        (dt.timedelta(hours=-1), dt.timedelta(days=1), pl.Duration("ms")),
        (2**40, 2**40 + 1, pl.Int64),
        (-math.inf, -1.7976931348623157e308, pl.Float64),
        (-math.inf, math.inf, pl.Float32),
        (1.7976931348623157e308, math.inf, pl.Float64),
    ],
    ids=str,
)
def test_neighbouring_values(values, learner, consumer):
    frame = two_values(*values).drop_nulls()
    model = learner.fit(pl.concat([frame] * 20), "y")
    assert model.score(frame, "y") == 1
    assert_agrees(consumer, model, frame[2:4].drop("y"))


@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize("labels", [[0, 1], [False, True], [1.0, 2.0], [3, 2, 1]], ids=str)
def test_a_scorecard_whose_labels_are_not_text(labels, consumer):
    frame = pl.DataFrame({"x": range(len(labels)), "y": labels})
    model = ScorecardClassifier().fit(pl.concat([frame] * 50), "y")
    found, shares = through_pmml(consumer, model, frame.drop("y"))
    np.testing.assert_allclose(shares, model.predict_proba(frame), atol=1e-9, rtol=0)
    assert [str(own).lower() for own in found] == [str(own).lower() for own in labels]  # pypmml gives text


GAPS = pl.DataFrame({"x": [1.0, 9.0, None] * 30, "y": ["low", "high", "gap"] * 30})


@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize(
    "learner",
    [
        C45Classifier(missing="branch"),
        C45Classifier(missing="branch", categorical=["x"], categorical_split="binary"),
        C50Classifier(missing="branch", trials=3),
        C45ForestClassifier(n_estimators=3, random_state=0),
    ],
    ids=str,
)
def test_a_branch_for_unknown_values_needs_no_blending(learner, consumer):
    model = learner.fit(GAPS, "y")
    assert "weightedConfidence" not in model.to_pmml()
    assert_agrees(consumer, model, GAPS[:3].drop("y"))


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_such_a_branch_is_taken_where_another_test_would_blend(consumer):
    frame = pl.concat([GAPS.with_columns(z=0), GAPS.with_columns(y=pl.lit("other"), z=1)])
    assert_agrees(consumer, C45Classifier(missing="branch").fit(frame, "y"), frame[88:92].drop("y"))
