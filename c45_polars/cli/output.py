"""Writing a table of results."""

import sys
from pathlib import Path

import polars as pl

from c45_polars.data.files import replacing
from c45_polars.data.schema import is_text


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


def _as_text(cells: pl.Series) -> pl.Series:
    """With an apostrophe before what a spreadsheet would run. Bare signs and numbers are safe."""
    cells = cells.cast(pl.String)
    risky = cells.str.contains(r"^\s*[=+@-]|^[\t\r]") & ~cells.str.contains(
        r"^([+-]+|[+-][0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?)$"
    )
    return ("'" + cells).zip_with(risky, cells)


def write_table(columns: dict[str, pl.Series], path: str | None) -> None:
    """As Parquet if `path` says so, else as CSV; to standard output if there is no path."""
    parquet = path is not None and path.lower().endswith(".parquet")
    if not parquet:
        names = _as_text(pl.Series(list(columns)))
        columns = {
            n: _as_text(c.alias("")) if is_text(c.dtype) else c
            for n, c in zip(names, columns.values(), strict=True)
        }
    frame = pl.DataFrame(columns)
    try:
        if path is None:
            for start in range(0, max(frame.height, 1), 100_000):
                sys.stdout.write(frame.slice(start, 100_000).write_csv(include_header=start == 0))
        else:
            with replacing(path) as temporary:
                (frame.write_parquet if parquet else frame.write_csv)(temporary)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"cannot write {path or 'CSV'}: {str(error).splitlines()[0]}") from error


def write_text(text: str, path: str | None) -> None:
    """As UTF-8, whatever the terminal's encoding, since that is what the formats declare."""
    data = (text.removesuffix("\n") + "\n").encode()
    if path is None:
        sys.stdout.buffer.write(data)
    else:
        with replacing(path) as temporary:
            temporary.write_bytes(data)
