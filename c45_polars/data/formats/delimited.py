"""CSV and TSV, parsed by Arrow a block at a time."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.decoding import BLOCK_BYTES, line_at, read_utf8
from c45_polars.data.formats.footnotes import TAIL, first_note
from c45_polars.data.formats.grid import HEAD, Grid, Lines, Row, find_start, name_columns, wrong_width
from c45_polars.data.formats.options import Reading
from c45_polars.data.formats.quoting import Quoting
from c45_polars.data.formats.separators import find_separator
from c45_polars.team import thread_count

_BLOCK_BYTES_PER_COLUMN = 4096  # a wide table needs larger blocks, or each holds only a few rows
_LARGEST_BLOCK = 2**31 - 1  # Arrow's limit


def _parse(block: bytes, separator: str, width: int) -> tuple[pa.Table, dict[int, int]]:
    """The records that have `width` cells or none; and for each other record's index, its number of cells."""
    misfits: dict[int, int] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        misfits[row.number - 1] = row.actual_columns
        return "skip"

    names = [str(index) for index in range(width)]
    table = csv.read_csv(
        pa.BufferReader(block),
        # With threads, Arrow does not number the rows.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=min(len(block), _LARGEST_BLOCK)),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            check_utf8=False,
        ),
    )
    return table, misfits


def _is_blank(text: bytes, separator: str) -> bool:
    return all(cell.strip() in ("", '""') for cell in text.decode().split(separator))


def _head(data: bytes, quoting: Quoting) -> tuple[list[Row], dict[int, int]]:
    """The first rows that hold something, whatever their widths; and each line's place in `data`."""
    records, starts = [], {}
    line, position = 1, 0
    for record in quoting.records(data):
        if not _is_blank(record, quoting.separator):
            records.append(record)
            starts[line] = position
        if len(records) == HEAD:
            break
        line += record.count(b"\n")
        position += len(record)

    rows: list[Row] = []
    waiting, width = list(zip(starts, records, strict=True)), 1
    while waiting:  # a turn for each width
        table, misfits = _parse(b"".join(record for _, record in waiting), quoting.separator, width)
        lines = [line for index, (line, _) in enumerate(waiting) if index not in misfits]
        columns = [[cell or "" for cell in column.to_pylist()] for column in table.columns]
        rows += zip(lines, zip(*columns, strict=True), strict=True)
        waiting = [waiting[index] for index in misfits]
        width = next(iter(misfits.values()), 0)
    return sorted(rows), starts


def _read_block(block: bytes, lines: range, quoting: Quoting, width: int) -> tuple[pa.Table, Lines]:
    """A row for each record, and the line on which it starts."""
    separator = quoting.separator
    table, misfits = _parse(block, separator, width)
    if not misfits and len(table) == len(lines):
        return table, lines

    records = list(quoting.records(block))
    starts = np.cumsum([lines.start, *(record.count(b"\n") for record in records[:-1])])
    for index, count in misfits.items():
        if _is_blank(records[index], separator):
            records[index] = b"\n"
            continue
        kept, *extra = records[index].rsplit(separator.encode(), max(count - width, 0))
        if count < width or not all(_is_blank(cell, separator) for cell in extra):
            raise wrong_width(quoting.where, starts[index], count, width)
        records[index] = kept + b"\n"
    if misfits:
        table, _ = _parse(b"".join(records), separator, width)
    return table, starts


def _blocks(
    data: bytes, start: int, line: int, quoting: Quoting, width: int
) -> Iterator[tuple[bytes, range]]:
    for block in quoting.blocks(data, start, max(BLOCK_BYTES, width * _BLOCK_BYTES_PER_COLUMN)):
        lines = range(line, line + block.count(b"\n"))
        yield block, lines
        line = lines.stop


def _read_grid(blocks: Iterator[tuple[bytes, range]], quoting: Quoting, width: int, threads: int) -> Grid:
    """Blocks are parsed side by side but taken in order, so that the same error is reported every time."""
    grid = Grid()
    if threads == 1:
        for block, lines in blocks:
            grid.add(*_read_block(block, lines, quoting, width))
        return grid
    pending: deque[Future[tuple[pa.Table, Lines]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block, lines in blocks:
            pending.append(pool.submit(_read_block, block, lines, quoting, width))
            if len(pending) > threads:
                grid.add(*pending.popleft().result())
        for parsed in pending:
            grid.add(*parsed.result())
    return grid


def _without_notes(data: bytes, start: int, quoting: Quoting, width: int, notes: list[str]) -> bytes:
    """The text up to the end of the table that begins at `start`."""
    tail: list[Row] = []
    places, end, line = {}, len(data) - 1, 0  # lines are counted back from the last
    while end > start and len(tail) < TAIL:
        place = data.rfind(b"\n", 0, end) + 1
        cells = quoting.split(data[place:end].rstrip(b" "))
        if any(cells):
            while len(cells) > width and not cells[-1]:
                cells.pop()
            tail.append((line, cells))
            places[line] = place
        end, line = place - 1, line - 1
    first = first_note(tail[::-1], width, quoting.separator == " ")
    if first is None or not quoting.are_whole_records(data, start, places[first]):
        return data
    notes.append(f"notes from line {line_at(data, places[first])} on are left out")
    return data[: places[first]]


def read_delimited(path: Path, reading: Reading, notes: list[str]) -> Cells:
    data = read_utf8(path, reading.encoding, notes)
    if not data.endswith(b"\n"):
        data += b"\n"
    separator = reading.separator or find_separator(str(path), data, reading)
    if separator != ",":
        notes.append(f"separator {separator!r}")
    quoting = Quoting(str(path), separator)
    data = quoting.without_padding(data)

    head, starts = _head(data, quoting)
    line, cells = find_start(str(path), head, reading, notes, separator == " ")
    width = len(cells)
    while width > 1 and reading.has_header is not False and not cells[width - 1].strip():
        width -= 1  # a separator at the end of the header

    data = _without_notes(data, starts[line], quoting, width, notes)
    blocks = _blocks(data, starts[line], line, quoting, width)
    grid = _read_grid(blocks, quoting, width, thread_count(reading.n_jobs, len(data)))
    return name_columns(str(path), grid, reading, notes, None if separator == ";" else ".")
