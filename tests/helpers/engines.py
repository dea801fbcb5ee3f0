"""Running a model's SQL on real databases. Each gives the output columns' rows, in the frame's order."""

import datetime as dt
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
from sklearn.base import is_regressor

from onnx_engine import on_onnx
from servers import postgres, run_on_mysql, run_on_spark

TABLE = 'my "t" --\''


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _outputs(cursor, frame):
    assert [column[0] for column in cursor.description][: frame.width + 1] == [*frame.columns, "prediction"]
    return [row[frame.width :] for row in sorted(cursor.fetchall(), key=lambda row: row[0])]


def on_duckdb(model, frame):
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'Asia/Kolkata'")
        database.register("frame", frame.to_arrow()).execute(f"CREATE TABLE {_quoted(TABLE)} AS FROM frame")
        return _outputs(database.execute(model.to_sql(TABLE)), frame)


def on_sqlite(model, frame):
    def stored(value):
        if isinstance(value, dt.timedelta):
            return value // value.resolution
        return (
            str(value)
            if isinstance(value, dt.date | dt.time)
            else float(value)
            if isinstance(value, Decimal)
            else value
        )

    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {_quoted(TABLE)} ({', '.join(map(_quoted, frame.columns))})")
        marks = ", ".join("?" * frame.width)
        database.executemany(
            f"INSERT INTO {_quoted(TABLE)} VALUES ({marks})", [list(map(stored, r)) for r in frame.rows()]
        )
        return _outputs(database.execute(model.to_sql(TABLE, "sqlite")), frame)


def _postgres_type(dtype):
    named = {
        pl.Float32: "real",
        pl.Float64: "float8",
        pl.Boolean: "boolean",
        pl.Date: "date",
        pl.Time: "time",
    }
    named |= {pl.Int64: "bigint", pl.Duration: "interval", pl.Datetime: "timestamp"}
    return named.get(type(dtype), "numeric" if dtype.is_numeric() else "text") + "tz" * bool(
        getattr(dtype, "time_zone", 0)
    )


def on_postgres(model, frame):
    with postgres("-c TimeZone=Asia/Kolkata") as database:
        columns = ", ".join(
            f"{_quoted(name)} {_postgres_type(dtype)}" for name, dtype in frame.schema.items()
        )
        database.execute(f"CREATE TEMPORARY TABLE {_quoted(TABLE)} ({columns})")
        with database.cursor().copy(f"COPY {_quoted(TABLE)} FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)
        return _outputs(database.execute(model.to_sql(TABLE, "postgres")), frame)


def outputs_of(names, rows, frame):
    assert names[: frame.width + 1] == [*frame.columns, "prediction"]
    return [row[frame.width :] for row in sorted(rows, key=lambda row: row[0])]


def on_mysql(model, frame):
    return outputs_of(*run_on_mysql(model.to_sql(TABLE, "mysql"), TABLE, frame), frame)


def on_spark(model, frame):
    return outputs_of(*run_on_spark(model.to_sql(TABLE, "spark"), TABLE, frame), frame)


def on_polars(model, frame, native=True):
    if is_regressor(model):
        return frame.lazy().select(model.to_polars(native=native)).collect(engine="streaming").rows()
    both = frame.lazy().select(model.to_polars(native=native), shares=model.to_polars(True, native=native))
    assert list(both.collect_schema()["shares"].to_schema()) == [
        f"p_{label}" for label in model.model_.classes.values.sort()
    ]
    return both.unnest("shares").collect(engine="streaming").rows()


def on_polars_kernels(model, frame):
    return on_polars(model, frame, native=False)


ENGINES = {
    "polars": on_polars,
    "polars kernels": on_polars_kernels,
    "onnx": on_onnx,
    "duckdb": on_duckdb,
    "sqlite": on_sqlite,
    "postgres": on_postgres,
    "mysql": on_mysql,
    "spark": on_spark,
}


def on_engines(cases, spark):
    """Pairs of an engine and a case. Spark takes a second for a query, so it gets only this slice of them."""
    return [(engine, case) for engine in ENGINES for case in (cases[spark] if engine == "spark" else cases)]


def assert_agrees(engine, model, frame):
    rows = ENGINES[engine](model, frame.with_row_index("place").cast({"place": pl.Int64}))
    if is_regressor(model):
        expected = model.predict(frame)
        np.testing.assert_allclose(
            np.array(rows, float), expected[:, None], rtol=1e-9, atol=1e-12 * abs(expected).max()
        )
        return
    np.testing.assert_allclose(
        np.array([row[1:] for row in rows], float), model.predict_proba(frame), atol=1e-9, rtol=0
    )
    assert [row[0] for row in rows] == model.predict(frame).tolist()
