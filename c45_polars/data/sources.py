"""Every kind of input, as Polars columns."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.opening import open_file
from c45_polars.data.formats.options import Reading
from c45_polars.team import Team, thread_count


@contextmanager
def reporting(what: str, *others: type[Exception]) -> Iterator[None]:
    """Report a failure in Polars or Arrow as bad input."""
    try:
        yield
    except (pl.exceptions.PolarsError, pa.ArrowException, *others) as error:
        raise ValueError(f"cannot read {what}: {str(error).strip().splitlines()[0]}") from error


@dataclass(frozen=True)
class Source:
    """A table whose columns are read only when asked for."""

    table: Any  # a Polars DataFrame or LazyFrame, a pandas DataFrame, or Cells
    names: list[str]
    named: bool = True  # else the columns go by position
    what: str = "the data"
    coded: frozenset[str] = frozenset()  # columns that the input itself marks as categories
    ordered: Sequence[str] = ()  # and as ordered
    notes: list[str] = field(default_factory=list)  # what the file's reader decided
    parquet: str | None = None  # the file, folder or glob that `table` scans

    @property
    def spellings(self) -> dict[str, str]:
        return self.table.spellings if isinstance(self.table, Cells) else {}

    def as_written(self, names: Sequence[str]) -> list[pl.Series]:
        """These columns; those of a text file stay text."""
        return (
            [self.table.columns[name] for name in names]
            if isinstance(self.table, Cells)
            else self.read(names)[0]
        )

    def read(self, names: Sequence[str]) -> tuple[list[pl.Series], int]:
        """These columns, and the number of rows.

        The columns have no names, because Polars reads a name such as "^a.*$" as a pattern.
        """
        if isinstance(self.table, pl.DataFrame):
            return [self.table.get_column(name).alias("") for name in names], self.table.height
        places = {name: place for place, name in enumerate(self.names)}
        with reporting(self.what):
            if isinstance(self.table, Cells):
                with Team(thread_count(None, len(self.table) * len(names))) as team:
                    return [column.alias("") for column in team.map(self.table.column, names)], len(
                        self.table
                    )
            if not isinstance(self.table, pl.LazyFrame):
                return [as_series(self.table.iloc[:, places[n]], n).alias("") for n in names], len(self.table)
            if not names:
                return [], self.table.select(pl.len()).collect().item()
            frame = self.table.select(pl.nth([places[name] for name in dict.fromkeys(names)])).collect()
        return [frame.get_column(name).alias("") for name in names], frame.height


def _is_pandas(value: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def open_source(table: Any, reading: Reading | None = None, what: str = "the data") -> Source:
    if isinstance(table, Source):
        return table
    if isinstance(table, str | os.PathLike):
        with reporting(what := os.fspath(table)):
            opened = open_file(what, reading or Reading())
        source = open_source(opened.table, what=what)
        return replace(source, what=what, ordered=opened.ordered, notes=opened.notes, parquet=opened.parquet)
    if isinstance(table, Cells):
        return Source(table, list(table.columns))
    if isinstance(table, pl.DataFrame):
        return Source(table, table.columns)
    if isinstance(table, pl.LazyFrame):
        with reporting(what):
            return Source(table, table.collect_schema().names(), what=what)
    if _is_pandas(table, "DataFrame"):
        named = any(isinstance(name, str) for name in table.columns)
        names = [str(name) if named else f"x{j}" for j, name in enumerate(table.columns)]
        if len(set(names)) < len(names):
            raise ValueError(f"column {max(names, key=names.count)!r} appears more than once")
        coded = frozenset(n for n, dtype in zip(names, table.dtypes, strict=True) if dtype.name == "category")
        return Source(table, names, named, coded=coded)
    if hasattr(table, "__arrow_c_stream__") and not (
        isinstance(table, pl.Series) or _is_pandas(table, "Series")
    ):
        with reporting(what):
            return open_source(pl.DataFrame(table))

    from sklearn.utils import check_array

    if isinstance(table, list | tuple):
        if table and isinstance(table[0], str | os.PathLike):
            raise ValueError(
                "X is a list of texts, not of rows. For several files, give a glob or a LazyFrame"
            )
        table = np.array(table, dtype=object)  # or NumPy would turn numbers into text beside text
    array = check_array(table, dtype=None, ensure_all_finite=False)
    frame = pl.DataFrame([as_series(array[:, j], f"x{j}") for j in range(array.shape[1])])
    return Source(frame, frame.columns, named=False)


def as_series(values: Any, name: str) -> pl.Series:
    """One column, from Polars, pandas, Arrow, NumPy or a list."""
    if isinstance(values, pl.Series):
        return values
    if not (_is_pandas(values, "Series") or isinstance(values, list | pa.Array | pa.ChunkedArray)):
        values = np.asarray(values)
        if values.ndim != 1:
            raise ValueError(f"{name} must have one dimension, not the shape {values.shape}")
        if values.dtype.kind in "biufU":
            return pl.Series(name, np.ascontiguousarray(values))
    try:
        array = (
            values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, from_pandas=True)
        )
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"in column {name!r}, each argument must be a string, or each a number: {error}"
        ) from error
    if not isinstance(array, pa.DictionaryArray):
        return pl.Series(name, array)
    series = pl.Series(name, array.dictionary_decode())
    return series.cast(pl.Enum(pl.Series(array.dictionary))) if series.dtype == pl.String else series
