"""Finding the table in rows of cells: its header, and the rows below it."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import polars as pl
import pyarrow as pa

from c45_kernels.layout import Array
from c45_polars.data.formats.cells import Cells, Written, from_arrow
from c45_polars.data.formats.options import Reading, option
from c45_polars.data.schema import is_text

Lines = range | Array
Row = tuple[int, Sequence[str]]  # a line number, and the cells that start there
HEAD = 60  # rows in which the header is looked for
_BATCH_CELLS = 1_000_000  # held as Python objects at a time
_COMPARED_ROWS = 1000  # with the header, to see whether it is one
_TOTAL = re.compile(r"\s*(grand |sub)?(totals?|sum)\W*", re.IGNORECASE)
_MOST_FURTHER_HEADERS = 3
_MANY_FIGURES = 8  # distinct; with fewer, one word above them may well be a category
_FIGURE = re.compile(r"(?i)\W*[0-9][\W0-9]*(e[+-]?[0-9]+)?|[+-]?(inf|infinity|nan)")  # a number, date or time
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?")


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_start(where: str, head: list[Row], reading: Reading, notes: list[str], spaced: bool = False) -> Row:
    """The table's first row. Rows above it that fill at most half the columns are a title.

    If spaces separate, so is a row of any other number of words, unless numbers follow it directly.
    """
    rows = [row for row in head if filled(row[1])]
    if not rows:
        raise ValueError(f"{where} is empty")
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    width = min(usual, max(filled(cells) for _, cells in rows))
    words = Counter(filled(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    for index, (line, cells) in enumerate(rows):
        is_last_misfit = index + 1 < len(rows) and filled(rows[index + 1][1]) == words
        is_above_data = is_last_misfit and any(map(_NUMBER.fullmatch, rows[index + 1][1]))
        if spaced and filled(cells) != words and not is_above_data and not all(map(_NUMBER.fullmatch, cells)):
            continue
        if 2 * filled(cells) > width or (len(cells) == usual and reading.has_header is False):
            if index > 0:
                notes.append(f"the table starts on line {line}")
            return line, cells
    return rows[0]


def wrong_width(where: str, line: int, count: int, width: int) -> ValueError:
    return ValueError(f"{where}, line {line}: {count} cells, but the table has {width} columns")


def _are_blank(cells: pa.ChunkedArray) -> pl.Series:
    return (from_arrow(cells).str.strip_chars() == "").fill_null(True)


class Grid:
    """The rows that are not blank, gathered a batch at a time, and their line numbers."""

    def __init__(self) -> None:
        self.batches: list[pa.Table] = []
        self._lines: list[Lines] = []

    def add(self, batch: pa.Table, lines: Lines) -> None:
        blank = pl.repeat(True, len(batch), eager=True)
        for column in batch.itercolumns():
            blank &= _are_blank(column)
            if not blank.any():
                break
        if blank.any():
            batch, lines = batch.filter((~blank).to_arrow()), np.asarray(lines)[~blank.to_numpy()]
        self.batches.append(batch)
        self._lines.append(lines)

    def add_rows(self, rows: Iterable[Row], width: int) -> None:
        rows, names = iter(rows), [str(index) for index in range(width)]
        while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
            lines, cells = zip(*batch, strict=True)
            columns = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
            self.add(pa.table(columns, names), np.array(lines))

    def line_of(self, row: int) -> int:
        for lines in self._lines:
            if row < len(lines):
                return int(lines[row])
            row -= len(lines)
        raise IndexError(row)


def _reads_as_data(names: list[str], columns: list[pa.ChunkedArray]) -> bool:
    """Whether the supposed header is like the rows below it."""
    below = [
        [cell.strip() for cell in column[:_COMPARED_ROWS].to_pylist() if cell is not None]
        for column in columns
    ]
    numeric = [
        n
        for n, cells in zip(names, below, strict=True)
        if n and 2 * sum(bool(_NUMBER.fullmatch(c)) for c in cells) > len(cells)
    ]
    recurring = sum(name in cells for name, cells in zip(names, below, strict=True) if name)
    return 2 * recurring > len(names) or (bool(numeric) and all(map(_NUMBER.fullmatch, numeric)))


def _further_header_rows(names: list[str], columns: list[pa.ChunkedArray], reading: Reading) -> int:
    """How many of the first rows have words over columns of numbers, and nothing that recurs below them."""
    heads = []
    for name, column in zip(names, columns, strict=True):
        wanted, unknown = reading.wanted(name), ("", *reading.markers(name))
        is_free = name in reading.may_be_text or (wanted is not None and is_text(wanted))
        cells = [(cell or "").strip() for cell in column[:HEAD].to_pylist()]
        heads.append((is_free, ["" if cell in unknown else cell for cell in cells]))
    for count in range(1, _MOST_FURTHER_HEADERS + 1):
        under_words, over_categories = [], 0
        for is_free, cells in heads:
            top, rest = set(cells[:count]) - {""}, [cell for cell in cells[count:] if cell]
            is_numeric = not is_free and len(rest) > 1 and all(map(_FIGURE.fullmatch, rest))
            if top.intersection(rest) or (is_numeric and any(map(_FIGURE.fullmatch, top))):
                break
            if is_numeric and cells[count - 1]:
                under_words.append(rest)
            elif 0 < 4 * len(set(rest)) <= len(rest) and cells[count - 1]:
                over_categories += 1
        else:
            is_over_many = any(len(set(rest)) >= _MANY_FIGURES for rest in under_words)
            if under_words and (is_over_many or len(under_words) + over_categories > 1):
                return count
    return 0


def name_columns(where: str, grid: Grid, reading: Reading, notes: list[str], mark: str | None) -> Cells:
    """The grid starts with the header, if there is one."""
    table, line_of = pa.concat_tables(grid.batches), grid.line_of
    if reading.has_header is False:
        header_rows, names = 0, [""] * table.num_columns
    else:
        header_rows, names = 1, [(column[0].as_py() or "").strip() for column in table.columns]
    header_rows += reading.skip_rows or 0
    columns = table.slice(min(header_rows, len(table))).columns
    if reading.has_header is None and _reads_as_data(names, columns):
        raise ValueError(
            f"{where}, line {line_of(0)}: the header looks like a row of data, or appears again below. "
            f"Set {option('has_header')} to True, or to False (--no-has-header)"
        )
    if header_rows and reading.skip_rows is None and (count := _further_header_rows(names, columns, reading)):
        raise ValueError(
            f"{where}, line {line_of(1)}: this looks like a second header row, with words above numbers. "
            f"Set {option('skip_rows')} to {count} to drop what is not data, or to 0 to keep it. "
            f"If those words mean unknown, list them in {option('null_values')}"
        )
    if len(columns[0]) and _TOTAL.fullmatch(last := columns[0][-1].as_py() or ""):
        warnings.warn(
            f"{where}: the last row begins with {last!r}, but is read as a case like any other", stacklevel=2
        )
    named = [
        (name or f"column_{index}", column)
        for index, (name, column) in enumerate(zip(names, columns, strict=True))
        if name or not _are_blank(column).all()
    ]
    if not named:
        raise ValueError(f"{where} is empty")
    name, times = Counter(name for name, _ in named).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{where}, line {line_of(0)}: the column name {name!r} appears {times} times")
    return Cells(where, Written(dict(named)), lambda row: line_of(row + header_rows), reading, notes, mark)
