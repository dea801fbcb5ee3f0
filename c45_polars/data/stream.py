"""Reading a table a batch of rows at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np
import polars as pl

from c45_polars.data.formats.dataset import Dataset
from c45_polars.data.formats.markers import without_markers
from c45_polars.data.formats.stored import StoredFile
from c45_polars.data.sources import Source, reporting

_BATCH_CELLS = 2**22  # of the batches that are predicted
_LARGE_CELLS = 2**26  # from which a table is not read whole if that can be helped
_LEAST_BATCH_ROWS = 1000  # however wide the table, or the overhead of a batch would rule


@dataclass(frozen=True)
class RowGroup:
    file: StoredFile
    number: int
    rows: int


@dataclass(frozen=True)
class Stream:
    """Parquet row groups, whole files or a query. Arrow reads the groups: Polars would hold them whole."""

    what: str
    stored: pl.Schema
    groups: Sequence[RowGroup] = ()
    query: pl.LazyFrame | None = None
    first_row: int = 0
    whole_files: Sequence[StoredFile] = ()
    markers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as `Source.markers`

    @cached_property
    def schema(self) -> pl.Schema:
        """Of the batches, in which an Enum has lost any level that is a marker."""
        marked = {
            n: without_markers(pl.Series(dtype=self.stored[n]), own)
            for n, own in self.markers.items()
            if n in self.stored
        }
        return pl.Schema({**self.stored, **{name: own.dtype for name, own in marked.items()}})

    @property
    def rows(self) -> int:
        """0 for whole files and for a query, whose length is not known."""
        return sum(group.rows for group in self.groups)

    def sharded(self, count: int) -> list["Stream"]:
        """Consecutive shards of about equal length. The first has whatever cannot be divided."""
        sizes = np.array([group.rows for group in self.groups], np.int64)
        starts = np.concatenate([[0], np.cumsum(sizes)])
        edges = (starts[:-1] + sizes / 2).searchsorted(np.linspace(0, starts[-1], count + 1))
        return [
            replace(
                self,
                groups=self.groups[edges[i] : edges[i + 1]],
                query=None if i else self.query,
                whole_files=() if i else self.whole_files,
                first_row=int(starts[edges[i]]),
            )
            for i in range(count)
        ]

    def batches(self, names: Sequence[str], rows: int) -> Iterator[dict[str, pl.Series]]:
        """These columns, about `rows` at a time. As from `Source.read`, the series have no names."""
        for frame in self._frames(list(dict.fromkeys(names)), rows):
            yield {own.name: without_markers(own.alias(""), self.markers.get(own.name, ())) for own in frame}

    def _frames(self, names: list[str], rows: int) -> Iterator[pl.DataFrame]:
        if self.query is not None:
            places = {name: place for place, name in enumerate(self.stored)}
            with reporting(self.what):
                query = self.query.select(pl.nth([places[name] for name in names]))
                yield from query.collect_batches(chunk_size=rows)
        schema = {name: self.stored[name] for name in names}
        for file in self.whole_files:
            with reporting(file.path, OSError):
                yield from file.frames(schema, rows)
        for path, same_file in groupby(self.groups, lambda group: group.file.path):
            groups = list(same_file)
            with reporting(path, OSError):
                yield from groups[0].file.frames(schema, rows, [group.number for group in groups])


def can_stream(source: Source) -> bool:
    return isinstance(source.table, Dataset | pl.DataFrame | pl.LazyFrame)


def is_large_parquet(source: Source) -> bool:
    if not isinstance(source.table, Dataset) or source.table.disagreements:
        return False
    return sum(sum(file.group_rows or ()) for file in source.table.files) * len(source.names) >= _LARGE_CELLS


def open_stream(source: Source) -> Stream:
    """`source` is one that `can_stream`."""
    if not isinstance(source.table, Dataset):
        query = source.table.lazy()
        return Stream(source.what, query.collect_schema(), query=query, markers=source.markers)
    files, schema = source.table.files, source.table.schema
    source.table.require_agreement(schema)
    if any(file.group_rows is None for file in files):
        return Stream(source.what, schema, whole_files=files, markers=source.markers)
    groups = [
        RowGroup(file, number, rows)
        for file in files
        for number, rows in enumerate(file.group_rows or ())
        if rows
    ]
    return Stream(source.what, schema, groups, markers=source.markers)


def in_batches(
    source: Source, names: Sequence[str], width: int = 0, rows: int | None = None
) -> Iterator[Source]:
    """Parts of `source` with these columns, and at least one part. Only Parquet and Arrow files are divided.

    `width` is the number of values that each row will give rise to. It sets the `rows` of a part, by default.
    """
    if not isinstance(source.table, Dataset | pl.LazyFrame):
        yield source
        return
    stream = replace(open_stream(source), markers={})  # each part applies them as it is read
    names = list(dict.fromkeys(names)) or source.names[:1]  # some column must show the number of rows
    batch = None
    for batch in stream.batches(names, rows or max(_LEAST_BATCH_ROWS, _BATCH_CELLS // (len(names) + width))):
        yield replace(source, table=pl.DataFrame(batch), names=names)
    if batch is None:
        yield replace(source, table=pl.DataFrame(schema={n: stream.schema[n] for n in names}), names=names)
