"""Tables that are legal, but probably not what the user meant."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C50Classifier, ScorecardClassifier
from tables import textbook

RNG = np.random.default_rng(0)
DEBT, NOISE = RNG.normal(size=(2, 1000))
BAD = RNG.random(1000) < 1 / (1 + np.exp(1 - 1.5 * DEBT))
LOANS = pl.DataFrame({"debt": DEBT, "noise": NOISE, "bad": BAD})


def test_a_target_that_is_left_among_the_columns():
    weather = textbook("weather")
    for labels in (weather["play"], weather["play"] == "yes"):
        with pytest.warns(UserWarning, match="'play' is also a column of X"):
            C45Classifier().fit(weather, labels)


@pytest.mark.parametrize("learner", [C45Classifier, ScorecardClassifier])
@pytest.mark.parametrize(
    "status",
    [
        np.where(BAD, "late", "paid"),
        np.where(BAD, RNG.choice(["late", "lost"], 1000), RNG.choice(["paid", "open"], 1000)),
        np.where(BAD, 1.0, np.nan),
    ],
)
def test_a_recoded_target(learner, status):
    table = LOANS.with_columns(status=status)
    for arguments in ((table, "bad"), (table.drop("bad"), BAD.astype(int))):
        with pytest.warns(UserWarning, match="'status' alone gives the class of every row"):
            learner().fit(*arguments)


def test_labels_that_were_cut_from_a_column():
    with pytest.warns(UserWarning, match="'debt' alone gives the class"):
        C45Classifier().fit(LOANS.drop("bad"), DEBT > 0.5)


@pytest.mark.parametrize(
    "amounts",
    [RNG.poisson(5, 1000), RNG.geometric(0.1, 1000), RNG.integers(18, 80, 1000), np.arange(1000) // 5],
)
def test_a_quantity_as_the_target(amounts):
    with pytest.warns(UserWarning, match=f"has {len(set(amounts))} different numbers in 1,000 rows"):
        C45Classifier(max_depth=0).fit(LOANS, amounts)


@pytest.mark.parametrize("classes", [10, 26, 60])
def test_numbered_classes_are_no_quantity(classes):
    assert len(C45Classifier(max_depth=0).fit(LOANS, np.arange(1000) % classes).classes_) == classes


@pytest.mark.parametrize(
    "learner", [ScorecardClassifier(), C50Classifier(max_leaves=4, pruning="probability")]
)
def test_a_constraint_against_the_trend(learner):
    with pytest.warns(UserWarning, match="class 0 never gets less likely as 'debt' rises.*not a direction"):
        learner.set_params(monotonic={"debt": 0}).fit(LOANS.cast({"bad": int}), "bad")
    assert (
        learner.set_params(monotonic={"debt": 1, "noise": 0}).fit(LOANS.cast({"bad": int}), "bad").size_ > 1
    )


DAYS = [dt.datetime(2024, 1, 1, 9) + dt.timedelta(days=13 * (i % 40)) for i in range(1000)]
STEPS = np.arange(1000) % 40


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        *(
            ("dates", [f"{day:{form}}" for day in DAYS])
            for form in ("%F", "%d/%m/%Y", "%b-%Y", "%F %T", "%B %d, %Y")
        ),
        ("numbers", [f"{step / 4}%" for step in STEPS]),
        ("numbers", [f"${step * 90:,}" if step else "n/a" for step in STEPS]),
        ("numbers", [str(step) for step in STEPS]),
    ],
)
@pytest.mark.parametrize("limit", [None, "50MB"])
def test_dates_or_numbers_as_text(kind, texts, limit):
    table = LOANS.with_columns(text=pl.Series(texts))
    with pytest.warns(UserWarning, match=f"'text' holds {kind}.* as text"):
        C45Classifier().fit(table, "bad", memory_limit=limit)
    C45Classifier(categorical=["text"]).fit(table, "bad", memory_limit=limit)


@pytest.mark.parametrize("form", ["{:03}", "902{:02}", "A{}", "{}-month"])
def test_codes_are_not_numbers(form):
    assert C45Classifier().fit(LOANS.with_columns(code=pl.Series(map(form.format, STEPS))), "bad").size_ > 1


@pytest.mark.parametrize("nothing", [pl.lit(None), pl.lit(None, pl.Float64), pl.lit(float("nan"))])
def test_a_tested_column_that_arrives_empty(nothing):
    model = C45Classifier(max_depth=1).fit(LOANS, "bad")
    with pytest.warns(UserWarning, match="tests 'debt', but no row has a value"):
        model.predict_proba(LOANS.with_columns(debt=nothing))
    model.predict(LOANS.with_columns(noise=nothing))
    model.predict(LOANS[:2].with_columns(debt=nothing))


def test_a_card_that_never_predicts_its_event():
    table = LOANS.with_columns(bad=BAD & (np.arange(1000) % 4 == 0))
    card = ScorecardClassifier().fit(table, "bad")
    assert "No training case reaches that: set a cutoff" in " ".join(card.to_text().split())
    with pytest.warns(UserWarning, match="predicts True for no training case.*with_cutoff"):
        assert not card.predict(table).any()
    assert card.with_cutoff(True, 0.1).predict(table).any()
    assert "No training case" not in card.with_cutoff(True, 0.1).to_text()
