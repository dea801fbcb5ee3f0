"""A table that the caller gives, to stop by."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.examples import Examples
from c45_polars.data.schema import Attribute, require_columns
from c45_polars.data.sources import open_source
from c45_polars.data.target import Cases, read_cases
from c45_polars.learn.gradient.boosting import Problem
from c45_polars.learn.gradient.table import with_more_rows
from c45_polars.model.reader import as_learned, reading_for
from c45_polars.model.task import Regression, Task


@dataclass(frozen=True)
class Validation:
    table: Any
    reading: dict[str, Any] = field(default_factory=dict)  # options, if it is a file

    def read(self, examples: Examples, attributes: Sequence[Attribute], task: Task) -> Cases:
        """A series for each attribute and any exposure, the targets and weights, as a model reads them."""
        target = examples.target
        source = open_source(self.table, reading_for(attributes, task, target, **self.reading))
        names = [attribute.source.name for attribute in attributes]
        if isinstance(task, Regression) and task.exposure is not None:
            names.append(task.exposure.name)
        require_columns([*names, target], source.names, "in validation,")
        weight = examples.weight_name if examples.weight_name in source.names else None
        columns, targets, weights = read_cases(source, names, target, weight)
        return columns, as_learned(targets, task, target), weights


def validated(problem: Problem, columns: Sequence[pl.Series], targets: Array, weights: Array) -> Problem:
    """With more rows, which only judge."""
    return replace(
        problem,
        table=with_more_rows(problem.table, columns),
        targets=np.append(problem.targets, targets.astype(np.float32)),
        weights=np.pad(problem.weights, (0, len(targets))),
        sizes=None if problem.sizes is None else np.pad(problem.sizes, (0, len(targets))),
        judging=weights,
    )
