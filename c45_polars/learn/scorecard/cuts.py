"""From conditions on bins to conditions on values, with each cut moved to its best and roundest place."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.scorecard.likelihood import losses_of_meeting
from c45_polars.data.columns import Ranked
from c45_polars.data.lowering import CodedTable
from c45_polars.data.special import stored_values
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.learn.scorecard.conditions import BinCondition
from c45_polars.learn.scorecard.regression import scratch_for
from c45_polars.model.condition import Condition, Op

_REACH = 2  # bins on each side of a cut, within which it may move
_FREE = 1.5  # log likelihood by which two thresholds often differ by chance
_MOST_DIGITS = 5  # a number with more is not round

Lowered = TypeVar("Lowered", bound=CodedTable)


def coded(condition: BinCondition, column: Column, table: CodedTable) -> Condition:
    """The same condition on codes. The shorter of two lists of categories is stated."""
    allowed, index = condition.mask[column.bin_of_code], column.attribute
    or_unknown, known = bool(allowed[0]), allowed[1:]
    if not known.any():
        return Condition(index, Op.UNKNOWN)
    if known.all():
        return Condition(index, Op.KNOWN)
    if table.attributes[index].is_cut:
        cut = int(np.argmax(known != known[0]))
        return Condition(index, Op.AT_MOST if known[0] else Op.ABOVE, cut, or_unknown=or_unknown)
    op, listed = (Op.IN, known) if 2 * known.sum() <= len(known) else (Op.NOT_IN, ~known)
    return Condition(index, op, codes=tuple((np.flatnonzero(listed) + 1).tolist()), or_unknown=or_unknown)


def meets(condition: Condition, codes: Array) -> Array:
    if condition.op in (Op.UNKNOWN, Op.KNOWN):
        return np.asarray((codes == 0) == (condition.op == Op.UNKNOWN))
    if condition.op in (Op.AT_MOST, Op.ABOVE):
        met = codes <= condition.threshold if condition.op == Op.AT_MOST else codes > condition.threshold
    else:
        met = np.isin(codes, condition.codes, invert=condition.op == Op.NOT_IN, kind="table")
    return np.asarray(met | (codes == 0) if condition.or_unknown else met & (codes > 0))


def roundness(values: Array) -> Array:
    """For each number, how coarse a scale it lies on: 100 beats 50, which beats 10, and so on."""
    wide, scores = values.astype(np.float64), np.zeros(len(values))
    largest = np.abs(wide[np.isfinite(wide)]).max(initial=0)
    if not 1e-300 < largest < 1e300:
        return scores
    first = -math.ceil(math.log10(largest))
    for decimals in range(first, first + _MOST_DIGITS + 1):
        for rounded in (wide.round(decimals), (2 * wide).round(decimals) / 2):
            scores += (rounded.astype(values.dtype) if values.dtype == np.float32 else rounded) == values
    return scores


@dataclass(frozen=True)
class Cuts:
    """What moving a cut needs of the whole table."""

    table: CodedTable
    cases: BinnedCases
    bin_of_code: list[Array]
    levels: dict[int, Array]  # the values of each code from 1, for the numbers that are cut

    def _nearby(self, rule: list[Condition], place: int) -> tuple[Array, int, int]:
        """The rows that moving this cut could take in or leave out, and the range of their codes."""
        cut = rule[place]
        bins, bin_of_code = self.cases.bins[cut.attribute], self.bin_of_code[cut.attribute]
        last_below = int(bin_of_code[int(cut.threshold)])
        after, through = max(0, last_below - _REACH), last_below + _REACH
        rows = np.flatnonzero((bins > after) & (bins <= through))
        for other in rule[:place] + rule[place + 1 :]:
            rows = rows[meets(other, self.table.codes[other.attribute, rows])]
        low, high = bin_of_code.searchsorted([after, through], "right").tolist()
        return rows, low, high

    def moved(
        self, rule: list[Condition], place: int, met: Array, column: int, log_odds: Array, spare: float
    ) -> tuple[Condition, float]:
        """The rule's cut at `place`, moved with all weights held, and the weight that the rule gains by it.

        It loses no more than `spare`. The rule's `column` of `met` is corrected.
        """
        cut, (rows, low, high) = rule[place], self._nearby(rule, place)
        codes, weights = self.table.codes[cut.attribute, rows], self.cases.weights[rows]
        losses, targets = np.empty(len(rows)), self.cases.targets_of(rows)
        losses_of_meeting(met.take(rows, axis=0), targets, log_odds, column, scratch_for(log_odds), losses)

        def change(values: Array) -> Array:
            """In their sum over the rule's cases, for each threshold from `low` on."""
            below = np.cumsum(np.bincount(codes - low, values, high - low))[:-1]
            below -= below[int(cut.threshold) - low]
            return below.round(6) if cut.op == Op.AT_MOST else -below.round(6)

        growth = change(weights)
        loss = np.where(growth < -spare, np.inf, change(losses * weights))
        free = np.flatnonzero(loss <= loss.min() + _FREE)
        round_scores = np.zeros(len(free))
        if cut.attribute in self.levels and self.table.attributes[cut.attribute].dtype.is_numeric():
            round_scores = roundness(self.levels[cut.attribute][low + free - 1])
        # The roundest; then the present one, since a small gain may be noise; then the best.
        distances = abs(low + free - cut.threshold)
        best = free[np.lexsort([distances, loss[free], distances > 0, -round_scores])[0]]
        cut = replace(cut, threshold=int(low + best))
        met[rows, column] = meets(cut, codes)
        return cut, float(growth[best])

    def with_value(self, condition: Condition) -> Condition:
        """With the value of its threshold in the place of the code."""
        if condition.op not in (Op.AT_MOST, Op.ABOVE) or condition.attribute not in self.levels:
            return condition
        code = int(condition.threshold)
        return replace(
            condition, threshold=(self.levels[condition.attribute][code - 1 : code] + 0).tolist()[0]
        )


def with_given_cuts(table: Lowered, cuts: Mapping[str, Sequence[Any]]) -> Lowered:
    """With the values between two such thresholds as one. The codes are changed in place."""
    ranks = list(table.ranks)
    for index, (attribute, ranked) in enumerate(zip(table.attributes, table.ranks, strict=True)):
        if attribute.name not in cuts:
            continue
        if ranked is None:
            raise ValueError(f"cuts names {attribute.name!r}, which holds categories and not numbers")
        given = sorted(stored_values(cuts[attribute.name], attribute, "cuts"))
        levels = np.array([*given, math.inf], object)
        new_codes = np.append(0, 1 + np.searchsorted(np.array(given), ranked.levels()))
        table.codes[index] = new_codes[table.codes[index]]
        ranks[index] = Ranked(len(levels), levels.copy)
    return replace(table, ranks=ranks)
