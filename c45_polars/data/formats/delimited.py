"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import polars as pl

from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.grid import HEAD, Row, columns_of, find_start, name_columns
from c45_polars.data.formats.options import Reading
from c45_polars.data.formats.text import read_text

_SNIFFED = 8192  # characters
_LINE = re.compile(r".*\n|.+")


def _separator(text: str) -> str:
    from clevercsv import Detector

    end = text.find("\n", _SNIFFED)
    dialect = Detector().detect(text if end < 0 else text[:end], delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","


def _rows(path: Path, text: str, separator: str, first: int = 1) -> Iterator[Row]:
    lines = (match[0] for match in islice(_LINE.finditer(text), first - 1, None))
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {line}: a quoted cell is not closed as it should be ({error})"
        ) from error


def _regular_columns(text: str, separator: str, width: int) -> list[pl.Series] | None:
    """Polars' reading, which is fast but pads short rows and trips on stray quotes; None if it may have."""
    data, quoted, between = text.encode(), '"' in text, f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"\\n{between}]*)'
    if quoted and not pl.Series([text]).str.contains(f"\\A{cell}(?:[\\n{between}]{cell})*\\z").item():
        return None
    try:
        frame = pl.read_csv(data, has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if frame.width != width:
        return None
    if (frame[:, -1].str.strip_chars().fill_null("") == "").any():  # a row may be short or empty
        inside = (
            sum(column.str.count_matches(separator, literal=True).sum() for column in frame) if quoted else 0
        )
        empty = frame.select(pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "").any()).item()
        if empty or text.count(separator) - inside != frame.height * (width - 1):
            return None
    return frame.get_columns()


def read_delimited(path: Path, reading: Reading, notes: list[str]) -> Cells:
    text = read_text(path, reading.encoding, notes)
    separator = reading.separator or _separator(text)
    notes += [f"separator {separator!r}"] * (separator != ",")
    filled = (row for row in _rows(path, text, separator) if "".join(row[1]).strip())
    first, cells = find_start(str(path), list(islice(filled, HEAD)), reading, notes)
    width = len(cells)
    while width > 1 and reading.has_header is not False and not cells[width - 1].strip():
        width -= 1  # a separator at the end of the header

    def carefully() -> tuple[list[pl.Series], list[int]]:
        return columns_of(str(path), _rows(path, text, separator, first), width)

    body = text.split("\n", first - 1)[-1]
    columns = (
        _regular_columns(body[:-1] if body.endswith("\n\n") else body, separator, width) or carefully()[0]
    )
    mark = None if separator == ";" else "."
    return name_columns(str(path), columns, lambda row: carefully()[1][row], reading, notes, mark)
