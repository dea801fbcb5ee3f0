"""From a lowered table to a scorecard."""

import math
from dataclasses import replace

import numpy as np

from c45_kernels.layout import TIE, Array
from c45_kernels.scorecard.bins import add_class_weights
from c45_polars.data.lowering import Table
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.scorecard.binning import BinnedCases, binned, distinct_cases, sampled, search_budget
from c45_polars.learn.scorecard.conditions import described
from c45_polars.learn.scorecard.cuts import Cuts, coded, meets
from c45_polars.learn.scorecard.regression import Regression
from c45_polars.learn.scorecard.search import CardSpec, Search
from c45_polars.learn.scorecard.selection import Card, select_rules
from c45_polars.learn.scorecard.smoothing import WORTH, with_smoothed_targets
from c45_polars.learn.scorecard.tallies import bins_of, column_shares
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.condition import Condition, Op
from c45_polars.model.scorecard import CasesBySum, Scorecard
from c45_polars.model.weights import ClassWeights
from c45_polars.team import Team

_TOLERANCE = 1e-3  # log likelihood that is not worth another Newton step,
_TOLERANCE_PER_CASE = 3e-6  # or this much for each case, which is far less than rounding to points loses
_PLENTY = 8000  # cases outside the commonest class, from which smoothing the targets is not worth its time
_CUTS = (Op.AT_MOST, Op.ABOVE)

Rules = list[list[Condition]]


def _met(table: Table, rules: Rules, team: Team) -> Array:
    """uint8 [cases, rules + 1]."""
    by_rule = np.ones((len(rules) + 1, len(table.labels)), np.bool_)

    def mark(index: int) -> None:
        for condition in rules[index]:
            by_rule[index + 1] &= meets(condition, table.codes[condition.attribute])

    team.map(mark, range(len(rules)))
    return np.ascontiguousarray(by_rule.T).view(np.uint8)


def _cuts_of(table: Table, cases: BinnedCases, bin_of_code: list[Array], rules: Rules, team: Team) -> Cuts:
    ranks = {c.attribute: table.ranks[c.attribute] for rule in rules for c in rule if c.op in _CUTS}
    numbers = {index: ranked for index, ranked in ranks.items() if ranked is not None}
    levels = team.map(lambda ranked: ranked.levels(), numbers.values())
    return Cuts(table, cases, bin_of_code, dict(zip(numbers, levels, strict=True)))


def _counts(cases: BinnedCases, met: Array, classes: int) -> Array:
    counts = np.zeros((met.shape[1], classes))
    add_class_weights(met, cases.labels, cases.weights, counts)
    return counts


def _whole_points(regression: Regression, log_odds: Array, interest: int, combination: Combination) -> Array:
    """int64 [rules + 1, classes], the base first. The base makes up for the others' rounding."""
    fit = regression.fitted(log_odds, max(_TOLERANCE, _TOLERANCE_PER_CASE * regression.cases.weights.sum()))
    is_two = len(log_odds) == 1
    wanted = -fit.log_odds if is_two and interest == 0 else fit.log_odds
    points = np.round(wanted / combination.scale, 6).round()
    error = (points * combination.scale - wanted)[:, 1:]
    base = wanted[:, 0] - (fit.hessian[:, 0, 1:] * error).sum(axis=1) / fit.hessian[:, 0, 0]
    points[:, 0] = np.round((base - combination.base[interest]) / combination.scale, 6).round()
    if not is_two:
        return points.T.astype(np.int64)
    both = np.zeros((points.shape[1], 2), np.int64)
    both[:, interest] = points[0]
    return both


def _in_reading_order(card: Scorecard, attributes: int) -> Scorecard:
    """Rules go under their most important attribute, and those attributes in order of importance."""
    importance = card.importances(attributes).round(9)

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
    rows = [*order, len(rules)]
    counts = ClassWeights.from_dense(card.counts.dense()[rows])
    shares = card.shares and [card.shares[i] for i in order]
    return replace(
        card, conditions=[rules[i] for i in order], points=card.points[rows], seen=counts, shares=shares
    )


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
    covered = _counts(cuts.cases, met, len(cuts.table.classes)).sum(axis=1)
    for column, rule in enumerate(rules, 1):
        for place, condition in enumerate(rule):
            if condition.op in _CUTS:
                spare = max(0.0, covered[column] - least)
                rule[place], growth = cuts.moved(rule, place, met, column, log_odds, spare)
                covered[column] += growth
    return np.asarray(covered)


def _met_out_of_fold(
    table: Table, cases: BinnedCases, columns: list[Column], card: Card, rules: Rules, met: Array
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


def _cases_by_sum(cases: BinnedCases, met: Array, points: Array) -> CasesBySum:
    lowest = int(points.clip(max=0).sum())
    cells = np.einsum("cr,r->c", met, 2 * points)  # two cells for each sum: one for each class
    cells += cases.labels
    cells -= 2 * lowest
    counts = np.bincount(cells, cases.weights, 2 * (int(np.abs(points).sum()) + 1)).reshape(-1, 2)
    reached = np.flatnonzero(counts.any(axis=1))
    return CasesBySum(reached + lowest, ClassWeights.from_dense(counts[reached]))


def _finished(
    table: Table,
    cases: BinnedCases,
    scored: BinnedCases,
    columns: list[Column],
    card: Card,
    spec: CardSpec,
    interest: int,
    combination: Combination,
) -> Scorecard:
    """Place the cuts on all the `cases`. The points are fitted to `scored`: the same, perhaps smoothed."""
    team, log_odds, classes = card.regression.team, card.fit.log_odds, len(table.classes)
    rules = [[coded(c, columns[c.attribute], table) for c in rule] for rule in card.rules]
    met, cuts = (
        _met(table, rules, team),
        _cuts_of(table, cases, [own.bin_of_code for own in columns], rules, team),
    )
    covered = _move_cuts(cuts, rules, met, log_odds, spec.min_cases)
    kept = _worth_keeping(met, covered, card.regression.signs, spec.min_cases)
    honest = _met_out_of_fold(table, cases, columns, card, rules, met)
    if len(kept) < len(covered):
        met, honest = met.take(kept, axis=1), honest.take(kept, axis=1)
    signs = card.regression.signs[kept]
    regression = replace(card.regression, cases=scored, met=honest, signs=signs, with_residuals=False)
    points = _whole_points(regression, log_odds[:, kept], interest, combination)
    scoring = [row for row in range(1, len(kept)) if np.ptp(points[row])]
    counts = _counts(cases, met, classes)
    rules, bins = [rules[kept[row] - 1] for row in scoring], None
    if spec.max_conditions == 1 and rules:
        bins = bins_of(cuts, [rule[0] for rule in rules], points[scoring])
    return Scorecard(
        conditions=[_without_implied(list(map(cuts.with_value, rule))) for rule in rules],
        shares=team.map(lambda rule: column_shares(table, rule), rules),
        bins=bins,
        points=points[[*scoring, 0]],
        seen=ClassWeights.from_dense(counts[[*scoring, 0]]),
        by_sum=_cases_by_sum(cases, met[:, 1:], points[1:, interest]) if classes == 2 else None,
    )


def _is_plentiful(cases: BinnedCases, classes: int) -> bool:
    """Whether there are so many cases outside the commonest class that their noise hardly matters."""
    sizes = np.bincount(cases.labels, minlength=classes)
    return bool(sizes.sum() - sizes.max() >= _PLENTY)


def learn_scorecard(
    table: Table,
    spec: CardSpec,
    directions: Array,
    interest: int,
    combination: Combination,
    seed: int,
    workers: Workers,
) -> Scorecard:
    """`directions` has +1 or -1 for an attribute with which class 1 may only rise or fall, and else 0."""
    classes, team = len(table.classes), workers.team
    if classes == 1:
        return Scorecard([], np.zeros((1, 1), np.int64), ClassWeights.from_dense(np.array([[table.weight]])))
    cases, columns = binned(table, seed, team)
    attributes, distinct = described(columns, directions, classes), distinct_cases(cases, seed, team)
    whole = len(distinct.starts) <= search_budget(distinct, classes)
    searched = distinct.chosen(slice(None), distinct.weights) if whole else sampled(distinct, classes)

    scored, asked, plentiful = cases, spec, not whole and _is_plentiful(searched, classes)
    if spec.max_rules and not plentiful and searched.weights.sum() >= 1:
        searched = with_smoothed_targets(searched, columns, classes, seed, workers)
        spec = replace(spec, min_cases=spec.min_cases * WORTH)
        if whole:  # every row has a smoothed target, for the points too
            targets = searched.targets._replace(labels=cases.labels, rows=distinct.of_each_row())
            scored = BinnedCases(cases.bins, targets, cases.weights * WORTH)
    del distinct

    card = select_rules(
        Search(searched, attributes, spec, team), classes, not plentiful, not whole, workers.progress
    )
    finished = _finished(table, cases, scored, columns, card, asked, interest, combination)
    return _in_reading_order(finished, len(table.attributes))
