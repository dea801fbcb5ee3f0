import math

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier
from tables import textbook

WEATHER = textbook("weather")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((WEATHER, "Play"), "'Play' is not a column; did you mean 'play'"),
        ((WEATHER.clear(), "play"), "no rows"),
        ((WEATHER.select("play"), "play"), "no column to learn from"),
        ((WEATHER.with_columns(t=0.5), "t"), "'t' is continuous"),
        ((WEATHER.with_columns(t=math.inf), "t"), "'t' is continuous"),
        ((WEATHER.with_columns(t=None), "t"), "'t' has no labels"),
        ((WEATHER.with_columns(tags=pl.lit([1])), "play"), "'tags' has the nested type"),
        ((WEATHER.with_columns(raw=b"x"), "play"), "'raw' has the unsupported type"),
        ((WEATHER, ["a", "b"]), "2 labels for 14 rows"),
        ((WEATHER.with_columns(w=-1), "play", "w"), "'w' has -1 in row 0"),
        ((WEATHER, "play", [1] * 13 + [math.nan]), "in row 13"),
        ((WEATHER, "play", np.zeros(14)), "must not be zero for all"),
        ((WEATHER, "play", np.full(14, 1e200)), "the limit is"),
        ((WEATHER, "play", "outlook"), "'outlook' must be numbers"),
        ((pl.DataFrame({"x": 1, "y": range(2001)}), "y"), "2,001 classes; the limit is 2,000"),
    ],
)
@pytest.mark.filterwarnings("ignore:the weights average")
def test_bad_data(arguments, message):
    with pytest.raises(ValueError, match=message):
        C45Classifier().fit(*arguments)


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("criterion", "gini"),
        ("min_cases", 0),
        ("min_cases", math.nan),
        ("confidence", 25),
        ("pruning", True),
        ("subtree_raising", "no"),
        ("unseen", None),
        ("max_depth", 1.5),
        ("n_jobs", 0),
        ("ignore", "outlook"),
        ("ignore", ["nope"]),
        ("categorical", ["nope"]),
        ("class_weight", {"yes": -1}),
        ("class_weight", {"YES": 1}),
        ("class_weight", {"yes": 0, "no": 0}),
    ],
)
def test_bad_parameters(parameter, value):
    with pytest.raises(ValueError, match=parameter):
        C45Classifier(**{parameter: value}).fit(WEATHER, "play")


@pytest.mark.parametrize(
    ("limit", "message"), [("examples.MOST_ROWS", "14 rows"), ("lowering.MOST_CATEGORIES", "'outlook' has 3")]
)
def test_limits(limit, message, monkeypatch):
    monkeypatch.setattr(f"c45_polars.data.{limit}", 2)
    with pytest.raises(ValueError, match=message):
        C45Classifier().fit(WEATHER, "play")


def test_missing_and_damaged_files(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nope\.parquet"):
        C45Classifier().fit(tmp_path / "nope.parquet", "y")
    (tmp_path / "bad.parquet").write_text("not Parquet at all")
    with pytest.raises(ValueError, match=r"bad\.parquet"):
        C45Classifier().fit(tmp_path / "bad.parquet", "y")


def test_a_tested_column_that_is_absent_or_of_another_kind():
    model = C45Classifier().fit(WEATHER, "play")
    with pytest.raises(ValueError, match="'windy' is not a column"):
        model.predict(WEATHER.drop("windy"))
    with pytest.raises(ValueError, match="'outlook' holds numbers"):
        model.predict(WEATHER.with_columns(outlook=1))
    with pytest.raises(ValueError, match="holds numbers, but the model's classes are text"):
        model.score(WEATHER, [1] * 14)


def test_rows_without_a_label_are_dropped_with_a_warning():
    more = pl.concat(
        [WEATHER, WEATHER.head(3).with_columns(play=None, outlook=pl.lit("x"))], how="vertical_relaxed"
    )
    with pytest.warns(UserWarning, match="dropped 3 of 17 rows"):
        assert C45Classifier().fit(more, "play").to_dict() == C45Classifier().fit(WEATHER, "play").to_dict()


def test_a_list_of_paths():
    with pytest.raises(ValueError, match="give a glob"):
        C45Classifier().fit(["a.parquet", "b.parquet"], "y")


def test_a_dictionary_is_not_a_table():
    with pytest.raises(ValueError, match=r"Pass polars\.DataFrame"):
        C45Classifier().fit(WEATHER, "play").predict({"outlook": "sunny"})


def test_two_columns_in_one_name():
    with pytest.raises(ValueError, match="name each column separately"):
        C45Classifier(ignore=["outlook, windy"]).fit(WEATHER, "play")


def test_to_html_is_not_given_the_file_to_write():
    with pytest.raises(ValueError, match=r"write that text to report\.html"):
        C45Classifier().fit(WEATHER, "play").to_html("report.html")
