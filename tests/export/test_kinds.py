"""The Polars expression takes a column of another kind as `predict` does."""

import polars as pl
import pytest

from c45_polars import C45Classifier

NUMBERS = pl.int_range(40, eager=True)
DATES = (NUMBERS + 19_000).cast(pl.Date)
COLUMNS = {
    "whole": NUMBERS,
    "floats": NUMBERS / 2,
    "ones": NUMBERS // 20,
    "digits": (NUMBERS // 20).cast(pl.String),
    "categories": (NUMBERS // 20).cast(pl.String).cast(pl.Categorical),
    "flags": NUMBERS >= 20,
    "dates": DATES,
    "datetimes": DATES.cast(pl.Datetime),
    "zoned": DATES.cast(pl.Datetime).dt.replace_time_zone("UTC"),
    "durations": NUMBERS.cast(pl.Duration("ms")),
}


def fitted(learned):
    return C45Classifier().fit(pl.DataFrame({"x": COLUMNS[learned], "y": NUMBERS >= 20}), "y")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
@pytest.mark.parametrize("learned", COLUMNS)
def test_it_answers_or_refuses_as_predict_does(learned, engine):
    model = fitted(learned)
    for column in COLUMNS.values():
        query = column.to_frame("x").lazy().select(model.to_polars())
        try:
            expected = model.predict(column.to_frame("x")).tolist()
        except ValueError:
            with pytest.raises(pl.exceptions.PolarsError):
                query.collect(engine=engine)
        else:
            assert query.collect(engine=engine).to_series().to_list() == expected


def test_the_error_names_the_column_and_its_kind():
    with pytest.raises(pl.exceptions.PolarsError, match="x must be text"):
        COLUMNS["ones"].to_frame("x").select(fitted("digits").to_polars())


@pytest.mark.parametrize("empty", [pl.Series([None], dtype=pl.Int64), pl.Series([float("nan")])])
def test_an_empty_column_may_be_of_any_kind(empty):
    model, rows = fitted("digits"), empty.to_frame("x")
    assert rows.select(model.to_polars()).item() == model.predict(rows)[0]
