"""A scorecard's contributions and reasons, and every model's effects."""

import math
import shutil
from itertools import combinations

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

from c45_polars import C45Classifier, C45ForestClassifier, C45RulesClassifier, ScorecardClassifier, load
from cards import random_card
from engines import ENGINES
from pmml_engines import CONSUMERS, QUIET
from tables import loans
from translated import run_translated

pytestmark = pytest.mark.filterwarnings("ignore:categories not seen", "ignore:this scorecard predicts")

TRAIN, LATER = loans(3000, 0), loans(60, 1).drop("bad")
CARDS = [{}, {"max_conditions": 1, "special_values": {"months": [-7]}}, {"scale": (600, 50, 20)}]


@pytest.fixture(scope="module", params=CARDS, ids=str)
def card(request):
    return ScorecardClassifier(**request.param).fit(TRAIN, "bad")


def by_row(model, rows, count=4):
    found = model.reasons(rows, top=count)
    names = [found.filter(row=row)["attribute"].to_list() for row in range(len(rows))]
    return [(*own, *[None] * (count - len(own))) for own in names]


def test_contributions_are_shapley_values_with_columns_drawn_from_training():
    """The table has every combination of its columns, which are then exactly independent."""
    grid = pl.DataFrame({"a": range(3)}).join(pl.DataFrame({"b": range(4)}), how="cross")
    grid = grid.join(pl.DataFrame({"c": ["p", "q", None]}), how="cross")
    table = pl.concat([grid] * 150)
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c").fill_null("")
    chance = table.select(0.05 + 0.6 * ((a > 0) & (b > 1) & (c == "p")) + 0.3 * ((a == 0) & (b < 3)))
    model = ScorecardClassifier().fit(
        table, np.random.default_rng(0).random(len(table)) < chance[:, 0].to_numpy()
    )
    assert max(len(rule["conditions"]) for rule in model.to_dict()["rules"]) == 3

    def worth(row, known):
        fixed = (pl.lit(row[name], grid[name].dtype).alias(name) for name in known)
        return model.points(pl.concat([grid.with_columns(fixed), grid]))[: len(grid)].mean()

    found = model.contributions(grid)
    for place, row in list(enumerate(grid.to_dicts()))[::5]:
        expected = {None: worth(row, [])}
        for name in row:
            others = [known for size in range(3) for known in combinations(row.keys() - {name}, size)]
            gains = ((worth(row, [*k, name]) - worth(row, k)) / 3 / math.comb(2, len(k)) for k in others)
            expected[name] = sum(gains)
        assert dict(found.filter(row=place).select("attribute", "contribution").rows()) == pytest.approx(
            expected
        )


def test_contributions_add_up_to_the_points(card):
    sums = card.contributions(LATER).group_by("row", maintain_order=True).agg(pl.sum("contribution"))
    np.testing.assert_allclose(sums["contribution"], card.points(LATER), atol=1e-9)


def test_a_reason_counts_against_the_applicant(card):
    rows = pl.DataFrame({"arrears": ["yes", "no"], "income": 90.0, "age": 60, "months": 50})
    found = card.reasons(rows)
    assert found.row(0)[:4] == (0, 1, "arrears", "yes")
    assert "arrears" not in found.filter(row=1)["attribute"]
    assert (found["contribution"] > 0).all()
    assert card.reasons(rows, pos_label=False).filter(row=0, attribute="arrears").is_empty()


@pytest.mark.parametrize("engine", ["duckdb", "sqlite", "postgres", "mysql"])
def test_sql_gives_the_points_and_reasons(card, engine, monkeypatch):
    plain = card.to_sql
    monkeypatch.setattr(card, "to_sql", lambda *names: plain(*names, points=True, reasons=3))
    rows = ENGINES[engine](card, LATER.with_row_index("place").cast({"place": pl.Int64}))
    assert [row[3] for row in rows] == card.points(LATER).tolist()
    assert [tuple(row[4:]) for row in rows] == by_row(card, LATER, 3)


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery", "tsql"])
def test_other_dialects_give_the_reasons(card, dialect):
    frame = LATER.with_row_index("place").cast({"place": pl.Int64})
    _, rows = run_translated(dialect, card.to_sql("t", dialect, reasons=2), "t", frame)
    assert [tuple(row[-2:]) for row in sorted(rows)] == by_row(card, LATER, 2)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 6, 9, 10])
def test_ties_and_unknown_values_in_sql(seed):
    model, rows = random_card(seed)
    with duckdb.connect() as database:
        database.register("t", rows.with_row_index().to_arrow())
        found = database.sql(model.to_sql("t", reasons=5)).pl().sort("index")
    assert found.select("^reason_.*$").rows() == by_row(model, rows, 5)


@QUIET
@pytest.mark.skipif(not shutil.which("java"), reason="needs java on the PATH")
@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize("labels", [pl.Boolean, pl.String])
def test_pmml_gives_reason_codes(card, consumer, labels):
    card = clone(card).fit(TRAIN.cast({"bad": labels}), "bad")
    score = CONSUMERS[consumer](card.to_pmml())
    answers = [dict(score(row)) for row in LATER.to_dicts()]
    assert [tuple(own[f"reason_{rank}"] for rank in range(1, 5)) for own in answers] == by_row(card, LATER)


def test_a_trees_reasons_are_its_contributions_above_zero():
    model = C45ForestClassifier(n_estimators=3, special_values={"months": [-7]}).fit(TRAIN, "bad")
    pushing = model.contributions(LATER).filter(pl.col("attribute").is_not_null(), pl.col("contribution") > 0)
    assert model.reasons(LATER).drop("rank").equals(pushing)
    for ask in ({"points": True}, {"reasons": 2}):
        with pytest.raises(ValueError, match="only a scorecard"):
            model.to_sql("t", **ask)
    with pytest.raises(ValueError, match="need trees or a scorecard"):
        C45RulesClassifier().fit(TRAIN[:300], "bad").reasons(LATER)


def test_a_saved_card_gives_the_same(card, tmp_path):
    card.save(tmp_path / "m.json")
    copy = load(tmp_path / "m.json")
    assert copy.get_params() == card.get_params()
    assert copy.reasons(LATER).equals(card.reasons(LATER))
    assert copy.to_text() == card.to_text()


def test_the_riskiest_group_may_be_those_who_miss_a_bonus():
    clean = [True] * 200 + [False] * 800
    table = pl.DataFrame({"clean": clean, "bad": [False] * 200 + [True, False] * 400})
    model = ScorecardClassifier(max_rules=1).fit(table, "bad")
    assert model.to_dict()["rules"][0]["points"][True] < 0
    for text in (repr(model.describe()), model.to_html(), model.to_html(table[100:])):
        assert "not (clean = True)" in text


def test_effects():
    model = C45Classifier(special_values={"months": [-7]}).fit(TRAIN, "bad")
    found, credits = model.effects(TRAIN), model.contributions(TRAIN).filter(attribute="arrears")
    assert found.columns == ["attribute", "band", "cases", "effect", "observed", "woe", "iv"]
    assert set(found.group_by("attribute").agg(pl.sum("cases"))["cases"]) == {len(TRAIN)}
    own, bad = TRAIN.filter(arrears="yes")["bad"], TRAIN["bad"]
    shares = (~own).sum() / (~bad).sum(), own.sum() / bad.sum()
    woe = math.log(shares[0] / shares[1])
    expected = len(own), credits.filter(value="yes")["contribution"].mean(), own.mean(), woe
    assert found.filter(band="yes").row(0)[2:] == pytest.approx((*expected, woe * (shares[0] - shares[1])))
    assert found.filter(band="-7")["cases"].item() == (TRAIN["months"] == -7).sum()
    assert model.effects(TRAIN.drop("bad")).equals(found[:, :4])
