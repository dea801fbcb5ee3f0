"""What a learner gives to binning, and what it gets back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.gradient.blocks import (
    FOLDS,
    JUDGING,
    SIZES,
    TARGETS,
    VALIDATION,
    WEIGHTS,
)
from c45_polars.learn.gradient.cases import padded
from c45_polars.learn.gradient.coders import bins_of_new_rows
from c45_polars.learn.gradient.guide import Guide
from c45_polars.learn.rows import Part


@dataclass(frozen=True)
class Aimed:
    """Some rows, with their targets as the engine takes them."""

    part: Part[Any]
    guide: Guide
    arrays: dict[str, Array]  # for their block: TARGETS, WEIGHTS, SIZES, and any that the learner needs

    @property
    def strata(self) -> Array:
        """Its classes, or ranges of its target."""
        return np.asarray(self.part.examples.outcomes.get("labels", self.guide.labels))

    @property
    def with_folds(self) -> dict[str, Array]:
        folds = self.part.folds
        return self.arrays | {FOLDS: np.zeros(len(self.part), np.uint8) if folds is None else folds}


@dataclass(frozen=True)
class BinnedTable:
    attributes: list[Attribute]
    columns: list[Column]  # `in_order`

    @property
    def has_pools(self) -> bool:
        """If so, a training case may be in another bin than prediction gives it."""
        return any(column.pooled_for is not None for column in self.columns)


# A validation table, in batches of about so many rows: a series for each attribute, targets and weights.
Judging = Callable[[Sequence[Attribute], int | None], Iterator[tuple[Sequence[pl.Series], Array, Array]]]


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What a learner asks of binning."""

    directions: Array  # +1, -1 or 0 for each attribute
    # Warns of what some rows show. It is given their bins, and about how many values each attribute has.
    check: Callable[[Any, Array, Array], None]
    judging: Judging | None = None


def stacked(columns: Sequence[Array], rows: int) -> Array:
    bins = np.zeros((len(columns), padded(rows)), np.uint8)
    for own, column in zip(bins, columns, strict=True):
        own[:rows] = column[:rows]
    return bins


def judges_of(
    table: BinnedTable, judging: Judging, rows: int | None
) -> Iterator[tuple[list[Array], dict[str, Array]]]:
    """Each batch's bins, and its other arrays."""
    for series, targets, weights in judging(table.attributes, rows):
        bins = [
            bins_of_new_rows(table.attributes[own.attribute], own, series[own.attribute])
            for own in table.columns
        ]
        nothing, folds = np.zeros(len(targets), np.float32), np.full(len(targets), VALIDATION, np.uint8)
        arrays: dict[str, Array] = {
            TARGETS: targets.astype(np.float32),
            WEIGHTS: nothing,
            SIZES: nothing,
            FOLDS: folds,
        }
        yield bins, arrays | {JUDGING: weights}
