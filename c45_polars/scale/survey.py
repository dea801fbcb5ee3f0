"""The passes over the user's table: for its classes, for its categories, and to spill it as keys."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples, read_classes
from c45_polars.data.doubts import GLANCE, warn_of_text
from c45_polars.data.examples import TableOptions
from c45_polars.data.identifiers import Census, census_of, is_identifier, least_distinct, warn_of_identifier
from c45_polars.data.lowering import code_attribute, without_null_type
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import Attribute, extent_of, is_dated, is_text
from c45_polars.data.sources import Source, reporting
from c45_polars.data.special import as_tested
from c45_polars.data.stream import Stream
from c45_polars.data.target import MOST_CLASSES, checked_weights, warn_of_unlabelled
from c45_polars.learn.holdout import held_out
from c45_polars.model.profile import Sample
from c45_polars.scale.budget import too_small
from c45_polars.scale.keys import Coding, codes_among, coding_of_numbers, portable
from c45_polars.scale.plan import Plan, Target
from c45_polars.scale.rounds import Question, Task
from c45_polars.scale.shard import Shard
from c45_polars.scale.spool import Spool

GROWING, HELD_OUT = 0, 1  # the first piles
_NO_PILE = -1  # for a question about the user's table
_BYTES_PER_CATEGORY = 16  # besides its text
_CATEGORIES_FRACTION = 0.25  # of the limit: merging them makes copies


def _weighed(
    shard: Shard, names: list[str], weights: str | None, stream: Stream | None = None
) -> Iterator[tuple[dict[str, pl.Series], Array]]:
    """Batches of these columns, each with its checked case weights."""
    row = shard.stream.first_row
    for batch in (stream or shard.stream).batches(names, shard.batch_rows):
        shard.team.check()
        rows = len(batch[names[0]])
        if weights is None:
            yield batch, np.ones(rows)
        else:
            yield batch, checked_weights(batch[weights], weights, rows, row)
        row += rows
        shard.progress.advance(rows)


def _by_label(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames).group_by("label", maintain_order=True).sum()


def _count_labels(target: str, weights: str | None, shard: Shard) -> pl.DataFrame:
    """For each label: its weight, its rows that have a weight, and all its rows."""

    def rows_of(labels: pl.Series, case_weights: Array) -> pl.DataFrame:
        ones = np.ones(len(case_weights), np.int64)
        return pl.DataFrame(
            {
                "label": portable(labels),
                "weight": case_weights,
                "rows": np.where(case_weights > 0, ones, 0),
                "all": ones,
            }
        )

    found = rows_of(pl.Series(dtype=shard.stream.schema[target]), np.zeros(0))
    for batch, case_weights in _weighed(shard, [target, weights or target], weights):
        found = _by_label([found, rows_of(batch[target], case_weights)])
        if (found["rows"] > 0).sum() > MOST_CLASSES + 1:  # it will be refused
            break
    return found


def find_classes(
    source: Source, stream: Stream, names: list[str], y: str, weights: str | None, options: TableOptions
) -> Task[tuple[ClassExamples, Target]]:
    """The examples are a summary: one row for each class, with its weight and with no values."""
    by_shard = yield Question(partial(_count_labels, y, weights), _NO_PILE, stream.rows)
    found = every_label = _by_label(by_shard)
    usable = found.filter(pl.col("label").is_not_null() & (pl.col("rows") > 0))
    if len(usable):
        warn_of_unlabelled(int(found.filter(pl.col("label").is_null())["all"].sum()), int(found["all"].sum()))
        found = usable
    columns = {name: pl.Series(dtype=stream.schema[name]).clear(len(found)) for name in names}
    columns[y] = found["label"]
    if weights is not None:
        columns[weights] = found["weight"]
    summary = replace(source, table=pl.DataFrame(columns))
    examples = read_classes(summary, y, weights or found["weight"], options, found["rows"].to_numpy())
    classes = examples.classes

    def by_class(frame: pl.DataFrame, column: str) -> Array:
        return np.bincount(codes_among(frame["label"], classes, default=0), frame[column], len(classes) + 1)[
            1:
        ]

    factors = np.bincount(examples.labels, examples.weights) / by_class(found, "weight")
    rows = np.array([by_class(frame, "rows") for frame in by_shard], np.int64)
    return replace(examples, class_rows=by_class(every_label, "all").astype(np.int64)), Target(
        name=y,
        weights_name=weights,
        classes=classes,
        declared_classes=examples.declared_classes,
        factors=factors,
        weight=examples.weight,
        rows=rows,
    )


def _usable_rows(
    shard: Shard, names: list[str], target: Target, stream: Stream | None = None
) -> Iterator[tuple[list[pl.Series], Array, Array]]:
    """These columns, classes and weights of the rows that have a class and a weight."""
    for batch, weights in _weighed(shard, [*names, *target.columns], target.weights_name, stream):
        labels = codes_among(batch[target.name], target.classes, default=0)
        kept = (labels > 0) & (weights > 0)
        columns = [without_null_type(batch[name]) for name in names]
        if not kept.all():
            columns, labels, weights = [c.filter(kept) for c in columns], labels[kept], weights[kept]
        if len(labels):
            yield columns, (labels - 1).astype(np.uint16), weights * target.factors[labels - 1]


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


def _too_many_categories(name: str, limit: int) -> ValueError:
    return too_small(limit, f"for the categories of {name!r}: raise it, or leave that out with `ignore`")


def _find_values(
    wanted: dict[str, bool], suspects: frozenset[str], target: Target, limit: int, shard: Shard
) -> _Found:
    """A suspect whose values are too many to hold gets only its census, as it will probably be left out."""
    empty = {name: without_null_type(pl.Series(dtype=shard.stream.schema[name])) for name in wanted}
    found = _Found(empty, {name: census_of(empty[name]) for name in suspects})
    for columns, _, _ in _usable_rows(shard, list(wanted), target):
        for name, column in zip(wanted, columns, strict=True):
            if name in found.values:
                found.values[name] = _summed_up([found.values[name], column], wanted[name])
            if name in suspects and not (wanted[name] and name in found.values):
                found.censuses[name] += census_of(column)
        sizes = {
            name: _BYTES_PER_CATEGORY * len(values) + values.estimated_size()
            for name, values in found.values.items()
        }
        if sum(sizes.values()) > limit * _CATEGORIES_FRACTION:
            name = max(sizes, key=sizes.__getitem__)
            if name not in suspects:
                raise _too_many_categories(name, limit)
            found.censuses[name] += census_of(found.values.pop(name))
    for name in suspects.intersection(found.values):
        if wanted[name]:
            found.censuses[name] += census_of(found.values[name])
    return found


def find_codings(
    examples: ClassExamples, target: Target, limit: int
) -> Task[tuple[ClassExamples, list[Coding]]]:
    """The examples without any identifiers, and a coding for each of their columns."""
    types = {
        name: without_null_type(own).dtype for name, own in zip(examples.names, examples.columns, strict=True)
    }
    wanted = {
        name: examples.is_categorical(index)
        for index, name in enumerate(examples.names)
        if examples.is_categorical(index) or not types[name].is_float() or name in examples.suspects
    }
    rows, by_shard = int(target.rows.sum()), []
    if wanted:
        question = partial(_find_values, wanted, examples.suspects, target, limit)
        by_shard = yield Question(question, _NO_PILE, rows)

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

    def coding(index: int, name: str) -> Coding:
        if not examples.is_categorical(index):
            extremes: Any = found.get(name, (None, None))
            extent = extent_of(extremes.cast(types[name])) if is_dated(types[name]) else None
            return coding_of_numbers(Attribute(name, types[name], extent=extent), *extremes)
        values = found[name]
        unchecked = not examples.keep_identifiers and name not in examples.suspects
        if unchecked and is_text(values.dtype) and len(values) >= least_distinct(rows):
            warn_of_identifier(name)
        attribute = code_attribute(examples, index, values, np.empty(len(values), np.int32))
        return Coding(attribute, max(1, attribute.category_count))

    codings = [coding(index, name) for index, name in enumerate(examples.names)]
    as_read = examples.as_read
    return examples, [replace(c, attribute=as_read[c.attribute.name].given_to(c.attribute)) for c in codings]


def _sample_shard(attributes: list[Attribute], target: Target, shard: Shard) -> list[Sample]:
    sampled, first = sampled_rows(int(target.rows.sum())), int(target.rows[: shard.index].sum())
    names, parts = [attribute.name for attribute in attributes], list[Sample]()
    with_codes = replace(shard.stream, special={})
    for columns, _, weights in _usable_rows(
        shard, names, replace(target, factors=np.ones(len(target.classes))), with_codes
    ):
        pairs = {
            a.name: (portable(own), as_tested(a, own) if a.categories is None else None)
            for a, own in zip(attributes, columns, strict=True)
        }
        own_rows = sampled[(sampled >= first) & (sampled < first + len(weights))]
        parts = [reduce(add, [*parts, Sample.of(pairs, weights, own_rows - first)])]
        first += len(weights)
    return parts


def sample_rows(attributes: list[Attribute], target: Target) -> Task[Sample]:
    """The rows that a fit in memory would sample."""
    by_shard = yield Question(partial(_sample_shard, attributes, target), _NO_PILE, int(target.rows.sum()))
    samples: list[Sample] = [part for parts in by_shard for part in parts]
    return reduce(add, samples)


def spill(plan: Plan, seed: int, shard: Shard) -> None:
    """Write the shard's cases to the first piles."""
    codings, target = plan.codings, plan.target
    shard.plan, shard.spool = plan, Spool([coding.dtype for coding in codings])
    shard.piles = {GROWING: [], HELD_OUT: []}
    earlier = target.rows[: shard.index].sum(axis=0)
    for columns, labels, weights in _usable_rows(
        shard, [coding.attribute.name for coding in codings], target
    ):
        with reporting(shard.stream.what):
            keys = shard.team.map(lambda pair: pair[0].keys(pair[1]), zip(codings, columns, strict=True))
        shard.unknown.update(column for column, values in enumerate(keys) if not values.all())
        rows_of_pile: dict[int, Any] = {GROWING: slice(None)}
        if plan.spec.pruning == "reduced_error":
            third = held_out(labels, seed, earlier)
            rows_of_pile = {GROWING: ~third, HELD_OUT: third}
        earlier = earlier + np.bincount(labels, minlength=len(earlier))
        for pile, chosen in rows_of_pile.items():
            rows = len(labels[chosen])
            if rows:
                chunk = shard.spool.allocate(rows)
                shard.piles[pile].append((chunk, 1.0))
                for column, values in enumerate((*keys, labels, weights)):
                    shard.spool.write(chunk, column, values[chosen])
    if (earlier != target.rows[: shard.index + 1].sum(axis=0)).any():
        raise ValueError(f"{shard.stream.what} changed between two passes")
    pa.default_memory_pool().release_unused()
