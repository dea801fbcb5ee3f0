"""`monotonic` for single trees."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

from c45_polars import C45Classifier, C50Classifier

pytestmark = pytest.mark.filterwarnings("ignore:categories not seen in training")

GRADES = ["low", "fair", "good", "top"]
DAYS = [date(2020, 1, 1) + timedelta(day) for day in range(12)]
SWEEPS = {"debt": np.linspace(-3, 3, 25).tolist(), "grade": GRADES, "day": DAYS}
MONOTONIC = {"debt": "bad", "grade": "ok", "day": "bad"}
OPTIONS = [
    {},
    {"max_leaves": 9},
    {"missing": "branch"},
    {"missing": "branch", "max_leaves": 12, "laplace": True},
    {"laplace": True, "threshold": "midpoint", "categorical_split": "binary"},
    {"costs": {("bad", "ok"): 2}},
    {"class_weight": {"bad": 3}, "max_leaves": 20},
]


def loans(seed, rows=900, bumps=2.0):
    """With `bumps`, the risk goes against the constraints in places."""
    rng = np.random.default_rng(seed)
    debt, free = rng.normal(size=(2, rows))
    grade, day, kind = rng.integers(0, 4, rows), rng.integers(0, 12, rows), rng.integers(0, 6, rows)
    kind[free > 0] %= 3  # so that some branches are empty
    score = debt - 0.5 * grade + 0.15 * day + free + (kind % 2)
    score += bumps * (np.sin(3 * debt + kind) + (grade == 2) * np.sign(free) + np.cos(day))
    frame = pl.DataFrame(
        {
            "debt": debt,
            "grade": [GRADES[g] for g in grade],
            "day": [DAYS[d] for d in day],
            "free": free,
            "kind": kind.astype(str),
        }
    )
    frame = frame.select(pl.when(pl.Series(rng.random(rows) > 0.1)).then(c) for c in frame.columns)
    return frame.with_columns(y=np.where(score + rng.logistic(size=rows) > 1, "bad", "ok"))


def strange_rows(seed, rows=150):
    """Values in new combinations, many of them unknown or unseen."""
    rng, frame = np.random.default_rng(seed), loans(seed, rows).drop("y")
    frame = frame.with_columns(pl.col("kind").shuffle(seed).replace("0", "new"))
    return frame.select(pl.when(pl.Series(rng.random(rows) > 0.25)).then(c) for c in frame.columns)


def worst_fall(model, rows):
    falls = []
    for column, values in SWEEPS.items():
        swept = rows.drop(column).join(
            pl.DataFrame({column: values}), how="cross", maintain_order="left_right"
        )
        chances = model.predict_proba(swept)[:, list(model.classes_).index(MONOTONIC[column])]
        falls.append(-np.diff(chances.reshape(len(rows), -1)).min())
    return max(falls)


@pytest.mark.parametrize("pruning", ["error", "pessimistic", "reduced_error", "probability", None])
@pytest.mark.parametrize("seed", range(len(OPTIONS)))
@pytest.mark.parametrize("learner", [C45Classifier, C50Classifier])
def test_the_probability_never_falls(learner, seed, pruning):
    options = {"pruning": pruning, "ordered": {"grade": GRADES}, **OPTIONS[seed]}
    model = learner(**options, monotonic=MONOTONIC).fit(loans(seed), "y")
    assert 1 < model.size_ <= options.get("max_leaves", np.inf)
    assert worst_fall(model, strange_rows(seed)) < 1e-12


def test_it_does_fall_without_the_constraint():
    assert worst_fall(C45Classifier(ordered={"grade": GRADES}).fit(loans(0), "y"), strange_rows(0)) > 0.3


def test_one_column_gives_isotonic_regression_and_equal_leaves_merge():
    bad = [2, 30, 10, 14, 60, 90, 70, 98]  # of 100 cases with each value
    frame = pl.DataFrame({"x": np.repeat(range(8), 100), "y": [i < n for n in bad for i in range(100)]})
    model = C45Classifier(pruning="probability", monotonic={"x": True}).fit(frame, "y")
    expected = IsotonicRegression().fit_transform(range(8), np.divide(bad, 100))
    chances = model.predict_proba(pl.DataFrame({"x": range(8)}))[:, 1]
    np.testing.assert_allclose(chances, expected, atol=0.01)
    assert model.size_ == len(set(expected))


def test_a_constraint_against_the_data_leaves_one_leaf():
    frame = pl.DataFrame({"x": list(range(10)) * 10, "y": [x < 4 for x in range(10)] * 10})
    with pytest.warns(UserWarning, match="never gets less likely as 'x' rises"):
        assert C45Classifier(monotonic={"x": True}).fit(frame, "y").size_ == 1
    assert C45Classifier(monotonic={"x": False}).fit(frame, "y").size_ == 2


def test_a_true_constraint_costs_little():
    train, test = loans(0, 3000, bumps=0), loans(1, 3000, bumps=0)

    def auc(**options):
        model = C50Classifier(pruning="probability", ordered={"grade": GRADES}, **options).fit(train, "y")
        return roc_auc_score(test["y"] == "bad", model.predict_proba(test)[:, 0])

    assert auc(monotonic=MONOTONIC) > auc() - 0.02


@pytest.mark.parametrize(
    ("options", "target", "message"),
    [
        ({"monotonic": {"debt": "1"}}, "kind", "needs two classes"),
        ({"monotonic": {"kind": "bad"}}, "y", "'kind', whose categories have no order"),
        ({"monotonic": {"debt": "worse"}}, "y", "the label 'worse'"),
        ({"monotonic": {"debt": "bad"}, "rules": True}, "y", "single tree, not for rules"),
        ({"monotonic": {"debt": "bad"}, "trials": 3}, "y", "single tree, not for boosting"),
    ],
)
def test_what_cannot_be_monotonic_is_refused(options, target, message):
    with pytest.raises(ValueError, match=message):
        C50Classifier(**options).fit(loans(0, 100).drop_nulls(), target)
