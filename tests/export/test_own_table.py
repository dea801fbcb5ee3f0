"""A model that is fitted on a table, as a driver gives it, equals its own SQL on that table."""

import math

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45ForestClassifier, C50Classifier, ScorecardClassifier
from servers import own_mysql, postgres

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TENTHS = [0.1, 0.3, 0.6, 0.7, 0.9, 1.1]
LONG = [1.2345678, 1.2345712, 1.2345812, 75, 75.00001, 76, 1.2345678e-20, 1.2345678e20]
NEIGHBOURS = [0.1, math.nextafter(0.1, 1), float(np.float32(0.1)), 1 / 3, math.nextafter(1 / 3, 1)]
EXTREMES = [-1.2345678901234567e-5, -1.2345678901234569e-5, 5e-324, 1e-323, 1.7e308, 1.7976931348623157e308]
GRADES = ["gold", "silver", "tin", "", " a", "é"]
LEARNERS = [
    C45Classifier(),
    C45Classifier(categorical=["x"]),
    C45Classifier(threshold="midpoint"),
    C50Classifier(rules=True),
    C45ForestClassifier(n_estimators=3, random_state=0),
    ScorecardClassifier(),
]


def assert_scores_its_table(dialect, kind, values, learner, read=lambda table: table, before="SELECT 1"):
    with postgres() if dialect == "postgres" else own_mysql() as database:
        cursor = database.cursor()
        cursor.execute(before)
        cursor.execute(f"CREATE {'TEMPORARY' * (dialect == 'postgres')} TABLE t (id int, x {kind}, y int)")
        rows = [(x, place % 2) for place, x in enumerate(values)] * 30 + [(None, 0)]
        cursor.executemany("INSERT INTO t VALUES (%s, %s, %s)", [(i, *row) for i, row in enumerate(rows)])
        table = read(pl.read_database("SELECT x, y FROM t ORDER BY id", database))
        model = learner.fit(table, "y")
        assert model.model_.tested
        cursor.execute(model.to_sql("t", dialect))
        shares = [row[-2:] for row in sorted(cursor.fetchall())]
    np.testing.assert_allclose(shares, model.predict_proba(table), atol=1e-9, rtol=0)


@pytest.mark.parametrize("learner", LEARNERS, ids=str)
@pytest.mark.parametrize("values", [TENTHS, LONG], ids=["tenths", "long"])
@pytest.mark.parametrize(("dialect", "kind"), [("postgres", "real"), ("mysql", "float")])
def test_floats_of_32_bits(dialect, kind, values, learner):
    assert_scores_its_table(dialect, kind, values, learner)


@pytest.mark.parametrize("learner", LEARNERS[:2], ids=str)
@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64])
@pytest.mark.parametrize(("dialect", "kind"), [("postgres", "real"), ("mysql", "float")])
def test_floats_from_a_driver_that_gives_their_bits(dialect, kind, dtype, learner):
    def read(table):
        return table.cast({"x": pl.Float32}).cast({"x": dtype})

    assert_scores_its_table(dialect, kind, TENTHS, learner, read)


def test_a_domain_of_reals():
    domain = "CREATE DOMAIN pg_temp.rate AS real"
    assert_scores_its_table("postgres", "pg_temp.rate", TENTHS, C45Classifier(), before=domain)


@pytest.mark.parametrize("learner", LEARNERS[:2], ids=str)
@pytest.mark.parametrize("values", [NEIGHBOURS, NEIGHBOURS[:2], EXTREMES], ids=str)
@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_doubles_stay_exact(dialect, values, learner):
    assert_scores_its_table(dialect, "double precision", values, learner)


def test_a_double_that_a_mysql_view_computes_stays_exact():
    low, high = -0.00030000000000000003, -0.0003
    model = C45Classifier().fit(pl.DataFrame({"x": [low, high] * 5, "y": ["low", "high"] * 5}), "y")
    with own_mysql() as database:
        cursor = database.cursor()
        cursor.execute("CREATE TABLE t (z DOUBLE)")
        cursor.executemany("INSERT INTO t VALUES (%s)", [(low,), (high,)])
        cursor.execute("CREATE VIEW v AS SELECT z * 1e0 AS x FROM t")
        cursor.execute(model.to_sql("v", "mysql"))
        assert [row[:2] for row in sorted(cursor.fetchall())] == [(low, "low"), (high, "high")]


@pytest.mark.parametrize("learner", [LEARNERS[0], *LEARNERS[3:]], ids=str)
@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_padded_text(dialect, learner):
    assert_scores_its_table(dialect, "char(6)", GRADES, learner)


def test_padded_text_for_a_model_that_learned_it_without_padding():
    def read(table):
        return table.with_columns(pl.col("x").str.strip_chars_end())

    assert_scores_its_table("postgres", "char(6)", GRADES, C45Classifier(), read)


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_spaces_that_are_not_padding(dialect):
    assert_scores_its_table(dialect, "varchar(6)", ["a", "a ", "a  ", ""], C45Classifier())
