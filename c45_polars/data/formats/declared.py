"""Typing the cells of a file that declares its columns, as ARFF and .names files do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
import pyarrow as pa

from c45_polars.data.formats.cells import Cells, Written
from c45_polars.data.formats.dates import parse_dates
from c45_polars.data.formats.java_dates import JavaDates
from c45_polars.data.formats.markers import without_markers
from c45_polars.data.formats.options import Reading
from c45_polars.data.schema import is_text, require_columns


@dataclass(frozen=True)
class Declared:
    name: str
    kind: str  # "number", "text", "categories", "date" or "ignored"
    categories: tuple[str, ...] = ()
    date_formats: tuple[str, ...] = ()
    ordered: bool = False
    java_dates: JavaDates | None = None  # in place of `date_formats`


def _typed(column: Declared, cells: pl.Series) -> pl.Series:
    if column.kind == "number":
        return cells.cast(pl.Float64, strict=False)
    if column.kind == "categories":
        return cells.cast(pl.Enum(list(dict.fromkeys(column.categories))), strict=False)
    if column.java_dates is not None:
        return column.java_dates.parse(cells)
    if column.kind == "date":
        return max(
            (parse_dates(cells, own) for own in column.date_formats), key=lambda parsed: parsed.count()
        )
    return cells


def _as_declared(path: Path, column: Declared, cells: pl.Series, lines: list[int]) -> pl.Series:
    try:
        typed = _typed(column, cells)
    except ValueError as error:
        raise ValueError(f"{path}: in {column.name!r}, {error}") from error
    if typed.null_count() > cells.null_count():
        bad = (typed.is_null() & cells.is_not_null()).arg_true()[0]
        what = "one of its declared values" if column.categories else f"a {column.kind} as declared"
        raise ValueError(
            f"{path}, line {lines[bad]}: {column.name!r} holds {cells[bad][:60]!r}, which is not {what}"
        )
    return typed


def _as_wanted(
    path: Path, column: Declared, cells: pl.Series, lines: list[int], reading: Reading
) -> pl.Series:
    """A model or the user may want another type than the declared one. Then the cells are typed as in CSV."""
    typed, wanted = _as_declared(path, column, cells, lines), reading.wanted(column.name)
    if wanted is None or wanted == typed.dtype:
        return typed
    if is_text(wanted):
        return typed if is_text(typed.dtype) else cells
    if column.kind == "date" or (column.kind == "number" and not wanted.is_numeric()):
        return typed
    own = replace(reading, types={column.name: wanted}, numeric=())
    if column.kind == "number":
        own = replace(own, decimal_comma=False)
    written = Written({column.name: pa.chunked_array([cells.to_arrow()])})
    return Cells(str(path), written, lines.__getitem__, own, [], ".").column(column.name)


def declared_frame(
    path: Path,
    columns: list[Declared],
    rows: Sequence[Sequence[str | None]],
    lines: list[int],
    reading: Reading,
) -> pl.DataFrame:
    require_columns(reading.numeric, [column.name for column in columns], f"{path}: for --numeric,")
    name, times = Counter(column.name for column in columns).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{path}: the attribute {name!r} is declared {times} times")
    for line, row in zip(lines, rows, strict=True):
        if len(row) != len(columns):
            raise ValueError(f"{path}, line {line}: {len(row)} values, but {len(columns)} are declared")
    frame = {}
    for index, column in enumerate(columns):
        if column.kind != "ignored":
            cells = pl.Series([row[index] for row in rows], dtype=pl.String)
            cells = without_markers(
                cells, [*reading.given, *reading.unlearned(column.name, reading.remembered)]
            )
            frame[column.name] = _as_wanted(path, column, cells, lines, reading)
    return pl.DataFrame(frame)
