"""From binned cases to rules with their weights fitted, whatever is predicted."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from c45_kernels.layout import TIE, Array
from c45_polars.data.lowering import CodedTable
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.scorecard.binning import BinnedCases, distinct_cases, sampled, search_budget
from c45_polars.learn.scorecard.conditions import described
from c45_polars.learn.scorecard.cuts import Cuts, coded, meets
from c45_polars.learn.scorecard.regression import Fit
from c45_polars.learn.scorecard.search import CardSpec, Search
from c45_polars.learn.scorecard.selection import Card, select_rules
from c45_polars.learn.scorecard.smoothing import WORTH
from c45_polars.learn.scorecard.tallies import column_shares
from c45_polars.learn.workers import Workers
from c45_polars.model.condition import Condition, Op
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.weights import ClassWeights, TargetSums
from c45_polars.team import Team

_TOLERANCE = 1e-3  # log likelihood that is not worth another Newton step,
_TOLERANCE_PER_CASE = 3e-6  # or this much for each case, which is far less than rounding to points loses
_CUTS = (Op.AT_MOST, Op.ABOVE)

Rules = list[list[Condition]]


def _met(table: CodedTable, rules: Rules, team: Team) -> Array:
    """uint8 [cases, rules + 1]."""
    by_rule = np.ones((len(rules) + 1, len(table.weights)), np.bool_)

    def mark(index: int) -> None:
        for condition in rules[index]:
            by_rule[index + 1] &= meets(condition, table.codes[condition.attribute])

    team.map(mark, range(len(rules)))
    return np.ascontiguousarray(by_rule.T).view(np.uint8)


def _cuts_of(
    table: CodedTable, cases: BinnedCases, bin_of_code: list[Array], rules: Rules, team: Team
) -> Cuts:
    ranks = {c.attribute: table.ranks[c.attribute] for rule in rules for c in rule if c.op in _CUTS}
    numbers = {index: ranked for index, ranked in ranks.items() if ranked is not None}
    levels = team.map(lambda ranked: ranked.levels(), numbers.values())
    return Cuts(table, cases, bin_of_code, dict(zip(numbers, levels, strict=True)))


def _reading_order(card: Scorecard, attributes: int) -> tuple[list[int], list[tuple[Condition, ...]]]:
    """Rules go under their most important attribute, and those attributes in order of importance."""
    importance = card.importances(attributes)
    importance = (importance / (importance.max() or 1)).round(9)

    def place(condition: Condition) -> tuple[float, int, bool, float, str, tuple[int, ...]]:
        own, unknown = condition.attribute, condition.op in (Op.UNKNOWN, Op.KNOWN)
        return -importance[own], own, unknown, condition.threshold, condition.op, condition.codes

    def within_rule(condition: Condition) -> tuple[float, int, bool]:
        return -importance[condition.attribute], condition.attribute, condition.op != Op.ABOVE

    rules = [tuple(sorted(rule, key=within_rule)) for rule in card.conditions]
    order = sorted(
        range(len(rules)),
        key=lambda i: (place(rules[i][0])[:2], len(rules[i]) > 1, list(map(place, rules[i]))),
    )
    return order, [rules[i] for i in order]


def _without_implied(rule: list[Condition]) -> tuple[Condition, ...]:
    """Of two cuts that face the same way on one attribute, only the tighter."""
    kept: dict[object, Condition] = {}
    for condition in rule:
        key = (condition.attribute, condition.op) if condition.op in _CUTS else condition
        other = kept.get(key, condition)
        tighter = min if condition.op == Op.AT_MOST else max
        kept[key] = replace(
            condition,
            threshold=tighter(condition.threshold, other.threshold),
            or_unknown=condition.or_unknown and other.or_unknown,
        )
    return tuple(kept.values())


def _move_cuts(cuts: Cuts, rules: Rules, met: Array, log_odds: Array, least: float) -> Array:
    """Change `rules` and `met`, leaving each rule the weight `least`. Returns what each then covers."""
    covered = np.einsum("cr,c->r", met, cuts.cases.weights)
    for column, rule in enumerate(rules, 1):
        for place, condition in enumerate(rule):
            if condition.op in _CUTS:
                spare = max(0.0, covered[column] - least)
                rule[place], growth = cuts.moved(rule, place, met, column, log_odds, spare)
                covered[column] += growth
    return np.asarray(covered)


def _met_out_of_fold(
    table: CodedTable, cases: BinnedCases, columns: list[Column], card: Card, rules: Rules, met: Array
) -> Array:
    """With each case in the pool that its category would have without it, as a new case is."""
    pooled = [
        row
        for row, rule in enumerate(card.rules)
        if any(columns[c.attribute].pooled_for is not None for c in rule)
    ]
    honest = met.copy() if pooled else met
    for row in pooled:
        honest[:, row + 1] = 1
        for on_bins, on_codes in zip(card.rules[row], rules[row], strict=True):
            if columns[on_bins.attribute].pooled_for is None:
                honest[:, row + 1] &= meets(on_codes, table.codes[on_codes.attribute])
            else:
                honest[:, row + 1] &= on_bins.mask[cases.bins[on_bins.attribute]]
    return honest


def _worth_keeping(met: Array, covered: Array, signs: Array, least: float) -> list[int]:
    """The base, and the rules that have enough cases and that moved cuts have not made twins or opposites."""

    def restates(rule: int, other: int) -> bool:
        if math.isclose(covered[rule], covered[other]) and signs[other] in (0, signs[rule]):
            return bool((met[:, rule] == met[:, other]).all())
        if math.isclose(covered[rule] + covered[other], covered[0]) and signs[other] in (0, -signs[rule]):
            return bool((met[:, rule] != met[:, other]).all())
        return False

    kept = [0]
    for rule in range(1, len(covered)):
        if covered[rule] >= least - TIE and not any(restates(rule, other) for other in kept):
            kept.append(rule)
    return kept


@dataclass(frozen=True)
class Placed:
    """Rules on codes, with their cuts placed on all the cases. Rule i is column i + 1, after the base."""

    cuts: Cuts
    rules: Rules
    met: Array  # uint8 [cases, rules + 1]
    fit: Fit
    team: Team

    def card(
        self, columns: list[int], points: Array, seen: Callable[[list[int]], ClassWeights | TargetSums]
    ) -> Scorecard:
        """Of some of the rules. `points` has a row for each column of `met`, and `seen` is given some."""
        table, rules = self.cuts.table, [self.rules[column - 1] for column in columns]
        stated = [_without_implied(list(map(self.cuts.with_value, rule))) for rule in rules]
        as_found = Scorecard(stated, points[[*columns, 0]], seen([*columns, 0]))
        order, conditions = _reading_order(as_found, len(table.attributes))
        rows = [*(columns[i] for i in order), 0]
        shares = self.team.map(lambda i: column_shares(table, rules[i]), order)
        return Scorecard(conditions, points[rows], seen(rows), shares=shares)


@dataclass(frozen=True)
class Finding:
    """The cases that rules are searched on, and those that their weights are fitted to in the end."""

    table: CodedTable
    columns: list[Column]
    cases: BinnedCases  # all of them, as they are
    searched: BinnedCases  # the distinct ones, or a sample of those
    scored: BinnedCases  # all of them, perhaps smoothed
    searched_rows: Array | None  # each case's place among the `searched`, unless they are a sample
    workers: Workers

    @classmethod
    def of(
        cls,
        table: CodedTable,
        cases: BinnedCases,
        columns: list[Column],
        labels: int,
        seed: int,
        workers: Workers,
    ) -> Self:
        distinct = distinct_cases(cases, seed, workers.team)
        if len(distinct.starts) > search_budget(distinct, labels):
            return cls(table, columns, cases, sampled(distinct, labels), cases, None, workers)
        searched = distinct.chosen(slice(None), distinct.weights)
        return cls(table, columns, cases, searched, cases, distinct.of_each_row(), workers)

    @property
    def is_whole(self) -> bool:
        return self.searched_rows is not None

    def smoothed_as(self, searched: BinnedCases) -> Self:
        if self.searched_rows is None:
            return replace(self, searched=searched)
        own = searched.targets  # every row has a smoothed target, for the weights too
        targets = self.cases.targets._replace(trust=own.trust, smoothed=own.smoothed, rows=self.searched_rows)
        return replace(
            self, searched=searched, scored=BinnedCases(self.cases.bins, targets, self.cases.weights * WORTH)
        )

    def placed(self, spec: CardSpec, directions: Array, classes: int) -> Placed:
        """A number counts as two `classes`: it too has one output."""
        table, cases, team, is_smoothed = (
            self.table,
            self.cases,
            self.workers.team,
            bool(self.searched.targets.trust),
        )
        asked = replace(spec, min_cases=spec.min_cases * WORTH) if is_smoothed else spec
        search = Search(self.searched, described(self.columns, directions, classes), asked, team)
        card = select_rules(search, classes, is_smoothed, not self.is_whole, self.workers.progress)

        rules = [[coded(c, self.columns[c.attribute], table) for c in rule] for rule in card.rules]
        met, log_odds = _met(table, rules, team), card.fit.log_odds
        cuts = _cuts_of(table, cases, [own.bin_of_code for own in self.columns], rules, team)
        covered = _move_cuts(cuts, rules, met, log_odds, spec.min_cases)
        kept = _worth_keeping(met, covered, card.regression.signs, spec.min_cases)
        honest = _met_out_of_fold(table, cases, self.columns, card, rules, met)
        if len(kept) < len(covered):
            met, honest = met.take(kept, axis=1), honest.take(kept, axis=1)
        signs = card.regression.signs[kept]
        regression = replace(
            card.regression, cases=self.scored, met=honest, signs=signs, with_residuals=False
        )
        tolerance = max(_TOLERANCE, _TOLERANCE_PER_CASE * self.scored.weights.sum())
        fit = regression.fitted(log_odds[:, kept], tolerance)
        return Placed(cuts, [rules[column - 1] for column in kept[1:]], met, fit, team)
