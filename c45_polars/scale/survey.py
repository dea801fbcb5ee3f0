"""The passes over the user's table: for its classes, for its categories, and to spill it as keys."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples, read_classes
from c45_polars.data.doubts import GLANCE, warn_of_text
from c45_polars.data.exact import Exact
from c45_polars.data.examples import MOST_ROWS, Examples, TableOptions
from c45_polars.data.identifiers import Census, census_of, is_identifier, least_distinct, warn_of_identifier
from c45_polars.data.lowering import code_attribute, without_null_type
from c45_polars.data.number_examples import NumberExamples, number_column, read_numbers
from c45_polars.data.recoding import codes_among, portable
from c45_polars.data.schema import Attribute, extent_of, is_dated, is_text
from c45_polars.data.sources import Source, reporting
from c45_polars.data.stream import Stream
from c45_polars.data.target import MOST_CLASSES, warn_of_unlabelled
from c45_polars.learn.holdout import held_out
from c45_polars.model.number_loss import NumberLoss
from c45_polars.scale.budget import Limit
from c45_polars.scale.keys import Coding, coding_of_numbers
from c45_polars.scale.memory import give_back_memory
from c45_polars.scale.plan import Plan
from c45_polars.scale.rounds import Question, Task
from c45_polars.scale.shard import Shard
from c45_polars.scale.spool import Spool
from c45_polars.scale.streamed import Reader, weighed_batches

GROWING, HELD_OUT = 0, 1  # the first piles
_NO_PILE = -1  # for a question about the user's table
_BYTES_PER_CATEGORY = 16  # besides its text
_CATEGORIES_FRACTION = 0.25  # of the limit: merging them makes copies

Labels = Callable[[Shard], Iterator[tuple[pl.Series, Array]]]  # batches of them, with their weights


def _by_label(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames).group_by("label", maintain_order=True).sum()


def _labels(
    as_labels: Callable[[pl.Series], pl.Series], target: str, weights: str | None, shard: Shard
) -> Iterator[tuple[pl.Series, Array]]:
    for batch, case_weights in weighed_batches(shard, [target], weights, shard.batch_rows):
        yield as_labels(batch[target]), case_weights


def _count_labels(labels_in: Labels, no_labels: pl.Series, shard: Shard) -> pl.DataFrame:
    """For each label: its weight, its rows that have a weight, and all its rows."""

    def rows_of(labels: pl.Series, case_weights: Array) -> pl.DataFrame:
        ones = np.ones(len(case_weights), np.int64)
        return pl.DataFrame(
            {
                "label": labels,
                "weight": case_weights,
                "rows": np.where(case_weights > 0, ones, 0),
                "all": ones,
            }
        )

    found = rows_of(no_labels, np.zeros(0))
    for labels, case_weights in labels_in(shard):
        found = _by_label([found, rows_of(labels, case_weights)])
        if (found["rows"] > 0).sum() > MOST_CLASSES + 1:  # it will be refused
            break
    return found


def _exact_weights(labels_in: Labels, among: pl.Series, shard: Shard) -> Exact:
    total = Exact.of(np.zeros(0), count=len(among) + 1)
    for labels, weights in labels_in(shard):
        total += Exact.of(weights, codes_among(labels, among, default=0), len(among) + 1)
    return total


@dataclass(frozen=True)
class Survey:
    """The first passes. Each gives a summary: examples with a row for each class, and with no values."""

    source: Source
    stream: Stream
    y: str
    weights: str | None
    options: TableOptions

    def _count(
        self, as_labels: Callable[[pl.Series], pl.Series]
    ) -> Task[tuple[pl.DataFrame, list[pl.DataFrame]]]:
        """The labels that can be learned from, if there are any; and all those of each shard."""
        labels_in, rows = partial(_labels, as_labels, self.y, self.weights), self.stream.rows
        no_labels = as_labels(pl.Series(dtype=self.stream.schema[self.y]))
        by_shard = yield Question(partial(_count_labels, labels_in, no_labels), _NO_PILE, rows)
        found = _by_label(by_shard)
        usable = found.filter(pl.col("label").is_not_null() & (pl.col("rows") > 0))
        if not len(usable):
            return found, by_shard
        warn_of_unlabelled(int(found.filter(pl.col("label").is_null())["all"].sum()), int(found["all"].sum()))
        if (total := int(usable["rows"].sum())) > MOST_ROWS:
            raise ValueError(f"there are {total:,} rows; the limit is {MOST_ROWS:,}")
        if self.weights is not None and len(usable) <= MOST_CLASSES:
            sums = yield Question(partial(_exact_weights, labels_in, usable["label"]), _NO_PILE, rows)
            usable = usable.with_columns(weight=reduce(add, sums).rounded()[1:])
        return usable, by_shard

    def _summary(self, found: pl.DataFrame, **others: pl.Series) -> tuple[Source, Any]:
        """With its weights."""
        columns = {
            name: pl.Series(dtype=dtype).clear(len(found)) for name, dtype in self.stream.schema.items()
        }
        given = {
            self.y: found["label"],
            self.weights or self.y: found["weight" if self.weights else "label"],
            **others,
        }
        markers = {name: own for name, own in self.source.markers.items() if name not in given}
        return replace(
            self.source, table=pl.DataFrame(columns | given), markers=markers
        ), self.weights or found["weight"]

    def classes(self) -> Task[tuple[ClassExamples, Array]]:
        """With the rows [shards, classes]."""
        found, by_shard = yield from self._count(portable)
        summary, weights = self._summary(found)
        examples = read_classes(summary, self.y, weights, self.options, found["rows"].to_numpy())

        def by_class(frame: pl.DataFrame, column: str) -> Array:
            codes = codes_among(frame["label"], examples.classes, default=0)
            return np.bincount(codes, frame[column], len(examples.classes) + 1)[1:].astype(np.int64)

        class_rows = by_class(_by_label(by_shard), "all")
        return replace(examples, class_rows=class_rows, is_weighted=self.weights is not None), np.array(
            [by_class(own, "rows") for own in by_shard]
        )

    def numbers(self, loss: NumberLoss) -> Task[tuple[NumberExamples, Array]]:
        """As if all that are known were of one class, the number 1."""
        found, by_shard = yield from self._count(_as_one)
        exposure = self.options.exposure
        summary, weights = self._summary(
            found, **{exposure: pl.ones(len(found), eager=True)} if exposure else {}
        )
        examples = read_numbers(
            summary, self.y, weights, self.options, loss.name, loss.power, found["rows"].to_numpy()
        )

        def as_read(name: str) -> Attribute:
            return number_column(self.source, name, pl.Series(dtype=self.stream.schema[name]))

        examples = replace(
            examples,
            is_weighted=self.weights is not None,
            target_column=as_read(self.y),
            exposure_column=as_read(exposure) if exposure else None,
        )
        return examples, np.array([[own.drop_nulls()["rows"].sum()] for own in by_shard], np.int64)


def _as_one(targets: pl.Series) -> pl.Series:
    return pl.select(pl.when(portable(targets).is_not_null()).then(pl.lit(1, pl.Int8))).to_series()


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

    def attribute(index: int, name: str) -> Attribute:
        if examples.is_categorical(index):
            return code_attribute(examples, index, found[name], np.empty(len(found[name]), np.int32))
        extent = extent_of(found[name].cast(types[name])) if is_dated(types[name]) else None
        return Attribute(name, types[name], extent=extent)

    attributes = [
        examples.as_read[name].given_to(attribute(i, name)) for i, name in enumerate(examples.names)
    ]
    return replace(reader, summary=examples), attributes, found


def codings_of(
    examples: Examples, attributes: list[Attribute], found: dict[str, pl.Series], rows: int
) -> list[Coding]:
    """From what `find_attributes` gives."""

    def coding(attribute: Attribute) -> Coding:
        values: Any = found.get(attribute.name, (None, None))
        if attribute.categories is None:
            return coding_of_numbers(attribute, *values)
        unchecked = not examples.keep_identifiers and attribute.name not in examples.suspects
        if unchecked and is_text(values.dtype) and len(values) >= least_distinct(rows):
            warn_of_identifier(attribute.name)
        return Coding(attribute, max(1, attribute.category_count))

    return list(map(coding, attributes))


def spill(plan: Plan, seed: int, shard: Shard) -> None:
    """Write the shard's cases to the first piles."""
    target, codings = plan.target, plan.codings
    shard.plan, shard.piles = plan, {GROWING: [], HELD_OUT: []}
    shard.spool = Spool([*(coding.dtype for coding in codings), np.dtype(np.uint16), np.dtype(np.float64)])
    earlier = target.rows[: shard.index].sum(axis=0)
    for examples in Reader(target.summary).examples(shard, target.summary.names, shard.batch_rows):
        labels, columns = examples.labels, examples.columns
        weights = examples.weights if target.factors is None else examples.weights * target.factors[labels]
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
    give_back_memory()
