"""What a model keeps of its training table, so that later tables can be compared with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.columns import as_stored
from c45_polars.data.exact import NOTHING, Exact, is_constant
from c45_polars.data.recoding import portable

STABLE, SHIFTED = 0.1, 0.25  # the usual marks for the population stability index


@dataclass(frozen=True, eq=False)
class Bands:
    """A division of values: one band for each of `alone`, then the ranges, and last one for unknown."""

    alone: Array  # special values, or the codes of the commonest categories
    edges: Array  # the upper ends of all the ranges but the last

    def __len__(self) -> int:
        return len(self.alone) + len(self.edges) + 2

    def of(self, values: Array) -> Array:
        """Each value's band. NaN is unknown."""
        bands = len(self.alone) + self.edges.searchsorted(values)
        for band, value in enumerate(self.alone):
            bands[values == value] = band
        bands[np.isnan(values)] = len(self) - 1
        return np.asarray(bands)


@dataclass(frozen=True, eq=False)
class Spread:
    """How a column or a score was spread over its bands."""

    bands: Bands
    shares: Array
    extent: tuple[float, float] | None = None  # the lowest and highest of a column's ordinary numbers


@dataclass(frozen=True, eq=False)
class Effect:
    """Which way a column moves the answer, in each of its bands."""

    means: Array  # of the contributions; 0 where there are no cases
    shares: Array  # of the exposure, among the cases that those are from


@dataclass(frozen=True, eq=False)
class Profile:
    cases: float  # behind the shares
    scores: Mapping[int, Spread]  # by class; a number is 0
    columns: Mapping[str, Spread]  # the tested ones
    null_shares: Mapping[str, float]
    effects: Mapping[str, Effect] | None = None  # on the class of interest; only a saved model has them here


def are_repeated(values: Array) -> Array:
    """For each row of [fields, rows], whether another is just the same.

    New rows will be the same again, and get the whole model's own score; not one by a part of it.
    """
    as_bytes = np.ascontiguousarray(values.T).view(np.dtype((np.void, values.itemsize * len(values))))
    _, places, counts = np.unique(as_bytes.ravel(), return_inverse=True, return_counts=True)
    return np.asarray(counts[places] > 1)


def _extremes(numbers: pl.Series) -> list[Any]:
    """The lowest and highest, as stored."""
    stored = as_stored(numbers)
    return [end for end in (stored.min(), stored.max()) if end is not None and end == end]


@dataclass(eq=False)
class Sample:
    """Some rows of a table, and what only all its rows can tell. It adds up over batches.

    A fit keeps this, and it becomes a `Profile` when that is first needed, since many fits never need one.
    """

    columns: dict[str, pl.Series]
    weights: Array
    extremes: dict[str, list[Any]]  # stored values, among which are each column's lowest and highest
    null_weights: dict[str, Exact]
    weight: Exact  # of all the rows
    exposures: Array | None = None
    # An ensemble is too sure of the rows that it learned from, so its learner may say more:
    judges: Array | None = None  # bool [members, sampled rows]: the member did not learn from the row
    held_out: tuple[Array, Array] | None = None  # the answers for some such rows, and their weights
    profile: Profile | None = field(default=None, init=False)

    @classmethod
    def of(
        cls, columns: Mapping[str, tuple[pl.Series, pl.Series | None]], weights: Array, rows: Array
    ) -> Self:
        """Each column comes with its ordinary numbers, unless it holds categories."""
        places, extremes, null_weights = pl.Series(rows.astype(np.uint32)), {}, {}
        if not is_constant(weights) and len(weights) and np.ptp(weights) == 0:
            weights = np.broadcast_to(weights[0], len(weights))
        for name, (column, numbers) in columns.items():
            known = portable(column) if column.dtype.is_float() else column
            if not (nulls := known.null_count()):
                null_weights[name] = NOTHING
            else:
                own = weights[:nulls] if is_constant(weights) else weights[known.is_null().to_numpy()]
                null_weights[name] = Exact.of(own)
            if numbers is not None:
                extremes[name] = _extremes(numbers)
        # One gather is quicker than many. The names stay out of it, as Polars takes some for patterns.
        frame = pl.DataFrame([column.alias(str(place)) for place, (column, _) in enumerate(columns.values())])
        sampled = {
            name: own.alias("") for name, own in zip(columns, frame[places] if columns else (), strict=True)
        }
        return cls(sampled, weights[rows], extremes, null_weights, Exact.of(weights))

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            columns={name: pl.concat([own, other.columns[name]]) for name, own in self.columns.items()},
            weights=np.concatenate([self.weights, other.weights]),
            extremes={name: own + other.extremes[name] for name, own in self.extremes.items()},
            null_weights={name: own + other.null_weights[name] for name, own in self.null_weights.items()},
            weight=self.weight + other.weight,
            exposures=None if self.exposures is None else np.append(self.exposures, other.exposures),  # type: ignore[arg-type]
        )

    @property
    def null_shares(self) -> dict[str, float]:
        return {name: min(1.0, float(own) / float(self.weight)) for name, own in self.null_weights.items()}
