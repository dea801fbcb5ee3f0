"""BigQuery's GoogleSQL."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

import polars as pl

from c45_polars.export.sql.dialects.base import Dialect, backslashed

_NOT_IN_COLUMNS = re.compile(r"""[!"$()*,./;?@[\\\]^`{}~]""")
_TYPES = {"TIMESTAMP": "DATETIME", "TIMESTAMPTZ": "TIMESTAMP"}


class BigQuery(Dialect):
    name = "BigQuery"
    most_columns = 10_000
    most_digits = 38
    most_bytes = 1_000_000
    longest_name = 300
    nesting = 20
    most_levels = 490  # it stops a recursion at 500
    has_dates = True
    has_intervals = False
    double_type = "FLOAT64"
    whole_type = "INT64"
    text_type = "STRING"

    def quoted(self, name: str) -> str:
        if found := _NOT_IN_COLUMNS.search(name):
            raise ValueError(f"BigQuery cannot have the character {found[0]!r} in the name {name!r}")
        return backslashed(name, "`")

    def text(self, value: str) -> str:
        return backslashed(value)

    def compared_double(self, value: float) -> str:
        return repr(value) if math.isfinite(value) else self.double(value)

    def exact(self, value: int | Decimal) -> str:
        """A number with a point would be a double."""
        digits = super().exact(value)
        return digits if "." not in digits and -(2**63) <= value < 2**63 else f"BIGNUMERIC '{digits}'"

    def temporal_label(self, text: str, kind: str) -> str:
        return super().temporal_label(text, _TYPES.get(kind, kind))

    def constants(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        """An array, because there is no VALUES, and a long UNION is too complex to plan."""
        first = [f"{cell} AS {column}" for cell, column in zip(rows[0], columns, strict=True)]
        *others, last = (f"  STRUCT({', '.join(row)})" for row in [first, *rows[1:]])
        return [f"{name} AS (SELECT * FROM UNNEST([", *(f"{line}," for line in others), last, "]))"]

    def exact_text(self, column: str) -> str:
        return f"COLLATE({super().exact_text(column)}, '')"

    def dated(self, column: str, dtype: pl.DataType) -> str:
        """A DATETIME cannot be compared with a TIMESTAMP, and a load may make either. The cast is in UTC."""
        if dtype == pl.Date:
            return column
        return f"CAST({column} AS {'TIMESTAMP' if getattr(dtype, 'time_zone', None) else 'DATETIME'})"

    def instant(self, column: str, dtype: pl.DataType) -> str:
        if dtype == pl.Time:
            return f"TIME_DIFF({column}, TIME '00:00:00', MICROSECOND)"
        if getattr(dtype, "time_zone", None):
            return f"UNIX_MICROS({self.dated(column, dtype)})"
        return f"DATETIME_DIFF(CAST({column} AS DATETIME), DATETIME '1970-01-01 00:00:00', MICROSECOND)"

    def numeric(self, column: str, whole: bool) -> str:
        """Adding 0 turns -0 into 0, which `same` would tell apart."""
        double = self.as_double(column)
        return f"IF(IS_NAN({double}), NULL, {column if whole else double} + 0)"

    def remainder(self, value: str, divisor: int) -> str:
        return f"MOD({value}, {divisor})"

    def contains(self, text: str, part: str) -> str:
        return f"STRPOS({text}, {part}) > 0"

    def same(self, left: str, right: str) -> str:
        """An outer join wants an equality."""
        return f"TO_JSON_STRING({left}) = TO_JSON_STRING({right})"

    def packed(self, alias: str) -> str:
        return alias
