"""From binned cases to rules with their weights fitted, whatever is predicted."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from c45_kernels.layout import TIE, Array
from c45_polars.data.lowering import CodedTable
from c45_polars.learn.rows import InMemory, Part, Rows
from c45_polars.learn.scorecard.basis import Basis
from c45_polars.learn.scorecard.binning import BinnedCases, distinct_cases, sampled, search_budget
from c45_polars.learn.scorecard.conditions import described
from c45_polars.learn.scorecard.cuts import Cuts, coded
from c45_polars.learn.scorecard.met import (
    Met,
    Rules,
    WholeRegression,
    all_met,
    met_out_of_fold,
    pools_tested,
    rules_met,
)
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
_FEW_CASES = 20  # in a sample, that a rule must have however many each stands for
_MARGIN = 16  # on what a sample suggests that the whole table's sums come to
_CUTS = (Op.AT_MOST, Op.ABOVE)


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


def _worth_keeping(met: Array, covered: Array, signs: Array, has_enough: Array) -> list[int]:
    """The base, and the rules that have enough cases and that moved cuts have not made twins or opposites."""

    def restates(rule: int, other: int) -> bool:
        if math.isclose(covered[rule], covered[other]) and signs[other] in (0, signs[rule]):
            return bool((met[:, rule] == met[:, other]).all())
        if math.isclose(covered[rule] + covered[other], covered[0]) and signs[other] in (0, -signs[rule]):
            return bool((met[:, rule] != met[:, other]).all())
        return False

    kept = [0]
    for rule in range(1, len(covered)):
        if has_enough[rule] and not any(restates(rule, other) for other in kept):
            kept.append(rule)
    return kept


def _covered(bound: float, own: Met) -> Array:
    return np.asarray(np.einsum("cr,c->r", own.met, own.summable(own.cases.weights, bound)))


@dataclass(frozen=True)
class Placed:
    """Rules on codes, with their cuts placed. Rule i is column i + 1, after the base."""

    cuts: Cuts
    rules: Rules
    cases: Rows[Met]
    fit: Fit

    def card(
        self, columns: list[int], points: Array, seen: Callable[[list[int]], ClassWeights | TargetSums]
    ) -> Scorecard:
        """Of some of the rules. `points` has a row for each column of `met`, and `seen` is given some."""
        table, rules = self.cuts.table, [self.rules[column - 1] for column in columns]
        stated = [_without_implied(list(map(self.cuts.with_value, rule))) for rule in rules]
        as_found = Scorecard(stated, points[[*columns, 0]], seen([*columns, 0]))
        order, conditions = _reading_order(as_found, len(table.attributes))
        rows = [*(columns[i] for i in order), 0]
        shares = column_shares(self.cases, table.attributes, [rules[i] for i in order])
        return Scorecard(conditions, points[rows], seen(rows), shares=shares)


@dataclass(frozen=True)
class Finding:
    """The cases that rules are searched on, and those that their weights are fitted to in the end."""

    basis: Basis
    searched: BinnedCases  # its distinct cases, or a sample of those
    scored: BinnedCases  # all its cases, perhaps smoothed
    searched_rows: Array | None  # each case's place among the `searched`, unless they are a sample
    workers: Workers

    @classmethod
    def of(cls, basis: Basis, seed: int, workers: Workers) -> Self:
        distinct = distinct_cases(basis.cases, seed, workers.team)
        budget = search_budget(distinct, basis.label_count, basis.share)
        if len(distinct.starts) > budget:
            return cls(basis, sampled(distinct, basis.label_count, budget), basis.cases, None, workers)
        rows = distinct.of_each_row() if basis.rest is None else None
        return cls(basis, distinct.chosen(slice(None), distinct.weights), basis.cases, rows, workers)

    @property
    def is_whole(self) -> bool:
        return self.searched_rows is not None

    @property
    def _noise(self) -> float:
        return 1.0 if self.basis.rest is None else self.basis.rest.noise

    def smoothed_as(self, searched: BinnedCases) -> Self:
        if self.searched_rows is None:
            return replace(self, searched=searched)
        own, cases = (
            searched.targets,
            self.basis.cases,
        )  # every row has a smoothed target, for the weights too
        targets = cases.targets._replace(trust=own.trust, smoothed=own.smoothed, rows=self.searched_rows)
        return replace(
            self, searched=searched, scored=BinnedCases(cases.bins, targets, cases.weights * WORTH)
        )

    def _selected(self, spec: CardSpec, directions: Array, classes: int) -> Card:
        """The `searched` weights are scaled to their evidence, and `min_cases` goes with them."""
        is_smoothed = bool(self.searched.targets.trust)
        worth = WORTH if is_smoothed else 1.0
        scale = self.searched.weights.sum() / worth / self.basis.cases.weights.sum() / self._noise
        least = (
            spec.min_cases if self.is_whole else max(min(spec.min_cases, _FEW_CASES), spec.min_cases * scale)
        )
        columns = described(self.basis.columns, directions, classes)
        search = Search(self.searched, columns, replace(spec, min_cases=least * worth), self.workers.team)
        return select_rules(search, classes, is_smoothed, not self.is_whole, self.workers.progress)

    def _all_met(self, cuts: Cuts, card: Card, rules: Rules, met: Array) -> Rows[Met]:
        basis, team = self.basis, self.workers.team
        if basis.rest is not None:
            return all_met(basis.rest, cuts, card.rules, rules)
        pools = {place: basis.cases.bins[place] for place in pools_tested(basis.columns, card.rules)}
        honest = met_out_of_fold(basis.table, pools, card.rules, rules, met)
        return InMemory(
            Met(basis.examples, basis.table, self.scored, met, honest, team), Part(basis.examples)
        )

    def _fitted(self, card: Card, kept: list[int], cases: Rows[Met]) -> Fit:
        signs, start, weight = (
            card.regression.signs[kept],
            card.fit.log_odds[:, kept],
            self.scored.weights.sum() * self._noise,
        )
        regression = replace(card.regression, cases=self.scored, signs=signs, with_residuals=False)
        if self.basis.rest is None:
            regression = replace(regression, met=cases.summed(lambda own: own.honest))
        else:
            searched = self.searched.weights.sum()
            bound = _MARGIN * weight * (1 + (abs(card.fit.loss) + card.fit.hessian[:, 0, 0].sum()) / searched)
            regression = WholeRegression(**vars(regression), rows=cases, bound=bound)
        return regression.fitted(start, max(_TOLERANCE, _TOLERANCE_PER_CASE * weight))

    def placed(self, spec: CardSpec, directions: Array, classes: int) -> Placed:
        """A number counts as two `classes`: it too has one output."""
        basis, team, card = self.basis, self.workers.team, self._selected(spec, directions, classes)
        rules = [[coded(c, basis.columns[c.attribute], basis.table) for c in rule] for rule in card.rules]
        met = rules_met(basis.table, rules, team)
        cuts = _cuts_of(basis.table, basis.cases, [own.bin_of_code for own in basis.columns], rules, team)
        covered = _move_cuts(cuts, rules, met, card.fit.log_odds, spec.min_cases / self._noise)
        cases, in_all = self._all_met(cuts, card, rules, met), covered
        if basis.rest is not None:
            in_all = cases.summed(partial(_covered, _MARGIN * covered[0] * self._noise))
        kept = _worth_keeping(met, covered, card.regression.signs, in_all >= spec.min_cases - TIE)
        if len(kept) < len(covered):
            cases = cases.mapped(partial(Met.only, columns=kept))
        return Placed(
            cuts, [rules[column - 1] for column in kept[1:]], cases, self._fitted(card, kept, cases)
        )
