"""The pass over the user's table for its categories, extents and identifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np
import polars as pl

from c45_polars.data.doubts import GLANCE, warn_of_text
from c45_polars.data.identifiers import Census, census_of, is_identifier
from c45_polars.data.lowering import code_attribute, without_null_type
from c45_polars.data.recoding import portable
from c45_polars.data.schema import Attribute, extent_of, is_dated
from c45_polars.scale.budget import Limit
from c45_polars.scale.reader import Reader
from c45_polars.scale.rounds import NO_PILE, Question, Task
from c45_polars.scale.shard import Shard

_BYTES_PER_CATEGORY = 16  # besides its text
_CATEGORIES_FRACTION = 0.25  # of the limit: merging them makes copies


def _summed_up(values: Sequence[pl.Series], categorical: bool) -> pl.Series:
    """All that matters of a column: its distinct values, or else its extremes as stored."""
    if categorical:
        return pl.concat([portable(series) for series in values]).drop_nulls().unique()
    whole = pl.concat([series.to_physical() for series in values])
    return pl.Series([whole.min(), whole.max()], dtype=whole.dtype)


@dataclass
class _Found:
    """What a pass has seen of some columns."""

    values: dict[str, pl.Series]  # as `_summed_up` gives them
    censuses: dict[str, Census]  # of those that may be identifiers


def _too_many_categories(name: str, limit: Limit) -> ValueError:
    return limit.too_small(f"for the categories of {name!r}: raise it, or leave that out with `ignore`")


def _find_values(
    wanted: dict[str, bool], suspects: frozenset[str], reader: Reader, limit: Limit, shard: Shard
) -> _Found:
    """A suspect whose values are too many to hold gets only its census, as it will probably be left out."""
    empty = {name: without_null_type(reader.summary.column(name).clear()) for name in wanted}
    found = _Found(empty, {name: census_of(empty[name]) for name in suspects})
    for examples in reader.examples(shard, list(wanted), shard.batch_rows):
        for name, column in zip(wanted, examples.columns, strict=True):
            if name in found.values:
                found.values[name] = _summed_up([found.values[name], column], wanted[name])
            if name in suspects and not (wanted[name] and name in found.values):
                found.censuses[name] += census_of(column)
        sizes = {
            name: _BYTES_PER_CATEGORY * len(values) + values.estimated_size()
            for name, values in found.values.items()
        }
        if sum(sizes.values()) > limit.working * _CATEGORIES_FRACTION:
            name = max(sizes, key=sizes.__getitem__)
            if name not in suspects:
                raise _too_many_categories(name, limit)
            found.censuses[name] += census_of(found.values.pop(name))
    for name in suspects.intersection(found.values):
        if wanted[name]:
            found.censuses[name] += census_of(found.values[name])
    return found


def find_attributes(
    reader: Reader, rows: int, limit: Limit
) -> Task[tuple[Reader, list[Attribute], dict[str, pl.Series]]]:
    """A reader that leaves out any identifiers; its attributes; and the extremes of their whole numbers."""
    examples, by_shard = reader.summary, []
    types = {
        name: without_null_type(own).dtype for name, own in zip(examples.names, examples.columns, strict=True)
    }
    wanted = {
        name: examples.is_categorical(index)
        for index, name in enumerate(examples.names)
        if examples.is_categorical(index) or not types[name].is_float() or name in examples.suspects
    }
    if wanted:
        question = partial(_find_values, wanted, examples.suspects, reader, limit)
        by_shard = yield Question(question, NO_PILE, rows)

    found: dict[str, pl.Series] = {}
    identifiers = []
    for name, categorical in wanted.items():
        parts = [own.values[name] for own in by_shard if name in own.values]
        if parts:
            found[name] = _summed_up(parts, categorical)
        if name in examples.undeclared_text and parts:
            warn_of_text(name, found[name].head(GLANCE).to_list())
        censuses = [own.censuses[name] for own in by_shard if name in examples.suspects]
        if censuses and is_identifier(name, reduce(add, censuses), rows):
            identifiers.append(name)
        elif len(parts) < len(by_shard):
            raise _too_many_categories(name, limit)
    examples = examples.without_identifiers(identifiers)

    def attribute(index: int, name: str) -> Attribute:
        if examples.is_categorical(index):
            return code_attribute(examples, index, found[name], np.empty(len(found[name]), np.int32))
        extent = extent_of(found[name].cast(types[name])) if is_dated(types[name]) else None
        return Attribute(name, types[name], extent=extent)

    attributes = [
        examples.as_read[name].given_to(attribute(i, name)) for i, name in enumerate(examples.names)
    ]
    return replace(reader, summary=examples), attributes, found
