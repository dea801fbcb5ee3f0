"""Which reader a path needs."""

import glob
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from c45_polars.data.formats.arff import read_arff
from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.dataset import Dataset, mind_logs, open_dataset
from c45_polars.data.formats.delimited import read_delimited
from c45_polars.data.formats.excel import read_sheet
from c45_polars.data.formats.listing import list_files
from c45_polars.data.formats.names import CASE_WEIGHT, has_declarations, read_names
from c45_polars.data.formats.options import Reading
from c45_polars.data.formats.stored import format_of
from c45_polars.parameters.advice import Setting, advise

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_C45 = (".names", ".data", ".test")
_REFUSED = {
    **dict.fromkeys((".zip", ".7z", ".tar", ".bz2", ".xz", ".zst"), "only gzip is read, so unpack it first"),
    **dict.fromkeys(
        (".json", ".jsonl", ".ndjson"), "JSON is not read, so convert it to Parquet or CSV first"
    ),
}


@dataclass(frozen=True)
class Opened:
    table: pl.DataFrame | Dataset | Cells
    notes: list[str] = field(default_factory=list)  # what the reader decided
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)  # no levels: as the Enum declares
    weight: str | None = None


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _c45_stem(path: Path) -> str | None:
    """What a set of C4.5 files has in common, if `path` is one of them or that stem itself."""
    if path.is_file() and (suffix := _suffix(path)) in _C45:
        return str(path.with_name(path.name[: path.name.lower().rindex(suffix)]))
    return str(path) if not path.exists() and _beside(str(path), ".names") else None


def _beside(stem: str, suffix: str) -> Path | None:
    """The file with this stem and suffix, in either letter case."""
    return next((path for path in (Path(stem + suffix), Path(stem + suffix.upper())) if path.is_file()), None)


def _open_c45(path: Path, stem: str, reading: Reading) -> Opened:
    notes: list[str] = []
    is_cases = path.is_file() and _suffix(path) != ".names"
    names = path if path.is_file() and not is_cases else _beside(stem, ".names")
    cases = path if is_cases else _beside(stem, ".data")
    if cases is None:
        raise FileNotFoundError(f"no such file: {stem}.data")
    if names is None or not has_declarations(names, reading):
        if not is_cases:
            raise ValueError(
                f"{names} must list the classes, then each attribute as 'name: type'. "
                f"If it only describes the data, give {cases}, which is then read as CSV"
            )
        notes.append(f"as CSV, since {f'{names.name} has' if names else 'there are'} no declarations")
        return Opened(read_delimited(cases, reading, notes), notes)
    frame, ordered = read_names(names, cases, reading, notes)
    if costs := _beside(stem, ".costs"):
        advise(f"{costs} is not read: to fit with its costs, give them as ", Setting("`costs`", "--cost"))
    is_weighted = CASE_WEIGHT in frame.columns[:-1] and frame.schema[CASE_WEIGHT].is_numeric()
    if is_weighted:
        notes.append(f"{CASE_WEIGHT!r} holds relative weights")
    return Opened(frame, notes, dict.fromkeys(ordered, ()), CASE_WEIGHT if is_weighted else None)


def input_files(name: str) -> list[Path]:
    """Every existing file that belongs to the input `name`."""
    path = Path(name).expanduser()
    if (stem := _c45_stem(path)) is None:
        return list_files(path)
    siblings = [path, *(_beside(stem, suffix) for suffix in (*_C45, ".costs"))]
    return [file for file in dict.fromkeys(siblings) if file and file.is_file()]


def _open_stored(path: Path, files: list[Path], reading: Reading) -> Opened:
    dataset = open_dataset(path, files, reading)
    levels = {name: dataset.levels(name) for name in dataset.schema if name not in reading.types}
    return Opened(dataset, ordered={name: own for name, own in levels.items() if own})


def _open_many(name: str, path: Path, reading: Reading) -> Opened:
    """A folder or a glob."""
    if not path.exists() and not glob.glob(str(path), recursive=True):  # noqa: PTH207
        raise FileNotFoundError(f"no such file: {name}")
    files = list_files(path)
    if not files:
        raise ValueError(f"{name} has no files to read: hidden, temporary and empty ones are left out")
    mind_logs(path, files)
    if other := next((file for file in files if format_of(file) is None), None):
        if path.is_dir():
            raise ValueError(
                f"{name} holds {other.relative_to(path)}, but a folder is read only if it holds just "
                "Parquet or Arrow files. A glob such as **/*.parquet picks them out"
            )
        raise ValueError(f"{name}: a glob can name only Parquet or Arrow files, not {other}")
    return _open_stored(path, files, reading)


def open_file(name: str, reading: Reading) -> Opened:
    path = Path(name).expanduser()
    if _URL.match(name):
        raise ValueError(
            f"{name} is a URL, and only local files are read: download it or, in Python, "
            "pass a LazyFrame such as polars.scan_parquet(url)"
        )
    if path.is_file() and format_of(path):
        return _open_stored(path, [path], reading)
    if (stem := _c45_stem(path)) is not None:
        return _open_c45(path, stem, reading)
    if path.is_dir() or not path.exists():
        return _open_many(name, path, reading)
    suffix = _suffix(path)
    if suffix in _REFUSED:
        raise ValueError(f"cannot read {name}: {_REFUSED[suffix]}")
    notes: list[str] = []
    reader = read_sheet if suffix in _SHEETS else read_arff if suffix == ".arff" else read_delimited
    return Opened(reader(path, reading, notes), notes)
