"""Reading a table a batch of rows at a time."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from c45_polars.data.sources import Source, reporting

_BATCH_CELLS = 2**22  # of the batches that are predicted
_WIDE = (pl.Int128, pl.UInt128)  # Arrow cannot open a file that has these


@dataclass(frozen=True)
class RowGroup:
    file: str
    number: int
    rows: int


@dataclass(frozen=True)
class Stream:
    """Parquet row groups or else a query. Arrow reads the files: Polars would hold whole row groups."""

    what: str
    schema: pl.Schema
    groups: Sequence[RowGroup] = ()
    query: pl.LazyFrame | None = None
    first_row: int = 0

    @property
    def rows(self) -> int:
        """0 for a query, whose length is not known."""
        return sum(group.rows for group in self.groups)

    def shared(self, count: int) -> list["Stream"]:
        """Consecutive parts of about equal length. A query cannot be divided, so the first part has it."""
        sizes = np.array([group.rows for group in self.groups], np.int64)
        starts = np.concatenate([[0], np.cumsum(sizes)])
        edges = (starts[:-1] + sizes / 2).searchsorted(np.linspace(0, starts[-1], count + 1))
        return [
            replace(
                self,
                groups=self.groups[edges[i] : edges[i + 1]],
                query=None if i else self.query,
                first_row=int(starts[edges[i]]),
            )
            for i in range(count)
        ]

    def batches(self, names: Sequence[str], rows: int) -> Iterator[dict[str, pl.Series]]:
        """These columns, about `rows` at a time. As from `Source.read`, the series have no names."""
        for frame in self._frames(list(dict.fromkeys(names)), rows):
            yield {name: frame.get_column(name).alias("") for name in names}

    def _frames(self, names: list[str], rows: int) -> Iterator[pl.DataFrame]:
        from pyarrow.parquet import ParquetFile

        if self.query is not None:
            places = {name: place for place, name in enumerate(self.schema)}
            with reporting(self.what):
                yield from self.query.select(pl.nth([places[n] for n in names])).collect_batches(
                    chunk_size=rows
                )
        for path, groups in groupby(self.groups, lambda group: group.file):
            with reporting(path, OSError), ParquetFile(path, pre_buffer=False, buffer_size=2**16) as file:
                held = file.schema_arrow.names
                stored, in_path = [n for n in names if n in held], [n for n in names if n not in held]
                constants = self._partition(path, in_path)
                for batch in file.iter_batches(rows, [group.number for group in groups], stored):
                    repeated = [value.new_from_index(0, batch.num_rows) for value in constants]
                    yield pl.DataFrame([*(pl.DataFrame(batch) if stored else ()), *repeated])

    def _partition(self, path: str, names: list[str]) -> list[pl.Series]:
        """The values that folders such as `year=2024` give to all of a file's rows."""
        if not names:
            return []
        text = pl.scan_parquet(path, glob=False, hive_partitioning=True).collect_schema()
        held = pl.read_parquet_schema(path)
        keys = {name: self.schema.get(name, dtype) for name, dtype in text.items() if name not in held}
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=True, hive_schema=keys)
        return scan.select(names).head(1).collect().get_columns()


def _files(pattern: str) -> list[str]:
    """As Polars finds them."""
    path = Path(pattern).absolute()
    matches = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    found = path.rglob("*") if path.is_dir() else map(Path, matches)
    return sorted(str(file) for file in found if file.is_file() and file.stat().st_size)


def _require_same(path: str, own: pl.Schema, first_path: str, first: pl.Schema) -> None:
    for name in (*first, *own):
        if own.get(name) != first.get(name):
            here, there = (schema.get(name, "absent") for schema in (own, first))
            raise ValueError(
                f"the files disagree: column {name!r} is {here} in {path}, but {there} in {first_path}"
            )


def open_stream(source: Source) -> Stream:
    """`source` holds a Polars DataFrame or LazyFrame. Every file's footer is checked now."""
    from pyarrow.parquet import read_metadata

    query = source.table.lazy()
    schema = query.collect_schema()
    if source.parquet is None or any(dtype in _WIDE for dtype in schema.values()):
        return Stream(source.what, schema, query=query)
    files, groups, first = _files(source.parquet), [], None
    for path in files:
        with reporting(path, OSError):
            own, footer = pl.scan_parquet(path, glob=False).collect_schema(), read_metadata(path)
        first = first or own
        _require_same(path, own, files[0], first)
        sizes = [footer.row_group(number).num_rows for number in range(footer.num_row_groups)]
        groups += [RowGroup(path, number, rows) for number, rows in enumerate(sizes) if rows]
    return Stream(source.what, schema, groups)


def in_batches(source: Source, names: Sequence[str], width: int = 0) -> Iterator[Source]:
    """Parts of `source` with these columns, and at least one part. Only Parquet and Arrow files are divided.

    `width` is the number of values that each row will give rise to.
    """
    if not isinstance(source.table, pl.LazyFrame):
        yield source
        return
    stream, names = open_stream(source), list(dict.fromkeys(names)) or source.names[:1]
    batch = None
    for batch in stream.batches(names, max(1000, _BATCH_CELLS // (len(names) + width))):
        yield replace(source, table=pl.DataFrame(batch), names=names)
    if batch is None:
        yield replace(source, table=pl.DataFrame(schema={n: stream.schema[n] for n in names}), names=names)
