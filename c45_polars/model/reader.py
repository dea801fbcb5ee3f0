"""Applying a model to tables as users give them. The estimators, evaluation and the command share it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, assert_never

import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.formats.options import USUAL_MARKERS, Reading
from c45_polars.data.matching import as_flags
from c45_polars.data.quantities import checked_targets
from c45_polars.data.schema import Attribute, is_text, kind_of
from c45_polars.data.sources import Source, open_source
from c45_polars.data.stream import in_batches
from c45_polars.data.target import case_columns, cases_of, target_name
from c45_polars.model.model import Model
from c45_polars.model.predictor import Batch, Predictor
from c45_polars.model.task import Classification, Regression, Task
from c45_polars.model.unseen import UnseenValues
from c45_polars.parameters.advice import Setting, advise


def _markers(attributes: Sequence[Attribute]) -> list[str]:
    return list(dict.fromkeys(marker for attribute in attributes for marker in attribute.markers))


def _task_columns(task: Task, target: str) -> list[Attribute]:
    match task:
        case Classification():
            return [Attribute(target, task.values.dtype, task.values)]
        case Regression():
            return [replace(task.column, name=target), *([] if task.exposure is None else [task.exposure])]
        case _:
            assert_never(task)


def reading_for(tested: Sequence[Attribute], task: Task, target: str, **options: Any) -> Reading:
    """`options` are the caller's, whose `null_values` add to the model's."""
    attributes = [*tested, *_task_columns(task, target)]
    learned = {a.name: a.categories for a in attributes if a.categories is not None}
    return Reading(
        types={attribute.name: attribute.dtype for attribute in attributes},
        spellings={attribute.name: attribute.spelling for attribute in attributes if attribute.spelling},
        remembered=[*USUAL_MARKERS, *_markers(attributes)],
        learned={name: values.cast(pl.String) for name, values in learned.items() if is_text(values.dtype)},
        **options,
    )


def _with_unknown_labels(source: Source, y: Any, attributes: Sequence[Attribute]) -> Source:
    """The markers that training was given hold for the column of labels too."""
    if not isinstance(y, str) or not (markers := _markers(attributes)):
        return source
    return replace(source, markers={**source.markers, y: [*source.markers.get(y, ()), *markers]})


def as_learned(targets: pl.Series, task: Task, name: str) -> pl.Series:
    """Labels of the model's kind, or Float64 numbers within its loss's range."""
    if isinstance(task, Regression):
        return pl.Series(checked_targets(targets, name, task.loss.name, task.loss.power))
    labels = as_flags(targets, task.values.dtype)
    expected, found = kind_of(task.values.dtype, task.target), kind_of(labels.dtype, name)
    if found != expected:
        raise ValueError(f"the target {name!r} holds {found}, but the model's classes are {expected}")
    return labels


class LabelledRows(NamedTuple):
    rows: Source
    labels: pl.Series
    weights: Array


@dataclass(frozen=True)
class BatchReader:
    """A predictor, with the settings that hold at prediction."""

    predictor: Predictor
    unseen: str
    n_jobs: int | None
    estimator_name: str  # for messages

    @property
    def model(self) -> Model:
        return self.predictor.model

    def open(self, table: Any, target: str | None = None, **reading: Any) -> Source:
        """In a text file, the model decides the columns' types."""
        if not isinstance(table, str | os.PathLike):
            return open_source(table)
        model = self.model
        target = target or model.task.target
        return open_source(
            table, reading_for(model.attributes, model.task, target, n_jobs=self.n_jobs, **reading)
        )

    def _by_name(self, source: Source) -> bool:
        """Whether columns match by name. If either side has none, they go by position."""
        return self.model.named and source.named

    def columns(self, source: Source, taken: Sequence[str] = ()) -> list[str]:
        """What prediction reads: the tested columns and exposure or, by position, all but those `taken`."""
        if self._by_name(source):
            return list(
                dict.fromkeys(self.predictor.needed_columns(source) + self.predictor.exposure_column(source))
            )
        return [name for name in source.names if name not in taken]

    def batch(self, table: Any, unseen: UnseenValues | None = None) -> Batch:
        """The rows, ready to predict. A caller that gives `unseen` reports them, after its last batch."""
        source = self.open(table)
        if not self._by_name(source) and len(source.names) != len(self.model.inputs):
            raise ValueError(
                f"X has {len(source.names)} features, but {self.estimator_name} is expecting "
                f"{len(self.model.inputs)} features as input"
            )
        if unseen is not None:
            return self.predictor.read(source, unseen, self.n_jobs)
        unseen = UnseenValues(self.unseen)
        batch = self.predictor.read(source, unseen, self.n_jobs)
        unseen.report()
        return batch

    def warn_if_event_is_never_predicted(self) -> None:
        """For a caller that is about to predict labels, and not probabilities."""
        classes = self.model.classes
        if len(classes) == 2 and self.model.never_predicted:
            advise(
                f"this scorecard predicts {classes.labels[classes.of_interest]!r} for no training case, as "
                "it is never likely enough. Use the probabilities, or move the decision with ",
                Setting("with_cutoff", "--cutoff"),
            )

    def labelled_parts(
        self, source: Source, y: Any, sample_weight: Any, *, batched: bool
    ) -> Iterator[LabelledRows]:
        """The rows that have a label: a batch at a time, or as one part."""
        model = self.model
        source = _with_unknown_labels(source, y, model.attributes)
        taken = case_columns(source, y, sample_weight)
        names = self.columns(source, taken)
        parts = in_batches(source, [*names, *taken], model.answer_width) if batched else [source]
        for columns, labels, weights in cases_of(parts, names, y, sample_weight):
            labels = as_learned(labels, model.task, target_name(y))
            # If the model tests nothing, the labels give the frame its height.
            frame = pl.DataFrame(dict(zip(names, columns, strict=True)) if names else [labels])
            yield LabelledRows(Source(frame, names, self._by_name(source)), labels, weights)

    def labelled(self, table: Any, y: Any, sample_weight: Any = None) -> LabelledRows:
        """All the rows that have a label."""
        source = self.open(table, y if isinstance(y, str) else None)
        (whole,) = self.labelled_parts(source, y, sample_weight, batched=False)
        return whole
