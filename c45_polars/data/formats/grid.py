"""Finding the table in rows of cells: its header, and the rows below it."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import polars as pl

from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.options import Reading, option

Row = tuple[int, Sequence[str]]  # a line number, and the cells that start there
HEAD = 60  # rows in which the header is looked for
_TOTAL = re.compile(r"\s*(grand |sub)?(totals?|sum)\W*", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?")


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_start(where: str, head: list[Row], reading: Reading, notes: list[str]) -> Row:
    """The table's first row. Rows above it that fill at most half the columns are a title."""
    rows = [row for row in head if _filled(row[1])]
    if not rows:
        raise ValueError(f"{where} is empty")
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    width = min(usual, max(_filled(cells) for _, cells in rows))
    for index, (line, cells) in enumerate(rows):
        if 2 * _filled(cells) > width or (len(cells) == usual and reading.has_header is False):
            notes += [f"the table starts on line {line}"] * (index > 0)
            return line, cells
    raise AssertionError("the fullest row is no title")


def columns_of(where: str, rows: Iterable[Row], width: int) -> tuple[list[pl.Series], list[int]]:
    """The rows that are not empty, as columns, and their line numbers."""
    kept, lines = [], []
    for line, cells in rows:
        if not "".join(cells).strip():
            continue
        if len(cells) < width or _filled(cells[width:]):
            raise ValueError(f"{where}, line {line}: {len(cells)} cells, but the table has {width} columns")
        kept.append(cells[:width])
        lines.append(line)
    return [pl.Series(column, dtype=pl.String) for column in zip(*kept, strict=True)], lines


def _reads_as_data(names: list[str], columns: list[pl.Series]) -> bool:
    """Whether the supposed header is like the rows below it."""
    below = [column.head(1000).drop_nulls().str.strip_chars().to_list() for column in columns]
    numeric = [
        n
        for n, cells in zip(names, below, strict=True)
        if n and 2 * sum(bool(_NUMBER.fullmatch(c)) for c in cells) > len(cells)
    ]
    recurring = sum(name in cells for name, cells in zip(names, below, strict=True) if name)
    return 2 * recurring > len(names) or (bool(numeric) and all(map(_NUMBER.fullmatch, numeric)))


def name_columns(
    where: str,
    columns: list[pl.Series],
    line_of: Callable[[int], int],
    reading: Reading,
    notes: list[str],
    mark: str | None,
) -> Cells:
    """`columns` start with the header, if there is one."""
    headed = reading.has_header is not False
    names = [(column[0] or "").strip() if headed else "" for column in columns]
    columns = [column[headed:].alias("") for column in columns]
    if reading.has_header is None and _reads_as_data(names, columns):
        raise ValueError(
            f"{where}, line {line_of(0)}: the header looks like a row of data, or appears again below. "
            f"Set {option('has_header')} to True, or to False (--no-has-header)"
        )
    if len(columns[0]) and _TOTAL.fullmatch(last := columns[0][-1] or ""):
        warnings.warn(
            f"{where}: the last row begins with {last!r}, but is read as a case like any other", stacklevel=2
        )
    named = [
        (name or f"column_{index}", column)
        for index, (name, column) in enumerate(zip(names, columns, strict=True))
        if name or column.str.strip_chars().str.len_bytes().sum()
    ]
    name, times = Counter(name for name, _ in named).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{where}, line {line_of(0)}: the column name {name!r} appears {times} times")
    return Cells(where, dict(named), lambda row: line_of(row + headed), reading, notes, mark)
