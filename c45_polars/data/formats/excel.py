"""Spreadsheets."""

from pathlib import Path
from typing import Any

from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.grid import HEAD, Row, columns_of, find_start, name_columns
from c45_polars.data.formats.options import Reading, option


def _text(value: Any) -> str:
    if isinstance(value, float):  # 1.234 gets a fourth decimal, so that it cannot be taken for thousands
        text = repr(value).removesuffix(".0")
        return text + "0" * (text[-4:-3] == "." and "e" not in text)
    return str(value)


def read_sheet(path: Path, reading: Reading, notes: list[str]) -> Cells:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise ValueError(f"reading {path} needs the extra 'excel': pip install python-calamine") from None
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            name = names[0] if reading.sheet_name is None else reading.sheet_name
            if name not in names:
                raise ValueError(f"{path} has no sheet {name!r}, only {', '.join(map(repr, names))}")
            values = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"cannot read {path}: {error}") from error
    if reading.sheet_name is None and len(names) > 1:
        notes.append(f"sheet {name!r}, the first of {len(names)}; choose another with {option('sheet_name')}")
    where = f"{path}, sheet {name!r}"
    rows: list[Row] = [
        (line, list(map(_text, row))) for line, row in enumerate(values, 1) if any(cell != "" for cell in row)
    ]
    first, cells = find_start(where, rows[:HEAD], reading, notes)
    columns, lines = columns_of(where, (row for row in rows if row[0] >= first), len(cells))
    return name_columns(where, columns, lines.__getitem__, reading, notes, ".")
