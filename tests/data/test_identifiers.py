"""Columns that only name their rows."""

import warnings

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, load
from c45_polars.data import identifiers
from c45_polars.estimators.loading import LEARNERS

ROWS = 400
SORTED = pl.DataFrame({"x": np.arange(ROWS) % 7, "y": ["a"] * 250 + ["b"] * 150})
NUMBERS = pl.Series(range(1, ROWS + 1))
TEXTS = "u" + NUMBERS.cast(pl.String)


def fitted(table, limit=None, **parameters):
    """The model, and what was said of identifiers."""
    with warnings.catch_warnings(record=True, action="always") as said:
        model = C45Classifier(**parameters).fit(table, "y", memory_limit=limit)
    return model, [str(own.message) for own in said if "identifier" in str(own.message)]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.filterwarnings("ignore")
def test_every_learner_leaves_one_out_and_says_so(learner, tmp_path):
    plain = SORTED.with_columns(pl.col("y") == "a")
    table = plain.with_columns(rownames=NUMBERS)
    with pytest.warns(UserWarning, match="'rownames' is left out as an identifier.*set keep_identifiers$"):
        LEARNERS[learner]().fit(table, "y").save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert model.to_text() == LEARNERS[learner]().fit(plain, "y").to_text()
    assert "Left out as an identifier: rownames" in str(model.describe())
    assert "Left out as an identifier: rownames" in model.to_html()
    assert model.feature_importances_[1] == 0
    assert LEARNERS[learner](keep_identifiers=True).fit(table, "y").feature_importances_[1] > 0.5


SURE = {
    "CustomerID": NUMBERS + 10**9,
    "customerid": NUMBERS.cast(pl.Float64),
    "Unnamed: 0": NUMBERS - 1,
    "loan_no": NUMBERS * 3 // 2,
    "id": NUMBERS.clone().scatter([3, 9], None),
    "column_0": NUMBERS,
    "name": TEXTS,
    "who": TEXTS.cast(pl.Categorical),
}


@pytest.mark.parametrize("name", SURE)
@pytest.mark.parametrize("limit", [None, "50MB"])
def test_what_is_surely_one(name, limit):
    model, said = fitted(SORTED.with_columns(SURE[name].alias(name)), limit)
    assert [f"{name!r} is left out" in text for text in said] == [True]
    assert model.feature_importances_[1] == 0


@pytest.mark.parametrize(
    ("name", "values", "parameters"),
    [
        ("amount_paid", NUMBERS, {}),
        ("day_number", NUMBERS, {}),
        ("id", NUMBERS * 1000, {}),
        ("id", NUMBERS, {"categorical": ["id"]}),
        ("name", TEXTS.cast(pl.Enum(TEXTS)), {}),
        ("name", TEXTS, {"categorical": ["name"]}),
    ],
)
def test_what_may_be_one_stays_with_a_warning(name, values, parameters):
    table = SORTED.with_columns(values.alias(name))
    model, said = fitted(table, **parameters)
    assert [f"{name!r} looks like an identifier" in text for text in said] == [True]
    kept, nothing = fitted(table, keep_identifiers=True, **parameters)
    assert (model.to_text(), nothing) == (kept.to_text(), [])


@pytest.mark.parametrize("values", [NUMBERS / 7, NUMBERS // 2, "u" + (NUMBERS // 2).cast(pl.String)])
def test_what_is_not_one(values):
    assert fitted(SORTED.with_columns(id=values))[1] == []


def test_one_that_is_too_large_for_the_memory_limit():
    table = pl.select(id=pl.format("customer {}", pl.int_range(150_000)), x=pl.int_range(150_000) % 5)
    model, said = fitted(table.with_columns(y=pl.col("x") > 2), "10MB")
    assert (len(said), model.size_) == (1, 2)


def test_a_census_adds_up_over_batches():
    values = pl.Series(np.arange(200_000) // 2)
    whole = identifiers.census_of(values)
    parts = identifiers.census_of(values[:70_001]) + identifiers.census_of(values[70_001:])
    assert parts.distinct == whole.distinct == pytest.approx(100_000, rel=0.03)
    assert parts.extremes == (0, 99_999)


def test_nothing_else_to_learn_from():
    with pytest.raises(ValueError, match=r"'id' is left out as an identifier, unless keep_identifiers"):
        fitted(SORTED.select("y", id=NUMBERS))


def test_the_command_names_its_flags(c45):
    SORTED.select(id=NUMBERS, place=NUMBERS, y="y", w=pl.lit(100)).write_csv("t.csv")
    notices = c45("fit", "t.csv", "--target", "y", "--sample-weight", "w")[2]
    for advice in ("set --keep-identifiers\n", "with --ignore\n", "set --normalize-weights\n"):
        assert advice in notices
