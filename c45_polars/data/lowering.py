"""A training table, lowered to arrays of codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.columns import Ranked, code_categories, rank_numbers
from c45_polars.data.examples import Examples
from c45_polars.data.identifiers import are_consecutive, least_distinct, warn_of_identifier
from c45_polars.data.schema import Attribute, extent_of, is_text
from c45_polars.data.special import FLAG_VALUES
from c45_polars.data.trends import check_telltales
from c45_polars.team import Team

MOST_CATEGORIES = 20_000_000
LEAST_SHARED_ROWS = 40_000  # on shorter columns, threads only queue for the interpreter
_UNLISTED = -1  # in place of the code of a value that is not among the levels


@dataclass(frozen=True, eq=False)
class CodedTable:
    """Cases as the engine reads them: 0 is unknown, and 1, 2, ... are an attribute's values in order."""

    attributes: list[Attribute]
    ranks: list[Ranked | None]  # None for categories
    codes: Array  # int32 [attributes, rows]
    weights: Array
    weight: float  # of all training cases, even if these are only some

    @cached_property
    def value_counts(self) -> Array:
        pairs = zip(self.attributes, self.ranks, strict=True)
        return np.array([ranked.count if ranked else a.category_count for a, ranked in pairs], np.int64)


@dataclass(frozen=True, eq=False)
class Table(CodedTable):
    """With classes."""

    labels: Array
    classes: pl.Series
    declared_classes: int


def without_null_type(series: pl.Series) -> pl.Series:
    return series.cast(pl.Float64) if series.dtype == pl.Null else series


def code_attribute(examples: Examples, index: int, series: pl.Series, codes: Array) -> Attribute:
    """Write the codes of `series`, which holds the values of a categorical column."""
    name = examples.names[index]
    if examples.as_read[name].flag is not None:
        codes[:] = (series + 1).fill_null(0).to_numpy()
        return Attribute(name, FLAG_VALUES.dtype, FLAG_VALUES)
    if name in examples.ordered:
        levels = _code_levels(name, series, examples.ordered[name], codes)
        return Attribute(name, levels.dtype, levels, ordered=True)
    categories = code_categories(series, codes)
    if len(categories) > MOST_CATEGORIES:
        raise ValueError(
            f"column {name!r} has {len(categories):,} categories; the limit is {MOST_CATEGORIES:,}"
        )
    return Attribute(name, categories.dtype, categories)


def described(examples: Examples, index: int, codes: Array) -> Attribute:
    """If it has categories, its `codes` are written."""
    name, series = examples.names[index], without_null_type(examples.columns[index])
    if examples.is_categorical(index):
        return examples.as_read[name].given_to(code_attribute(examples, index, series, codes))
    return examples.as_read[name].given_to(Attribute(name, series.dtype, extent=extent_of(series)))


def lower_columns(examples: Examples, team: Team) -> tuple[CodedTable, Array]:
    """The table, and the sorted lists (uint32, like its codes) of the columns that are `Ranked.listed`."""
    shape = (len(examples.columns), len(examples.weights))
    codes = np.empty(shape, np.int32)
    lists = np.empty(shape, np.uint32)  # the rows that stay unwritten take no memory

    def lower_column(index: int) -> tuple[Attribute, Ranked | None]:
        attribute = described(examples, index, codes[index])
        if attribute.categories is not None:
            return attribute, None
        return attribute, rank_numbers(without_null_type(examples.columns[index]), codes[index], lists[index])

    if len(examples.weights) >= LEAST_SHARED_ROWS:
        lowered = team.map(lower_column, range(len(examples.columns)))
    else:
        lowered = [lower_column(index) for index in range(len(examples.columns))]
    table = CodedTable(
        attributes=[attribute for attribute, _ in lowered],
        ranks=[ranked for _, ranked in lowered],
        codes=codes,
        weights=examples.weights,
        weight=examples.weight,
    )
    if not examples.keep_identifiers:
        warn_of_identifiers(examples, table.value_counts)
    return table, lists


def lower(examples: ClassExamples, team: Team) -> tuple[Table, Array]:
    """As `lower_columns`."""
    own, lists = lower_columns(examples, team)
    check_telltales(examples, own.codes, own.value_counts)
    classes = examples.labels, examples.classes, examples.declared_classes
    return Table(own.attributes, own.ranks, own.codes, own.weights, own.weight, *classes), lists


def _code_levels(name: str, series: pl.Series, given: Sequence[Any], codes: Array) -> pl.Series:
    """Write the codes of a column of ordered categories, and return its levels."""
    found = code_categories(series, codes)
    if not given:
        if series.dtype != pl.Enum:
            raise ValueError(f"ordered needs the levels of {name!r}, lowest first, because it is not an Enum")
        return found
    levels = pl.Series(given, strict=False).cast(found.dtype, strict=False)
    if levels.null_count() or levels.n_unique() < len(levels):
        raise ValueError(f"ordered gives {name!r} a level twice, or one that is not {found.dtype}: {given!r}")
    place = {level: code for code, level in enumerate(levels.to_list(), 1)}
    new_codes = np.array([0, *(place.get(value, _UNLISTED) for value in found.to_list())], np.int32)
    unlisted = new_codes[codes] == _UNLISTED
    if unlisted.any():
        raise ValueError(
            f"column {name!r} holds {series[int(unlisted.argmax())]!r}, which ordered does not list"
        )
    codes[:] = new_codes[codes]
    return levels


def warn_of_identifiers(examples: Examples, value_counts: Array, rows: int | None = None) -> None:
    """Of those that are not surely one: declared categories, and numbers whose name does not say so.

    The `examples` may be a sample from so many `rows`.
    """
    least = least_distinct(rows or len(examples.weights))
    for index in np.flatnonzero(value_counts >= least):
        name, column = examples.names[index], examples.columns[index]
        if name in examples.suspects:
            continue
        if is_text(column.dtype):
            likely = column.dtype != pl.Enum or column.n_unique() >= least_distinct(len(column))
        else:
            likely = column.dtype.is_integer() and are_consecutive(
                column.min(), column.max(), value_counts[index]
            )
        if likely:
            warn_of_identifier(name)


def warn_of_sampled_identifiers(sample: Examples, attributes: Sequence[Attribute], rows: int) -> None:
    """A column of whole numbers that never repeats itself in the sample is taken never to do so."""
    counts = [
        attribute.category_count or rows * (column.dtype.is_integer() and column.n_unique() == len(column))
        for attribute, column in zip(attributes, sample.columns, strict=True)
    ]
    if not sample.keep_identifiers:
        warn_of_identifiers(sample, np.array(counts), rows)
