"""Snowflake, BigQuery and SQL Server, which the tests cannot start.

sqlglot parses the query, which is held to the vendor's documented limits, and DuckDB runs its translation.
"""

import re

import duckdb
import polars as pl
import sqlglot
from sqlglot import exp

LONGEST_NAME = {"snowflake": 255, "bigquery": 300, "tsql": 128}
LONGEST_LIST = 200_000  # Snowflake's, for VALUES and IN
BIGQUERY_BYTES = 1_000_000
BIGQUERY_NAME = re.compile(r"[\w\s\-&%=+:'<>#|]+")
SQL_SERVER_CASES = 10
SQL_SERVER_COLUMNS = 4096
SQL_SERVER_TERMS = 65_535

# Types that sqlglot translates to narrower ones, or to something else.
_SAME_TYPES = {
    "tsql": {exp.DataType.Type.FLOAT: "DOUBLE"},
    "bigquery": {exp.DataType.Type.BIGDECIMAL: "DECIMAL(38, 2)"},
    "snowflake": {},
}


def _cases_around(node):
    """Counting the functions that SQL Server rewrites as a CASE."""
    count = 0
    while node is not None:
        count += isinstance(node, exp.Case | exp.Coalesce | exp.Nullif)
        node = node.parent
    return count


def _assert_no_column_is_hidden(tree):
    """In BigQuery, a table's alias hides a column of that name. Only users' names are quoted."""
    for select in tree.find_all(exp.Select):
        sources = [own for own in select.find_all(exp.Table, exp.Subquery) if own.parent_select is select]
        columns = [own for own in select.find_all(exp.Column) if own.parent_select is select]
        bare = {own.name.lower() for own in columns if not own.table and own.this.args.get("quoted")}
        assert not bare & {own.alias_or_name.lower() for own in sources}


def _terms(select):
    return sum(1 for own in select.expressions for _ in own.find_all(exp.Column, exp.Literal, exp.National))


def assert_within_limits(query, tree, dialect):
    names = {name.this for name in tree.find_all(exp.Identifier)}
    assert max(map(len, names)) <= LONGEST_NAME[dialect]
    if dialect == "snowflake":
        assert all(len(own.expressions) <= LONGEST_LIST for own in tree.find_all(exp.Values, exp.In))
        for step in tree.find_all(exp.CTE):
            is_recursive = any(own.name == step.alias for own in step.find_all(exp.Table))
            assert step.alias_column_names or not is_recursive
    if dialect == "bigquery":
        _assert_no_column_is_hidden(tree)
        assert not any(step.alias_column_names for step in tree.find_all(exp.CTE))
        assert len(query.encode()) <= BIGQUERY_BYTES
        assert all(BIGQUERY_NAME.fullmatch(name) for name in names)
        assert not tree.find(exp.Values)
    if dialect == "tsql":
        assert max(map(_cases_around, tree.find_all(exp.Case)), default=0) <= SQL_SERVER_CASES
        assert max(len(own.expressions) for own in tree.find_all(exp.Select)) <= SQL_SERVER_COLUMNS
        assert max(map(_terms, tree.find_all(exp.Select))) <= SQL_SERVER_TERMS
        assert not tree.find(exp.Boolean)


def _for_duckdb(tree, dialect):
    """Mend what sqlglot leaves in a form that DuckDB lacks or takes otherwise."""
    for own in list(tree.find_all(exp.DataType)):
        if own.this in _SAME_TYPES[dialect]:
            own.replace(exp.DataType.build(_SAME_TYPES[dialect][own.this]))
    for own in list(tree.find_all(exp.JSONFormat)):  # BigQuery writes a null as text too
        own.replace(exp.func("COALESCE", own.copy(), exp.Literal.string("null")))
    for own in list(tree.find_all(exp.DateDiff)):
        if any(kind.is_type("time") for kind in own.expression.find_all(exp.DataType)):
            start, end = own.expression.find(exp.Cast), own.this.find(exp.Column)
            own.replace(exp.Anonymous(this="date_diff", expressions=[exp.Literal.string("us"), start, end]))
    if dialect == "tsql":
        tree.find(exp.With).set("recursive", True)
        for own in list(tree.find_all(exp.Collate)):
            own.replace(own.this)
        for own in list(tree.find_all(exp.National)):
            own.replace(exp.Literal.string(own.this))
    return tree.sql("duckdb", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)


def _without_nan(column):
    return column.alias("plain").fill_nan(None).alias(column.name)  # Polars takes some names for patterns


def _quoted(name):
    return exp.to_identifier(name, quoted=True).sql("duckdb")


def run_translated(dialect, query, table, frame):
    (tree,) = sqlglot.parse(query, dialect)
    assert_within_limits(query, tree, dialect)
    columns = [own.dt.total_microseconds() if own.dtype == pl.Duration else own for own in frame]
    if dialect == "tsql":
        columns = [_without_nan(own) if own.dtype.is_float() else own for own in columns]
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET TimeZone = 'Asia/Kolkata'")
        database.register("frame", pl.DataFrame(columns).to_arrow())
        # Polars' times have nanoseconds, which DuckDB's date_diff does not take.
        times = [own.name for own in columns if own.dtype == pl.Time]
        casts = ", ".join(f"CAST({_quoted(name)} AS TIME) AS {_quoted(name)}" for name in times)
        replaced = f"REPLACE ({casts})" if times else ""
        database.execute(f"CREATE TABLE {_quoted(table)} AS SELECT * {replaced} FROM frame")
        cursor = database.execute(_for_duckdb(tree, dialect))
        return [column[0] for column in cursor.description], cursor.fetchall()
