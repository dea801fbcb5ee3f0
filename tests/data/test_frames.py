"""Tables from pandas, SciPy, Arrow and plain Python."""

import dataclasses
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from c45_polars import C45Classifier, ID3Classifier, load, read_table

AGE = np.arange(1, 121)
BANDS = pd.Series(pd.cut(AGE, [0, 5, 18, 100, 120]))


@pytest.mark.parametrize("dtype", ["category", "interval", object])
def test_intervals_are_categories_in_their_own_order(dtype, tmp_path):
    frame = pd.DataFrame({"band": BANDS.astype(dtype)})
    C45Classifier(categorical=["band"]).fit(frame, AGE > 18).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    tests = [line.split(":")[0] for line in model.to_text().splitlines()]
    assert tests == ["band = (0, 5]", "band = (5, 18]", "band = (18, 100]", "band = (100, 120]"]
    assert model.predict(frame[::-7]).tolist() == (AGE > 18)[::-7].tolist()
    assert C45Classifier(ordered=["band"]).fit(frame, AGE > 18).to_text().startswith("band <= (5, 18]: ")


def test_intervals_as_labels_and_with_gaps():
    labels = pd.cut(AGE, [10, 18, 120])
    with pytest.warns(UserWarning, match="dropped 10 of 120 rows"):
        model = C45Classifier().fit(AGE[:, None] * 1.0, labels)
    assert model.predict([[12], [70]]).tolist() == ["(10, 18]", "(18, 120]"]


@pytest.mark.parametrize("dtype", ["period[Q]", "category", object])
def test_periods_are_categories(dtype):
    quarters = pd.Series(pd.PeriodIndex([None] + ["2024Q2", "2023Q4"] * 10, freq="Q")).astype(dtype)
    model = C45Classifier().fit(pd.DataFrame({"q": quarters}), ["a"] + ["a", "b"] * 10)
    assert [line.split(" (")[0] for line in model.to_text().splitlines()] == [
        "q = 2023Q4: b",
        "q = 2024Q2: a",
    ]


def test_a_zone_given_as_an_offset():
    frame = pd.DataFrame({"at": pd.date_range("2024-01-01T00:00+05:30", periods=120, freq="h")})
    model = C45Classifier().fit(frame, AGE > 18)
    assert model.score(frame.assign(at=frame["at"].dt.tz_convert("Asia/Tokyo")), AGE > 18) == 1


@pytest.mark.parametrize("levels", [["low", "mid", "high"], [30, 10, 20]])
def test_an_ordered_category_is_cut_in_its_order(levels):
    frame = pd.DataFrame({"g": pd.Categorical(levels[::-1] * 9, levels, ordered=True)})
    model = C45Classifier().fit(frame, ["b", "a", "a"] * 9)
    assert model.to_text() == f"g <= {levels[1]}: a (18)\ng > {levels[1]}: b (9)"
    assert C45Classifier(categorical=["g"]).fit(frame, ["b", "a", "a"] * 9).size_ == 3
    assert ID3Classifier().fit(frame, ["b", "a", "a"] * 9).size_ == 3


def test_an_ordered_dictionary_is_too_but_an_enum_is_not(tmp_path):
    levels = ["low", "mid", "high"]
    frame = pd.DataFrame({"g": pd.Categorical(levels[::-1] * 9, levels, True), "y": ["b", "a", "a"] * 9})
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=2)
    frame.to_feather(tmp_path / "t.arrow")
    expected = "g <= mid: a (18)\ng > mid: b (9)"
    for table in (pa.table(frame), tmp_path / "t.parquet", tmp_path / "t.arrow"):
        assert C45Classifier().fit(table, "y").to_text() == expected
    assert C45Classifier().fit(tmp_path / "t.parquet", "y", memory_limit="50MB").to_text() == expected
    enums = read_table(tmp_path / "t.parquet")
    assert enums["g"].dtype == pl.Enum(levels)
    enums.write_parquet(tmp_path / "enum.parquet")
    for table in (enums, enums.to_arrow(), tmp_path / "enum.parquet"):
        assert C45Classifier().fit(table, "y").size_ == 3


@pytest.mark.filterwarnings("ignore:column .* alone gives the class")
def test_records_are_rows():
    model = C45Classifier().fit([{"z": "k", "x": float(age)} for age in AGE], AGE > 18)
    case = dataclasses.make_dataclass("Case", ["x"])
    array = np.array([(0, 3), (0, 30)], [("w", int), ("x", float)])
    for rows in ([{"x": 3, "w": 0}, {"x": 30.5}], (case(3), case(30)), array):
        assert model.predict(rows).tolist() == [False, True]
    assert model.predict_proba([{"x": 3}, {}])[1] == pytest.approx([0.15, 0.85])


def test_ones_and_zeros_are_booleans(tmp_path):
    flags = pl.DataFrame({"f": [True, False] * 9, "y": [False, True] * 9})
    model, numeric = C45Classifier().fit(flags, "y"), C45Classifier().fit(flags.cast({"f": int}), "y")
    for dtype in (pl.UInt8, pl.Float32, pl.Boolean):
        flags.cast(dtype).write_csv(tmp_path / "t.csv")
        for table in (flags.cast(dtype), tmp_path / "t.csv"):
            assert model.score(table, "y") == numeric.score(table, "y") == 1
    assert model.predict_proba(np.array([[1.0], [np.nan]])).tolist() == [[1, 0], [0.5, 0.5]]
    with pytest.raises(ValueError, match="learned it as true or false"):
        model.predict(pl.DataFrame({"f": [0, 2]}))


def dense_cases():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 4)) * (rng.random((200, 4)) < 0.4)
    labels = values[:, 0] + values[:, 2] > 0
    values[::9, 2] = np.nan
    return values, labels


@pytest.mark.parametrize(
    "make",
    [
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
        sparse.lil_matrix,
        lambda values: pd.DataFrame(values).astype(pd.SparseDtype(float, 0)),
        lambda values: pd.DataFrame(values).astype(pd.SparseDtype(float, np.nan)),
    ],
)
def test_sparse_data_gives_the_dense_tree(make):
    values, labels = dense_cases()
    model, dense = C45Classifier().fit(make(values), labels), C45Classifier().fit(values, labels)
    assert model.to_text() == dense.to_text()
    np.testing.assert_array_equal(model.predict_proba(make(values)), dense.predict_proba(values))


def test_too_much_sparse_data_is_refused_before_it_is_made_dense():
    rows = 2_000_000
    column, labels = pd.arrays.SparseArray(np.zeros(rows), fill_value=0), np.arange(rows) % 2
    for table in (sparse.coo_array((rows, 101)), pd.DataFrame(dict.fromkeys(range(101), column))):
        tracemalloc.start()
        try:
            with pytest.raises(ValueError, match="202,000,000 cells; the limit is 200,000,000"):
                C45Classifier().fit(table, labels)
            assert tracemalloc.get_traced_memory()[1] < 50e6
        finally:
            tracemalloc.stop()
