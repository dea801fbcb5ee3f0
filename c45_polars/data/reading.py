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
    skip_rows: int | None = None,
    encoding: str | None = None,
    sheet_name: str | None = None,
    date_format: str | None = None,
    schema_overrides: Mapping[str, Any] | None = None,
) -> pl.DataFrame:
    r"""Read a CSV, TSV, Excel, Parquet, Arrow, ARFF or .names file as `fit` would.

    What is left as None is worked out from the file.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or glob of Parquet files.
    separator : str, default=None
        The character between cells; " " for any run of spaces and tabs.
    decimal_comma : bool, default=None
        Whether 1,234 is a little over one.
    null_values : str or list of str, default=None
        Cells that mean unknown, in place of "?" and "NA". An empty cell always does.
    has_header : bool, default=None
        Whether the first row names the columns.
    skip_rows : int, default=None
        Rows to drop under the header, such as a row of units. 0 keeps a row that looks like one.
    encoding : str, default=None
        Such as "cp1250".
    sheet_name : str, default=None
        The sheet of a workbook; by default, the first visible one.
    date_format : str, default=None
        Such as "%d/%m/%Y".
    schema_overrides : dict, default=None
        `{column: type}`, with Polars or Python types.

    Returns
    -------
    polars.DataFrame
        The whole table.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message names the column, and any option that settles
        it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from c45_polars import read_table
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "days.csv")
    ...     _ = path.write_text("rain;play\n0,5;yes\n?;no\n")
    ...     days = read_table(path)
    >>> days.rows()
    [(0.5, 'yes'), (None, 'no')]
    """
    types = dict(pl.Schema(schema_overrides or {}))
    reading = Reading(
        separator=separator,
        decimal_comma=decimal_comma,
        null_values=null_values,
        has_header=has_header,
        skip_rows=skip_rows,
        encoding=encoding,
        sheet_name=sheet_name,
        date_format=date_format,
        types=types,
    )
    source = open_source(os.fspath(path), reading)
    require_columns(types, source.names, "in schema_overrides,")
    types = {name: pl.Enum(levels) for name, levels in source.ordered.items() if levels} | types
    columns = zip(source.names, source.read(source.names)[0], strict=True)
    with reporting(source.what):
        return pl.DataFrame({name: column.cast(types.get(name, column.dtype)) for name, column in columns})
