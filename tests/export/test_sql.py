"""What the query looks like, its options, and the forms that it takes for engines with fewer means."""

import datetime as dt
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45ForestClassifier, C50Classifier, ScorecardClassifier
from c45_polars.export.sql.dialects import DIALECTS
from c45_polars.export.sql.dialects.duckdb import DuckDB
from engines import ENGINES, assert_agrees
from learners import KINDS, averaging, case
from servers import postgres
from tables import textbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROOT = Path(__file__).parents[2]
LOCAL = ["duckdb", "sqlite", "postgres"]


class Asking:
    """A model whose `to_sql` takes these options, and whose query then runs through the usual engines."""

    def __init__(self, model, **options):
        self.model, self.options = model, options

    def to_sql(self, *arguments):
        return self.model.to_sql(*arguments, **self.options)


def outputs(engine, model, frame, **options):
    return ENGINES[engine](Asking(model, **options), frame.with_row_index("place").cast({"place": pl.Int64}))


def has_one_rule(model):
    return not isinstance(model, ScorecardClassifier) and len(model.model_.members) == 1


class Spare(DuckDB):
    """DuckDB, with none of the means that some engine lacks."""

    nesting, most_joins, recursive, has_values, has_dates = 2, 2, None, False, False

    def packed(self, alias):
        return None


@pytest.mark.parametrize("engine", LOCAL)
@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_the_column_rule_is_what_apply_gives(seed, engine):
    model, fresh = case(seed)
    if has_one_rule(model):
        assert [row[-1] for row in outputs(engine, model, fresh, rule=True)] == model.apply(fresh).tolist()
    else:
        with pytest.raises(ValueError, match="column `rule`"):
            model.to_sql("t", engine, rule=True)


@pytest.mark.parametrize("engine", LOCAL)
@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_without_blending_a_row_has_its_answer_or_nulls(seed, engine):
    model, fresh = case(seed)
    assert "c45_branches" not in model.to_sql("t", engine, unknowns="null")
    rows, shares, labels = (
        outputs(engine, model, fresh, unknowns="null"),
        model.predict_proba(fresh),
        model.predict(fresh),
    )
    # A row is blended just when its explanation has more than one leaf of a tree.
    lines = model.explain(fresh).drop_nulls("trial")  # a sum's base belongs to no tree
    leaves = lines.group_by("row", "trial").len().group_by("row").agg(pl.max("len")).sort("row")
    blended = (leaves["len"].to_numpy() > 1) & bool(model.model_.trees)
    assert not blended.all()
    for row, own, label, is_blended in zip(rows, shares, labels, blended, strict=True):
        if is_blended:
            assert set(row) == {None}
        else:
            assert row[0] == label
            np.testing.assert_allclose(row[1:], own, atol=1e-9, rtol=0)


@pytest.mark.parametrize("engine", LOCAL)
def test_only_an_unknown_value_on_the_way_gives_nulls(engine):
    model = C45Classifier().fit(ROOT / "examples/golf.csv", "play")
    days = pl.DataFrame(
        {
            "outlook": ["overcast", "sunny", "foggy", "sunny", None],
            "temperature": 70,
            "humidity": [None, None, 70, 70, 70],
            "windy": "no",
        }
    )
    nulls = (None,) * 4
    found = [tuple(row) for row in outputs(engine, model, days, unknowns="null", rule=True)]
    assert found == [("yes", 0, 1, 1), nulls, nulls, ("yes", 0, 1, 4), nulls]


@pytest.mark.parametrize("seed", range(2 * len(KINDS)))
def test_an_engine_with_few_means_gives_the_same_answer(seed, monkeypatch):
    monkeypatch.setitem(DIALECTS, "duckdb", Spare())
    model, fresh = case(seed)
    assert not re.search(r"RECURSIVE|\(VALUES|EXCEPT|EXCLUDE", model.to_sql("t"))
    assert_agrees("duckdb", model, fresh)


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_more_rules_than_an_engine_has_columns(seed, monkeypatch):
    monkeypatch.setattr(DuckDB, "most_columns", 200)
    assert_agrees("duckdb", *case(seed))


def run(engine, *statements):
    """The last one's rows."""
    connect = {
        "duckdb": duckdb.connect,
        "sqlite": lambda: sqlite3.connect(":memory:"),
        "postgres": postgres,
    }
    with closing(connect[engine]()) as database:
        for statement in statements:
            cursor = database.execute(statement)
        return cursor.fetchall()


def two_words():
    return C45Classifier().fit(pl.DataFrame({"x": ["a", "b"] * 3, "y": ["no", "yes"] * 3}), "y")


@pytest.mark.parametrize("engine", LOCAL)
def test_equal_rows_all_stay_and_in_their_order(engine):
    filling = "INSERT INTO t VALUES (NULL), ('b'), ('z'), ('a'), (NULL), ('b'), ('z')"
    rows = run(engine, "CREATE TEMPORARY TABLE t (x TEXT)", filling, two_words().to_sql("t", engine))
    assert [(row[0], row[-1]) for row in rows] == [
        *[(None, 0.5), ("b", 1), ("z", 0.5), ("a", 0)],
        *[(None, 0.5), ("b", 1), ("z", 0.5)],
    ]


@pytest.mark.parametrize(
    ("engine", "collation"), [("duckdb", "NOCASE"), ("sqlite", "NOCASE"), ("sqlite", "RTRIM")]
)
def test_text_is_compared_exactly_whatever_the_collation(engine, collation):
    table = f"CREATE TABLE t (x TEXT COLLATE {collation})"
    rows = run(engine, table, "INSERT INTO t VALUES ('B'), ('b'), ('b ')", two_words().to_sql("t", engine))
    assert [row[-1] for row in rows] == [0.5, 1, 0.5]


@pytest.mark.parametrize("engine", LOCAL)
def test_the_table_may_have_the_names_of_outputs_and_aliases(engine):
    table = "CREATE TEMPORARY TABLE s (x TEXT, prediction TEXT, s INT, id INT, c45_leaf INT)"
    rows = run(engine, table, "INSERT INTO s VALUES ('b', 'old', 7, 8, 9)", two_words().to_sql("s", engine))
    assert rows == [("b", "old", 7, 8, 9, "yes", 0, 1)]


@pytest.mark.parametrize("engine", LOCAL)
@pytest.mark.parametrize("name", ["id", "node", "weight", "share", "s", "u", "b", "p_no", "prediction"])
def test_a_tested_column_may_have_a_name_that_the_query_uses(engine, name):
    model = C45Classifier().fit(pl.DataFrame({name: [1, 2] * 3, "y": ["no", "yes"] * 3}), "y")
    table = f"CREATE TEMPORARY TABLE t ({name} INT)"
    rows = run(engine, table, "INSERT INTO t VALUES (2), (NULL)", model.to_sql("t", engine))
    assert rows == [(2, "yes", 0, 1), (None, "no", 0.5, 0.5)]


@pytest.mark.parametrize("engine", LOCAL)
@pytest.mark.parametrize("name", ["id", "node", "weight", "r", "d", "m1"])
def test_so_may_a_column_of_a_forest(engine, name):
    frame = pl.DataFrame({name: [1, 2] * 20, "y": ["no", "yes"] * 20})
    model = C45ForestClassifier(n_estimators=2, random_state=0).fit(frame, "y")
    assert_agrees(engine, model, pl.DataFrame({name: [1, 2, None]}))


@pytest.mark.parametrize("engine", LOCAL)
@pytest.mark.parametrize(
    "learner", [C45Classifier(), C50Classifier(rules=True), ScorecardClassifier()], ids=str
)
def test_names_in_comments_stay_text(engine, learner):
    odd = "a\nSELECT 1;\r*/ /* '\\"
    frame = pl.DataFrame({odd: [odd, "b"] * 40, f"y{odd}": [f"no{odd}", f"yes{odd}"] * 40})
    model = learner.fit(frame, f"y{odd}")
    assert_agrees(engine, model, frame[:4].vstack(frame.clear(1)))
    comments = re.findall(r"-- .*", model.to_sql("t", engine))
    assert any("SELECT 1" in own for own in comments)
    assert not any("*/" in own or own.endswith("\\") for own in comments)


def test_a_tree_appears_once_with_a_line_for_each_branch():
    model = C45Classifier().fit(textbook("weather"), "play")
    readable = model.to_sql("t", unknowns="null")
    branches = [line for line in readable.splitlines() if line.lstrip().startswith('WHEN "')]
    assert len(branches) == len(model.model_.members[0].kind) - 1
    assert "\n".join(branches[:2]) in model.to_sql("t")


def test_dates_are_written_as_dates():
    frame = pl.DataFrame({"x": [dt.date(2024, 1, 1), dt.date(2024, 3, 1)] * 3, "y": ["a", "b"] * 3})
    model = C45Classifier().fit(frame, "y")
    assert "\"x\" <= DATE '2024-01-01'" in model.to_sql("t")
    assert "-- x <= 2024-01-01: a" in model.to_sql("t", "sqlite")


def test_bad_options_and_names_are_refused():
    with pytest.raises(ValueError, match="unknowns must be 'blend' or 'null', not 'drop'"):
        two_words().to_sql("t", unknowns="drop")
    with pytest.raises(ValueError, match="rule must be True or False"):
        two_words().to_sql("t", rule="yes")
    model = C45Classifier().fit(pl.DataFrame({"C45_leaf": [1, 2] * 3, "y": ["a", "b"] * 3}), "y")
    with pytest.raises(ValueError, match="column 'C45_leaf' for itself"):
        model.to_sql("t")


def test_the_command_takes_the_options(c45):
    two_words().save("m.json")
    printed = c45("export", "m.json", "--to", "sql", "--table", "t", "--unknowns", "null", "--rule")[1]
    assert printed.strip() == two_words().to_sql("t", unknowns="null", rule=True)
    assert "does not apply" in c45("export", "m.json", "--to", "dot", "--rule")[2]


def test_the_manual_shows_the_queries_as_they_are_now(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    page, names = (ROOT / "docs/sql.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    examples = re.findall(r"```python\n([^`]*)```\n\n```sql\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown


def test_a_branch_that_no_row_can_reach_is_left_out():
    kinds = pl.DataFrame({"x": list("aabbccdd") * 20, "z": [0, 1] * 80, "y": list("ppqqrsss") * 20})
    model = C50Classifier(max_leaves=4).fit(kinds, "y")
    query = model.to_sql("t", unknowns="null")
    assert query.count('WHEN "x"') > 2
    assert "no cases" not in query


@pytest.mark.parametrize("engine", LOCAL)
def test_more_trees_than_an_engine_can_join(engine):
    model = C45Classifier().fit(textbook("weather"), "play")
    model = averaging(model, model.model_.members * 70)
    days = textbook("weather")
    assert_agrees(engine, model, days.vstack(days.clear(1)))
