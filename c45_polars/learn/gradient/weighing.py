"""What weights are evidence of.

Counts are so many cases, and the folds must divide them. Other weights only say how much a row matters. If
such a row stood in two folds, the trees would be judged on a case that they had learned from.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

import numpy as np
import polars as pl
from scipy.stats import binom

from c45_polars.data.lowering import without_null_type
from c45_polars.data.recoding import portable
from c45_polars.learn.holdout import chances
from c45_polars.learn.rows import Part, Read, Rows, gathered, in_memory
from c45_polars.team import Team

FOLD_COUNT = 5

_FEW_ROWS = 100  # so few cannot show what their whole weights are, so those are taken as counts
_MOST_SPELLED_OUT = 20_000  # cases, up to which counts become rows
_SORTED_ROWS = 1000  # up to here, the rows are put in an order that follows from their contents
_MOST_COMPARED = 2**15  # distinct rows
_MOSTLY = 0.9


@dataclass(frozen=True)
class Weighed(Generic[Read]):
    rows: Rows[Part[Read]]
    counted: bool = False  # the rows are parts of counts, and have their folds


@dataclass(frozen=True)
class _Lowest:
    """The distinct rows whose attributes have the lowest hashes. So a sample keeps like rows together."""

    frame: pl.DataFrame

    @classmethod
    def among(cls, frame: pl.DataFrame) -> "_Lowest":
        return cls(frame.group_by("cell", "case").sum().bottom_k(_MOST_COMPARED, by=["cell", "case"]))

    def __add__(self, other: "_Lowest") -> "_Lowest":
        return self.among(pl.concat([self.frame, other.frame]))


def _compared(part: Part[Any]) -> _Lowest:
    examples = part.examples
    columns = {str(place): portable(without_null_type(own)) for place, own in enumerate(examples.columns)}
    cells = pl.DataFrame(columns).hash_rows()
    cases = pl.DataFrame({"cell": cells, **examples.outcomes}).hash_rows()
    return _Lowest.among(pl.DataFrame({"cell": cells, "case": cases, "rows": 1, "weight": examples.weights}))


def _kinds_of_weight(part: Part[Any]) -> tuple[int, int]:
    """How many are above 1, and how many are not whole."""
    weights = part.examples.weights
    return int(np.count_nonzero(weights > 1)), int(np.count_nonzero(weights != np.floor(weights)))


def _are_counts(rows: Rows[Part[Read]]) -> bool:
    """A table of counts has no two rows alike, though most cases share their attributes with another."""
    several, fractions = rows.summed(_kinds_of_weight) if rows.examples.is_weighted else (0, 0)
    if fractions or not several:
        return False
    if rows.count <= _FEW_ROWS:
        return True
    distinct = rows.summed(_compared, rows.examples.names).frame
    shared = distinct.filter(pl.col("rows").sum().over("cell") > 1)
    return bool(
        len(distinct) >= _MOSTLY * int(distinct["rows"].sum())
        and 2 * shared["weight"].sum() >= distinct["weight"].sum()
    )


def _in_folds(seed: int, part: Part[Read]) -> Part[Read]:
    """With a row for each fold that gets some of a row's cases."""
    left, shares = part.examples.weights.copy(), np.empty((len(part), FOLD_COUNT))
    draws = chances(part.first, len(part), seed, FOLD_COUNT).reshape(shares.shape)
    for fold in range(FOLD_COUNT - 1):
        shares[:, fold] = binom.ppf(draws[:, fold], left, 1 / (FOLD_COUNT - fold)).clip(0)
        left -= shares[:, fold]
    shares[:, -1] = left
    rows, folds = np.nonzero(shares)
    examples = replace(part.examples.taken(rows), weights=shares[rows, folds])
    return replace(part, examples=examples, folds=folds.astype(np.uint8))


def _in_order_of_contents(examples: Read) -> Read:
    ranks = [
        portable(own).rank("dense").fill_null(0).to_numpy()
        for own in examples.columns
        if own.dtype != pl.Null
    ]
    return examples.taken(np.lexsort([examples.weights, *examples.outcomes.values(), *ranks]))


def weighed(rows: Rows[Part[Read]], seed: int, team: Team) -> Weighed[Read]:
    """With counts as rows, or as a part of each row for each fold."""
    if _are_counts(rows):
        if rows.examples.weight > _MOST_SPELLED_OUT:
            return Weighed(rows.expanded(partial(_in_folds, seed + 1), FOLD_COUNT), counted=True)
        examples = gathered(rows)
        cases = np.repeat(np.arange(rows.count), examples.weights.astype(np.int64))
        rows = in_memory(replace(examples.taken(cases), weights=np.ones(len(cases))), team)
    if rows.count <= _SORTED_ROWS:
        rows = in_memory(_in_order_of_contents(gathered(rows)), team)
    return Weighed(rows)
