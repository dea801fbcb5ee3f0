"""The figures that go into a report."""

import warnings
from typing import Any

import numpy as np

from c45_polars.data.sources import Source
from c45_polars.data.stream import in_batches
from c45_polars.data.target import cases_of, class_numbers
from c45_polars.evaluation.measuring import measure
from c45_polars.evaluation.result import listed_segments
from c45_polars.evaluation.training import training_evaluation
from c45_polars.explain.report.findings import Basis, Findings
from c45_polars.model.model import Model
from c45_polars.model.reader import BatchReader


def _is_training_table(model: Model, source: Source, y: Any) -> bool:
    """Whether a table has just the training rows of each class, and so is probably that table."""
    parts = in_batches(source, [y]) if isinstance(y, str) else [source]
    rows = np.zeros(len(model.classes) + 1)  # the first is for new labels
    with warnings.catch_warnings(action="ignore"):  # measuring has given them
        for _, labels, _ in cases_of(parts, [], y, None):
            rows += np.bincount(class_numbers(labels, model.classes.labels) + 1, minlength=len(rows))
    expected = model.unweighted().classes.weights if model.classes.rows is None else model.classes.rows
    return bool(np.allclose(rows[1:], expected, rtol=1e-9))


def findings_of(reader: BatchReader, table: Any, y: Any, pos_label: Any) -> Findings | None:
    """From a table, weighted as in training if it can be; or else from the model, if that holds enough."""
    model = reader.model
    basis: Basis
    if table is None:
        evaluation, basis = training_evaluation(model, pos_label), "training counts"
    else:
        y = model.task.target if y is None else y
        source = reader.open(table, y if isinstance(y, str) else None)
        weight = model.training.weight_name if model.training.weight_name in source.names else None
        evaluation = measure(reader, source, y, weight, pos_label)
        basis = "training table" if _is_training_table(model, source, y) else "new table"
    if evaluation is None:
        return None
    return Findings(
        evaluation.to_dict(), evaluation.gains, evaluation.calibration, listed_segments(evaluation), basis
    )
