"""`read_table`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from c45_polars.data.formats.options import Reading
from c45_polars.data.schema import require_columns
from c45_polars.data.sources import open_source, reporting


def read_table(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal_comma: bool | None = None,
    null_values: str | Sequence[str] | None = None,
    has_header: bool | None = None,
    encoding: str | None = None,
    sheet_name: str | None = None,
    date_format: str | None = None,
    schema_overrides: Mapping[str, Any] | None = None,
) -> pl.DataFrame:
    """A frame from CSV, TSV, Excel, Parquet, Arrow, ARFF or .names files.

    What is left as None is worked out from the file. Where the file is ambiguous, a ValueError names
    the column and the option that settles it. docs/files.md has the details.
    """
    types = dict(pl.Schema(schema_overrides or {}))
    reading = Reading(
        separator=separator,
        decimal_comma=decimal_comma,
        null_values=null_values,
        has_header=has_header,
        encoding=encoding,
        sheet_name=sheet_name,
        date_format=date_format,
        types=types,
    )
    source = open_source(os.fspath(path), reading)
    require_columns(types, source.names, "in schema_overrides,")
    columns = zip(source.names, source.read(source.names)[0], strict=True)
    with reporting(source.what):
        return pl.DataFrame({name: column.cast(types.get(name, column.dtype)) for name, column in columns})
