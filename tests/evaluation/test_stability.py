"""The stability of scores and columns, and the evidence for a sign-off."""

import datetime as dt
import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from c45_polars import (
    C45Classifier,
    C45ForestClassifier,
    C50Classifier,
    GradientBoostedClassifier,
    ScorecardClassifier,
    load,
)
from tables import loans

pytestmark = pytest.mark.filterwarnings("ignore:this scorecard predicts", "ignore:boosting stopped")

TRAIN, SAME, SHIFTED = loans(4000, 0), loans(3000, 1), loans(3000, 2, shift=0.8)


@pytest.fixture(scope="module")
def card():
    return ScorecardClassifier().fit(TRAIN, "bad")


def plain_index(before, after):
    edges = np.quantile(before[~np.isnan(before)], np.arange(1, 10) / 10, method="inverted_cdf")
    bands = (np.where(np.isnan(own), 10, edges.searchsorted(own)) for own in (before, after))
    then, now = (np.bincount(own, minlength=11) / len(own) for own in bands)
    return sum((q - p) * np.log(q / p) for p, q in zip(then, now, strict=True) if p)


def test_the_figures(card):
    found = card.stability(SHIFTED.drop("bad"))
    expected = plain_index(*(card.predict_proba(table)[:, 1] for table in (TRAIN, SHIFTED)))
    assert found.row(0) == (None, pytest.approx(expected), None, None, None)
    assert card.evaluate(SHIFTED).to_dict()["psi"] == pytest.approx(expected)
    then, now = TRAIN["income"], SHIFTED["income"]
    outside = ((now < then.min()) | (now > then.max())).sum() / len(now)
    figures = (
        plain_index(then.to_numpy(), now.to_numpy()),
        now.is_null().mean(),
        then.is_null().mean(),
        outside,
    )
    assert found.filter(column="income").row(0)[1:] == pytest.approx(figures)
    renamed = SHIFTED.with_columns(pl.col("arrears").replace("yes", "Y"))
    for reference in (None, TRAIN):
        own = card.stability(renamed, reference=reference).filter(column="arrears")
        assert own["outside_share"].item() == pytest.approx((SHIFTED["arrears"] == "yes").mean())


@pytest.mark.parametrize(
    "model",
    [C45Classifier(), C45ForestClassifier(), C50Classifier(trials=10), C50Classifier(rules=True)],
    ids=repr,
)
def test_a_random_split_is_stable_and_a_lost_feed_is_not(model):
    model.fit(TRAIN, "bad")
    assert model.stability(SAME)["psi"].max() < 0.05
    assert model.stability(SAME.clear(500))["psi"].min() > 0.25


def test_periods_batches_and_files(card, tmp_path):
    months = [dt.date(2026, 1, 1), dt.date(2026, 2, 1), None]
    parts = [SAME, SHIFTED, SAME[:500]]
    table = pl.concat(
        own.with_columns(month=pl.lit(m, pl.Date)) for own, m in zip(parts, months, strict=True)
    )
    table.sample(fraction=1, shuffle=True, seed=0).write_parquet(tmp_path / "t.parquet", row_group_size=700)
    card.save(tmp_path / "m.json")
    found = load(tmp_path / "m.json").stability(tmp_path / "t.parquet", by="month")
    assert found["month"].unique(maintain_order=True).to_list() == months
    expected = pl.concat(map(card.stability, parts))
    np.testing.assert_allclose(found[:, 2:].to_numpy(), expected[:, 1:].to_numpy())


def test_tables_that_cannot_be_compared(card):
    for table, message in (
        (SAME.drop("income"), "'income' is not a column"),
        (SAME.cast({"income": pl.String}), "'income' holds text"),
        (SAME.clear(), "has no rows"),
    ):
        with pytest.raises(ValueError, match=message):
            card.stability(table)
        with pytest.raises(ValueError, match=message):
            card.stability(SAME, reference=table)
    with pytest.raises(ValueError, match="'month' is not a column"):
        card.stability(SAME, by="month")


def test_a_model_without_a_profile_needs_a_reference(card, tmp_path):
    content = json.loads(card._file_text())
    del content["training"]["profile"]
    (tmp_path / "m.json").write_text(json.dumps(content))
    older = load(tmp_path / "m.json")
    assert older.evaluate(SAME).to_dict()["psi"] is None
    with pytest.raises(ValueError, match="as reference"):
        older.stability(SAME)
    assert older.stability(SHIFTED, reference=TRAIN).equals(card.stability(SHIFTED))


def test_delongs_interval(card):
    table = SAME[:400]
    scores, bad = card.predict_proba(table)[:, 1], table["bad"].to_numpy()
    wins = (np.sign(scores[bad][:, None] - scores[~bad]) + 1) / 2
    error = np.sqrt(wins.mean(1).var(ddof=1) / bad.sum() + wins.mean(0).var(ddof=1) / (~bad).sum())
    figures, auc = card.evaluate(table).to_dict(), roc_auc_score(bad, scores)
    assert figures["gini"] == pytest.approx(2 * auc - 1)
    expected = auc - 1.96 * error, auc + 1.96 * error
    assert (figures["auc_low"], figures["auc_high"]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("model", [ScorecardClassifier(), C45ForestClassifier(n_estimators=20)], ids=repr)
def test_a_cutoff_does_what_its_row_says(model):
    cutoffs, bad = model.fit(TRAIN, "bad").evaluate(SAME).cutoffs, SAME["bad"].to_numpy()
    for row in cutoffs[1:-1:17].to_dicts():
        flagged = model.with_cutoff(True, row.pop("probability")).predict(SAME)
        row.pop("points", None)
        expected = [flagged.mean(), flagged[bad].mean(), bad[flagged].mean(), bad[~flagged].mean()]
        assert list(row.values()) == pytest.approx(expected)


def test_out_of_bag_figures_are_near_those_of_new_cases():
    model = C45ForestClassifier().fit(TRAIN, "bad")
    training, chances = model.model_.training, model.predict_proba(SAME)[:, 1]
    assert training.oob_auc == pytest.approx(roc_auc_score(SAME["bad"], chances), abs=0.03)
    assert training.oob_log_loss == pytest.approx(log_loss(SAME["bad"], chances), abs=0.03)


def test_the_command(c45):
    TRAIN.write_csv("loans.csv")
    SHIFTED.drop("bad").with_columns(month=pl.int_range(pl.len()) % 2).write_csv("next.csv")
    flags = "--learner scorecard --scale 600 50 20 --pos-label true --special-values months -7 --cuts age 35"
    assert c45("fit", "loans.csv", "-o", "m.json", *flags.split())[0] == 0
    model = load("m.json")
    assert "shifted" in next(
        line for line in c45("monitor", "m.json", "next.csv")[1].split("\n") if "income" in line
    )
    found = json.loads(c45("monitor", "m.json", "next.csv", "--by", "month", "--json")[1])
    assert found == model.stability("next.csv", by="month").to_dicts()
    assert c45("monitor", "m.json", "next.csv", "--reference", "next.csv", "-o", "out.csv")[0] == 0
    assert pl.read_csv("out.csv")["psi"].abs().max() == 0
    c45("predict", "m.json", "next.csv", "--points", "-o", "out.csv")
    assert pl.read_csv("out.csv")["points"].to_list() == model.points(SHIFTED).tolist()
    c45("explain", "m.json", "next.csv", "--by", "reason", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet").equals(model.reasons(SHIFTED))
    query = c45("export", "m.json", "--to", "sql", "--table", "t", "--points", "--reasons", "2")[1]
    assert query.strip() == model.to_sql("t", points=True, reasons=2)


def test_the_command_does_not_take_chance_for_a_shift(c45, card):
    card.save("m.json")
    weeks = SAME.with_columns(week=pl.int_range(pl.len()) // 40)
    weeks.write_csv("same.csv")
    assert card.stability(weeks, by="week")["psi"].max() > 0.25
    printed = c45("monitor", "m.json", "same.csv", "--by", "week")[1]
    assert "too few cases" in printed
    assert "moved" not in printed
    assert "shifted" not in printed


def test_folds_keep_groups_whole_and_test_on_later_periods(c45):
    """A customer's rows are copies, which a fold that split them would simply remember."""
    rng = np.random.default_rng(0)
    customers = pl.DataFrame({"customer": range(150), "x": rng.random(150), "y": rng.random(150) < 0.5})
    table = pl.concat([customers] * 8).with_columns(day=pl.date(2026, 1, 1 + pl.int_range(pl.len()) // 150))
    table.write_parquet("t.parquet")

    def figures(*flags):
        common = (
            "fit t.parquet --target y --ignore customer --ignore day --no-threshold-penalty --json --cv 3"
        )
        return json.loads(c45(*common.split(), *flags)[1])["cross_validation"]

    assert figures()["error_rate"] < 0.25 < 0.35 < figures("--cv-by", "customer")["error_rate"]
    by_day = figures("--cv-by", "day")
    assert by_day["in_time_order"]
    assert by_day["cases"] == 900  # the first quarter is only learned from


def _grades(rows, seed, grades, measured_share):
    """Most rows are one of a few. The others have a measurement too."""
    rng = np.random.default_rng(seed)
    grade, owner = rng.integers(grades, size=rows), rng.integers(2, size=rows)
    size = rng.random(rows) * (rng.random(rows) < measured_share)
    is_bad = rng.random(rows) < 0.1 + 0.3 * grade / grades + 0.2 * owner + 0.3 * size
    return pl.DataFrame({"grade": grade, "owner": owner, "size": size, "y": is_bad})


@pytest.mark.parametrize("measured_share", [0, 0.4])
@pytest.mark.parametrize(("rows", "grades"), [(2000, 2), (2000, 6), (60_000, 3)])
@pytest.mark.parametrize(
    "learner", [GradientBoostedClassifier(), C45ForestClassifier(n_estimators=30)], ids=["boosted", "forest"]
)
def test_an_ensemble_is_stable_on_a_table_of_repeated_rows(learner, rows, grades, measured_share):
    model = learner.fit(_grades(rows, 0, grades, measured_share), "y")
    later = _grades(20_000, 1, grades, measured_share)
    assert model.stability(later)["psi"][0] < 0.05
    assert model.stability(later.filter(owner=1))["psi"][0] > 0.25
