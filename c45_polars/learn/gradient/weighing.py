"""What weights are evidence of.

Counts are so many cases, and the folds must divide them. Other weights only say how much a row matters. If
such a row stood in two folds, the trees would be judged on a case that they had learned from.
"""

from dataclasses import dataclass, replace
from typing import Any, Generic

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.examples import Examples
from c45_polars.learn.learner import Read

FOLDS = 5

_FEW_ROWS = 100  # so few cannot show what their whole weights are, so those are taken as counts
_MOST_SPELLED_OUT = 20_000  # cases, up to which counts become rows
_SORTED_ROWS = 1000  # up to here, the rows are put in an order that follows from their contents
_MOSTLY = 0.9


@dataclass(frozen=True)
class Weighed(Generic[Read]):
    examples: Read
    folds: Array | None = None  # each row's, if the rows are parts of counts


def _hashes(examples: Examples) -> Array:
    """Of each row's attributes."""
    frame = pl.DataFrame([own.alias(str(place)) for place, own in enumerate(examples.columns)])
    return frame.hash_rows().to_numpy()


def are_counts(examples: Examples) -> bool:
    """A table of counts has no two rows alike, though most cases share their attributes with another."""
    weights = examples.weights
    if weights.strides == (0,) or weights.max() <= 1 or (weights != np.floor(weights)).any():
        return False
    if len(weights) <= _FEW_ROWS:
        return True
    _, cells, sizes = np.unique(_hashes(examples), return_inverse=True, return_counts=True)
    distinct = pl.DataFrame({"cell": cells, **examples.outcomes}).n_unique()
    return bool(distinct >= _MOSTLY * len(weights) and 2 * weights[sizes[cells] > 1].sum() >= weights.sum())


def _taken(examples: Read, rows: Array, weights: Array) -> Read:
    places = pl.Series(rows.astype(np.uint32))
    columns = [column[places] for column in examples.columns]
    outcomes: dict[str, Any] = {name: own[rows] for name, own in examples.outcomes.items()}
    return replace(examples, columns=columns, weights=weights, **outcomes)


def _in_order_of_contents(examples: Read) -> Read:
    ranks = [own.rank("dense").fill_null(0).to_numpy() for own in examples.columns if own.dtype != pl.Null]
    order = np.lexsort([examples.weights, *examples.outcomes.values(), *ranks])
    return _taken(examples, order, examples.weights[order])


def weighed(examples: Read, seed: int) -> Weighed[Read]:
    """With counts as rows, or as a part of each row for each fold."""
    if are_counts(examples):
        counts = examples.weights.astype(np.int64)
        if counts.sum() > _MOST_SPELLED_OUT:
            parts = np.random.default_rng(seed).multinomial(counts, np.full(FOLDS, 1 / FOLDS))
            rows, folds = np.nonzero(parts)
            return Weighed(
                _taken(examples, rows, parts[rows, folds].astype(np.float64)), folds.astype(np.uint8)
            )
        examples = _taken(examples, np.repeat(np.arange(len(counts)), counts), np.ones(counts.sum()))
    return Weighed(_in_order_of_contents(examples) if len(examples.weights) <= _SORTED_ROWS else examples)


def case_weight(weights: Array, residuals: Array) -> float:
    """The weight that is as much evidence as one plain case, by the variance of the summed residuals."""
    squares = weights * residuals**2
    return float((weights * squares).sum() / squares.sum()) if squares.any() else float(weights.mean())
