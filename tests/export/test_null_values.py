"""What training took as unknown, such as -9, is null to every export."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, ScorecardClassifier
from c45_polars.data.schema import stored
from engines import ENGINES, outputs_of
from pmml_engines import CONSUMERS, QUIET, through_pmml
from translated import run_translated

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), QUIET]

COLUMNS = {  # a low value, a high one, and those that mean unknown
    "whole": pl.Series([1, 5, -9, 999]),
    "huge": pl.Series([1, 5, 2**63 - 1]),
    "double": pl.Series([0.1, 0.7, -9.9, 1e30]),
    "single": pl.Series([0.1, 0.7, -9.9], dtype=pl.Float32),
    "decimal": pl.Series([Decimal("0.30"), Decimal("0.31"), Decimal("-9.99")]),
    "date": pl.Series([dt.date(2024, 1, 1), dt.date(2024, 2, 1), dt.date(9999, 12, 31)]),
    "datetime": pl.Series([dt.datetime(2024, 1, 1), dt.datetime(2024, 2, 1), dt.datetime(1970, 1, 1)]),
    "text": pl.Series(["a", "b", "it's <?>"]),
}


def case(kind, learner):
    """A model with such values, rows that hold them, and what `predict_proba` gives with nulls for them."""
    values = COLUMNS[kind].alias("x")
    frame = pl.DataFrame({"x": values.gather([0] * 60 + [1] * 40 + [None] * 30), "y": [0] * 60 + [1] * 70})
    if learner.get_params().get("categorical"):  # as if it had been declared a category too
        frame = frame.vstack(pl.DataFrame({"x": values.gather([2] * 20), "y": [0] * 20}))
    learner.fit(frame, "y")
    right = learner.predict_proba(values.gather([0, 1] + [None] * (len(values) - 2)).to_frame())
    attributes = [replace(own, null_values=tuple(stored(values[2:]))) for own in learner.model_.attributes]
    return learner._adopt(replace(learner.model_, attributes=attributes)), values.to_frame(), right


def numbered(frame):
    return frame.with_row_index("place").cast({"place": pl.Int64})


def shares(engine, model, frame):
    if engine in CONSUMERS:
        return through_pmml(engine, model, frame)[1]
    if engine in ENGINES:
        return [row[1:] for row in ENGINES[engine](model, numbered(frame))]
    result = run_translated(engine, model.to_sql("t", engine), "t", numbered(frame))
    return [row[1:] for row in outputs_of(*result, numbered(frame))]


def pairs(engines):
    return [(engine, kind) for engine in engines for kind in COLUMNS if engine != "spark" or kind == "double"]


EXACT = [*ENGINES, "snowflake", "bigquery", "tsql"]


@pytest.mark.parametrize("categorical", [None, ["x"]])
@pytest.mark.parametrize(("engine", "kind"), pairs(EXACT))
def test_a_tree_blends_them(engine, kind, categorical):
    model, frame, right = case(kind, C45Classifier(categorical=categorical))
    if (engine, kind, categorical) == ("onnx", "huge", ["x"]):
        pytest.skip("the helper expects a refusal for any category beyond 2^53")
    np.testing.assert_allclose(shares(engine, model, frame), right, atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    "learner",
    [
        ScorecardClassifier(),
        C45Classifier(missing="branch"),
        C45Classifier(missing="branch", categorical=["x"]),
    ],
    ids=str,
)
@pytest.mark.parametrize(("engine", "kind"), pairs(["polars", "duckdb", *CONSUMERS]))
def test_they_meet_the_tests_for_unknown_values(engine, kind, learner):
    model, frame, right = case(kind, learner)
    np.testing.assert_allclose(shares(engine, model, frame), right, atol=1e-9, rtol=0)
