"""Columns from pandas, SciPy, Arrow, NumPy and lists."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from c45_polars.data.formats.arrow_types import settled

MOST_SPARSE_CELLS = 200_000_000  # zeros included: as 64-bit numbers they take 1.6 GB


def is_pandas(value: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def is_sparse_matrix(value: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def check_sparse_size(cells: int) -> None:
    if cells > MOST_SPARSE_CELLS:
        raise ValueError(
            f"sparse data is made dense, and this has {cells:,} cells; the limit is {MOST_SPARSE_CELLS:,}. "
            "Use fewer rows or columns, or give categories as they are, without one-hot coding"
        )


def _holds_bands(values: Any) -> bool:
    """Whether these are pandas intervals or periods."""
    if "pandas" not in sys.modules or not (is_pandas(values, "Series") or isinstance(values, np.ndarray)):
        return False
    if is_pandas(values.dtype, "CategoricalDtype"):
        values = values.dtype.categories
    pandas = sys.modules["pandas"]
    if values.dtype == object:
        known = (value for value in values if pandas.isna(value) is not True)
        return isinstance(next(known, None), pandas.Interval | pandas.Period)
    return isinstance(values.dtype, pandas.IntervalDtype | pandas.PeriodDtype)


def _band_name(band: Any) -> str:
    """As pandas prints it, but 18.0 is 18: one missing value turns a column's whole ends into floats."""
    if not is_pandas(band, "Interval"):
        return str(band)
    left, right = (str(end).removesuffix(".0") for end in (band.left, band.right))
    return f"{'[' if band.closed_left else '('}{left}, {right}{']' if band.closed_right else ')'}"


def _named_bands(values: Any) -> Any:
    """As categories in their own order."""
    bands = sys.modules["pandas"].Categorical(values)
    return bands.rename_categories([_band_name(band) for band in bands.categories])


def ordered_levels(dtype: Any) -> Sequence[Any] | None:
    """Those of an ordered pandas category, lowest first; empty if `as_series` makes it an Enum."""
    if not (is_pandas(dtype, "CategoricalDtype") and dtype.ordered and len(dtype.categories)):
        return None
    is_enum = dtype.categories.inferred_type in ("string", "interval", "period")
    return () if is_enum else dtype.categories.tolist()


def is_record(row: Any) -> bool:
    return isinstance(row, Mapping) or dataclasses.is_dataclass(row)


def from_records(rows: Sequence[Any]) -> pl.DataFrame:
    """From dictionaries or dataclasses. What one of them lacks is unknown."""
    records = []
    for number, row in enumerate(rows):
        if not is_record(row):
            raise ValueError(f"X is a list of records, but row {number} is a {type(row).__name__}")
        fields = (
            row
            if isinstance(row, Mapping)
            else {f.name: getattr(row, f.name) for f in dataclasses.fields(row)}
        )
        records.append({str(name): value for name, value in fields.items()})
    names = dict.fromkeys(name for record in records for name in record)
    return pl.DataFrame({name: as_series([record.get(name) for record in records], name) for name in names})


def as_series(values: Any, name: str) -> pl.Series:
    """One column, from Polars, pandas, Arrow, NumPy or a list."""
    if isinstance(values, pl.Series):
        return values
    if is_pandas(values, "Series") and is_pandas(values.dtype, "SparseDtype"):
        values = values.sparse.to_dense()
    if not (is_pandas(values, "Series") or isinstance(values, list | pa.Array | pa.ChunkedArray)):
        values = np.asarray(values)
        if values.ndim != 1:
            raise ValueError(f"{name} must have one dimension, not the shape {values.shape}")
        if values.dtype.kind in "biufU":
            return pl.Series(name, np.ascontiguousarray(values))
    try:
        if _holds_bands(values):
            values = _named_bands(values)
        if isinstance(values, pa.Array | pa.ChunkedArray):
            array = values
        else:
            array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"in column {name!r}, each argument must be a string, or each a number: {error}"
        ) from error
    if (dtype := settled(array.type)) != array.type:
        array = array.cast(dtype)
    if not isinstance(array, pa.DictionaryArray):
        return pl.Series(name, array)
    series = pl.Series(name, array.dictionary_decode())
    return series.cast(pl.Enum(pl.Series(array.dictionary))) if series.dtype == pl.String else series
