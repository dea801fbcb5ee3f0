"""A scorecard as analysts know it: its scale, its bins and their cuts."""

import math
import re

import numpy as np
import polars as pl
import pytest

from c45_polars import ScorecardClassifier, load
from engines import assert_agrees
from tables import loans

pytestmark = pytest.mark.filterwarnings("ignore:this scorecard predicts")

TRAIN = loans(4000, 0)


@pytest.mark.parametrize("scale", [(600, 50, 20), (500.5, 0.25, 33.3)])
@pytest.mark.parametrize("label", [None, False])
def test_a_scaled_card_is_what_it_prints(scale, label, tmp_path):
    ScorecardClassifier(scale=scale, pos_label=label).fit(TRAIN, "bad").save(tmp_path / "m.json")
    model, (total, odds, doubling) = load(tmp_path / "m.json"), scale
    points, chances = model.points(TRAIN), model.predict_proba(TRAIN)[:, int(label is None)]
    np.testing.assert_allclose(chances, 1 / (1 + odds * 2 ** ((points - total) / doubling)), atol=1e-12)
    assert chances.mean() == pytest.approx((TRAIN["bad"] == (label is None)).mean(), abs=0.01)
    text = model.to_text()
    assert f"1 / (1 + {odds} * 2^((total - {total}) / {doubling}))" in text
    turn = int(re.search(r"from a total of (\d+) down", text)[1])
    assert ((points <= turn) == (model.predict(TRAIN) == (label is None))).all()
    cutoff = model.evaluate(TRAIN).cutoffs.row(20, named=True)
    assert cutoff["flagged_share"] == pytest.approx((points <= cutoff["points"]).mean())
    for engine in ("duckdb", "polars", "onnx"):
        assert_agrees(engine, model, TRAIN[:200])
    for view in (text, model.to_svg(), model.to_html()):
        assert f"double the odds against {label is None}" in view


def test_the_bins_add_up_to_the_points():
    given = {"special_values": {"months": [-7]}, "cuts": {"age": [25, 34.5, 50], "income": [40, 60]}}
    model = ScorecardClassifier(max_conditions=1, **given).fit(TRAIN, "bad")
    lines = re.findall(
        r"^ +([+-]?\d+) +([\d,]+) +([\d.]+)% +([+-][\d.]+)  (.*)$", model.to_text(), re.MULTILINE
    )
    totals, bad = np.full(len(TRAIN), model.to_dict()["base"]["points"][True]), TRAIN["bad"]
    for points, cases, rate, woe, text in lines:
        query = re.sub(r"(\S+) < (\w+)", r"\2 > \1 and \2", text).replace("is unknown", "is null")
        query = re.sub(r"= (yes|no)", r"= '\1'", query)
        query = re.sub(r"^months <=", "months <> -7 and months <=", query)
        met = TRAIN.select(pl.sql_expr(query)).to_series().fill_null(False)
        own = bad.filter(met)
        assert (f"{len(own):,}", f"{100 * own.mean():.1f}") == (cases, rate), text
        expected = math.log((~own).sum() / (~bad).sum() / (own.sum() / bad.sum()))
        assert float(woe) == pytest.approx(expected, abs=0.0051)
        totals += int(points) * met.to_numpy()
    assert totals.tolist() == model.points(TRAIN).tolist()
    for rule in model.to_dict()["rules"]:
        name, _, value, _ = rule["conditions"][0]
        assert value in given["cuts"].get(name, [value]) or value is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"scale": (600, 0, 20)}, "scale must be"),
        ({"scale": 600}, "scale must be"),
        ({"pos_label": "maybe"}, "pos_label 'maybe' is not one of"),
        ({"cuts": {"arrears": [1]}}, "cuts names 'arrears', which holds categories"),
        ({"cuts": {"age": ["old"]}}, "cuts needs numbers"),
        ({"cuts": {"agee": [1]}}, "did you mean 'age'"),
        ({"special_values": {"arrears": ["no"]}}, "special_values needs numbers"),
        ({"special_values": {"age": 7}}, "special_values must be"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(ValueError, match=message):
        ScorecardClassifier(**given).fit(TRAIN[:300], "bad")


def test_several_classes_have_bins_but_no_scale():
    labels = np.where(TRAIN["bad"], "bad", np.where(TRAIN["age"] > 50, "old", "young"))
    model = ScorecardClassifier(max_conditions=1).fit(TRAIN.drop("bad"), labels)
    assert model.points(TRAIN).shape == (4000, 3)
    assert re.search(r"bad +old +young +Cases +Bin", model.to_text())
    with pytest.raises(ValueError, match="scale needs two classes"):
        ScorecardClassifier(scale=(600, 50, 20)).fit(TRAIN.drop("bad"), labels)
