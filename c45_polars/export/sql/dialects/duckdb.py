"""DuckDB."""

import polars as pl

from c45_polars.export.sql.dialects.base import Dialect, is_short


class DuckDB(Dialect):
    name = "DuckDB"
    most_columns = 100_000
    nesting = 50
    has_dates = True
    keeps_order = True
    joined_list = 5
    materialized = "MATERIALIZED "
    double_type = "DOUBLE"

    def compared_double(self, value: float) -> str:
        return repr(value).removesuffix(".0") if is_short(value) else self.double(value)

    def exact_text(self, column: str) -> str:
        return f'CAST({column} AS TEXT) COLLATE "binary"'

    def nanoseconds(self, dtype: pl.DataType) -> bool:
        return dtype == pl.Time or dtype == pl.Datetime("ns")

    def instant(self, column: str, dtype: pl.DataType) -> str:
        return f"epoch_{'ns' if self.nanoseconds(dtype) else 'us'}({column})"

    def contains(self, text: str, part: str) -> str:
        return f"contains({text}, {part})"

    def packed(self, alias: str) -> str:
        return alias
