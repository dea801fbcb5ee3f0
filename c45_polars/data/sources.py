"""Every kind of input, as Polars columns."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from c45_polars.data.forking import require_polars_threads
from c45_polars.data.formats.arrow_types import is_ordered, is_unnamed_index, levels_of, to_polars
from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.dataset import Dataset
from c45_polars.data.formats.failures import reporting
from c45_polars.data.formats.markers import values_of, without_markers
from c45_polars.data.formats.opening import open_file
from c45_polars.data.formats.options import Reading
from c45_polars.data.frames import (
    as_series,
    check_sparse_size,
    from_records,
    is_pandas,
    is_record,
    is_sparse_matrix,
    ordered_levels,
)
from c45_polars.data.schema import Attribute, Flag
from c45_polars.team import Team, thread_count

__all__ = ["AsRead", "Source", "as_series", "open_source", "reporting"]


@dataclass(frozen=True)
class AsRead:
    """What a model must remember of how a column was read. The fields are `Attribute`'s."""

    spelling: str | None = None
    null_values: tuple[Any, ...] = ()
    markers: tuple[str, ...] = ()
    special_values: tuple[Any, ...] = ()
    flag: Flag | None = None

    def given_to(self, attribute: Attribute) -> Attribute:
        return attribute if self is _PLAIN else replace(attribute, **vars(self))


_PLAIN = AsRead()


@dataclass(frozen=True)
class Source:
    """A table whose columns are read only when asked for."""

    table: Any  # a Polars DataFrame or LazyFrame, a pandas DataFrame, a Dataset or Cells
    names: list[str]
    named: bool = True  # else the columns go by position
    what: str = "the data"
    coded: frozenset[str] = frozenset()  # columns that the input itself marks as categories
    ordered: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # and as ordered, with any levels
    notes: list[str] = field(default_factory=list)  # what the file's reader decided
    weight: str | None = None  # the column that the input itself marks as relative case weights
    markers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of unknown, in columns with types

    def as_read(self, names: Sequence[str], columns: Sequence[pl.Series]) -> dict[str, AsRead]:
        """For these columns, which have been read."""
        if isinstance(cells := self.table, Cells):
            return {
                n: AsRead(cells.spellings.get(n), cells.null_values(n), cells.reading.given) for n in names
            }
        found = dict.fromkeys(names, _PLAIN)
        for name, column in zip(names, columns, strict=True):
            if markers := tuple(self.markers.get(name, ())):
                found[name] = AsRead(None, values_of(markers, column.dtype), markers)
        return found

    def as_written(self, names: Sequence[str]) -> list[pl.Series]:
        """These columns, with any markers of unknown; those of a text file stay text."""
        if isinstance(self.table, Cells):
            return [self.table.columns[name] for name in names]
        return replace(self, markers={}).read(names)[0]

    def read(self, names: Sequence[str]) -> tuple[list[pl.Series], int]:
        """These columns, and the number of rows.

        The columns have no names, because Polars reads a name such as "^a.*$" as a pattern.
        """
        if isinstance(self.table, pl.DataFrame):
            columns, rows = [self.table.get_column(name) for name in names], self.table.height
        else:
            with reporting(self.what):
                if isinstance(self.table, Cells):
                    columns, rows = self._read_cells(names), len(self.table)
                elif is_pandas(self.table, "DataFrame"):
                    columns, rows = self._read_pandas(names), len(self.table)
                else:
                    columns, rows = self._collect(names)
        named = zip(names, columns, strict=True)
        return [without_markers(column.alias(""), self.markers.get(name, ())) for name, column in named], rows

    def _places(self, names: Sequence[str]) -> list[int]:
        places = {name: place for place, name in enumerate(self.names)}
        return [places[name] for name in names]

    def _read_cells(self, names: Sequence[str]) -> list[pl.Series]:
        with Team(thread_count(self.table.reading.n_jobs, len(self.table) * len(names))) as team:
            return team.map(self.table.column, names)

    def _read_pandas(self, names: Sequence[str]) -> list[pl.Series]:
        columns = [self.table.iloc[:, place] for place in self._places(names)]
        check_sparse_size(sum(len(column) for column in columns if is_pandas(column.dtype, "SparseDtype")))
        return [as_series(column, name) for column, name in zip(columns, names, strict=True)]

    def _collect(self, names: Sequence[str]) -> tuple[list[pl.Series], int]:
        """From a Dataset or a LazyFrame."""
        distinct = list(dict.fromkeys(names))
        if isinstance(self.table, Dataset):
            if not names:
                return [], self.table.count_rows()
            frame = self.table.read(distinct)
        else:
            if not names:
                return [], self.table.select(pl.len()).collect().item()
            frame = self.table.select(pl.nth(self._places(distinct))).collect()
        return [frame.get_column(name) for name in names], frame.height


def open_source(table: Any, reading: Reading | None = None, what: str = "the data") -> Source:
    if isinstance(table, Source):
        return table
    if reading is not None:  # a fit or a file; predicting from a frame may not need the threads
        require_polars_threads()
    if isinstance(table, str | os.PathLike):
        return _open_path(os.fspath(table), reading or Reading())
    if isinstance(table, Cells):
        return Source(table, list(table.columns))
    if isinstance(table, Dataset):
        return Source(table, table.schema.names())
    if isinstance(table, pl.DataFrame):
        return Source(table, table.columns)
    if isinstance(table, pl.LazyFrame):
        with reporting(what):
            return Source(table, table.collect_schema().names(), what=what)
    if is_pandas(table, "DataFrame"):
        return _open_pandas(table)
    if isinstance(table, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        with reporting(what):
            return _open_arrow(pa.table(table))
    if hasattr(table, "__arrow_c_stream__") and not (
        isinstance(table, pl.Series) or is_pandas(table, "Series")
    ):
        with reporting(what):
            return open_source(pl.DataFrame(table))
    return _open_array(table)


def _open_path(path: str, reading: Reading) -> Source:
    with reporting(path):
        opened = open_file(path, reading)
    source, given = open_source(opened.table, what=path), reading.given
    return replace(
        source,
        what=path,
        coded=frozenset(name for name, levels in opened.ordered.items() if levels),
        ordered={
            name: [level for level in own if level not in given] for name, own in opened.ordered.items()
        },
        notes=opened.notes,
        weight=opened.weight,
        markers={} if isinstance(opened.table, Cells) or not given else dict.fromkeys(source.names, given),
    )


def _open_arrow(table: pa.Table) -> Source:
    table = table.select(
        [place for place, name in enumerate(table.column_names) if not is_unnamed_index(name)]
    )
    pairs = zip(table.schema, table.columns, strict=True)
    levels = {own.name: levels_of(column.chunks) for own, column in pairs if is_ordered(own)}
    ordered = {name: own for name, own in levels.items() if own}
    return Source(to_polars(table), table.column_names, coded=frozenset(ordered), ordered=ordered)


def _open_pandas(table: Any) -> Source:
    named = any(isinstance(name, str) for name in table.columns)
    names = [str(name) if named else f"x{j}" for j, name in enumerate(table.columns)]
    if len(set(names)) < len(names):
        raise ValueError(f"column {max(names, key=names.count)!r} appears more than once")
    coded = {n: dtype for n, dtype in zip(names, table.dtypes, strict=True) if dtype.name == "category"}
    ordered = {name: levels for name, dtype in coded.items() if (levels := ordered_levels(dtype)) is not None}
    return Source(table, names, named, coded=frozenset(coded), ordered=ordered)


def _open_array(table: Any) -> Source:
    """From a matrix, dense or sparse, or a list of rows or records."""
    from sklearn.utils import check_array

    if is_sparse_matrix(table):
        check_sparse_size(math.prod(table.shape))
        table = table.toarray(order="F")
    if isinstance(table, dict):
        raise ValueError("X is a dictionary, not a table. Pass polars.DataFrame(X)")
    if isinstance(table, np.ndarray) and table.dtype.names:
        return open_source(pl.DataFrame({name: as_series(table[name], name) for name in table.dtype.names}))
    if isinstance(table, list | tuple):
        if table and is_record(table[0]):
            return open_source(from_records(table))
        if table and isinstance(table[0], str | os.PathLike):
            raise ValueError(
                "X is a list of texts, not of rows. For several files, give a glob or a LazyFrame"
            )
        table = np.array(table, dtype=object)  # or NumPy would turn numbers into text beside text
    array = check_array(table, dtype=None, ensure_all_finite=False)
    frame = pl.DataFrame([as_series(array[:, j], f"x{j}") for j in range(array.shape[1])])
    return Source(frame, frame.columns, named=False)
