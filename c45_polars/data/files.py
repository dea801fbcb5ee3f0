"""Opening a table in a file, and replacing a file safely."""

import glob
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from c45_polars.data.schema import Attribute


def open_table(path: str, expected: Sequence[Attribute] = ()) -> pl.DataFrame | pl.LazyFrame:
    path = str(Path(path).expanduser())
    literal = Path(path).exists()
    if not literal and not glob.glob(path, recursive=True):  # noqa: PTH207
        raise FileNotFoundError(f"no such file: {path}")
    if path.lower().endswith(".csv"):
        text = {a.name: pl.String for a in expected if a.dtype == pl.String}
        return pl.read_csv(
            path, glob=not literal, infer_schema_length=None, null_values=["?", "NA"], schema_overrides=text
        )
    return pl.scan_parquet(path, glob=not literal)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary file that takes the place of `path` only once it is completely written."""
    target = Path(path).expanduser()
    if target.exists() and not (target.is_file() or target.is_dir()):  # a pipe or device cannot be replaced
        yield target
        return
    target = target.resolve()
    temporary = target.with_name(f".c45-{secrets.token_hex(6)}.tmp")
    try:
        temporary.touch(exist_ok=False)
        if target.is_file():
            temporary.chmod(target.stat().st_mode)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if temporary.exists():
            temporary.unlink()
