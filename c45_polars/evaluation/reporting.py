"""The figures that go into a report."""

import math
import warnings
from typing import Any

import numpy as np

from c45_polars.data.sources import Source
from c45_polars.data.stream import in_batches
from c45_polars.data.target import cases_of, class_numbers
from c45_polars.evaluation.drift import drift_of
from c45_polars.evaluation.measuring import measure
from c45_polars.evaluation.result import Evaluation, residuals_of
from c45_polars.evaluation.stability import compared, sample_of_table
from c45_polars.evaluation.training import training_evaluation
from c45_polars.explain.report.findings import Basis, Effects, Findings, Quality, has_page_of_rules
from c45_polars.model.banding import profile_from, profile_of
from c45_polars.model.effects import sampled_effects, training_effects
from c45_polars.model.model import Model
from c45_polars.model.reader import BatchReader
from c45_polars.model.task import Regression


def _is_training_table(model: Model, source: Source, y: Any, evaluation: Evaluation) -> bool:
    """Whether a table has just the training rows of each class, or their mean, and so is probably it."""
    if isinstance(task := model.task, Regression):
        figures, room = evaluation.to_dict(), 1e-9 * task.spread
        return math.isclose(figures["mean"], task.mean, rel_tol=1e-14, abs_tol=room) and task.spread > 0
    parts = in_batches(source, [y]) if isinstance(y, str) else [source]
    rows = np.zeros(len(model.classes) + 1)  # the first is for new labels
    with warnings.catch_warnings(action="ignore"):  # measuring has given them
        for _, labels, _ in cases_of(parts, [], y, None):
            rows += np.bincount(class_numbers(labels, model.classes.labels) + 1, minlength=len(rows))
    expected = model.unweighted().classes.weights if model.classes.rows is None else model.classes.rows
    return bool(np.allclose(rows[1:], expected, rtol=1e-9))


def _quality(model: Model, evaluation: Evaluation, basis: Basis) -> Quality:
    return Quality(
        figures=evaluation.to_dict(),
        gains=evaluation.gains,
        calibration=evaluation.calibration,
        cutoffs=evaluation.cutoffs,
        residuals=residuals_of(evaluation),
        segments=evaluation.segments if has_page_of_rules(model) else None,
        basis=basis,
    )


def _effects(reader: BatchReader, source: Source | None, output: int) -> Effects | None:
    """Those on the training cases or, if the model does not hold them, on the table."""
    model, profile = reader.model, profile_of(reader.model)
    effects, in_training = training_effects(model, output), True
    if effects is None and source is not None and model.tested:
        sample = sample_of_table(reader, source)[0]
        profile, in_training = profile_from(reader.predictor, sample), False
        effects = sampled_effects(model, sample, profile, output)
    return Effects(effects, profile, in_training) if effects and profile is not None else None


def findings_of(reader: BatchReader, table: Any, y: Any, pos_label: Any, by: str | None) -> Findings:
    """From a table, weighted as in training if it can be; or else what the model holds."""
    model, output = reader.model, reader.model.task.interest(pos_label)
    if table is None:
        evaluation = training_evaluation(model, pos_label)
        quality = None if evaluation is None else _quality(model, evaluation, "training counts")
        return Findings(quality, _effects(reader, None, output), None)
    source = reader.open(table, y if isinstance(y, str) else None)
    if y is None and model.task.target not in source.names:
        return Findings(None, None, drift_of(compared(reader, source, None, by)))
    y = model.task.target if y is None else y
    weight = model.training.weight_name if model.training.weight_name in source.names else None
    evaluation, drift = measure(reader, source, y, weight, pos_label), None
    is_known = _is_training_table(model, source, y, evaluation)
    inputs = source if model.named and source.named else reader.labelled(source, y).rows
    if by is not None or (profile_of(model) is not None and not is_known):
        drift = drift_of(compared(reader, inputs, None, by))
    quality = _quality(model, evaluation, "training table" if is_known else "new table")
    return Findings(quality, _effects(reader, inputs, output), drift)
