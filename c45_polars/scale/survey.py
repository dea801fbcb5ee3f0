"""The first passes over the user's table, for its target and weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples, read_classes
from c45_polars.data.exact import Exact
from c45_polars.data.examples import MOST_ROWS, TableOptions
from c45_polars.data.number_examples import NumberExamples, number_column, read_numbers
from c45_polars.data.recoding import codes_among, portable
from c45_polars.data.schema import Attribute
from c45_polars.data.sources import Source
from c45_polars.data.stream import Stream
from c45_polars.data.target import MOST_CLASSES, warn_of_unlabelled
from c45_polars.model.number_loss import NumberLoss
from c45_polars.scale.reader import weighed_batches
from c45_polars.scale.rounds import NO_PILE, Question, Task
from c45_polars.scale.shard import Shard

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
        by_shard = yield Question(partial(_count_labels, labels_in, no_labels), NO_PILE, rows)
        found = _by_label(by_shard)
        usable = found.filter(pl.col("label").is_not_null() & (pl.col("rows") > 0))
        if not len(usable):
            return found, by_shard
        warn_of_unlabelled(int(found.filter(pl.col("label").is_null())["all"].sum()), int(found["all"].sum()))
        if (total := int(usable["rows"].sum())) > MOST_ROWS:
            raise ValueError(f"there are {total:,} rows; the limit is {MOST_ROWS:,}")
        if self.weights is not None and len(usable) <= MOST_CLASSES:
            sums = yield Question(partial(_exact_weights, labels_in, usable["label"]), NO_PILE, rows)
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
