"""Database servers. A runner puts a frame in a table, and gives a query's column names and rows."""

import atexit
import datetime as dt
import functools
import importlib.util
import math
import os
import shutil
import tempfile
import uuid
import warnings
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import polars as pl
import psycopg
import pymysql
import pytest

_MYSQL_TYPES = {
    pl.Float32: "FLOAT",
    pl.Float64: "DOUBLE",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Time: "TIME(6)",
    pl.Datetime: "DATETIME(6)",
    pl.Duration: "BIGINT",
    pl.Int64: "BIGINT",
    pl.UInt64: "BIGINT UNSIGNED",
}

SPARK_SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    "spark.sql.session.timeZone": "Asia/Kolkata",
    # On a hundred rows, compiling a query takes far longer than running it.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.maxPlanStringLength": "100",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "1",
}


def _quoted(name):
    return "`" + name.replace("`", "``") + "`"


def _mysql_type(dtype):
    if getattr(dtype, "time_zone", None):
        return "TIMESTAMP(6) NULL"
    if type(dtype) in _MYSQL_TYPES:
        return _MYSQL_TYPES[type(dtype)]
    if dtype.is_numeric():
        return f"DECIMAL(65, {getattr(dtype, 'scale', 0)})"
    return "TEXT COLLATE utf8mb4_general_ci"  # which ignores letter case, accents and trailing spaces


def _mysql_value(value):
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, dt.timedelta):
        return value // value.resolution
    if isinstance(value, dt.datetime) and value.tzinfo:
        return value.astimezone(dt.UTC)
    return value


def postgres(options=""):
    if "C45_POSTGRES" not in os.environ:
        pytest.skip("needs PostgreSQL: set C45_POSTGRES to a connection string")
    return psycopg.connect(os.environ["C45_POSTGRES"], options=f"-c jit=off {options}")


def _mysql():
    if "C45_MYSQL" not in os.environ:
        pytest.skip("needs MySQL or MariaDB: set C45_MYSQL to mysql://user:password@host:port/database")
    url = urlsplit(os.environ["C45_MYSQL"])
    account = {"user": unquote(url.username), "password": unquote(url.password or "")}
    return pymysql.connect(
        host=url.hostname, port=url.port, database=url.path[1:], autocommit=True, **account
    )


@contextmanager
def own_mysql():
    """A connection to a new database. MySQL cannot read a temporary table twice in one query."""
    with _mysql() as database:
        name = f"c45_{uuid.uuid4().hex}"
        database.cursor().execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
        try:
            database.select_db(name)
            yield database
        finally:
            database.cursor().execute(f"DROP DATABASE {name}")


def run_on_mysql(query, table, frame, mode="DEFAULT"):
    with own_mysql() as database:
        cursor = database.cursor()
        columns = ", ".join(f"{_quoted(name)} {_mysql_type(dtype)}" for name, dtype in frame.schema.items())
        rows = ", ".join(database.escape(tuple(map(_mysql_value, row))) for row in frame.rows())
        cursor.execute("SET time_zone = '+00:00'")
        cursor.execute(f"CREATE TABLE {_quoted(table)} ({columns})")
        cursor.execute(f"INSERT INTO {_quoted(table)} VALUES {rows}")
        cursor.execute(f"SET time_zone = '+05:30', sql_mode = {mode}")
        cursor.execute(query)
        return [column[0] for column in cursor.description], list(cursor.fetchall())


@functools.cache
def spark():
    """One Java process for all the tests. It ends with Python."""
    if not (importlib.util.find_spec("pyspark") and shutil.which("java")):
        pytest.skip('needs Spark: install Java and the extra "test-spark"')
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return SparkSession.builder.config(map=SPARK_SETTINGS | {"spark.sql.warehouse.dir": folder}).getOrCreate()


def _spark_type(dtype):
    if dtype in (pl.Categorical, pl.Enum):
        return pl.String
    if dtype.is_unsigned_integer() or dtype == pl.Int128:
        return pl.Decimal(38, 0)
    return dtype


def run_on_spark(query, table, frame):
    frame = pl.DataFrame([column.cast(_spark_type(column.dtype)) for column in frame])
    with warnings.catch_warnings(action="ignore"):  # about the versions of pandas, and its own sockets
        spark().createDataFrame(frame.to_arrow()).createOrReplaceTempView(_quoted(table))
        result = spark().sql(query)
        return result.columns, [tuple(row) for row in result.collect()]
