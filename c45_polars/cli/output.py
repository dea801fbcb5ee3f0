"""Writing a table of results."""

import sys
from pathlib import Path

import polars as pl

from c45_polars.data.files import replacing


def check_output(path: str | None, inputs: list[str], suffixes: tuple[str, ...] = ()) -> None:
    """Refuse, before the work is done, an output that could not be written or would destroy an input."""
    if path is None:
        return
    target = Path(path).expanduser()
    if suffixes and target.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    if not target.parent.is_dir() or target.is_dir():
        raise ValueError(
            f"cannot write {path}: " + ("it is a folder" if target.is_dir() else "no such folder")
        )
    if target.exists() and any(Path(other).exists() and target.samefile(other) for other in inputs):
        raise ValueError(f"cannot write {path}: it is also an input")


def write_table(frame: pl.DataFrame, path: str | None) -> None:
    if path is None:
        for start in range(0, max(frame.height, 1), 100_000):
            sys.stdout.write(frame.slice(start, 100_000).write_csv(include_header=start == 0))
        return
    with replacing(path) as temporary:
        if path.lower().endswith(".parquet"):
            frame.write_parquet(temporary)
        else:
            frame.write_csv(temporary)
