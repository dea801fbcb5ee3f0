"""Spreadsheets."""

import datetime as dt
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from c45_polars.data.formats import durations
from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.footnotes import TAIL, first_note
from c45_polars.data.formats.grid import HEAD, Grid, Row, filled, find_start, name_columns
from c45_polars.data.formats.options import Reading, option
from c45_polars.data.formats.sheet_size import check_extent, check_unpacked_size


def _text(value: Any, mark: str) -> str:
    """A number gets the decimal mark that the cells of text will be read with."""
    if isinstance(value, float):  # 1.234 gets a fourth decimal, so that it cannot be taken for thousands
        text = repr(value).removesuffix(".0")
        if text[-4:-3] == "." and "e" not in text:
            text += "0"
        return text.replace(".", mark)
    return durations.as_text(value) if isinstance(value, dt.timedelta) else str(value)


def _rows(sheet: Any, mark: str) -> Iterator[Row]:
    """The rows that hold something, from column A on."""
    if sheet.start is None:
        return
    for line, values in enumerate(sheet.iter_rows(), 1):
        if values.count("") < len(values):
            margin = [""] * (sheet.end[1] + 1 - len(values))
            yield line, [*margin, *(_text(value, mark) for value in values)]


def _without_notes(rows: Iterator[Row], width: int, notes: list[str]) -> Iterator[Row]:
    held: deque[Row] = deque()
    for row in rows:
        held.append(row)
        if len(held) > TAIL:
            yield held.popleft()
    first = first_note([row for row in held if filled(row[1])], width)
    if first is not None:
        notes.append(f"notes from line {first} on are left out")
    yield from (row for row in held if first is None or row[0] < first)


def _choose_sheet(path: Path, book: Any, reading: Reading, notes: list[str]) -> str:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = ", ".join(map(repr, book.sheet_names))
    if reading.sheet_name is not None:
        if reading.sheet_name not in book.sheet_names:
            raise ValueError(f"{path} has no sheet {reading.sheet_name!r}, only {names}")
        return reading.sheet_name
    visible: list[str] = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if not visible:
        raise ValueError(f"{path} has no visible worksheet: set {option('sheet_name')} to one of {names}")
    if len(visible) > 1:
        notes.append(
            f"sheet {visible[0]!r}, the first of {len(visible)}; choose another with {option('sheet_name')}"
        )
    return visible[0]


def read_sheet(path: Path, reading: Reading, notes: list[str]) -> Cells:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise ValueError(f"reading {path} needs the extra 'excel': pip install python-calamine") from None
    check_unpacked_size(path)
    try:
        with CalamineWorkbook.from_path(path) as book:
            name = _choose_sheet(path, book, reading, notes)
            check_extent(path, name)
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise ValueError(f"cannot read {path}: {error}") from error
    where = f"{path}, sheet {name!r}"
    mark = "," if reading.decimal_comma else "."
    first, cells = find_start(where, list(islice(_rows(sheet, mark), HEAD)), reading, notes)
    rows = (row for row in _rows(sheet, mark) if row[0] >= first)
    grid = Grid()
    grid.add_rows(_without_notes(rows, len(cells), notes), len(cells))
    return name_columns(where, grid, reading, notes, ".")
