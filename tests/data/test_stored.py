"""Parquet and Arrow files as other programs leave them."""

from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pytest

from c45_polars import C45Classifier, read_table

SIMPLE = pl.DataFrame({"x": range(20), "y": ["low"] * 10 + ["high"] * 10})


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "NULL"], [1, None]),
        (["1.5", "None"], [1.5, None]),
        (["", "1"], [None, 1]),
        (["NULL", "None", "a"], [None, "None", "a"]),
    ],
)
def test_an_unknown_partition(values, expected):
    for value in values:
        SIMPLE[:1].write_parquet(f"t/k={value}/0.parquet", mkdir=True)
    assert read_table("t")["k"].to_list() == expected


@pytest.mark.parametrize(
    "empty",
    [pl.Series([None], dtype=pl.Int32), pl.Series([float("nan")]), pl.Series([None], dtype=pl.String)],
)
@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Date, pl.Boolean])
def test_a_part_with_only_nulls_agrees_with_any(empty, dtype):
    full = pl.Series("c", ["a"] if dtype == pl.Categorical else [1]).cast(dtype)
    for number, column in enumerate([empty, full, empty]):
        pl.DataFrame({"c": column}).write_parquet(f"t/{number}.parquet", mkdir=True)
    assert read_table("t")["c"].to_list() == [None, full[0], None]


@pytest.mark.parametrize("value", ["INTERVAL 1 DAY", "[INTERVAL 1 DAY]", "{'a': INTERVAL 1 DAY}"])
def test_an_unused_column_that_polars_cannot_open(value):
    duckdb.sql(f"COPY (SELECT {value} v, i x, i > 9 y FROM range(20) t(i)) TO 't.parquet'")
    assert C45Classifier(ignore=["v"]).fit("t.parquet", "y").score("t.parquet", "y") == 1
    with pytest.raises(ValueError, match=r"column 'v' has the .* type"):
        C45Classifier().fit("t.parquet", "y")


@pytest.mark.parametrize(
    "column",
    [
        pa.array([(1, 1, 1)] * 20, pa.month_day_nano_interval()),
        pa.array([[1]] * 20, pa.list_view(pa.int8())),
        pa.array([[("a", 1)]] * 20, pa.map_(pa.string(), pa.decimal256(50, 1))),
    ],
    ids=["interval", "list view", "map"],
)
def test_an_unused_column_that_polars_cannot_hold(column):
    table = SIMPLE.to_arrow().append_column("v", column)
    with pa.ipc.new_file("t.arrow", table.schema) as file:
        file.write_table(table)
    for given in (table, "t.arrow"):
        assert C45Classifier(ignore=["v"]).fit(given, "y").score(given, "y") == 1
        with pytest.raises(ValueError, match="column 'v' has the unsupported type"):
            C45Classifier().fit(given, "y")


def test_an_iceberg_table_names_its_reader():
    SIMPLE.write_parquet("t/data/0.parquet", mkdir=True)
    Path("t/metadata").mkdir()
    Path("t/metadata/v1.metadata.json").write_text("{}")
    with pytest.raises(ValueError, match=r"Iceberg.*polars\.scan_iceberg"):
        read_table("t")
    for part in ("t/data", "t/**/*.parquet"):
        with pytest.warns(UserWarning, match=r"polars\.scan_iceberg"):
            assert read_table(part).height == 20
