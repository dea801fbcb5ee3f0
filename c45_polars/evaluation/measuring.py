"""Measuring a model on a table with labels."""

import warnings
from collections.abc import Iterator
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from c45_polars.data.schema import kind_of
from c45_polars.data.sources import Source
from c45_polars.data.stream import in_batches
from c45_polars.data.target import case_columns, cases_of, class_numbers, target_name
from c45_polars.evaluation.bands import (
    bands_of,
    calibration_table,
    cutoffs_table,
    gains_table,
    squared_weights,
)
from c45_polars.evaluation.figures import Figures, all_figures, error_figures
from c45_polars.evaluation.number_measuring import measure_number
from c45_polars.evaluation.predictions import Predictions, all_labels, predictions_of
from c45_polars.evaluation.printout import figure_blocks, gains_blocks
from c45_polars.evaluation.result import Evaluation
from c45_polars.evaluation.segments import SegmentCases, cases_in, segmented, segments_table
from c45_polars.evaluation.stability import stability_index
from c45_polars.model.banding import profile_of
from c45_polars.model.model import Model
from c45_polars.model.reader import BatchReader
from c45_polars.model.task import Regression
from c45_polars.model.unseen import UnseenValues

_MOST_NAMED = 8  # new labels in a warning


def _survey(model: Model, source: Source, y: Any, weight: Any, batched: bool) -> tuple[list[Any], bool]:
    """A first pass, over the target and the weights alone: the labels, and whether the weights are whole."""
    taken, target = case_columns(source, y, weight), target_name(y)
    kind, whole = kind_of(model.classes.values.dtype, target), []

    def parts() -> Iterator[pl.Series]:
        for _, actual, weights in cases_of(in_batches(source, taken) if batched else [source], [], y, weight):
            whole.append(weight is None or (weights == np.floor(weights)).all())
            if kind_of(actual.dtype, target) == kind:
                yield actual

    # The second pass gives the warnings again, and refuses labels of another kind.
    with warnings.catch_warnings(action="ignore"):
        labels = all_labels(model, parts(), target)
    new = [label for label in labels if label not in model.classes.labels]
    if new:
        named = ", ".join(map(repr, new[:_MOST_NAMED]))
        warnings.warn(f"labels that the model never saw count as errors: {named}", stacklevel=2)
    return labels, all(whole)


def count_errors(
    reader: BatchReader, source: Source, target: str, weight: str | None, *, batched: bool
) -> Figures:
    """Only the errors, which are quick. If `batched`, the table need not fit in memory."""
    if isinstance(reader.model.task, Regression):
        return measure_number(reader, source, target, weight, batched).to_dict()
    labels, _ = _survey(reader.model, source, target, weight, batched)
    unseen = UnseenValues(reader.unseen)
    parts = (
        predictions_of(reader.batch(rows, unseen), actual, weights, labels, with_scores=False)
        for rows, actual, weights in reader.labelled_parts(source, target, weight, batched=batched)
    )
    predictions = reduce(add, parts)
    unseen.report()
    return error_figures(predictions)


def _score_stability(model: Model, predictions: Predictions) -> float | None:
    """With several classes, that of the probability that has moved most."""
    profile, indices = profile_of(model), []
    if profile is None:
        return None
    for label, spread in profile.scores.items():
        scores = predictions.scores_of(model.classes.labels[label])
        log_odds, weights, squares = (scores[name].to_numpy() for name in ("log_odds", "weight", "squares"))
        in_bands = np.bincount(spread.bands.of(expit(log_odds)), weights, len(spread.bands))
        indices.append(stability_index(spread, profile, in_bands, weights.sum() ** 2 / squares.sum()))
    return max(indices, default=None)


def evaluation_of(
    model: Model, interest: int, predictions: Predictions, segment_cases: list[SegmentCases]
) -> Evaluation:
    figures = all_figures(predictions, model, interest) | {"psi": _score_stability(model, predictions)}
    scores = predictions.scores_of(model.classes.labels[interest])
    bands = bands_of(scores)
    gains, calibration = gains_table(bands), calibration_table(bands)
    return Evaluation(
        model,
        figures,
        gains=gains,
        calibration=calibration,
        cutoffs=cutoffs_table(scores, model, interest),
        segments=partial(segments_table, model, interest, segment_cases),
        blocks=[*figure_blocks("Errors", figures), *gains_blocks(figures["pos_label"], gains, calibration)],
    )


Measured = tuple[Predictions, list[SegmentCases]]


def _joined(first: Measured, second: Measured) -> Measured:
    return first[0] + second[0], list(map(add, first[1], second[1]))


def measure(
    reader: BatchReader, source: Source, y: Any, weight: Any, pos_label: Any = None, *, batched: bool = True
) -> Evaluation:
    """If `batched`, and `y` and `weight` name columns, the table need not fit in memory."""
    model, unseen = reader.model, UnseenValues(reader.unseen)
    interest = model.task.interest(pos_label)
    batched = batched and isinstance(y, str) and isinstance(weight, str | None)
    if isinstance(model.task, Regression):
        return measure_number(reader, source, y, weight, batched)
    labels, counted = _survey(model, source, y, weight, batched)

    def parts() -> Iterator[Measured]:
        for rows, actual, weights in reader.labelled_parts(source, y, weight, batched=batched):
            batch, squares = reader.batch(rows, unseen), squared_weights(weights, counted)
            positive = class_numbers(actual, model.classes.labels) == interest
            yield (
                predictions_of(batch, actual, weights, labels, with_scores=True, squares=squares),
                [
                    cases_in(batch, trial, positive, weights, squares)
                    for trial in range(len(segmented(model).members))
                ],
            )

    predictions, segment_cases = reduce(_joined, parts())
    unseen.report()
    return evaluation_of(model.unweighted(), interest, predictions, segment_cases)
