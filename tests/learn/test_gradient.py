"""Gradient boosting: the grower against a plain one, and what its defaults must get right."""

import _thread
import pickle
import threading
import time

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from c45_polars import GradientBoostedClassifier, ScorecardClassifier, load
from engines import assert_agrees
from plain_boosting import plain_probabilities
from tables import loans

WHOLE = {"max_features": 1.0, "subsample": 1.0}


def mixed(rows, seed, classes=2):
    """Numbers and categories, with unknown values that tell something."""
    rng = np.random.default_rng(seed)
    x, group, flag = rng.normal(size=(3, rows)).round(1), rng.integers(7, size=rows), rng.random(rows) < 0.3
    lost = rng.random((2, rows)) < 0.15
    signal = x[0] * x[1] + np.sin(2 * x[2]) + 1.5 * np.sin(group * 2.0) + flag + 1.5 * lost[0]
    edges = np.quantile(signal, np.arange(1, classes) / classes)
    return pl.DataFrame(
        {
            "a": pl.Series(x[0]).scatter(np.flatnonzero(lost[0]), None),
            "b": x[1],
            "c": x[2],
            "group": pl.Series([f"g{own}" for own in group]).scatter(np.flatnonzero(lost[1]), None),
            "flag": flag.astype(int),
            "same": 1.0,
            "y": edges.searchsorted(signal + rng.logistic(size=rows) / 2),
        }
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(8))
def test_the_grower_is_the_plain_one(seed, classes):
    frame = mixed([700, 2500][seed % 2], seed, classes)  # on the longer, columns share bytes
    settings = {"n_estimators": 3, "learning_rate": 0.3, "max_leaves": 7, "l2": 1.0 + seed, "min_cases": 12}
    model = GradientBoostedClassifier(**settings, **WHOLE).fit(frame, "y")
    np.testing.assert_allclose(model.predict_proba(frame), plain_probabilities(frame, **settings), atol=1e-4)


@pytest.mark.parametrize(("rows", "classes"), [(12_000, 2), (70_000, 2), (60_000, 3)])
def test_the_same_to_the_bit_on_any_number_of_threads(rows, classes):
    frame = mixed(rows, 0, classes)
    models = [GradientBoostedClassifier(n_jobs=own, learning_rate=0.4).fit(frame, "y") for own in (1, 2, 5)]
    assert models[0].to_dict() == models[1].to_dict() == models[2].to_dict()
    assert (models[0].predict_proba(frame) == models[2].predict_proba(frame)).all()


def test_a_wide_table_is_counted_in_panels():
    x = np.random.default_rng(0).normal(size=(3000, 70)).round(1)
    frame = pl.DataFrame(x).with_columns(y=pl.Series(x[:, 69] + x[:, 30] * x[:, 0] > 0))
    settings = {"n_estimators": 2, "learning_rate": 0.3, "max_leaves": 3, "l2": 1.0, "min_cases": 20}
    model = GradientBoostedClassifier(**settings, **WHOLE, n_jobs=2).fit(frame, "y")
    np.testing.assert_allclose(model.predict_proba(frame), plain_probabilities(frame, **settings), atol=1e-4)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_nodes_count_the_cases_that_reach_them(classes, weighted):
    frame = mixed(3000, 1, classes)
    weights = np.random.default_rng(0).lognormal(size=3000) if weighted else np.ones(3000)
    model = GradientBoostedClassifier(n_estimators=3).fit(frame, "y", weights)
    leaves = model.apply(frame)
    for trial, rule, label, cases, errors in model.rules()[
        "trial", "rule", "label", "cases", "errors"
    ].rows():
        own = weights * (leaves[:, trial - 1] == rule)
        assert (cases, errors) == pytest.approx(
            (own.sum(), own @ (frame["y"] != label).to_numpy()), rel=1e-5, abs=1e-4
        )


def test_the_defaults_stop_near_the_best_round_and_are_true():
    frame, new = mixed(3000, 0), mixed(20_000, 1)
    chances = GradientBoostedClassifier().fit(frame, "y").predict_proba(new)[:, 1]
    fixed = [
        GradientBoostedClassifier(n_estimators=own).fit(frame, "y") for own in (30, 100, 300, 1000, 3000)
    ]
    assert log_loss(new["y"], chances) < 1.02 * min(
        log_loss(new["y"], own.predict_proba(new)) for own in fixed
    )
    for band in np.array_split(np.argsort(chances), 5):
        assert chances[band].mean() == pytest.approx(new["y"].to_numpy()[band].mean(), abs=0.04)


def _risks(rows, seed, base):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(4, rows))
    chances = expit(base + 1.2 * x[0] + 0.8 * (x[1] > 0.5))
    return pl.DataFrame(dict(zip("abcd", x, strict=True))).with_columns(y=rng.random(rows) < chances), chances


def _assert_true(model, base, within, luck=1):
    """`luck` is how many events the training table had, for each that was to be expected."""
    new, chances = _risks(100_000, 9, base)
    chances *= luck
    got = model.predict_proba(new)[:, 1]
    assert got.mean() == pytest.approx(chances.mean(), rel=within)
    top = np.argsort(got)[-5000:]
    assert got[top].mean() == pytest.approx(chances[top].mean(), rel=2.5 * within)
    assert chances[top].mean() > 0.75 * np.sort(chances)[-5000:].mean()


def test_an_event_of_one_in_5000():
    frame, chances = _risks(400_000, 0, -9.55)
    assert 1 / chances.mean() == pytest.approx(5000, rel=0.05)
    _assert_true(GradientBoostedClassifier().fit(frame, "y"), -9.55, 0.1, frame["y"].sum() / chances.sum())


@pytest.mark.parametrize("kind", ["sampled negatives", "skewed", "huge", "tiny"])
def test_uneven_weights(kind):
    frame, rng = _risks(100_000, 0, -4)[0], np.random.default_rng(1)
    weights = rng.lognormal(sigma=1.2, size=len(frame)) * {"huge": 1e8, "tiny": 1e-9}.get(kind, 1)
    if kind == "sampled negatives":
        weights = np.where(frame["y"], 1, 25 * (rng.random(len(frame)) < 1 / 25))
    _assert_true(GradientBoostedClassifier().fit(frame, "y", weights), -4, 0.1)


@pytest.mark.parametrize("cases", [300, 300_000])
def test_a_table_of_counts(cases):
    shares = {"a": 0.1, "b": 0.5, "c": 0.8}
    rows = [(x, y, round(cases * (p if y else 1 - p))) for x, p in shares.items() for y in (False, True)]
    frame = pl.DataFrame(rows, ["x", "y", "n"], orient="row")
    got = GradientBoostedClassifier().fit(frame, "y", "n").predict_proba(frame[::2])[:, 1]
    assert got == pytest.approx(list(shares.values()), abs=0.04 if cases < 1000 else 0.01)


@pytest.mark.parametrize("learner", [GradientBoostedClassifier, ScorecardClassifier])
@pytest.mark.parametrize("classes", [2, 3])
def test_thousands_of_categories(learner, classes):
    rng = np.random.default_rng(0)
    town, kind = rng.integers(3000, size=50_000), rng.integers(classes, size=3000)
    y = np.where(rng.random(50_000) < 0.5, kind[town], rng.integers(classes, size=50_000))
    frame = pl.DataFrame({"town": town, "noise": rng.integers(2000, size=50_000), "y": y}).cast(pl.String)
    model = learner(categorical=["town", "noise"]).fit(frame[:40_000], "y")
    best = np.eye(classes)[kind[town]] / 2 + 0.5 / classes
    assert (
        log_loss(y[40_000:], model.predict_proba(frame[40_000:])) < log_loss(y[40_000:], best[40_000:]) + 0.07
    )
    for engine in ("duckdb", "sqlite", "onnx"):
        assert_agrees(engine, model, frame[:200].with_columns(pl.when(pl.int_range(200) > 9).then("town")))


@pytest.mark.parametrize("learner", [GradientBoostedClassifier, ScorecardClassifier])
@pytest.mark.parametrize("shops", [200, 300, 3000])
def test_a_pure_small_category(learner, shops):
    names = [f"s{own}" for own in range(shops) for _ in range(100)] + ["fraud"] * 90
    y = np.append(np.random.default_rng(0).random(100 * shops) < 0.01, [True] * 90)
    chances = (
        learner().fit(pl.DataFrame({"shop": names}), y).predict_proba(pl.DataFrame({"shop": ["s0", "fraud"]}))
    )
    assert chances[0, 1] < 0.03 and chances[1, 1] > 0.85


@pytest.mark.parametrize("learner", [GradientBoostedClassifier, ScorecardClassifier])
def test_a_narrow_band(learner):
    rng = np.random.default_rng(0)
    amount = rng.lognormal(size=300_000)
    band = np.abs(amount.argsort().argsort() - 170_123) < 250
    frame = pl.DataFrame({"amount": amount, "y": band | (rng.random(len(band)) < 0.005)})
    assert learner().fit(frame, "y").predict_proba(frame.filter(band))[:, 1].mean() > 0.7


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.filterwarnings("ignore:monotonic")
def test_monotonic_holds_for_every_row(seed):
    frame = mixed(2000, seed)
    model = GradientBoostedClassifier(monotonic={"a": 1, "c": 0}, n_estimators=40, max_leaves=20).fit(
        frame, "y"
    )
    for name, sign in (("a", 1), ("c", -1)):
        steps = [frame[:200].with_columns(pl.lit(own).alias(name)) for own in np.linspace(-3, 3, 31)]
        changes = sign * np.diff([model.predict_proba(own)[:, 1] for own in steps], axis=0)
        assert changes.min() >= -1e-12 and changes.max() > 0


def test_class_weights_move_only_the_base():
    frame = mixed(1000, 0)
    plain, weighted = (GradientBoostedClassifier(class_weight=own).fit(frame, "y") for own in (None, {0: 3}))
    odds = [np.divide(*own.predict_proba(frame).T) for own in (plain, weighted)]
    assert odds[1] == pytest.approx(3 * odds[0])


@pytest.mark.parametrize("classes", [2, 3])
def test_stages_are_shorter_models(classes):
    frame = mixed(1500, 0, classes)
    stages = list(GradientBoostedClassifier(n_estimators=12).fit(frame, "y").staged_predict(frame))
    assert len(stages) == 12
    for rounds in (5, 12):
        shorter = GradientBoostedClassifier(n_estimators=rounds).fit(frame, "y")
        assert (stages[rounds - 1] == shorter.predict(frame)).all()


def test_a_validation_table_decides_the_rounds(tmp_path, c45):
    frame, alike = mixed(2000, 0), mixed(1500, 1)
    opposite = alike.with_columns(y=1 - pl.col("y"))
    long, short = (GradientBoostedClassifier().fit(frame, "y", validation=own) for own in (alike, opposite))
    assert short.n_estimators_ == 1 and long.n_estimators_ > 50
    same = GradientBoostedClassifier(n_estimators=long.n_estimators_).fit(frame, "y")
    assert same.to_text() == long.to_text()

    frame.write_csv(tmp_path / "t.csv")
    alike.write_csv(tmp_path / "v.csv", separator=";")
    flags = ["--validation", tmp_path / "v.csv", "-o", tmp_path / "m.json"]
    assert c45("fit", tmp_path / "t.csv", "--learner", "gradient", *flags)[0] == 0
    assert load(tmp_path / "m.json").to_text() == long.to_text()
    assert "--validation does not apply to the learner c45" in c45("fit", tmp_path / "t.csv", *flags)[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own.drop("y"), "in validation, 'y' is not a column"),
        (lambda own: own.drop("b"), "in validation, 'b' is not a column"),
        (lambda own: own.with_columns(y=7), "validation has the label 7"),
        (lambda own: own.with_columns(b=pl.lit("x")), "column 'b' holds text"),
        (lambda own: own.clear(), "no rows"),
    ],
)
def test_a_validation_table_that_will_not_do(change, message):
    with pytest.raises(ValueError, match=message):
        GradientBoostedClassifier().fit(mixed(300, 0), "y", validation=change(mixed(300, 1)))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_features": "sqrt"}, "max_features must be a share"),
        ({"max_features": 3}, "max_features must be a share"),
        ({"max_leaves": 5000}, "max_leaves must be at most 4,096"),
        ({"learning_rate": 0}, "learning_rate must be"),
        ({"subsample": 1.5}, "subsample must be"),
        ({"l2": -1}, "l2 must be"),
        ({"n_estimators": 10_000, "max_leaves": 1000}, "the limit is 5,000,000 leaves"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        GradientBoostedClassifier(**parameters).fit(mixed(300, 0), "y")


@pytest.mark.parametrize(
    "dtype", [pl.Int64, pl.UInt64, pl.Int128, pl.Decimal(30, 2), pl.Datetime("ns")], ids=str
)
def test_whole_numbers_that_a_float_cannot_hold(dtype):
    frame = pl.DataFrame(
        {"x": pl.Series([2**60 + own % 4 for own in range(400)]).cast(dtype), "y": [0, 1] * 200}
    )
    model = GradientBoostedClassifier().fit(frame, "y", validation=frame)
    assert (model.predict(frame) == frame["y"].to_numpy()).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "x", [[None] * 4, [1.0] * 4, [-np.inf, np.inf, -np.inf, np.inf], [np.nan, 0, np.nan, -0.0]]
)
@pytest.mark.parametrize("y", ["aaaa", "abab"])
def test_bare_tables(x, y):
    frame = pl.DataFrame({"x": pl.Series(x * 10, dtype=pl.Float64), "y": list(y * 10)})
    model = pickle.loads(pickle.dumps(GradientBoostedClassifier().fit(frame, "y")))
    assert model.n_estimators_ < 500
    assert model.score(frame, "y") == (0.5 if y == "abab" and x[0] == x[1] else 1)
    for engine in ("duckdb", "onnx", "polars"):
        assert_agrees(engine, model, frame)


@pytest.mark.parametrize("leaves", [40, 256, 300])
def test_replaying_the_tests_is_walking_the_trees(leaves):
    frame = mixed(6000, 0, 3)
    model = GradientBoostedClassifier(n_estimators=2, max_leaves=leaves, min_cases=1, l2=0.1).fit(frame, "y")
    batch = model._reader().batch(mixed(1500, 1, 3))
    *_, walked = batch.staged_answers()
    np.testing.assert_allclose(batch.answers(), walked, rtol=1e-12)


def test_special_values_reasons_and_stability():
    frame, new = loans(4000, 0), loans(4000, 1)
    target = frame.columns[-1]
    model = GradientBoostedClassifier(special_values={"months": [-7]}).fit(frame, target)
    assert "months = -7" in model.to_text() or "months is unknown or -7" in model.to_text()
    event = model.model_.classes.of_interest
    chances = model.predict_proba(new)[:, list(model.classes_).index(model.model_.classes.labels[event])]
    sums = model.contributions(new).group_by("row", maintain_order=True).agg(pl.sum("contribution"))
    np.testing.assert_allclose(expit(sums["contribution"]), chances, atol=1e-9)
    assert model.reasons(new)["contribution"].min() > 0
    assert model.stability(new)["psi"][0] < 0.05 < model.stability(loans(4000, 1, shift=1.0))["psi"][0]
    assert roc_auc_score(new[target] == model.model_.classes.labels[event], chances) > 0.7


@pytest.mark.usefixtures("ctrl_c")
def test_an_interrupt_stops_every_thread():
    frame, before = mixed(100_000, 0), threading.active_count()
    GradientBoostedClassifier(n_estimators=1).fit(frame, "y")
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        GradientBoostedClassifier(n_estimators=10_000, max_leaves=200, n_jobs=3).fit(frame, "y")
    while threading.active_count() > before:  # the test's time limit ends this, if one spins on
        time.sleep(0.01)


def test_duckdb_keeps_the_rows_in_order():
    import duckdb

    frame = mixed(300_000, 0)
    model = GradientBoostedClassifier(n_estimators=5).fit(frame[:5000], "y")
    assert duckdb.sql(model.to_sql("frame")).pl()["b"].equals(frame["b"])
