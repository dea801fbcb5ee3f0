"""What the regressors learn."""

from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import PoissonRegressor
from sklearn.tree import DecisionTreeRegressor

from amounts import KINDS, LEARNERS, fitted, policies, table_for, unfitted
from c45_polars import (
    C45Classifier,
    GradientBoostedRegressor,
    ScorecardRegressor,
    TreeRegressor,
    load,
    read_table,
)

pytestmark = pytest.mark.filterwarnings("ignore:categories not seen")

MEANS = [kind for kind in KINDS if "quantile" not in kind]
LOGS = [kind for kind in MEANS if "squared" not in kind]


def rates(model, frame):
    return model.predict(frame.with_columns(years=1.0))


@pytest.mark.parametrize("kind", MEANS)
def test_the_true_rates_are_found(kind):
    model = unfitted(kind).fit(table_for(kind, 8000), "y")
    new, truth = policies(2000, 1)
    assert np.mean((rates(model, new) - truth) ** 2) < 0.1 * truth.var()


def test_a_tree_divides_the_rows_as_scikit_learns_does():
    rng = np.random.default_rng(0)
    x = rng.integers(12, size=(3000, 3))
    y = 8.0 * (x[:, 0] > 4) + 3 * (x[:, 1] > 7) * (x[:, 0] > 4) + 2 * (x[:, 2] > 2) + rng.normal(0, 0.3, 3000)
    ours, theirs = TreeRegressor(max_leaves=6).fit(x, y), DecisionTreeRegressor(max_leaf_nodes=6).fit(x, y)
    assert len(set(zip(ours.predict(x), theirs.apply(x), strict=True))) == 6
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x), atol=0.1)


@pytest.mark.parametrize("learner", [TreeRegressor, ScorecardRegressor])
def test_noise_gives_next_to_no_model(learner):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 5))
    assert learner().fit(x, rng.normal(size=2000)).predict(x).std() < 0.08


def test_a_cards_factors_are_those_of_a_poisson_glm_on_its_rules():
    frame = table_for("card poisson", 20_000)
    card = unfitted("card poisson", max_rules=3).fit(frame, "y")
    lines, met = card.explain(frame).drop_nulls("rule"), np.zeros((len(frame), 4))
    met[lines["row"], lines["rule"] - 1] = 1
    glm = PoissonRegressor(alpha=0).fit(met[:, :3], frame["y"] / frame["years"], frame["years"])
    np.testing.assert_allclose(card.rules()["factor"], np.exp([*glm.coef_, glm.intercept_]), rtol=0.04)


@pytest.mark.parametrize(
    ("loss", "gradient", "hessian"),
    [
        ("squared", lambda y, m: m - y, lambda y, m: np.ones(len(y))),
        ("poisson", lambda y, m: m - y, lambda y, m: m),
        ("gamma", lambda y, m: 1 - y / m, lambda y, m: y / m),
        ("tweedie", lambda y, m: m**0.5 - y / m**0.5, lambda y, m: (m**0.5 + y / m**0.5) / 2),
    ],
    ids=["squared", "poisson", "gamma", "tweedie"],
)
def test_a_round_is_newtons_step(loss, gradient, hessian):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=40_000)
    y = rng.gamma(9, (4 + x) / 9)
    model = GradientBoostedRegressor(loss=loss, n_estimators=1, learning_rate=1, l2=0, subsample=1)
    low, high = model.fit(x[:, None], y).predict(np.array([[0], [1]]))
    start = np.full(len(y), y.mean())
    steps = -np.bincount(x, gradient(y, start)) / np.bincount(x, hessian(y, start))
    assert (high - low if loss == "squared" else np.log(high / low)) == pytest.approx(np.ptp(steps), rel=5e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_depends_on_the_unit(kind):
    (model, new), frame = fitted(kind), table_for(kind)
    for factor in (1e-7, 3e9):
        scaled = unfitted(kind).fit(frame.with_columns(pl.col("y") * factor), "y")
        assert scaled.rules()["conditions"].equals(model.rules()["conditions"])
        rounding = 0.01 if "card" in kind else 1e-5
        np.testing.assert_allclose(scaled.predict(new) / factor, model.predict(new), rtol=rounding)


@pytest.mark.parametrize("learner", LEARNERS)
def test_squared_loss_does_not_depend_on_the_origin(learner):
    (model, new), frame = fitted(f"{learner} squared"), table_for("any squared")
    moved = LEARNERS[learner]().fit(frame.with_columns(pl.col("y") - 1e6), "y")
    np.testing.assert_allclose(moved.predict(new) + 1e6, model.predict(new), atol=1e-3)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("kind", LOGS)
def test_under_a_log_link_the_predicted_total_is_the_actual_one(kind, pooled):
    frame, weights = table_for(kind), np.random.default_rng(0).uniform(0.5, 2, 1200)
    if pooled:
        frame = frame.with_columns(pl.format("{} {}", "town", pl.int_range(1200) % 90))
    predicted = unfitted(kind).fit(frame, "y", weights).predict(frame)
    assert predicted.min() > 0
    rounding = 1e-4 if "card" in kind else 1e-6
    assert predicted @ weights == pytest.approx(frame["y"].to_numpy() @ weights, rel=rounding)


@pytest.mark.parametrize("learner", LEARNERS)
def test_exposure_scales_the_prediction_and_is_never_tested(learner):
    model, new = fitted(f"{learner} poisson")
    np.testing.assert_allclose(model.predict(new), rates(model, new) * new["years"], rtol=1e-14)
    assert not model.rules()["conditions"].str.contains("years").any()
    in_days = table_for("any poisson").with_columns(pl.col("years") * 365)
    again = unfitted(f"{learner} poisson").fit(in_days, "y")
    np.testing.assert_allclose(rates(again, new) * 365, rates(model, new), rtol=1e-3)


@pytest.mark.parametrize("learner", [TreeRegressor, GradientBoostedRegressor])
@pytest.mark.parametrize("quantile", [0.1, 0.9])
def test_a_quantile_covers_its_share_of_new_rows(learner, quantile):
    model = learner(loss="quantile", quantile=quantile).fit(table_for("any gamma", 5000), "y")
    new, truth = policies(20_000, 1, "gamma")
    is_covered = new["y"].to_numpy() <= model.predict(new)
    assert is_covered.mean() == pytest.approx(quantile, abs=0.02)
    assert is_covered[truth > 1].mean() == pytest.approx(quantile, abs=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_a_direction_holds_even_against_the_table(kind):
    with pytest.warns(UserWarning, match="'y' never falls as 'age' rises, but"):
        model = unfitted(kind, monotonic={"age": 1, "power": 1, "town": 0}).fit(table_for(kind), "y")
    rows = table_for(kind, 25, 2)
    for name, values in (("age", np.arange(15, 85, 3)), ("power", np.arange(0.0, 200, 7))):
        grid = rows.drop(name).join(pl.DataFrame({name: values}), how="cross", maintain_order="left_right")
        assert np.diff(model.predict(grid).reshape(25, -1)).min() >= -1e-12


@pytest.mark.parametrize("kind", KINDS)
def test_one_model_on_any_threads_and_from_its_file(kind, force, tmp_path):
    force("shared")
    frame = table_for(kind, 20_000)
    one, three = (unfitted(kind, n_jobs=threads).fit(frame, "y") for threads in (1, 3))
    three.save(tmp_path / "m.json")
    again = load(tmp_path / "m.json")
    assert (again.to_text(), again.get_params()) == (one.to_text(), three.get_params())
    np.testing.assert_array_equal(again.predict(frame), one.predict(frame))


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_target_gives_a_constant_model(kind):
    frame = table_for(kind, 200).with_columns(y=2.7, years=1.0)
    model = unfitted(kind).fit(frame, "y")
    np.testing.assert_allclose(model.predict(frame), 2.7, rtol=1e-12)
    assert "nan" not in f"{model.to_text()} {model.evaluate(frame)} {model.describe()} {model.to_html(frame)}"


@pytest.mark.parametrize("learner", LEARNERS)
def test_no_events_give_a_rate_above_zero(learner):
    frame = table_for("any poisson").with_columns(y=pl.when(town="Ayr").then(0).otherwise("y"))
    for table in (frame, frame.filter(town="Ayr")):
        predicted = unfitted(f"{learner} poisson").fit(table, "y").predict(frame.filter(town="Ayr"))
        assert 0 < predicted.min() <= predicted.max() < 0.35


def with_value(name, value, dtype=pl.Float64):
    frame = table_for("any gamma", 50)
    return frame.with_columns(frame[name].cast(dtype).scatter(7, value))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("parameters", "frame", "message"),
    [
        ({}, with_value("y", "a lot", pl.String), "the target 'y' must hold numbers.*'a lot'"),
        ({}, with_value("y", np.inf), "the target 'y' must be finite.*inf"),
        ({"loss": "poisson"}, with_value("y", -2), "'poisson', the target 'y' must be 0 or more, but has -2"),
        ({"loss": "gamma"}, with_value("y", 0), "'gamma', the target 'y' must be above 0, but has 0"),
        ({"loss": "gamma", "exposure": "years"}, with_value("years", 0), "exposure 'years'.*but has 0"),
        ({"loss": "gamma", "exposure": "years"}, with_value("years", None), "exposure 'years'.*unknown"),
        ({"loss": "gamma", "exposure": "yeers"}, with_value("y", 1), "exposure.*'yeers'"),
        ({"exposure": "years"}, with_value("y", 1), "exposure needs the loss"),
        ({"power": 1.2}, with_value("y", 1), "power needs the loss 'tweedie'"),
        ({"monotonic": {"age": "up"}}, with_value("y", 1), "'age' the direction 1, -1 or 0, not 'up'"),
        ({"monotonic": {"town": 1}}, with_value("y", 1), "'town', whose categories have no order"),
    ],
)
def test_bad_input_names_the_column_and_a_value(parameters, frame, message):
    for learner in LEARNERS.values():
        with pytest.raises(ValueError, match=message):
            learner(**parameters).fit(frame, "y")


def test_prediction_needs_a_sound_exposure():
    model, new = fitted("tree poisson")
    with pytest.raises(ValueError, match="'years'"):
        model.predict(new.drop("years"))
    with pytest.raises(ValueError, match=r"exposure 'years'.*but has -1"):
        model.predict(new.with_columns(years=-1))


def test_rows_with_no_target_are_dropped_with_a_warning():
    frame = table_for("any squared")
    with pytest.warns(UserWarning, match="dropped 2 of 1,200 rows"):
        model = TreeRegressor().fit(
            frame.with_columns(frame["y"].clone().scatter([0, 1], [None, np.nan])), "y"
        )
    assert model.to_text() == TreeRegressor().fit(frame[2:], "y").to_text()


@pytest.mark.parametrize(("written", "unit"), [("${:,}", 1), ("{}%", 1), ("{}.00", 1)])
def test_amounts_as_people_write_them(written, unit, tmp_path):
    frame = table_for("any gamma", 300).with_columns((pl.col("y") * 1000).cast(pl.Int64))
    frame.with_columns(y=pl.Series(map(written.format, frame["y"]))).write_csv(path := tmp_path / "t.csv")
    expected = TreeRegressor().fit(frame, "y")
    for table in (path, read_table(path), frame.with_columns(y=pl.Series(map(Decimal, frame["y"])))):
        model = TreeRegressor().fit(table, "y")
        np.testing.assert_allclose(model.predict(frame) / unit, expected.predict(frame))
        assert model.score(table, "y") == pytest.approx(expected.score(frame, "y"))


def test_a_classifier_that_is_given_a_quantity_points_to_the_regressors():
    with pytest.raises(ValueError, match="use TreeRegressor"):
        C45Classifier().fit(table_for("any squared"), "y")


def test_a_weak_signal_in_a_large_table_gets_small_trees():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80_000, 4)).round(1)
    model = GradientBoostedRegressor().fit(x, 0.1 * x[:, 0] + rng.normal(size=len(x)))
    assert model.size_ / model.n_estimators_ < 10
    assert np.std(model.predict(x) - 0.1 * x[:, 0]) < 0.035


def test_a_tree_of_many_small_leaves_counts_them_right():
    x = np.random.default_rng(0).integers(30, size=(60_000, 3))
    y = (x[:, 0] + 30 * x[:, 1] + 900 * (x[:, 2] // 10)).astype(float)
    model = TreeRegressor(max_leaves=2700, min_cases=1).fit(x, y)
    assert model.size_ > 500
    np.testing.assert_allclose(model.rules()[:, 3:], model.rules(x, y)[:, 3:], atol=1e-3)
    assert model.score(x, y) > 0.999


@pytest.mark.parametrize("loss", ["squared", "poisson", "tweedie", "gamma"])
def test_a_large_amount_does_not_pass_for_many_cases(loss):
    rng = np.random.default_rng(0)
    X = rng.random((4000, 3))
    model = TreeRegressor(loss=loss, min_cases=100, max_leaves=25).fit(X, rng.lognormal(X[:, 0], 2))
    assert model.size_ == 25
    assert model.rules()["cases"].min() >= 100
