"""MySQL 8 and MariaDB."""

import datetime as dt
import re
from collections.abc import Sequence

import polars as pl

from c45_polars.data.schema import Attribute, is_text
from c45_polars.export.sql.dialects.base import Dialect, is_short
from c45_polars.export.sql.layout import Line, Lines, enclosed, filled, indented

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_BACKSLASH = "CONVERT(X'5C' USING utf8mb4)"
_ROW = "/*!80019 ROW */"  # MySQL reads the word, which it needs in VALUES; MariaDB skips it, as it must
_MOST_UNITED = 500  # rows in a UNION ALL, each of which takes MySQL about 20 kB to parse
_BAD_NAME = re.compile(r"^\s|\s\Z|[\U00010000-\U0010ffff]")


class MySQL(Dialect):
    name = "MySQL"
    most_columns = 1000
    most_digits = 65
    longest_name = 64
    nesting = 100
    most_levels = 990  # at 1,000, MySQL stops with an error, and MariaDB with a part of the answer
    has_values = False  # the two spell it differently
    has_dates = True
    has_zones = False
    has_infinity = False
    has_intervals = False
    rereads_steps = True
    fence = "LIMIT 18446744073709551615"
    double_type = "DOUBLE"
    whole_type = "SIGNED"

    def quoted(self, name: str) -> str:
        if _BAD_NAME.search(name):
            raise ValueError(
                f"MySQL cannot have the name {name!r}, with a space at either end or a character past U+FFFF"
            )
        return "`" + name.replace("`", "``") + "`"

    def folded(self, name: str) -> bytes:
        return name.lower().encode()

    def text(self, value: str) -> str:
        """With no backslash, whose meaning depends on sql_mode."""
        parts = [Dialect.text(self, part) for part in value.split("\\")]
        return parts[0] if len(parts) == 1 else f"CONCAT({f', {_BACKSLASH}, '.join(parts)})"

    def compared_double(self, value: float) -> str:
        return repr(value).removesuffix(".0") if is_short(value) else self.double(value)

    def temporal_label(self, text: str, kind: str) -> str:
        if kind != "TIMESTAMPTZ":
            return super().temporal_label(text, kind)
        return f"FROM_UNIXTIME({(dt.datetime.fromisoformat(text) - _EPOCH).total_seconds():.6f})"

    def constants(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        if len(rows) <= _MOST_UNITED:
            return super().constants(name, columns, rows)
        *others, last = (f"  {_ROW}({', '.join(row)})" for row in rows)
        return [f"{name} ({', '.join(columns)}) AS (VALUES", *(f"{line}," for line in others), last, ")"]

    def exact_text(self, column: str) -> str:
        """Bytes, because even the `_bin` collations ignore trailing spaces."""
        return f"CAST(CONVERT({column} USING utf8mb4) AS BINARY)"

    def exact_text_constant(self, value: str) -> str:
        return f"CAST({self.text(value)} AS BINARY)" if "\\" in value else self.text(value)

    def value(self, column: str, attribute: Attribute) -> str:
        """Text is cut just past the longest category, because a join cannot index text of any length."""
        value = super().value(column, attribute)
        if not is_text(attribute.dtype):
            return value
        longest = max((len(category.encode()) for category in attribute.values), default=0)
        return f"LEFT({value}, {longest + 1})"

    def printed(self, column: str) -> str:
        """A FLOAT's text has 6 digits. A view's computed DOUBLE stays as it is, as its text may be cut."""
        text = f"CONCAT({column})"
        return f"IF({text} = CONCAT({column} * 1e0), {column}, {self.as_double(text)})"

    def instant(self, column: str, dtype: pl.DataType) -> str:
        if dtype == pl.Time:
            return f"TIME_TO_SEC({column}) DIV 1 * 1000000 + MICROSECOND({column})"
        if getattr(dtype, "time_zone", None):
            return f"UNIX_TIMESTAMP({column}) * 1000000"
        return f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {column})"

    def numeric(self, column: str, whole: bool) -> str:
        """There is no NaN."""
        return column if whole else self.as_double(column)

    def chosen(self, place: str, values: Sequence[str]) -> Lines:
        return [Line(f"CAST(ELT({place},"), *indented(enclosed("", filled(values), ") AS DOUBLE)"))]

    def same(self, left: str, right: str) -> str:
        return f"{left} <=> {right}"
