"""All of a table's cases, with the rules that each meets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.exact import grid_for, on_grid
from c45_polars.data.lowering import CodedTable
from c45_polars.data.recoding import codes_among, ranks_among
from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.bins import Binning, Column
from c45_polars.learn.rows import Rows
from c45_polars.learn.scorecard.basis import Aim, Rest
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.learn.scorecard.conditions import BinCondition
from c45_polars.learn.scorecard.cuts import Cuts, meets
from c45_polars.learn.scorecard.regression import Regression
from c45_polars.model.condition import Condition, thresholds_of
from c45_polars.team import Team

Rules = list[list[Condition]]


@dataclass(frozen=True)
class Met:
    """Some of the cases. Rule i is column i + 1, after the base."""

    examples: Any
    table: CodedTable  # with codes only for the columns that the rules test
    cases: BinnedCases  # as the weights are fitted to them; perhaps without their bins
    met: Array  # uint8 [cases, rules + 1]
    honest: Array  # as `met`, with each case in the pool that its category would have without it
    team: Team
    is_all: bool = True

    def summable(self, values: Array, bound: float) -> Array:
        """In any order, if their sizes in the whole table come to no more than `bound`."""
        return np.ascontiguousarray(values) if self.is_all else on_grid(values, bound)

    def only(self, columns: list[int]) -> "Met":
        met = self.met.take(columns, axis=1)
        return replace(
            self, met=met, honest=met if self.honest is self.met else self.honest.take(columns, axis=1)
        )


def rules_met(table: CodedTable, rules: Rules, team: Team) -> Array:
    """As `Met.met`."""
    by_rule = np.ones((len(rules) + 1, len(table.weights)), np.bool_)

    def mark(index: int) -> None:
        for condition in rules[index]:
            by_rule[index + 1] &= meets(condition, table.codes[condition.attribute])

    team.map(mark, range(len(rules)))
    return np.ascontiguousarray(by_rule.T).view(np.uint8)


def met_out_of_fold(
    table: CodedTable,
    pools: Mapping[int, Array],
    on_bins: Sequence[Sequence[BinCondition]],
    rules: Rules,
    met: Array,
) -> Array:
    """As `Met.honest`. `pools` has the cases' bins in the columns of pools that the rules test."""
    pooled = [row for row, rule in enumerate(on_bins) if any(own.attribute in pools for own in rule)]
    honest = met.copy() if pooled else met
    for row in pooled:
        honest[:, row + 1] = 1
        for own, on_codes in zip(on_bins[row], rules[row], strict=True):
            if own.attribute in pools:
                honest[:, row + 1] &= own.mask[pools[own.attribute]]
            else:
                honest[:, row + 1] &= meets(on_codes, table.codes[on_codes.attribute])
    return honest


def pools_tested(columns: Sequence[Column], on_bins: Sequence[Sequence[BinCondition]]) -> set[int]:
    return {
        own.attribute for rule in on_bins for own in rule if columns[own.attribute].pooled_for is not None
    }


@dataclass(frozen=True)
class _Reading:
    """How any of the table's rows get codes that the rules take as they do the sample's."""

    attributes: list[Attribute]
    cuts: Mapping[
        int, tuple[Array, Array]
    ]  # for each attribute that is needed: the codes and values of its cuts
    pools: Mapping[int, Binning]
    on_bins: Sequence[Sequence[BinCondition]]
    rules: Rules

    def _codes(self, examples: Any, index: int) -> Array:
        attribute, (codes, values) = self.attributes[index], self.cuts[index]
        series = examples.column(attribute.name)
        if attribute.categories is not None:
            return codes_among(series, attribute.categories)
        return np.array([0, *codes, codes.max(initial=0) + 1], np.int32).take(ranks_among(series, values))

    def met(self, aim: Aim) -> Met:
        examples, team = aim.part.examples, aim.part.team
        codes = np.empty((len(self.attributes), len(aim.part)), np.int32)  # unwritten rows take no memory

        def write(index: int) -> None:
            codes[index] = self._codes(examples, index)

        team.map(write, self.cuts)
        table = CodedTable(self.attributes, [], codes, examples.weights, examples.weight)
        pools = {place: own.bins(codes[own.column.attribute], aim.guide) for place, own in self.pools.items()}
        met = rules_met(table, self.rules, team)
        honest = met_out_of_fold(table, pools, self.on_bins, self.rules, met)
        cases = BinnedCases(np.zeros((0, 0), np.uint8), aim.targets, aim.weights)
        return Met(examples, table, cases, met, honest, team, is_all=False)


def all_met(rest: Rest, cuts: Cuts, on_bins: Sequence[Sequence[BinCondition]], rules: Rules) -> Rows[Met]:
    """For rules that were found on a sample."""
    attributes, thresholds = cuts.table.attributes, thresholds_of(rules)
    sources = {attributes[own.attribute].source.name for rule in rules for own in rule}
    needed = {}
    for index in (index for index, own in enumerate(attributes) if own.source.name in sources):
        codes = np.unique(np.array(list(thresholds.get(index, ())), np.intp))
        needed[index] = codes, cuts.levels[index][codes - 1] if index in cuts.levels else np.zeros(0)
    tested = {own.attribute for rule in on_bins for own in rule}
    pools = {place: own for place, own in rest.pools.items() if place in tested}
    return rest.rows.mapped(
        _Reading(attributes, needed, pools, on_bins, rules).met, [attributes[i].name for i in needed]
    )


def _derivatives(log_odds: Array, large: float, own: Met) -> tuple[float, Array, Array]:
    regression = Regression(own.cases, own.honest, np.zeros(0), 0.0, own.team, with_residuals=False)
    return regression.derivatives(log_odds, np.empty((0, 0, 2)), large)


@dataclass(frozen=True, kw_only=True)
class WholeRegression(Regression):
    """On all the `rows`, and not on its own cases."""

    rows: Rows[Met]
    bound: float  # on the loss, and on the summed sizes of its derivatives

    def derivatives(
        self, log_odds: Array, residuals: Array, large: float = 0.0
    ) -> tuple[float, Array, Array]:
        return self.rows.summed(partial(_derivatives, log_odds, 1.5 * 2**52 * grid_for(self.bound)))
