"""What is special to ONNX. `test_one_answer.py` has the rest."""

import datetime as dt
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45RulesClassifier, ScorecardClassifier
from c45_polars.export.onnx import document
from engines import assert_agrees
from extremes import two_values
from learners import HOSTILE, KINDS, averaging, case, hostile_model
from onnx_engine import run, session_of
from tables import random_table, textbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEEDS = [seed for seed in range(2 * len(KINDS)) if seed % 5 != 3]  # the others have numbers beyond 2^53


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_many_blocks_and_a_stack_of_waiting_visits(seed, monkeypatch):
    monkeypatch.setattr(document, "_MOST_VISITS", 7)
    assert_agrees("onnx", *case(seed))


@pytest.mark.parametrize("learner", [C45Classifier, C45RulesClassifier, ScorecardClassifier])
@pytest.mark.parametrize("rows", [0, 1])
def test_no_rows_and_one(learner, rows):
    weather = pl.concat([textbook("weather")] * 10)
    model = learner(costs={("no", "yes"): 2}).fit(weather, "play")
    labels, shares = run(session_of(model), weather[:rows])
    assert labels.tolist() == model.predict(weather)[:rows].tolist()
    assert shares.shape == (rows, 2)


def test_hundreds_of_averaged_trees():
    frame = random_table(5, 200)
    model = C45Classifier(pruning=None).fit(frame, "y")
    trees = [C45Classifier(max_depth=depth).fit(frame, "y").model_.members[0] for depth in (1, 2, 3)]
    forest = averaging(model, [*model.model_.members, *trees] * 50)
    blank = frame.clear(2)
    assert_agrees("onnx", forest, pl.concat([frame, blank]))


def test_the_inputs_are_the_tested_columns():
    session = session_of(C45Classifier().fit(textbook("weather"), "play"))
    assert [(own.name, own.type) for own in session.get_outputs()] == [
        ("prediction", "tensor(string)"),
        ("probabilities", "tensor(double)"),
    ]
    assert {own.name for own in session.get_inputs()} == {"outlook", "humidity", "windy"}


@pytest.mark.parametrize("learner", [C45Classifier, C45RulesClassifier, ScorecardClassifier])
@pytest.mark.parametrize("value", [1, "a", None])
def test_a_model_that_tests_nothing_counts_rows_by_its_first_column(learner, value):
    frame = pl.DataFrame({"x": [value] * 6, "z": 0.5, "y": list("aaaabb")})
    model = learner().fit(frame, "y")
    assert [own.name for own in session_of(model).get_inputs()] == ["x"]
    assert_agrees("onnx", model, frame)


@pytest.mark.parametrize(
    ("values", "given"),
    [
        ((False, True, pl.Boolean), [0, 1]),
        ((dt.date(1970, 1, 3), dt.date(1970, 1, 4), pl.Date), [2, 3]),
        ((5, 6, pl.Datetime("ms", "Asia/Kolkata")), [5000, 6000]),
        ((1711845000000001000, 1711845000000002000, pl.Datetime("ns")), [1711845000000001, 1711845000000002]),
        ((dt.time(0, 0, 1), dt.time(0, 0, 2), pl.Time), [1e6, 2e6]),
        ((1500, 1501, pl.Duration("ns")), [1.5, 1.501]),
        ((Decimal("0.30"), Decimal("0.31"), pl.Decimal(9, 2)), [0.3, 0.31]),
        ((0.0, 1.0, pl.Float64), [-0.0, 1]),
    ],
    ids=str,
)
@pytest.mark.parametrize("categorical", [None, ["x"]])
def test_the_unit_of_each_type(values, given, categorical):
    model = C45Classifier(categorical=categorical).fit(two_values(*values), "y")
    labels, shares = session_of(model).run(None, {"x": np.array([*given, np.nan])})
    assert labels.tolist() == ["a", "b", "a"]
    np.testing.assert_allclose(shares[2], [4 / 7, 3 / 7])


def test_any_text_stays_text():
    model = hostile_model()
    assert_agrees("onnx", model, pl.DataFrame({model.feature_names_in_[0]: [*HOSTILE, "new", None]}))


def test_empty_text_can_be_a_category_and_a_column_can_have_a_working_name():
    frame = pl.DataFrame({"c45_0": ["", "a", "a\0b"] * 3, "y": ["p", "q", "r\0s"] * 3})
    assert_agrees("onnx", C45Classifier().fit(frame, "y"), pl.DataFrame({"c45_0": ["", "a", "a\0b", "new"]}))


@pytest.mark.parametrize(
    ("name", "message"),
    [("prediction", "column 'prediction'"), ("probabilities", "column 'probabilities'"), ("", "empty name")],
)
def test_names_that_cannot_be_inputs_are_refused(name, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier().fit(two_values(1, 2, pl.Int64).rename({"x": name}), "y").to_onnx()


def test_too_large_a_model_is_refused():
    model = C45Classifier().fit(pl.DataFrame({"x": range(1000), "y": [0, 1] * 500, "w": 3000}), "y", "w")
    forest = averaging(model, model.model_.members * 4000)
    with pytest.raises(ValueError, match="the limit for ONNX is 1,000 MB"):
        forest.to_onnx()


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ValueError, match="needs the extra 'onnx'"):
        C45Classifier().fit(textbook("weather"), "play").to_onnx()


def test_the_command_writes_only_to_a_file(c45):
    model = C45Classifier().fit(textbook("weather"), "play")
    model.save("m.json")
    code, out, error = c45("export", "m.json", "--to", "onnx")
    assert (code != 0, out, "add -o FILE" in error) == (True, "", True)
    assert c45("export", "m.json", "--to", "onnx", "-o", "m.onnx")[0] == 0
    assert Path("m.onnx").read_bytes() == model.to_onnx()
