"""MySQL and Spark, which are run, and the three dialects that are only parsed and translated."""

import datetime as dt
import math
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45ForestClassifier, C50Classifier
from c45_polars.export.sql.dialects import mysql
from engines import outputs_of
from extremes import DAY, NOON, two_values
from learners import AWKWARD, KINDS, case
from servers import run_on_mysql, run_on_spark, spark
from translated import run_translated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TRANSLATED = ["snowflake", "bigquery", "tsql"]
DIALECTS = ["mysql", "spark", *TRANSLATED]
BIGQUERY_NAMES = ("it's", "--x", "<b>", "two words", "%s", "温度", "a AS b", "#1", "a|b", "s", "u", "select")
LOOKALIKES = [
    "e",
    "E",
    "é",
    "e ",
    "e |",
    "e|",
    "",
    " ",
    "e\\",
    "e\\\n",
    "${env:HOME}",
    "😀",
    "😁",
    "'",
    "\\'",
]


def numbered(frame):
    return frame.with_row_index("place").cast({"place": pl.Int64})


def outputs(dialect, model, frame, **options):
    frame, query = numbered(frame), model.to_sql("my table", dialect, **options)
    if dialect in TRANSLATED:
        return outputs_of(*run_translated(dialect, query, "my table", frame), frame)
    run = run_on_mysql if dialect == "mysql" else run_on_spark
    return outputs_of(*run(query, "my table", frame), frame)


def assert_right(rows, model, frame):
    shares = np.array([row[1 : 1 + len(model.classes_)] for row in rows], float)
    np.testing.assert_allclose(shares, model.predict_proba(frame), atol=1e-9, rtol=0)
    assert [row[0] for row in rows] == model.predict(frame).tolist()


def case_for(dialect, seed):
    return case(seed, awkward=BIGQUERY_NAMES if dialect == "bigquery" else tuple(AWKWARD))


@pytest.mark.parametrize("dialect", TRANSLATED)
@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_the_translation_gives_the_one_answer(seed, dialect):
    model, fresh = case_for(dialect, seed)
    assert_right(outputs(dialect, model, fresh), model, fresh)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("seed", [1, 6])
def test_the_column_rule_is_what_apply_gives(seed, dialect):
    model, fresh = case_for(dialect, seed)
    rows = outputs(dialect, model, fresh, rule=True)
    assert_right(rows, model, fresh)
    assert [row[-1] for row in rows] == model.apply(fresh).tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_only_rows_that_would_be_blended_get_nulls(dialect):
    model, fresh = case_for(dialect, 1)
    rows = outputs(dialect, model, fresh, unknowns="null")
    whole = (model.explain(fresh).group_by("row").len().sort("row")["len"] == 1).to_list()
    assert 0 < sum(whole) < len(whole)
    assert [set(row) != {None} for row in rows] == whole
    assert_right([row for row in rows if row[0] is not None], model, fresh.filter(whole))


@pytest.mark.parametrize("dialect", TRANSLATED)
@pytest.mark.parametrize("leaves", [30, 120])
def test_a_tree_deeper_than_cases_or_recursion_may_go(dialect, leaves):
    x = np.arange(leaves)
    model = C45Classifier().fit(pl.DataFrame({"x": x, "y": x % 2, "w": 3000}), "y", "w")
    assert model.size_ == leaves
    fresh = pl.DataFrame({"x": [0, 1, leaves // 2, leaves - 1, None]})
    assert_right(outputs(dialect, model, fresh), model, fresh)
    if dialect == "tsql":  # where a recursion stops at 100 levels
        assert ("FROM c45_walk AS w\n  JOIN c45_unknown" in model.to_sql("t", dialect)) == (leaves < 100)


def lookalike_model():
    """Each text has probabilities of its own, and the rows have two more that look the same."""
    count = len(LOOKALIKES)
    weights = [*range(100, 100 + count), *[5] * count]
    labels = ["ab"[(place + second) % 2] for second in (0, 1) for place in range(count)]
    frame = pl.DataFrame({"x": LOOKALIKES * 2, "y": labels, "w": weights})
    model = C45Classifier().fit(frame, "y", "w")
    assert model.size_ == count
    return model, pl.DataFrame({"x": [*LOOKALIKES, "É", "e  ", None]})


@pytest.mark.parametrize("dialect", DIALECTS)
def test_texts_that_look_alike_are_told_apart(dialect):
    model, fresh = lookalike_model()
    assert_right(outputs(dialect, model, fresh), model, fresh)


@pytest.mark.parametrize("mode", ["'NO_BACKSLASH_ESCAPES'", "'ANSI,ONLY_FULL_GROUP_BY'"])
def test_mysql_in_another_mode(mode):
    model, fresh = case(1)
    result = run_on_mysql(model.to_sql("t", "mysql"), "t", numbered(fresh), mode)
    assert_right(outputs_of(*result, numbered(fresh)), model, fresh)


def test_spark_with_a_collation_that_ignores_case_and_accents():
    model, fresh = lookalike_model()
    run_on_spark("SELECT 1", "plain", numbered(fresh))
    spark().sql("CREATE TEMPORARY VIEW loose AS SELECT place, x COLLATE UNICODE_CI_AI AS x FROM plain")
    result = run_on_spark(model.to_sql("loose", "spark"), "plain", numbered(fresh))
    assert_right(outputs_of(*result, numbered(fresh)), model, fresh)


@pytest.mark.parametrize("categorical", [None, ["x"]])
@pytest.mark.parametrize("dialect", TRANSLATED)
@pytest.mark.parametrize(
    "values",
    [
        (2**53, 2**53 + 1, pl.Int64),
        (2**64 - 2, 2**64 - 1, pl.UInt64),
        (0.1, math.nextafter(0.1, 1), pl.Float64),
        (0.7, 0.9, pl.Float32),
        (Decimal("0.30"), Decimal("0.31"), pl.Decimal(9, 2)),
        (DAY, DAY + dt.timedelta(1), pl.Date),
        (dt.date(1800, 1, 1), dt.date(1800, 1, 2), pl.Date),
        (NOON, NOON.replace(microsecond=1), pl.Datetime("ns")),
        (1711845000000001, 1711845000000002, pl.Datetime("us", "Europe/Paris")),
        (dt.time(9), dt.time(9, 0, 0, 1), pl.Time),
        (dt.timedelta(hours=1), dt.timedelta(days=1), pl.Duration("ms")),
    ],
    ids=str,
)
def test_neighbouring_values_in_translation(values, dialect, categorical):
    frame = two_values(*values)
    model = C45Classifier(categorical=categorical).fit(frame, "y")
    assert_right(outputs(dialect, model, frame), model, frame)


@pytest.mark.parametrize("dialect", ["mysql", "spark"])
@pytest.mark.parametrize(
    "values",
    [
        (dt.date(1800, 1, 1), dt.date(1800, 1, 2), pl.Date),
        (NOON, NOON.replace(microsecond=1), pl.Datetime("ns")),
        (1711845000000001000, 1711845000000002000, pl.Datetime("ns", "Europe/Paris")),
    ],
    ids=str,
)
def test_moments_that_are_counted_from_1970(values, dialect):
    frame = two_values(*values)
    model = C45Classifier().fit(frame, "y")
    assert_right(outputs(dialect, model, frame), model, frame)


def named(name):
    return two_values(1, 2, pl.Int64).rename({"x": name})


@pytest.mark.parametrize("name", ["d", "D", "s", "u", "w", "b", "m", "m1", "r", "sums", "node"])
def test_no_alias_hides_a_column_in_bigquery(name):
    model = C45ForestClassifier(n_estimators=2, random_state=0).fit(pl.concat([named(name)] * 5), "y")
    assert_right(outputs("bigquery", model, named(name)), model, named(name))


@pytest.mark.parametrize(("zone", "kind"), [(None, "DATETIME"), ("UTC", "TIMESTAMP")])
def test_bigquery_casts_a_datetime_to_the_type_of_its_constants(zone, kind):
    frame = two_values(0, 1, pl.Datetime("us", zone))
    model = C45Classifier().fit(frame, "y")
    query = model.to_sql("t", "bigquery")
    assert f"CAST(`x` AS {kind}) AS `x`" in query
    assert f"`x` <= {kind} '1970" in query
    assert_right(outputs("bigquery", model, frame), model, frame)


def noisy(rows):
    x = np.random.default_rng(0).normal(size=(4, rows)).round(2)
    return pl.DataFrame({"a": x[0], "b": x[1], "c": x[2], "y": x.sum(axis=0) > 0})


@pytest.mark.parametrize(
    "learner", [C45ForestClassifier(n_estimators=100, random_state=0), C50Classifier(trials=25)], ids=str
)
def test_mysql_is_not_made_to_parse_a_step_for_each_tree(learner):
    frame = noisy(200)
    model, fresh = learner.fit(frame, "y"), frame[:20].vstack(frame.clear(1))
    query = model.to_sql("t", "mysql")
    assert query.count("JOIN c45_shares") == 1
    assert query.count("SELECT") < 1100
    assert_right(outputs("mysql", model, fresh), model, fresh)


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_mysql_with_the_form_of_its_long_tables(seed, monkeypatch):
    monkeypatch.setattr(mysql, "_MOST_UNITED", 0)
    model, fresh = case(seed)
    assert_right(outputs("mysql", model, fresh), model, fresh)


@pytest.mark.parametrize(("count", "fits"), [(9_000, True), (17_000, False)])
def test_sql_server_has_a_limit_on_one_expression(count, fits):
    """Each category is in the list of those seen, and in a test with the column's name and a leaf."""
    frame = pl.DataFrame({"x": np.arange(count), "y": np.arange(count) % 2, "w": 10})
    model = C45Classifier(categorical=["x"], pruning=None).fit(frame, "y", "w")
    assert model.size_ == count
    if fits:
        model.to_sql("t", "tsql")
    else:
        with pytest.raises(ValueError, match="in one expression, and the limit for SQL Server is 65,535"):
            model.to_sql("t", "tsql")


@pytest.mark.parametrize(
    ("dialect", "frame", "message"),
    [
        ("mysql", two_values(-math.inf, 1.0, pl.Float64), "-inf, and MySQL has no infinity"),
        ("mysql", named("x "), "MySQL cannot have the name 'x '"),
        ("mysql", named("😀"), "MySQL cannot have the name '😀'"),
        ("mysql", named("x" * 65), "MySQL's 64 characters"),
        ("mysql", pl.DataFrame({"x": [1, 2], "y": ["é", "É"]}), "for the same column"),
        ("spark", named("${x}"), "for a variable"),
        ("spark", two_values(2**128 - 2, 2**128 - 1, pl.UInt128), "Spark's 38 digits"),
        ("snowflake", named("x" * 256), "Snowflake's 255 characters"),
        ("bigquery", named("a.b"), "character '.' in the name 'a.b'"),
        ("bigquery", two_values("a" * 10**6, "b", pl.String), "limit for BigQuery is 1,000,000"),
        ("bigquery", named("C45_values"), "column 'C45_values' for itself"),
        ("tsql", named("x" * 129), "SQL Server's 128 characters"),
        ("tsql", two_values(-math.inf, 1.0, pl.Float64), "SQL Server has no infinity"),
        ("tsql", two_values(5e-324, 1.0, pl.Float64), "too near 0"),
    ],
)
def test_what_an_engine_cannot_hold_is_refused(dialect, frame, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier().fit(frame, "y").to_sql("t", dialect)
