"""Columns as keys: unsigned integers in the order of the values, with 0 for unknown.

Ranks would need a sort of the whole column. A key depends on its own value alone.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array, record
from c45_polars.data.columns import buffers
from c45_polars.data.recoding import codes_among
from c45_polars.data.schema import Attribute, Number
from c45_polars.learn.tree.thresholds import midpoints, reach

# A cut between two keys at a node. In the whole table, keys up to `limit` are at or below its threshold.
CUT_KEYS = record(below="u8", above="u8", limit="u8")


def _mirrored(bits: Array) -> Array:
    """Between the bits of floats and signed integers in their order, either way. -0.0 becomes 0."""
    signs = bits >> (8 * bits.itemsize - 1)
    return np.asarray((bits ^ (signs & np.iinfo(bits.dtype).max)) - signs)


@dataclass(frozen=True)
class Coding:
    """One column's keys. That of a category is its code, and that of a whole number is `value - base`."""

    attribute: Attribute
    top: int  # no key is greater
    base: int = 0

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.top)

    @property
    def floats(self) -> bool:
        return self.attribute.categories is None and self.attribute.dtype.is_float()

    @property
    def _sign_bit(self) -> int:
        """Of a float's key. Flipping it puts signed integers in unsigned order."""
        return self.top // 2 + 1

    def keys(self, series: pl.Series) -> Array:
        if self.attribute.categories is not None:
            return codes_among(series, self.attribute.categories).astype(self.dtype)
        if not self.floats:
            whole = series.to_physical().cast(pl.Int128) - pl.Series([self.base], dtype=pl.Int128)
            return whole.fill_null(0).cast(pl.UInt64).to_numpy().astype(self.dtype)
        values, known = buffers(series)
        keys = self._float_keys(values) * ~np.isnan(values)
        return np.asarray(keys * known if len(known) else keys)

    def _float_keys(self, values: Array) -> Array:
        signed = _mirrored(values.view(f"i{values.itemsize}"))
        return np.asarray(signed.view(self.dtype) ^ self._sign_bit)

    def values(self, keys: Array) -> Array:
        """As stored. Whole numbers are Python's, which have no limit."""
        if not self.floats:
            return np.asarray(keys.astype(object) + self.base)
        size = self.dtype.itemsize
        return _mirrored((keys.astype(self.dtype) ^ self._sign_bit).view(f"i{size}")).view(f"f{size}")

    def _at_most(self, values: Any) -> Array:
        """The greatest keys whose values do not exceed these."""
        if not self.floats:
            return np.array([math.floor(value) - self.base for value in values], np.uint64)
        exact = np.asarray(values, np.float64)
        rounded = exact.astype(f"f{self.dtype.itemsize}")
        return np.asarray(self._float_keys(rounded).astype(np.uint64) - (rounded > exact))

    def midpoints(self, below: Array, above: Array) -> list[Number]:
        return midpoints(self.values(below), self.values(above), self.attribute.dtype.is_numeric())

    def states_midpoints(self, threshold: str) -> bool:
        """Whether its tests state midpoints under this setting."""
        return threshold == "midpoint" and not self.attribute.ordered

    def cuts(self, below: Array, above: Array, threshold: str) -> Array:
        """CUT_KEYS between these keys."""
        cuts = np.empty(len(below), CUT_KEYS)
        cuts["below"], cuts["above"] = below, above
        if self.states_midpoints(threshold):
            limits = self._at_most(self.midpoints(below, above))
        else:
            limits = self._at_most(reach(self.values(below), self.values(above)))
        cuts["limit"] = limits.clip(cuts["below"], cuts["above"] - 1)
        return cuts


def coding_of_numbers(attribute: Attribute, least: int | None, greatest: int | None) -> Coding:
    """Only whole numbers need their extremes, as stored. None if no value is known."""
    if attribute.dtype.is_float():
        return Coding(attribute, 2**64 - 1 if attribute.dtype == pl.Float64 else 2**32 - 1)
    least, greatest = least or 0, greatest or 0
    if greatest - least >= 2**64 - 1 or not -(2**127) < least <= greatest < 2**127:
        raise ValueError(
            f"column {attribute.name!r} needs more than 64 bits, which only a fit in memory takes: "
            "cast it to Float64 or leave it out"
        )
    return Coding(attribute, greatest - least + 1, least - 1)
