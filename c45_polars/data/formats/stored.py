"""One Parquet or Arrow file: what it holds, and its rows."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl
import pyarrow as pa

from c45_polars.data.formats.arrow_types import is_foreign, is_ordered, is_ordinary, to_polars, with_type

Format = Literal["parquet", "arrow", "stream"]

_PARQUET_START, _ARROW_START, _STREAM_START = b"PAR1\x15", b"ARROW1", b"\xff\xff\xff\xff"
_PARQUET_SUFFIXES, _ARROW_SUFFIXES = (".parquet", ".pq"), (".arrow", ".ipc", ".feather")
_GLANCED_ROWS = 2**16  # at a time, of a column that is only looked through
_LEAST_SHARED_ROWS = 2**17  # smaller batches are to save memory, of which each thread would keep its own
_BUFFER_BYTES = 2**16  # for each column, so that a batch does not hold a whole row group


def format_of(path: Path) -> Format | None:
    suffix, start = Path(path.name.lower().removesuffix(".gz")).suffix, b""
    if path.is_file():  # a pipe can be read only once
        with path.open("rb") as file:
            start = file.read(len(_ARROW_START))
    if suffix in _ARROW_SUFFIXES or start == _ARROW_START:
        return "stream" if start.startswith(_STREAM_START) else "arrow"
    return "parquet" if suffix in _PARQUET_SUFFIXES or start.startswith(_PARQUET_START) else None


@dataclass(frozen=True)
class Layout:
    """A file's columns. Files that are alike share one."""

    schema: pl.Schema
    # The types that Arrow's reader is to give. None if it cannot open the file, for its 128-bit integers.
    types: dict[str, pa.DataType] | None
    int96_unit: str = "us"
    plain: frozenset[str] = frozenset()  # columns that Polars, which is faster, reads just the same
    ordered: frozenset[str] = frozenset()  # columns of categories in a declared order


def _parquet_layout(footer: Any) -> Layout:
    schema = footer.schema.to_arrow_schema()
    int96 = {column.path for column in footer.schema if column.physical_type == "INT96"}
    written = {}
    if encoded := (footer.metadata or {}).get(b"ARROW:schema"):
        written = {f.name: f.type for f in pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded)))}
    empty = _empty(schema)
    for place, name in enumerate(schema.names):
        # Arrow's reader forgets how these two were written. Nanoseconds would end in the year 2262.
        if name in int96:
            own = written.get(name)
            known = own is not None and pa.types.is_timestamp(own)
            empty = with_type(empty, place, own if known else pa.timestamp("us"))
        elif written.get(name) == pa.date64():
            empty = with_type(empty, place, pa.date64())
    types = dict(zip(empty.column_names, empty.schema.types, strict=True))
    units = {types[name].unit for name in int96 & types.keys()}
    polars_opens = all(map(is_ordinary, (*types.values(), *written.values())))
    plain = frozenset(types.keys() - int96 if polars_opens else ())
    return Layout(to_polars(empty).schema, types, "ns" if units == {"ns"} else "us", plain, _ordered(schema))


def _ordered(schema: pa.Schema) -> frozenset[str]:
    return frozenset(field.name for field in schema if is_ordered(field))


def _empty(schema: pa.Schema) -> pa.Table:
    return pa.Table.from_arrays([pa.nulls(0, dtype) for dtype in schema.types], schema=schema)


def _ipc_reader(file: Any, format: Format, places: Sequence[int] | None = None) -> Any:
    opener = pa.ipc.open_stream if format == "stream" else pa.ipc.open_file
    return opener(file, options=pa.ipc.IpcReadOptions(included_fields=places))


def scan(paths: list[str], format: Format) -> pl.LazyFrame:
    """The stored columns as Polars reads them."""
    if format == "stream":
        return pl.concat(pl.read_ipc_stream(path) for path in paths).lazy()
    scanner = pl.scan_parquet if format == "parquet" else pl.scan_ipc
    return scanner(paths, glob=False, hive_partitioning=False)


def _is_empty(column: pl.Series) -> bool:
    return bool(column.is_nan().all()) if column.dtype.is_float() else not column.count()


def _as_type(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype != dtype and _is_empty(column):
        return pl.Series(dtype=dtype).clear(len(column))
    return column.cast(dtype)


@dataclass(frozen=True)
class StoredFile:
    path: str
    format: Format
    layout: Layout
    group_rows: Sequence[int] | None  # None if the file can be read only from its start
    partition: dict[str, pl.Series]  # the one value of each column that its folders give

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {**self.layout.schema, **{name: value.dtype for name, value in self.partition.items()}}

    def frames(
        self, schema: dict[str, pl.DataType], rows: int | None = None, groups: Sequence[int] | None = None
    ) -> Iterator[pl.DataFrame]:
        """The columns of `schema`, up to `rows` at a time, from these row groups or from all."""
        for name, dtype in (self.layout.types or {}).items():
            if name in schema and is_foreign(dtype):
                raise ValueError(
                    f"{self.path}: column {name!r} has the unsupported type {dtype}: "
                    "convert it or leave it out"
                )
        held = list(self.layout.schema)
        stored = [name for name in held if name in schema] or held[:1]  # some column must count the rows
        for frame in self._stored_frames(stored, rows, groups):
            columns = {
                name: self.partition[name].new_from_index(0, frame.height)
                if name in self.partition
                else frame.get_column(name)
                for name in schema
            }
            yield pl.DataFrame({name: _as_type(column, schema[name]) for name, column in columns.items()})

    def is_empty_in(self, name: str) -> bool:
        """Whether this column has no known value here. Its type is then only what the writer fell back on."""
        if is_foreign((self.layout.types or {}).get(name, pa.null())):
            return False
        frames = self.frames({name: self.schema[name]}, _GLANCED_ROWS)
        return all(_is_empty(frame.to_series()) for frame in frames)

    def chunks(self, name: str) -> Iterator[pa.Array]:
        """One stored column, as Arrow reads it."""
        if self.format == "parquet":
            tables = self._parquet_tables([name], _GLANCED_ROWS, None)
        else:
            tables = self._tables([self.layout.schema.names().index(name)], _GLANCED_ROWS)
        for table in tables:
            yield from table.column(name).chunks

    def _stored_frames(
        self, names: list[str], rows: int | None, groups: Sequence[int] | None
    ) -> Iterator[pl.DataFrame]:
        held, types = list(self.layout.schema), self.layout.types
        places = [held.index(name) for name in names]
        if types is None:
            query = scan([self.path], self.format).select(pl.nth(places))
            yield from query.collect_batches(chunk_size=rows) if rows else [query.collect()]
            return
        is_parquet = self.format == "parquet"
        for table in self._parquet_tables(names, rows, groups) if is_parquet else self._tables(places, rows):
            table = table.select(names)
            for place, name in enumerate(names):
                table = with_type(table, place, types[name])
            yield to_polars(table)

    def _parquet_tables(
        self, names: list[str], rows: int | None, groups: Sequence[int] | None
    ) -> Iterator[pa.Table]:
        from pyarrow.parquet import ParquetFile

        unit = self.layout.int96_unit
        with ParquetFile(
            self.path, pre_buffer=False, buffer_size=_BUFFER_BYTES, coerce_int96_timestamp_unit=unit
        ) as file:
            if rows is None:
                yield file.read(names)
            else:
                for batch in file.iter_batches(rows, groups, names, use_threads=rows >= _LEAST_SHARED_ROWS):
                    yield pa.Table.from_batches([batch])
                    if rows < _LEAST_SHARED_ROWS:
                        pa.default_memory_pool().release_unused()

    def _tables(self, places: list[int], rows: int | None) -> Iterator[pa.Table]:
        with pa.OSFile(self.path) as file:
            reader = _ipc_reader(file, self.format, places)
            if rows is None:
                yield reader.read_all()
                return
            streamed = self.format == "stream"
            for batch in reader if streamed else map(reader.get_batch, range(reader.num_record_batches)):
                for start in range(0, batch.num_rows, rows):
                    yield pa.Table.from_batches([batch.slice(start, rows)])


class Inspector:
    """Reads the footers of a table's files, and works out a layout only when it changes."""

    def __init__(self) -> None:
        self._description: object = None
        self._layout = Layout(pl.Schema(), None)

    def inspect(self, path: Path, partition: dict[str, pl.Series]) -> StoredFile:
        name, format, group_rows = str(path.absolute()), format_of(path) or "parquet", None
        try:
            if format == "parquet":
                group_rows = self._read_footer(name)
            else:
                self._read_header(name, format)
        except pa.ArrowNotImplementedError:
            self._description, self._layout = None, Layout(scan([name], format).collect_schema(), None)
        held = self._layout.schema
        in_path = {key: value for key, value in partition.items() if key not in held}
        return StoredFile(name, format, self._layout, group_rows, in_path)

    def _read_footer(self, path: str) -> list[int]:
        from pyarrow.parquet import read_metadata

        footer = read_metadata(path)
        description = [footer.schema, footer.metadata]
        if not isinstance(self._description, list) or description != self._description:
            self._description, self._layout = description, _parquet_layout(footer)
        return [footer.row_group(number).num_rows for number in range(footer.num_row_groups)]

    def _read_header(self, path: str, format: Format) -> None:
        with pa.OSFile(path) as file:
            schema = _ipc_reader(file, format).schema
        if (description := schema.serialize().to_pybytes()) != self._description:
            types = dict(zip(schema.names, schema.types, strict=True))
            polars_opens = all(map(is_ordinary, schema.types))
            plain = frozenset(types if polars_opens else ())
            self._description = description
            self._layout = Layout(
                to_polars(_empty(schema)).schema, types, plain=plain, ordered=_ordered(schema)
            )
