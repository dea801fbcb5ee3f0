"""predict, the explanation, the reloaded file, Polars and SQL all agree."""

import csv
import datetime as dt
import io
import math
import sqlite3
from contextlib import closing
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from c45_polars import C45Classifier, GradientBoostedClassifier, ScorecardClassifier, load
from c45_polars.estimators.loading import LEARNERS
from cards import explained_probabilities, random_card
from engines import ENGINES, assert_agrees, on_engines
from extremes import NEIGHBOURS, two_values
from learners import KINDS, case, cutoff_case
from tables import textbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


SEEDS = range(3 * len(KINDS))


CASES = [*on_engines(SEEDS, spark=slice(len(KINDS))), *product(["explain", "file"], SEEDS)]
# A plain run takes every kind of model through DuckDB, and the first of each learner through everything.
FIRSTS = {type(kind): seed for seed, kind in reversed(list(enumerate(KINDS)))}
QUICK = [
    (engine, seed)
    for engine, seed in CASES
    if seed in (range(len(KINDS)) if engine == "duckdb" else FIRSTS.values())
]


def test_a_plain_run_has_each_learner_and_each_export():
    classifiers = {kind for kind in LEARNERS.values() if issubclass(kind, ClassifierMixin)}
    assert {(engine, type(KINDS[seed])) for engine, seed in QUICK} == set(
        product([*ENGINES, "explain", "file"], classifiers)
    )


@pytest.mark.parametrize(
    ("engine", "seed"),
    [pytest.param(*own, marks=[pytest.mark.quick] if own in QUICK else []) for own in CASES],
)
def test_one_answer_everywhere(seed, engine, tmp_path):
    model, fresh = case(seed)
    if engine == "explain" and isinstance(model, ScorecardClassifier):
        np.testing.assert_allclose(
            explained_probabilities(model, fresh), model.predict_proba(fresh), atol=1e-12
        )
    elif engine == "explain" and isinstance(model, GradientBoostedClassifier):
        lines, labels = model.explain(fresh), model.classes_.tolist()
        sums = np.zeros((len(fresh), len(labels)))
        np.add.at(
            sums,
            (lines["row"].to_numpy(), list(map(labels.index, lines["label"]))),
            lines["value"].to_numpy(),
        )
        np.testing.assert_allclose(softmax(sums, axis=1), model.predict_proba(fresh), atol=1e-12)
    elif engine == "explain":
        lines, summed = model.explain(fresh), np.zeros((len(fresh), len(model.classes_)))
        shares = np.column_stack([lines.get_column(f"p_{label}") for label in model.classes_])
        np.add.at(summed, lines["row"].to_numpy(), lines["weight"].to_numpy()[:, None] * shares)
        np.testing.assert_allclose(summed, model.predict_proba(fresh), atol=1e-9, rtol=0)
    elif engine == "file":
        model.save(tmp_path / "m.json")
        assert (load(tmp_path / "m.json").predict_proba(fresh) == model.predict_proba(fresh)).all()
        assert (load(tmp_path / "m.json").predict(fresh) == model.predict(fresh)).all()
    else:
        assert_agrees(engine, model, fresh)


@pytest.mark.parametrize(("engine", "seed"), on_engines(range(12), spark=slice(2, None, 3)))
def test_one_answer_from_any_scorecard(seed, engine):
    assert_agrees(engine, *random_card(seed))


@pytest.mark.parametrize(("engine", "seed"), on_engines(range(len(KINDS)), spark=slice(0, None, 15)))
def test_one_answer_at_a_cutoff(seed, engine):
    model, fresh, label, probability = cutoff_case(seed)
    assert_agrees(engine, model.with_cutoff(label, probability), fresh)


@pytest.mark.parametrize(("engine", "label"), on_engines(["no", "yes"], spark=slice(1)))
@pytest.mark.parametrize("probability", [0, 1])
def test_one_answer_at_the_extreme_cutoffs(engine, label, probability):
    weather = textbook("weather")
    assert_agrees(engine, C45Classifier().fit(weather, "play").with_cutoff(label, probability), weather)


def can_hold(engine, low, high, dtype):
    if engine.startswith("polars"):
        return True
    if (engine == "mysql" and (low == -math.inf or high == math.inf)) or (
        engine == "spark" and dtype == pl.UInt128
    ):
        return False
    wide = isinstance(high, int) and high >= 2**63
    too_wide = (wide and (engine == "sqlite" or (engine == "duckdb" and high >= 2**64))) or (
        engine == "sqlite" and dtype == pl.Decimal(38, 2)
    )
    return not (too_wide or dtype == pl.Float16 or getattr(dtype, "time_unit", "") == "ns")


@pytest.mark.parametrize("categorical", [None, ["x"]])
@pytest.mark.parametrize(
    ("engine", "values"), [(e, v[:3]) for e in ENGINES for v in NEIGHBOURS if can_hold(e, *v[:3])], ids=str
)
def test_neighbouring_values(engine, values, categorical):
    frame = two_values(*values)
    assert_agrees(engine, C45Classifier(categorical=categorical).fit(frame, "y"), frame)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("labels", [[True, False], [-1, 7], [1.0, 2.0], ["only", "only"]])
def test_labels_of_any_type_and_ties(engine, labels):
    frame = pl.DataFrame({"x": [1, 1, 1, 2, 2, 2], "y": [labels[0]] * 3 + [labels[1]] * 3})
    assert_agrees(engine, C45Classifier().fit(frame, "y"), pl.DataFrame({"x": [1, 2, None]}))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_deep_tree_and_a_wide_one(engine):
    leaves = 160 if engine == "spark" else 1100  # Spark is slow to plan so many parts
    x = np.arange(leaves)
    frame = pl.DataFrame({"x": x, "y": x % 2, "w": 3000})
    for categorical in (None, ["x"]):
        model = C45Classifier(categorical=categorical).fit(frame, "y", "w")
        assert model.size_ == leaves
        assert_agrees(engine, model, pl.DataFrame({"x": [0, 1, leaves // 2, leaves - 1, None]}))


def test_the_expression_takes_another_time_unit():
    noon = dt.datetime(2500, 1, 1, 12)
    model = C45Classifier().fit(two_values(noon, noon.replace(hour=13), pl.Datetime("ms")), "y")
    assert_agrees("polars", model, pl.DataFrame({"x": [noon, noon.replace(microsecond=1)]}))


@pytest.mark.parametrize(
    ("frame", "dialect", "message"),
    [
        (pl.DataFrame({"x": [1, 2], "y": ["a", "A"]}), "sqlite", "takes 'p_A' and 'p_a' for the same"),
        (pl.DataFrame({"x": [1, 2], "y": ["a" * 70, "a" * 71]}), "postgres", "for the same column"),
        (pl.DataFrame({"x": 1, "y": range(101)}), "duckdb", "101 classes, and the limit for DuckDB is 100"),
        (two_values(2**100, 2**101, pl.Int128), "sqlite", "only 64 bits"),
        (textbook("weather").rename({"play": "y"}), "oracle", "dialect must be"),
    ],
)
def test_what_sql_cannot_do_is_refused(frame, dialect, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier().fit(frame, "y").to_sql("t", dialect)


@pytest.mark.parametrize(
    ("values", "good", "bad"),
    [
        ([1.5, 18.5], ["1.5", " 18.50"], "18,5"),
        ([-3, 40], ["-3", "4e1"], "40 kg"),
        ([False, True], ["0", "1"], "yes"),
        ([False, True], ["false", "True"], "maybe"),
        ([-math.inf, 1.0], ["-inf", "inf"], "endless"),
        ([dt.time(9), dt.time(10)], ["09:00:00", "10:00:00"], "noon"),
        ([dt.date(2012, 1, 1), dt.date(2012, 1, 2)], ["2012-01-01", "2012-01-02"], "2012/01/02"),
    ],
)
def test_sqlite_columns_of_text_are_read_or_refused(values, good, bad):
    model = C45Classifier().fit(pl.DataFrame({"x": values * 3, "y": ["a", "b"] * 3}), "y")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (x TEXT)")
        database.executemany("INSERT INTO t VALUES (?)", [[cell] for cell in (*good, "", "NA", "?", None)])
        query = model.to_sql("t", "sqlite")
        assert [row[-1] for row in database.execute(query)] == [0, 1, 0.5, 0.5, 0.5, 0.5]
        database.execute("INSERT INTO t VALUES (?)", [bad])
        with pytest.raises(sqlite3.OperationalError, match=f"column x needs .* but holds {bad}"):
            database.execute(query).fetchall()


WRITTEN = [
    *(own[:3] for own in NEIGHBOURS if can_hold("sqlite", *own[:3]) and own[2] != pl.Duration),
    (False, True, pl.Boolean),
    (0.7, 0.9, pl.Float32),
    (0.1, 0.7, pl.Float16),
    ("a,b", 'c"d', pl.Categorical),
    (1711845000001, 1711845000002, pl.Datetime("ms", "Asia/Kolkata")),
    (-2, -1, pl.Datetime("us", "America/St_Johns")),
    (0, 1, pl.Datetime("us", "UTC")),
]


@pytest.mark.parametrize("categorical", [None, ["x"]])
@pytest.mark.parametrize("values", WRITTEN, ids=str)
def test_sqlite_reads_what_polars_writes(values, categorical):
    frame = two_values(*values)
    model = C45Classifier(categorical=categorical).fit(frame, "y")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (x TEXT, y TEXT)")
        cells = csv.reader(io.StringIO(frame.write_csv(include_header=False)))
        database.executemany("INSERT INTO t VALUES (?, ?)", cells)
        shares = [row[-2:] for row in database.execute(model.to_sql("t", "sqlite"))]
    np.testing.assert_allclose(shares, model.predict_proba(frame), atol=1e-9, rtol=0)


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_the_kernels_run_inside_any_query(engine):
    weather = textbook("weather")
    model = C45Classifier().fit(weather, "play")
    many, expression = pl.concat([weather] * 3000, rechunk=False), model.to_polars(native=False)
    query = many.lazy().with_columns(expression)
    assert query.collect(engine=engine)["prediction"].equals(many["play"])
    assert query.filter(prediction="maybe").collect(engine=engine).shape == (0, 6)
    assert weather.clear().select(expression).schema == {"prediction": pl.String}
    counts = many.lazy().group_by("windy").agg((expression == "no").sum()).collect(engine=engine)
    assert counts["prediction"].sum() == 15_000
