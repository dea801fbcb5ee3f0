"""Snowflake."""

from collections.abc import Sequence

import polars as pl

from c45_polars.export.sql.dialects.base import Dialect, backslashed, derived_values, is_short

_TYPES = {"TIMESTAMP": "TIMESTAMP_NTZ", "TIMESTAMPTZ": "TIMESTAMP_TZ"}


class Snowflake(Dialect):
    name = "Snowflake"
    most_columns = 2000
    most_digits = 38
    longest_name = 255
    nesting = 20
    most_levels = 90  # an account may stop a recursion at 100
    lists_recursive_columns = True
    has_dates = True
    has_intervals = False
    double_type = "DOUBLE"
    text_type = "VARCHAR"

    def text(self, value: str) -> str:
        return backslashed(value)

    def double(self, value: float) -> str:
        """From text, because a number is fixed-point even with an exponent."""
        return f"'{value!r}'::DOUBLE"

    def compared_double(self, value: float) -> str:
        return repr(value).removesuffix(".0") if is_short(value) else self.double(value)

    def temporal_label(self, text: str, kind: str) -> str:
        return f"{self.text(text)}::{_TYPES.get(kind, kind)}"

    def constants(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        return derived_values(name, columns, rows)

    def exact_text(self, column: str) -> str:
        return f"COLLATE({super().exact_text(column)}, '')"

    def instant(self, column: str, dtype: pl.DataType) -> str:
        if dtype == pl.Time:
            return f"DATEDIFF(MICROSECOND, '00:00:00'::TIME, {column})"
        moment = f"{column}::TIMESTAMP_NTZ" if dtype == pl.Date else column
        return f"DATE_PART(EPOCH_MICROSECOND, {moment})"
