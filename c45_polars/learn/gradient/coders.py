"""From one attribute's values to its bins. No column is sorted whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.gradient.layout import MOST_BINS
from c45_kernels.layout import Array
from c45_polars.data.columns import as_stored
from c45_polars.data.matching import Matcher
from c45_polars.data.recoding import codes_among, ranks_among, ranks_of, sorted_values
from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.bins import (
    Binning,
    Column,
    bin_for_each,
    category_binnings,
    category_tallies,
    ordered_column,
)
from c45_polars.learn.gradient.edges import FINE_BINS
from c45_polars.learn.gradient.guide import Guide

LEVEL_ROWS = 8 * FINE_BINS  # that a number's levels are sampled from
_QUANTILES = 120  # with more bins, a panel's counts would no longer fit in the nearest cache


def lowest_of(series: pl.Series) -> list[Any]:
    """Its lowest value as stored, if it has any."""
    return [own for own in [as_stored(series).min()] if own is not None and own == own]


def levels_of(sample: pl.Series, lowest: Callable[[], list[Any]]) -> Array:
    """Observed values: all those of the sample, or many of its quantiles.

    A sample may miss a rare code that is below all the others, so `lowest` gives the whole column's.
    """
    some = sorted_values(sample)
    distinct = np.append(some[:1], some[1:][some[1:] != some[:-1]])
    if len(distinct) > FINE_BINS:
        distinct = np.unique(np.append(some[:: len(some) // FINE_BINS], some[-1:]))
    elif len(distinct) and (least := min(lowest(), default=distinct[0])) < distinct[0]:
        distinct = np.append(np.array([least], distinct.dtype), distinct)
    return np.asarray(distinct + 0)  # which turns -0.0 into 0.0


@dataclass(frozen=True, eq=False)
class Coder:
    """A number's code is its rank among the `levels`."""

    index: int
    attribute: Attribute
    levels: Array | None = None

    def codes(self, series: pl.Series) -> Array:
        if self.attribute.categories is None:
            assert self.levels is not None
            return ranks_among(series, self.levels)
        return codes_among(series, self.attribute.categories)

    def tallies(self, codes: Array, guide: Guide) -> Any:
        """What `binnings` needs. They add up over the parts of a table."""
        count = self.attribute.category_count
        if self.levels is not None:
            size = len(self.levels) + 2
            return [int(codes.max())], guide.tallies(codes, size) if size - 1 > MOST_BINS else None
        if self.attribute.ordered:
            return guide.tallies(codes, count + 1)
        return category_tallies(self.index, codes, count, guide)

    def binnings(self, tallies: Any, outputs: Sequence[int]) -> list[Binning]:
        if self.levels is not None:
            count = max(tallies[0])
            if count <= MOST_BINS:
                column = bin_for_each(self.index, count, True)
            else:
                column = ordered_column(self.index, tallies[1][: count + 1], _QUANTILES)
            thresholds = self.levels[np.array(column.thresholds, np.intp) - 1].tolist()
            return [Binning(replace(column, thresholds=thresholds))]
        if self.attribute.ordered:
            return [Binning(ordered_column(self.index, tallies, _QUANTILES))]
        return category_binnings(self.index, self.attribute.category_count, tallies, outputs)

    def bins(self, series: pl.Series, binnings: Sequence[Binning], guide: Guide | None = None) -> list[Array]:
        """A number is ranked among its thresholds alone, which is quicker than by its codes."""
        if self.levels is not None:
            return [ranks_among(series, np.array(binnings[0].column.thresholds, self.levels.dtype))]
        codes = self.codes(series)
        return [own.bins(codes, guide) for own in binnings]


def bins_of_new_rows(attribute: Attribute, column: Column, series: pl.Series) -> Array:
    """As prediction would read them."""
    thresholds = np.array(column.thresholds, object)
    matcher = Matcher(attribute, thresholds.tolist())
    values, known = matcher.read(matcher.as_learned(series))
    if attribute.categories is None:
        return ranks_of(values, known, matcher.comparable(thresholds))
    return Binning(column).bins(values.clip(0).astype(np.int32))
