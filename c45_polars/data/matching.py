"""New data, matched to a model's attributes and turned into floats that compare as the values do."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.columns import ALL_KNOWN, NUMPY_TYPES, buffers, few_texts, number_categories, recode
from c45_polars.data.formats.markers import without_markers, without_values
from c45_polars.data.precision import applied, category_forms, is_narrow
from c45_polars.data.schema import Attribute, Number, is_text, kind_of, stored, unit_of
from c45_polars.data.special import as_tested

UNSEEN = -1
_FEW_ROWS = 64  # up to here, reading a list in Python beats the set-up of the fast way
_EXACT = 2**53  # float64 holds every integer below this


def _keys(series: pl.Series) -> list[Any]:
    """Values that are equal just when the categories are, whatever their width or time unit."""
    if not series.dtype.is_temporal():
        return series.to_list()
    unit = int(unit_of(series.dtype))
    return [None if value is None else value * unit for value in stored(series)]


def as_flags(series: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Booleans in place of 1 and 0, if `dtype` is Boolean and the column holds nothing else."""
    if dtype != pl.Boolean or not series.dtype.is_numeric():
        return series
    numbers = series.cast(pl.Float64).fill_nan(None)
    return numbers == 1 if numbers.is_in([0.0, 1.0]).all() else series


def goes_by_rank(attribute: Attribute, thresholds: Sequence[Number]) -> bool:
    """Whether the thresholds are whole numbers that a float cannot hold."""
    whole = attribute.categories is None and not attribute.dtype.is_float()
    return whole and max(map(abs, thresholds), default=0) >= _EXACT


class Matcher:
    """Reads the column for one tested attribute. `thresholds` are all that the model tests it against."""

    def __init__(self, attribute: Attribute, thresholds: Sequence[Number]) -> None:
        self.attribute = attribute
        self.kind = kind_of(attribute.dtype, attribute.name)
        self._thresholds = thresholds
        self._whole = attribute.categories is None and not attribute.dtype.is_float()
        self.ranked = goes_by_rank(attribute, thresholds)
        self._plain_type = None  # of a column whose values can be compared just as they are
        if attribute.categories is None and not self.ranked and type(attribute.dtype) in NUMPY_TYPES:
            self._plain_type = type(attribute.dtype)

    @cached_property
    def _distinct(self) -> list[Number]:
        return sorted(set(self._thresholds))

    @cached_property
    def _codes(self) -> dict[Any, int]:
        assert self.attribute.categories is not None
        if is_narrow(self.attribute.dtype):
            return {None: 0, **dict(category_forms(self.attribute))}
        unknown = [None, *(self.attribute.null_values if is_text(self.attribute.dtype) else ())]
        codes = {key: code for code, key in enumerate(_keys(self.attribute.categories), 1)}
        return codes | dict.fromkeys(unknown, 0)

    @cached_property
    def is_flag(self) -> bool:
        """Whether it was learned as numbers, but its tests only tell 1 from 0."""
        if self.kind != "numbers" or self.attribute.dtype.is_decimal():
            return False
        if self.attribute.categories is not None:
            return set(self.attribute.values) <= {0, 1}
        return all(0 <= threshold < 1 for threshold in self._thresholds)

    @cached_property
    def _plain(self) -> "Matcher":
        """For the source's column, with its special values as numbers like any other."""
        source = self.attribute.source
        return Matcher(replace(source, special_values=()), source.special_values)

    def as_learned(self, series: pl.Series) -> pl.Series:
        """For `read`: with flags of the type that was learned, and null for numbers that mean unknown."""
        attribute, dtype = self.attribute, series.dtype
        if attribute.flag is not None or attribute.special_values:
            series = self._plain.as_learned(series)
            if (
                series.null_count() < len(series)
                and kind_of(series.dtype, attribute.name) == self._plain.kind
            ):
                return as_tested(attribute, series)
            self._plain.read(series)  # refuses it, unless it is empty
            return series.clear(len(series))
        if self.kind == "true or false":
            if attribute.markers and dtype.is_numeric():
                series = without_markers(series, attribute.markers)
            return as_flags(series, attribute.dtype)
        if isinstance(dtype, pl.Boolean) and self.is_flag:
            return series.cast(attribute.dtype)
        if attribute.null_values and self.kind != "text" and kind_of(dtype, attribute.name) == self.kind:
            return without_values(series, attribute.null_values, attribute.dtype)
        return series

    def comparable(self, thresholds: Array) -> Array:
        """The floats to compare `read`'s values with. Integers too large for a float go by their rank."""
        if self.ranked:
            thresholds = np.searchsorted(np.array(self._distinct, object), thresholds)
        elif self.attribute.categories is None and is_narrow(self.attribute.dtype):
            thresholds = np.array([applied(threshold, self.attribute.dtype) for threshold in thresholds])
        return thresholds.astype(np.float64)

    def read(self, series: pl.Series) -> tuple[Array, Array]:
        """Values that cast to float64, and a mask as `buffers` gives. A category is its code, 0 or UNSEEN."""
        dtype, name = series.dtype, self.attribute.name
        if type(dtype) is self._plain_type and len(series) <= _FEW_ROWS and not series.null_count():
            return np.array(series.to_list(), NUMPY_TYPES[type(dtype)]), ALL_KNOWN
        all_nan = dtype.is_float() and self.kind != "numbers" and series.is_nan().all()  # as pandas has it
        if all_nan or series.null_count() == len(series):
            return np.zeros(len(series), np.int8), np.zeros(len(series), np.bool_)
        if dtype != self.attribute.dtype and (kind := kind_of(dtype, name)) != self.kind:
            raise ValueError(
                f"column {name!r} holds {kind} ({dtype}), but the model learned it as {self.kind}"
            )
        if self.attribute.categories is not None:
            return self._read_categories(series), ALL_KNOWN
        if self._whole and (self.ranked or unit_of(dtype) != unit_of(self.attribute.dtype)):
            return self._read_by_rank(series)
        if type(dtype) in (pl.Decimal, pl.Int128, pl.UInt128):
            series = (series.to_physical() if self._whole else series).cast(pl.Float64)
        return buffers(series)

    def _read_categories(self, series: pl.Series) -> Array:
        def look_up(keys: list[Any]) -> list[int]:
            # Only NaN differs from itself, and it is unknown, not unseen.
            return [self._codes.get(key, UNSEEN if key == key else 0) for key in keys]

        if len(series) <= _FEW_ROWS:
            return np.array(look_up(_keys(series)), np.int32)
        codes = np.empty(len(series), np.int32)
        recode(codes, look_up(few_texts(series, codes) or _keys(number_categories(series, codes))))
        return codes

    def _read_by_rank(self, series: pl.Series) -> tuple[Array, Array]:
        """Stand for each value by the lowest threshold that it does not exceed, in its own units."""
        ratio = unit_of(self.attribute.dtype) / unit_of(series.dtype)
        exact = [ratio * type(ratio)(threshold) for threshold in self._distinct]
        series = series.to_physical()
        below = 0  # thresholds that are below all that the column can hold
        if series.dtype.is_float():
            series = series.cast(pl.Float64).fill_nan(None)
            # 0.3 as a float means 0.30 as a decimal; a whole number must not round up.
            edges = [float(edge) for edge in exact]
            if ratio == 1:
                edges = [
                    math.nextafter(rounded, -math.inf) if rounded > edge else rounded
                    for rounded, edge in zip(edges, exact, strict=True)
                ]
        else:
            series = series if series.dtype == pl.UInt128 else series.cast(pl.Int128)
            low = 0 if series.dtype == pl.UInt128 else -(2**127)
            below = sum(edge < low for edge in exact)
            edges = [min(math.floor(edge), low + 2**128 - 1) for edge in exact[below:]]
        ranks = pl.Series(edges, dtype=series.dtype).search_sorted(series.fill_null(0), "left").to_numpy()
        stand_ins = np.append(self.comparable(np.array(self._distinct, object)), np.inf)
        return stand_ins[ranks + below], series.is_not_null().to_numpy(writable=True)
