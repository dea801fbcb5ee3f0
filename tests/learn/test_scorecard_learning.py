"""Learning a scorecard."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from c45_kernels.scorecard.conditions import BINNED, PARENT
from c45_polars import C50Classifier, ScorecardClassifier
from c45_polars.learn.scorecard import binning, points
from c45_polars.learn.scorecard.binning import BinnedCases, plain_targets
from c45_polars.learn.scorecard.conditions import ConditionFinder, summed
from c45_polars.learn.scorecard.cuts import roundness
from c45_polars.learn.scorecard.regression import Regression
from c45_polars.model.condition import Op
from c45_polars.team import Team
from tables import random_table, rare_events

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=["whole", "sampled", "sampled, plain targets"])
def path(request, monkeypatch):
    """Make small tables take the paths that large ones take."""
    if request.param != "whole":
        monkeypatch.setattr(binning, "_LEAST_SAMPLE", 1500)
    if request.param == "sampled, plain targets":
        monkeypatch.setattr(points, "_PLENTY", 0)


def card_of(model):
    return model.model_.members[0]


def loans(seed, rows=12_000):
    """With its true log odds: three effects, one of them of being unknown."""
    rng = np.random.default_rng(seed)
    age, debt, region = rng.integers(18, 80, rows), rng.integers(0, 2000, rows), rng.integers(8, size=rows)
    silent = rng.random(rows) < 0.15
    truth = -2.5 + 2 * ((age <= 30) & (debt > 1000)) + 1.5 * np.isin(region, (2, 5)) + 1.5 * silent
    columns = {
        "age": age,
        "debt": debt,
        "region": [f"r{own}" for own in region],
        "income": np.where(silent, np.nan, rng.normal(size=rows)),
        "noise": rng.normal(size=rows),
    }
    return pl.DataFrame(columns | {"y": rng.random(rows) < 1 / (1 + np.exp(-truth))}), truth


def test_it_finds_planted_rules(path):
    (train, _), (test, truth) = loans(0), loans(1)
    model = ScorecardClassifier(max_rules=3).fit(train, "y")
    found = {tuple(sorted(train.columns[c.attribute] for c in rule)) for rule in card_of(model).conditions}
    assert found == {("age", "debt"), ("region",), ("income",)}
    assert card_of(model).weight[:-1].max() < len(train) / 2  # the exceptions, and not their opposites
    chances = model.predict_proba(test)[:, 1]
    assert log_loss(test["y"], chances) < 1.02 * log_loss(test["y"], 1 / (1 + np.exp(-truth)))
    assert model.predict_proba(train)[:, 1].mean() == pytest.approx(train["y"].mean(), rel=0.03)


def test_it_beats_a_tree_on_smooth_effects():
    train, test = rare_events(8000, 0, 0.8), rare_events(20_000, 1, 0.8)
    models = ScorecardClassifier(), C50Classifier(pruning="probability")
    of_card, of_tree = (log_loss(test["y"], m.fit(train, "y").predict_proba(test)) for m in models)
    assert of_card < of_tree


@pytest.mark.parametrize("seed", range(6))
def test_noise_earns_hardly_a_point(seed):
    rng = np.random.default_rng(seed)
    model = ScorecardClassifier().fit(rng.normal(size=(3000, 10)), rng.random(3000) < 0.2)
    assert model.size_ <= 3
    assert model.predict_proba(rng.normal(size=(3000, 10)))[:, 1].std() < 0.02


def test_a_sharp_threshold_is_found_exactly(path):
    x = np.random.default_rng(0).normal(size=6000)
    model = ScorecardClassifier().fit(x[:, None], x > 0.4137)
    assert model.score(x[:, None], x > 0.4137) == 1


def test_a_rule_does_not_come_with_its_opposite():
    frame = pl.DataFrame({"debt": [10] * 200 + [50] * 200, "y": [1] * 10 + [0] * 290 + [1] * 100})
    assert ScorecardClassifier().fit(frame, "y").size_ == 1


def test_thresholds_are_observed_and_round_where_that_is_free():
    thresholds = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.integers(0, 1000, 3000)
        labels = rng.random(3000) < np.where(x > 498, 0.35, 0.2)
        thresholds.append(
            card_of(ScorecardClassifier(max_rules=1).fit(x[:, None], labels)).conditions[0][0].threshold
        )
    assert thresholds == pytest.approx([498] * 8, abs=40)
    assert sum(threshold % 5 == 0 for threshold in thresholds) >= 6
    scores = roundness(np.array([100, 50, 30, 35, 37, 37.5, 37.1], np.float32)).tolist()
    assert scores == sorted(set(scores), reverse=True)


@pytest.mark.parametrize("seed", range(10))
def test_it_keeps_to_its_limits(seed):
    frame = random_table(seed, 700)
    model = ScorecardClassifier(max_rules=5, max_conditions=2, min_cases=60).fit(frame, "y")
    own = card_of(model)
    assert own.size <= 5 and own.weight.min() >= 60
    assert model.rules(frame)["cases"].to_list() == model.rules()["cases"].to_list()
    for rule in own.conditions:
        assert 1 <= len(rule) <= 2
        cuts = [c for c in rule if c.op in (Op.AT_MOST, Op.ABOVE)]
        assert all(c.threshold in frame[:, c.attribute].to_list() for c in cuts)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_threads_and_row_order_change_nothing(seed, path, force):
    force("shared")
    frame = random_table(seed, 2500)
    one = ScorecardClassifier(max_rules=8, n_jobs=1).fit(frame, "y")
    other = ScorecardClassifier(max_rules=8, n_jobs=3).fit(
        frame.sample(fraction=1, shuffle=True, seed=1), "y"
    )
    assert one.size_ > 0 and one.to_text() == other.to_text()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_weight_is_that_many_copies(seed):
    frame, copies = random_table(seed, 500), np.random.default_rng(seed).integers(1, 4, 500)
    weighted = ScorecardClassifier(max_rules=6).fit(frame, "y", copies)
    assert (
        weighted.to_text()
        == ScorecardClassifier(max_rules=6).fit(frame[np.repeat(range(500), copies)], "y").to_text()
    )


def test_class_weights_move_only_the_base():
    train = rare_events(4000, 0, 1.5)
    plain, weighted = (
        card_of(ScorecardClassifier(class_weight=w).fit(train, "y")) for w in (None, {True: 4})
    )
    assert plain.conditions == weighted.conditions
    assert (weighted.points - plain.points)[:, 1].tolist() == [0] * plain.size + [40]


def test_many_classes_and_many_categories():
    rng = np.random.default_rng(0)
    code = (600 * rng.random(4000) ** 4).astype(int)
    frame = pl.DataFrame({"code": code.astype(str), "x": rng.random(4000)})
    labels = code % 4 * 3 + (3 * frame["x"].to_numpy()).astype(int)
    assert ScorecardClassifier().fit(frame, labels).score(frame, labels) > 0.8


@pytest.mark.parametrize("label", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_monotonic_holds_for_every_row(seed, label):
    rng, rows = np.random.default_rng(seed), 2000
    debt, days, grade, kind = (rng.integers(size, size=rows) for size in (30, 12, 4, 3))
    truth = np.sin(debt / 3) * (1 + kind) + np.cos(days) + (grade == 1) + debt / 20 - 1
    grades = pl.Series(list("DCBA"), dtype=pl.Enum(list("DCBA")))
    levels = {
        "debt": pl.Series(range(30)),
        "day": pl.Series([date(2024, 1, 1) + timedelta(d) for d in range(12)]),
    }
    levels["grade"] = grades
    columns = {name: levels[name].gather(own) for name, own in zip(levels, (debt, days, grade), strict=True)}
    frame = pl.DataFrame(columns | {"kind": kind.astype(str)})
    frame = frame.select(pl.when(pl.Series(rng.random(rows) > 0.1)).then(name) for name in frame.columns)
    monotonic = {"debt": label, "day": not label, "grade": label}
    model = ScorecardClassifier(monotonic=monotonic, ordered=["grade"])
    model.fit(frame, rng.random(rows) < 1 / (1 + np.exp(-truth)))
    assert {0, 1, 2} & set(card_of(model).tests())
    fresh = frame[:200].with_columns(pl.col("kind").replace("2", "new"))
    for name, favoured in monotonic.items():
        values = (pl.lit(value, frame[name].dtype).alias(name) for value in levels[name])
        chances = [model.predict_proba(fresh.with_columns(value))[:, int(favoured)] for value in values]
        assert np.diff(chances, axis=0).min() >= 0


@pytest.mark.parametrize(
    ("parameters", "labels", "message"),
    [
        ({"monotonic": {"x": "a"}}, "abc", "needs two classes"),
        ({"monotonic": {"kind": "a"}}, "ab", "'kind', whose categories have no order"),
        ({"monotonic": {"x": "z"}}, "ab", "names the label 'z'"),
        ({"monotonic": {"xx": "a"}}, "ab", "'xx' is not a column"),
        ({"max_rules": 500}, "ab", "from 0 to 200"),
    ],
)
def test_what_is_refused(parameters, labels, message):
    frame = pl.DataFrame({"x": range(6), "kind": list("ppqqrr"), "y": list(labels * 3)[:6]})
    with pytest.raises(ValueError, match=message):
        ScorecardClassifier(**parameters).fit(frame, "y")


@pytest.mark.parametrize("classes", [2, 4])
def test_the_weights_are_scikit_learns(classes):
    rng = np.random.default_rng(0)
    met = (rng.random((800, 5)) < [1, 0.3, 0.5, 0.2, 0.6]).astype(np.uint8)
    labels = (met @ rng.normal(size=(5, classes)) + rng.gumbel(size=(800, classes))).argmax(axis=1)
    cases = BinnedCases(met.T, plain_targets(labels.astype(np.uint16)), rng.uniform(0.5, 2, 800))
    start = np.zeros((1 if classes == 2 else classes, 5))
    ours = Regression(cases, met, np.zeros(5), 40.0, Team(1)).fitted(start, 1e-9).log_odds
    theirs = LogisticRegression(C=1 / 40, tol=1e-9).fit(met[:, 1:], labels, cases.weights)
    np.testing.assert_allclose(ours[:, 1:], theirs.coef_, atol=2e-3)


@pytest.mark.parametrize("seed", range(20))
def test_the_best_cut_is_that_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    bins, residuals = rng.integers(seed % 2, 9, 120).astype(np.uint8), rng.random((120, 1, 2))
    residuals[..., 0] -= residuals[..., 0].mean()
    cases, attributes = BinnedCases(bins[None], plain_targets(bins), np.ones(120)), np.zeros(1, BINNED)
    attributes["bins"], attributes["ordered"] = 8, True
    finder = ConditionFinder(cases, attributes, residuals, summed(residuals), Team(1))
    ((worth, found),) = finder.best(np.array([(0, True, 15, 2.0)], PARENT), cases.all(), np.arange(1), 1)

    def gain(met):
        slope, curvature = residuals[met, 0].sum(axis=0)
        return slope**2 / (2 * (curvature * (1 - curvature / residuals[..., 1].sum()) + 2))

    sides = [np.where(bins == 0, unknown, bins <= cut) for cut in range(9) for unknown in (False, True)]
    best = max(gain(met) for side in sides for met in (side, ~side) if 15 <= met.sum() < 120)
    assert (worth, gain(found.mask[bins])) == pytest.approx((best, best))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("weight", [1e3, 1e9, 4.9e12])
@pytest.mark.parametrize("kind", ["two", "three", "monotonic"])
def test_heavy_separable_classes_are_separated(kind, weight):
    X = np.random.default_rng(0).normal(size=(200, 3)).round(1)
    y = np.digitize(X[:, 0], [0.05, 0.95] if kind == "three" else [0.35])
    table = pl.DataFrame(X, ["a", "b", "c"]).with_columns(y=y, n=weight)
    model = ScorecardClassifier(monotonic={"a": 1} if kind == "monotonic" else None).fit(table, "y", "n")
    assert model.predict_proba(table)[np.arange(200), y].min() > 0.99


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("cases", [1e7, 1e10, 1e14])
def test_large_counts_give_their_rates(cases):
    rates, sizes = np.array([1e-4, 1e-4, 4e-4, 0.5]), cases * np.array([1, 1, 1, 1e-3])
    x = np.arange(4.0)[:, None]
    model = ScorecardClassifier().fit(
        np.r_[x, x], np.arange(8) < 4, np.r_[sizes * rates, sizes * (1 - rates)]
    )
    np.testing.assert_allclose(model.predict_proba(x)[:, 1], rates, rtol=0.1)


def test_twin_rules_share_their_weight_however_heavy_the_cases():
    labels, weights = np.array([0, 1, 0, 1], np.uint16), 1e14 * np.array([1.0, 1, 1, 3])
    met = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 1], [1, 1, 1]], np.uint8)
    cases = BinnedCases(np.zeros((0, 4), np.uint8), plain_targets(labels), weights)
    fit = Regression(cases, met, np.zeros(3), 1e-3, Team(1)).fitted(np.array([[0, 1e9, 1e9]]), 0.05)
    np.testing.assert_allclose(fit.log_odds[0] @ met[[0, 2]].T, [0, np.log(3)], atol=1e-3)
    assert np.isfinite(fit.covariance).all()


@pytest.mark.parametrize("weight", [1e-300, 1e-6])
def test_very_light_cases_give_the_base_alone(weight):
    x = np.arange(100.0)[:, None]
    assert ScorecardClassifier().fit(x, x[:, 0] > 69, np.full(100, weight)).size_ == 0
