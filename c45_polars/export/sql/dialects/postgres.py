"""PostgreSQL."""

import math

import polars as pl

from c45_polars.data.schema import Attribute, is_text
from c45_polars.export.sql.dialects.base import Dialect


class PostgreSQL(Dialect):
    name = "PostgreSQL"
    most_columns = 1600
    nesting = 50
    has_dates = True
    keeps_order = True
    materialized = "MATERIALIZED "
    fence = "OFFSET 0"
    double_type = "float8"

    def folded(self, name: str) -> bytes:
        return name.encode()[:63]

    def text(self, value: str) -> str:
        """An E string means the same whatever standard_conforming_strings is."""
        return "E" + super().text(value).replace("\\", "\\\\") if "\\" in value else super().text(value)

    def double(self, value: float) -> str:
        return f"{value!r}::float8" if 0 <= value < math.inf else f"'{value!r}'::float8"

    def compared_double(self, value: float) -> str:
        return repr(value).removesuffix(".0") if math.isfinite(value) else self.double(value)

    def exact_text(self, column: str) -> str:
        return f'CAST({column} AS TEXT) COLLATE "C"'

    def printed(self, column: str) -> str:
        """Only a `real` goes through text, which a setting can round. COALESCE sees through a domain."""
        is_real = f"pg_typeof(COALESCE({column}, NULL)) = 'real'::regtype"
        return f"CASE WHEN {is_real} THEN {column}::text::float8 ELSE {column}::float8 END"

    def value(self, column: str, attribute: Attribute) -> str:
        """Drivers give a `char(n)` with its padding. A cast to text strips that, and CONCAT keeps it."""
        if is_text(attribute.dtype) and any(category.endswith(" ") for category in attribute.values):
            column = f"CASE WHEN {column} IS NOT NULL THEN CONCAT({column}) END"
        return super().value(column, attribute)

    def instant(self, column: str, dtype: pl.DataType) -> str:
        return f"EXTRACT(EPOCH FROM {column}) * 1000000"

    def rounded(self, value: str) -> str:
        return f"CAST({value} AS BIGINT)"

    def same(self, left: str, right: str) -> str:
        """IS NOT DISTINCT FROM cannot be hashed, and would compare every pair of rows."""
        return f"ARRAY[{left}] = ARRAY[{right}]"

    def packed(self, alias: str) -> str:
        return alias

    def unpacked(self, row: str) -> str:
        return f"({row}).*"
