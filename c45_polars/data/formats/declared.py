"""Typing the cells of a file that declares its columns, as ARFF and .names files do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from c45_polars.data.formats.dates import parse_dates


@dataclass(frozen=True)
class Declared:
    name: str
    kind: str  # "number", "text", "categories", "date" or "ignored"
    categories: tuple[str, ...] = ()
    date_formats: tuple[str, ...] = ()
    ordered: bool = False


def _typed(column: Declared, cells: pl.Series) -> pl.Series:
    if column.kind == "number":
        return cells.cast(pl.Float64, strict=False)
    if column.kind == "categories":
        return cells.cast(pl.Enum(list(dict.fromkeys(column.categories))), strict=False)
    if column.kind == "date":
        return max(
            (parse_dates(cells, own) for own in column.date_formats), key=lambda parsed: parsed.count()
        )
    return cells


def declared_frame(
    path: Path, columns: list[Declared], rows: Sequence[Sequence[str | None]], lines: list[int]
) -> pl.DataFrame:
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
            try:
                frame[column.name] = _typed(column, cells)
            except ValueError as error:
                raise ValueError(f"{path}: in {column.name!r}, {error}") from error
            for bad in (frame[column.name].is_null() & cells.is_not_null()).arg_true().head(1):
                what = "one of its declared values" if column.categories else f"a {column.kind} as declared"
                raise ValueError(
                    f"{path}, line {lines[bad]}: {column.name!r} holds {cells[bad][:60]!r}, "
                    f"which is not {what}"
                )
    return pl.DataFrame(frame)
