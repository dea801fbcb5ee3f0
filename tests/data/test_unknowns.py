"""What training took as unknown stays so, and what it learned stays known."""

import datetime as dt
from pathlib import Path

import polars as pl
import pytest

from c45_polars import C45Classifier, read_table
from c45_polars.data.formats.options import Reading
from c45_polars.data.sources import open_source

SCORES = pl.DataFrame({"x": [*range(40), *[-9] * 10], "y": ["bad"] * 10 + ["good"] * 40})


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="t.csv"):
    Path(name).write_text(text)
    return name


def fitted(path, *markers, **options):
    return C45Classifier().fit(open_source(path, Reading(null_values=markers or None)), "y", **options)


def null_values(model):
    return [attribute.null_values for attribute in model.model_.attributes]


@pytest.mark.parametrize("form", ["csv", "floats", "arff", "names", "parquet", "passes"])
def test_a_numeric_code_stays_unknown(form):
    rows = SCORES.write_csv(include_header=False)
    SCORES.write_parquet("t.parquet")
    write("y.\nx: continuous.\ny: bad, good.\n", "t.names")
    path = {
        "csv": write(SCORES.write_csv()),
        "floats": write(SCORES.cast({"x": float}).write_csv(), "floats.csv"),
        "arff": write("@attribute x real\n@attribute y {bad,good}\n@data\n" + rows, "t.arff"),
        "names": write(rows, "t.data"),
    }.get(form, "t.parquet")
    model = fitted(path, "-9", "n/a", memory_limit="50MB" if form == "passes" else None)
    assert null_values(model) == [(-9,)]
    assert read_table(path, null_values="-9")["x"].null_count() == 10
    unknown = model.predict_proba(pl.DataFrame({"x": [None]}))[0].tolist()
    assert unknown == pytest.approx([0.2, 0.8])
    frames = [SCORES.cast({"x": dtype}) for dtype in (pl.Int8, pl.Float32, pl.Decimal(9, 2))]
    for table in (path, write("x\nn/a\n", "later.csv"), SCORES[-1:], *frames):
        assert model.predict_proba(table)[-1].tolist() == unknown


@pytest.mark.parametrize(
    ("low", "high", "marker", "value"),
    [
        ("1,5", "2,5", "-9,9", -9.9),
        ("1", "2", "-9.5", -9.5),
        ("5%", "6%", "999%", 999),
        ("25/03/2024", "26/03/2024", "31/12/9999", dt.date(9999, 12, 31)),
        ("a", "b", "none", "none"),
    ],
)
def test_a_marker_has_its_columns_type(low, high, marker, value):
    model = fitted(write("x;y\n" + f"{low};p\n{high};q\n{marker};p\n{marker};q\n" * 9), marker)
    assert model.predict_proba(pl.DataFrame({"x": [value]})).tolist() == [[0.5, 0.5]]


def test_a_marker_is_no_level_of_an_enum():
    table = pl.DataFrame({"x": ["a", "b", "-"] * 9, "y": ["p", "q", "q"] * 9})
    table.cast({"x": pl.Enum(["a", "-", "b"])}).write_parquet("t.parquet")
    for limit in (None, "50MB"):
        assert fitted("t.parquet", "-", memory_limit=limit).model_.attributes[0].values == ["a", "b"]


def test_only_the_usual_markers_that_text_held_are_kept():
    model = fitted(write("a,b,n,y\n" + "u,u,1,p\nv,u,?,q\n" * 9 + "?,u,2,p\n?,,2,q\n"))
    assert null_values(model) == [("?",), (), ()]
    assert model.set_params(unseen="error").predict_proba(pl.DataFrame({"a": ["?"]})).tolist() == [[0.5, 0.5]]


def test_a_marked_label_stays_unknown():
    table = pl.DataFrame({"x": [1, 2, 2] * 9, "y": [0, 1, -9] * 9})
    with pytest.warns(UserWarning, match="dropped 9 of 27"):
        model = fitted(write(table.write_csv()), "-9")
        assert model.score("t.csv", "y") == model.score(table, "y") == 1


@pytest.mark.parametrize("word", ["NA", "?", "", " padded"])
def test_a_learned_word_survives_csv(word):
    table = pl.DataFrame({"x": [word, "EU", "AS"] * 9, "z": 1, "y": [word, "good", "good"] * 9})
    model = C45Classifier().fit(table, "y")
    assert model.evaluate(write(table.write_csv())).to_dict()["error_rate"] == 0
    assert model.predict("t.csv").tolist() == table["y"].to_list()


def test_markers_given_at_prediction_add_to_the_models():
    model = fitted(write(SCORES.write_csv()), "-9")
    source = model._reader().open(write("x\n-9\n-8\n?\n"), null_values=["-8"])
    assert source.read(["x"])[0][0].to_list() == [None] * 3
