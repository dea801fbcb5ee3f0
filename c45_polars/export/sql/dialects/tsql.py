"""SQL Server 2022 and Azure SQL."""

import re
import sys
from collections.abc import Sequence

import polars as pl

from c45_polars.export.sql.dialects.base import Dialect, derived_values, is_short

_TYPES = {"TIMESTAMP": "DATETIME2", "TIMESTAMPTZ": "DATETIMEOFFSET"}
_CONTINUATION = re.compile(r"(?<=\\)(?=[\r\n])")  # in text, a backslash and a line break would both vanish


class SQLServer(Dialect):
    name = "SQL Server"
    most_columns = 4096
    most_terms = 65_535  # error 8632
    most_digits = 38
    longest_name = 128
    nesting = 10
    recursive = "WITH"
    most_levels = 90  # it stops at 100, and a view cannot have the option that lifts this
    has_dates = True
    has_infinity = False
    has_intervals = False
    double_type = "FLOAT"

    def quoted(self, name: str) -> str:
        return "[" + name.replace("]", "]]") + "]"

    def folded(self, name: str) -> bytes:
        return name.lower().rstrip(" ").encode()

    def text(self, value: str) -> str:
        parts = ["N" + Dialect.text(self, part) for part in _CONTINUATION.split(value)]
        return parts[0] if len(parts) == 1 else f"CONCAT({', '.join(parts)})"

    def boolean(self, value: bool) -> str:
        return str(int(value))

    def double(self, value: float) -> str:
        return super().double(0.0 if abs(value) < sys.float_info.min else value)

    def exact_double(self, value: float) -> str:
        if 0 < abs(value) < sys.float_info.min:
            raise ValueError(f"the model holds the number {value}, which is too near 0 for SQL Server")
        return self.double(value)

    def compared_double(self, value: float) -> str:
        return repr(value).removesuffix(".0") if is_short(value) else self.exact_double(value)

    def temporal_label(self, text: str, kind: str) -> str:
        return f"CAST('{text}' AS {_TYPES.get(kind, kind)})"

    def constants(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        return derived_values(name, columns, rows)

    def exact_text(self, column: str) -> str:
        """Every collation ignores trailing spaces, so a bar follows them, and follows a trailing bar too."""
        text = f"CAST({column} AS NVARCHAR(MAX)) COLLATE Latin1_General_BIN2"
        return f"CASE WHEN {text} LIKE N'% ' OR {text} LIKE N'%|' THEN CONCAT({text}, N'|') ELSE {text} END"

    def exact_text_constant(self, value: str) -> str:
        return self.text(f"{value}|" if value.endswith((" ", "|")) else value)

    def instant(self, column: str, dtype: pl.DataType) -> str:
        if dtype == pl.Time:
            start = self.temporal_label("00:00:00", "TIME")
        elif getattr(dtype, "time_zone", None):
            start = self.temporal_label("1970-01-01 00:00:00+00:00", "TIMESTAMPTZ")
        else:
            start = self.temporal_label("1970-01-01 00:00:00", "TIMESTAMP")
        return f"DATEDIFF_BIG(MICROSECOND, {start}, {column})"

    def numeric(self, column: str, whole: bool) -> str:
        """There is no NaN."""
        return column if whole else self.as_double(column)

    def logarithm(self, value: str) -> str:
        return f"LOG({value})"

    def contains(self, text: str, part: str) -> str:
        return f"CHARINDEX({part}, {text}) > 0"
