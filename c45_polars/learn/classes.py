"""The task of a classifier, with its misclassification costs and other weights on the classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.examples import TableOptions
from c45_polars.data.schema import order_of
from c45_polars.data.target import class_index
from c45_polars.model.model import TreeOrRules
from c45_polars.model.task import Classification


def _rarest(examples: ClassExamples) -> int:
    """Whatever `class_weight` says; among equals, the last in sorted order."""
    order = order_of(examples.classes)[::-1]
    return int(order[examples.given_totals[order].round(9).argmin()])


def _cost_matrix(costs: Mapping[tuple[Any, Any], float], classes: pl.Series) -> Array:
    """Rows are actual classes and columns predicted ones. An error that is not listed costs 1."""
    matrix = 1 - np.eye(len(classes))
    for (actual, predicted), cost in costs.items():
        row, column = class_index(actual, classes), class_index(predicted, classes)
        if row is not None and column is not None:
            matrix[row, column] = cost
    return matrix


def classification_of(examples: ClassExamples, options: TableOptions) -> Classification:
    """The learner is to apply `examples.later_factors` to its members."""
    weights = examples.totals
    return Classification(
        target=examples.target,
        values=examples.classes,
        weights=weights if examples.later_factors is None else weights * examples.later_factors,
        of_interest=_rarest(examples),
        given_weights=None if options.class_weight is None else examples.given_totals,
        rows=examples.class_rows,
        costs=_cost_matrix(options.costs, examples.classes) if options.costs else None,
    )


def cost_factors(task: Classification) -> Array | None:
    """With two classes, factors on their weights under which the fewest errors are the least cost."""
    if task.costs is None or len(task) != 2:
        return None
    regret = np.array([task.costs[0, 1] - task.costs[0, 0], task.costs[1, 0] - task.costs[1, 1]])
    if (regret <= 0).any():
        return None
    return np.asarray(regret * task.weights.sum() / (regret @ task.weights))


def reweighted(members: Sequence[TreeOrRules], factors: Array | None) -> list[TreeOrRules]:
    """As if the cases of each class had weighed its factor times as much."""
    if factors is None:
        return list(members)
    scaled = []
    for member in members:
        counts, shares = member.counts.scaled(factors), member.shares.scaled(factors)
        if member.shares.weights is member.counts:
            shares = replace(shares, weights=counts)
        scaled.append(replace(member, seen=counts, outputs=shares))
    return scaled
