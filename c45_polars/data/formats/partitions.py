"""The columns that folders such as `year=2024` give to the files in them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from c45_polars.data.formats.options import Reading
from c45_polars.data.schema import is_text

_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")  # as Hive and DuckDB write it
_NULL_WORDS = (
    "",
    "null",
    "none",
    "nan",
    "nat",
    "na",
    "<na>",
)  # as programs print it; among text, they are text
_READINGS: tuple[Callable[[pl.Series], pl.Series], ...] = (
    lambda text: text.cast(pl.Int64, strict=False),
    lambda text: text.cast(pl.Int128, strict=False),
    lambda text: text.cast(pl.Float64, strict=False),
    lambda text: text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None),
    lambda text: text.str.to_date("%Y-%m-%d", strict=False),
    lambda text: text.str.replace("T", " ").str.to_datetime("%F %T%.f", time_unit="us", strict=False),
    lambda text: text.str.replace("T", " ").str.to_datetime("%F %T%.f%#z", time_unit="us", strict=False),
    lambda text: text.str.to_time("%T%.f", strict=False),
)


def _typed(text: pl.Series, wanted: pl.DataType | None) -> pl.Series:
    """As the first type that holds every value."""
    if wanted is not None and is_text(wanted):
        return text
    known = text.set(text.str.to_lowercase().is_in(_NULL_WORDS).fill_null(False), None)
    if not known.count():
        return text if wanted is None else known
    readings = (read(known) for read in _READINGS)
    return next((values for values in readings if values.count() == known.count()), text)


def _keys(folder: Path) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in folder.parts if "=" in part)
    return {unquote(key): unquote(value) for key, value in pairs}


def partitions(folders: Sequence[Path], reading: Reading) -> list[dict[str, pl.Series]]:
    """Each folder's values, one to a series. What is wanted as text stays text, as `zip=01234` may."""
    found = [_keys(folder) for folder in folders]
    columns = {}
    for name in {name for keys in found for name in keys}:
        nulls = [*reading.unlearned(name, _NULLS), *reading.given]
        values = [None if keys.get(name) in nulls else keys.get(name) for keys in found]
        columns[name] = _typed(pl.Series(name, values, pl.String), reading.types.get(name))
    return [{name: columns[name].slice(place, 1) for name in keys} for place, keys in enumerate(found)]
