"""What a regressor shows, and how it is measured."""

import json
import math
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from amounts import KINDS, LEARNERS, fitted, table_for, unfitted
from c45_polars import GradientBoostedRegressor, TreeRegressor, load

pytestmark = pytest.mark.filterwarnings("ignore:categories not seen")


def rates(model, frame):
    return model.predict(frame.with_columns(years=1.0)) if model.exposure else model.predict(frame)


def linked(model, frame):
    return (
        np.log(rates(model, frame)) if model.loss in ("poisson", "gamma", "tweedie") else rates(model, frame)
    )


def by_row(lines, expression):
    return lines.group_by("row", maintain_order=True).agg(expression).to_series(1)


@pytest.mark.parametrize("kind", KINDS)
def test_explanations_and_contributions_make_up_the_prediction(kind):
    model, new = fitted(kind)
    lines = model.explain(new)
    if "value" in lines:
        np.testing.assert_allclose(by_row(lines, pl.sum("value")), linked(model, new), atol=1e-12)
    else:
        steps = pl.col(lines.columns[-1])
        whole = by_row(lines, steps.product() if "factor" in lines else steps.sum())
        np.testing.assert_allclose(whole, rates(model, new), rtol=1e-12)
    parts = model.contributions(new)
    np.testing.assert_allclose(by_row(parts, pl.sum("contribution")), linked(model, new), atol=1e-12)
    assert model.reasons(new)["contribution"].min() > 0


@pytest.mark.parametrize("kind", ["card squared", "card poisson"])
def test_a_card_is_exactly_what_it_prints(kind):
    model, new = fitted(kind)
    printed = re.findall(r"^ *(\d+|Base) +\N{MULTIPLICATION SIGN}?([-+\d.]+) ", model.to_text(), re.MULTILINE)
    steps = {None if rule == "Base" else int(rule): float(step) for rule, step in printed}
    assert len(steps) == model.size_ + 1
    assert all(float(f"{step:.4g}") == step for rule, step in steps.items() if rule)
    combine = math.prod if model.exposure else sum
    met = by_row(model.explain(new), pl.col("rule"))
    by_hand = [combine(steps.get(rule, steps[None]) for rule in own) for own in met]
    np.testing.assert_allclose(by_hand, rates(model, new), rtol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_every_view(kind, tmp_path):
    (model, new), frame = fitted(kind), table_for(kind)
    model.save(tmp_path / "m.json")
    model, picture = load(tmp_path / "m.json"), model.to_svg()
    assert model.to_svg() == picture
    shown = [model.to_text(), str(model.describe()), str(model.evaluate(new)), model.to_dot()]
    shown += ["".join(ElementTree.fromstring(picture).itertext()), json.dumps(model.to_dict())]
    assert not re.search(r"\b(nan|NaN|None|inf|class|probability)\b", " ".join(shown))
    assert model.stability(frame)["psi"].max() < 0.01
    assert model.stability(frame.with_columns(age=20))["psi"][0] > 0.25


@pytest.mark.parametrize("kind", ["tree squared", "tree poisson", "card squared", "card poisson"])
def test_the_training_figures_are_those_of_the_table(kind):
    model, frame = fitted(kind)[0], table_for(kind)
    lines = model.explain(frame).join(frame.with_row_index("row").cast({"row": pl.Int64}), "row")
    figures = [pl.mean("y").alias("mean"), pl.std("y", ddof=0).alias("spread")]
    if model.exposure:
        figures = [(pl.sum("y") / pl.sum("years")).alias("mean"), pl.sum("years").alias("exposure")]
    expected = lines.group_by("rule").agg(pl.len().alias("cases"), *figures).sort("rule", nulls_last=True)
    for rules in (model.rules(), model.rules(frame)):
        np.testing.assert_allclose(rules.select(expected.columns[1:]), expected.drop("rule"), rtol=1e-9)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.startswith("tree")])
def test_the_figures_are_scikit_learns(kind):
    model, new = fitted(kind)[0], table_for(kind, 900, 3)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(new))
    found, pair = model.evaluate(new, sample_weight=weights).to_dict(), (new["y"], model.predict(new))
    expected = {
        "rmse": metrics.root_mean_squared_error(*pair, sample_weight=weights),
        "mae": metrics.mean_absolute_error(*pair, sample_weight=weights),
        "r2": metrics.r2_score(*pair, sample_weight=weights),
        "actual_to_expected": (weights @ pair[0].to_numpy()) / (weights @ pair[1]),
    }
    if model.loss == "quantile":
        expected["deviance_explained"] = metrics.d2_pinball_score(*pair, alpha=0.8, sample_weight=weights)
        expected["coverage"] = np.average(pair[0].to_numpy() <= pair[1], weights=weights)
    else:
        power, years = {"squared": 0, "poisson": 1, "gamma": 2, "tweedie": 1.4}[model.loss], np.ones(len(new))
        years = new["years"].to_numpy() if model.exposure else years
        constant = years * (weights @ pair[0].to_numpy()) / (weights @ years)
        own, baseline = (
            metrics.mean_tweedie_deviance(pair[0], predicted, power=power, sample_weight=weights)
            for predicted in (pair[1], constant)
        )
        expected["deviance_explained"] = 1 - own / baseline
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_the_gini_of_a_flag_is_twice_its_auc_less_one():
    frame = table_for("any poisson").with_columns(pl.col("y").clip(0, 1))
    model = TreeRegressor().fit(frame, "y")
    auc = metrics.roc_auc_score(frame["y"], model.predict(frame))
    assert model.evaluate(frame).to_dict()["gini"] == pytest.approx(2 * auc - 1)


@pytest.mark.parametrize("kind", ["tree squared", "tree poisson"])
def test_the_intervals_hold_the_true_means(kind):
    model = unfitted(kind, max_leaves=4).fit(table_for(kind), "y")
    truth, hits = model.evaluate(table_for(kind, 300_000, 99)).segments["observed"], []
    for seed in range(60):
        found = model.evaluate(table_for(kind, 600, seed)).segments
        hits += ((found["observed_low"] <= truth) & (truth <= found["observed_high"])).to_list()
    assert 0.9 < np.mean(hits) < 0.99


@pytest.mark.parametrize("learner", LEARNERS)
def test_effects_are_observed_for_one_unit_of_exposure(learner):
    frame = table_for("any poisson")
    cork = fitted(f"{learner} poisson")[0].effects(frame, "y").filter(attribute="town", band="Cork")
    own = frame.filter(town="Cork")
    assert cork["observed"].item() == pytest.approx(own["y"].sum() / own["years"].sum())
    assert cork["effect"].item() > 0.2


def test_boosting_stops_by_a_table_and_its_last_stage_is_the_prediction():
    model = GradientBoostedRegressor(loss="poisson", exposure="years", n_estimators=300, learning_rate=0.3)
    new = table_for("any poisson", 800, 1)
    stages = list(model.fit(table_for("any poisson"), "y", validation=new).staged_predict(new))
    assert 1 < len(stages) == model.n_estimators_ < 100
    np.testing.assert_allclose(stages[-1], model.predict(new), rtol=1e-12)


def test_the_command(c45):
    frame = table_for("any squared")
    frame.write_csv("t.csv")
    code, out, notices = c45("fit", "t.csv", "--cv", 3, "--test", "t.csv", "-o", "m.json")
    assert (code, "has fractions, so the learner is regression-tree" in notices) == (0, True)
    model = TreeRegressor().fit(frame, "y")
    assert model.to_text() in out
    assert "Cross-validation errors: RMSE" in out
    assert c45("predict", "m.json", "t.csv", "-o", "p.csv")[0] == 0
    np.testing.assert_array_equal(pl.read_csv("p.csv")["prediction"], model.predict(frame))
    figures = json.loads(c45("evaluate", "m.json", "t.csv", "--json")[1])["test"]
    assert figures["r2"] == pytest.approx(model.score(frame, "y"))
    for words in (["explain", "--by", "reason"], ["explain"], ["monitor"]):
        assert c45(words[0], "m.json", "t.csv", *words[1:])[0] == 0
    assert "does not apply" in c45("predict", "m.json", "t.csv", "--proba")[2]


def test_the_command_takes_a_loss_an_exposure_and_a_direction(c45):
    table_for("any poisson").write_csv("t.csv")
    flags = ["--loss", "poisson", "--exposure", "years", "--monotonic", "age", -1, "--cv", 2, "--json"]
    code, out, _ = c45("fit", "t.csv", "--learner", "regression-scorecard", *flags, "-o", "m.json")
    assert (code, load("m.json").monotonic) == (0, {"age": "-1"})
    assert json.loads(out)["cross_validation"]["actual_to_expected"] == pytest.approx(1, abs=0.05)
