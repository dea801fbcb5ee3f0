"""Parquet or Arrow files as one table. Every way of reading them takes its files and types from here."""

import glob
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from c45_polars.data.formats.arrow_types import is_unnamed_index, levels_of
from c45_polars.data.formats.failures import reporting
from c45_polars.data.formats.options import Reading
from c45_polars.data.formats.partitions import partitions
from c45_polars.data.formats.stored import Inspector, StoredFile, scan

# Tables whose log says which of their files are current: a glob for the log, the kind, and what to do.
_LOGGED = (
    ("_delta_log", "Delta", "pass polars.scan_delta(...) instead, or write that to Parquet"),
    (".hoodie", "Hudi", "export it to plain Parquet first"),
    (
        "metadata/*.metadata.json*",
        "Iceberg",
        "pass polars.scan_iceberg(...) instead, or write that to Parquet",
    ),
)


@dataclass(frozen=True)
class Dataset:
    files: Sequence[StoredFile]
    schema: pl.Schema
    disagreements: Mapping[str, str]  # for each column that the files type differently, how

    def require_agreement(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.disagreements:
                raise ValueError(f"the files disagree: {self.disagreements[name]}")

    def read(self, names: Sequence[str]) -> pl.DataFrame:
        """These distinct columns, whole."""
        self.require_agreement(names)
        columns = self._read_quickly(names)
        if rest := {name: self.schema[name] for name in names if name not in columns}:
            frames = [pl.DataFrame(schema=rest)]
            for file in self.files:
                with reporting(file.path, OSError):
                    frames += file.frames(rest)
            columns |= pl.concat(frames).to_dict()
        return pl.DataFrame({name: columns[name] for name in names})

    def levels(self, name: str) -> list[str]:
        """Lowest first, if the files agree on an order for this column's categories. Else empty."""
        files = [file for file in self.files if name in file.layout.ordered]
        if not files or name in self.disagreements:
            return []
        with reporting(files[0].path, OSError):
            return levels_of(chunk for file in files for chunk in file.chunks(name))

    def count_rows(self) -> int:
        if any(file.group_rows is None for file in self.files):
            return self.read(self.schema.names()[:1]).height
        return sum(sum(file.group_rows or ()) for file in self.files)

    def _read_quickly(self, names: Sequence[str]) -> dict[str, pl.Series]:
        """Those of the columns that need no more than one scan by Polars, or no reading at all."""
        columns, first = {}, self.files[0]
        layouts = {id(file.layout): file.layout for file in self.files}.values()
        if all(own == first.layout for own in layouts) and all(f.format == first.format for f in self.files):
            places = {name: place for place, name in enumerate(first.layout.schema)}
            if plain := [places[name] for name in names if name in first.layout.plain]:
                query = scan([file.path for file in self.files], first.format)
                columns = query.select(pl.nth(plain)).collect().to_dict()
        keys = [name for name in names if all(name in file.partition for file in self.files)]
        if keys and all(file.group_rows is not None for file in self.files):
            sizes = [sum(file.group_rows or ()) for file in self.files]
            for name in keys:
                runs = [
                    f.partition[name].new_from_index(0, n) for f, n in zip(self.files, sizes, strict=True)
                ]
                columns[name] = pl.concat(runs)
        return columns


def mind_logs(path: Path, files: Sequence[Path]) -> None:
    """A logged table's own folder is refused. Whoever picks files from it is warned."""
    folders: set[Path] = set()
    for file in files:
        folder = file.absolute().parent
        while folder not in folders:
            folders.add(folder)
            folder = folder.parent
    for log, kind, advice in _LOGGED:
        if table := min((folder for folder in folders if any(folder.glob(log))), default=None):
            message = f"the files of the {kind} table {table} may hold deleted or replaced rows: {advice}"
            if table == path.absolute():
                raise ValueError(message)
            warnings.warn(message, stacklevel=2)


def _partition_folders(path: Path, files: Sequence[Path]) -> list[Path]:
    """For each file, the part of its path that may give it columns."""
    if path.is_dir():
        return [file.parent.relative_to(path) for file in files]
    spans_folders = not path.exists() and (
        glob.has_magic(str(path.parent)) or any(file.parent != path.parent for file in files)
    )
    return [file.parent if spans_folders else Path() for file in files]


def _deciding(files: Sequence[StoredFile], name: str) -> list[StoredFile]:
    """The files that have a say in a column's type. One with nothing but nulls there agrees with any."""
    deciding = []
    for file in files:
        with reporting(file.path, OSError):
            if name not in file.schema or not file.is_empty_in(name):
                deciding.append(file)
    if any(name in file.schema for file in deciding):
        return deciding
    return [next(file for file in files if name in file.schema), *deciding]


def _common_schema(files: Sequence[StoredFile]) -> tuple[dict[str, pl.DataType], dict[str, str]]:
    """Each column's type, and the disagreements."""
    unlike = {(id(file.layout), *file.partition): file for file in files}.values()
    schemas = [file.schema for file in unlike]
    common, disagreements = {}, {}
    for name in dict.fromkeys(name for schema in schemas for name in schema):
        if all(schema.get(name) == schemas[0].get(name) for schema in schemas):
            common[name] = schemas[0][name]
            continue
        types = {file.path: file.schema.get(name) for file in _deciding(files, name)}
        first, common[name] = next((path, dtype) for path, dtype in types.items() if dtype is not None)
        for path, dtype in types.items():
            if dtype != common[name]:
                disagreements[name] = (
                    f"column {name!r} is {dtype or 'absent'} in {path}, but {common[name]} in {first}"
                )
                break
    return common, disagreements


def open_dataset(path: Path, paths: Sequence[Path], reading: Reading) -> Dataset:
    """`paths` are the files that `path` stands for."""
    inspector, files = Inspector(), []
    for file, partition in zip(paths, partitions(_partition_folders(path, paths), reading), strict=True):
        with reporting(str(file), OSError):
            files.append(inspector.inspect(file, partition))
    common, disagreements = _common_schema(files)
    columns = {
        name: dtype for name, dtype in common.items() if name in reading.types or not is_unnamed_index(name)
    }
    return Dataset(files, pl.Schema(columns), disagreements)
