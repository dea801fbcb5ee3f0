"""A card for classes: its rules, and then whole points."""

from dataclasses import replace

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.scorecard.bins import add_class_weights
from c45_polars.data.lowering import Table
from c45_polars.learn.gradient.bins import class_guide
from c45_polars.learn.scorecard.binning import BinnedCases, binned, plain_targets
from c45_polars.learn.scorecard.card import Finding, Placed
from c45_polars.learn.scorecard.search import CardSpec
from c45_polars.learn.scorecard.smoothing import with_smoothed_classes
from c45_polars.learn.scorecard.tallies import bins_of
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.scorecard import CasesBySum, Scorecard
from c45_polars.model.weights import ClassWeights

_PLENTY = 8000  # cases outside the commonest class, from which smoothing the targets is not worth its time


def _whole_points(placed: Placed, interest: int, combination: Combination) -> Array:
    """int64 [rules + 1, classes], the base first. The base makes up for the others' rounding."""
    fit, is_two = placed.fit, len(placed.fit.log_odds) == 1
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


def _cases_by_sum(cases: BinnedCases, met: Array, points: Array) -> CasesBySum:
    lowest = int(points.clip(max=0).sum())
    cells = np.einsum("cr,r->c", met, 2 * points)  # two cells for each sum: one for each class
    cells += cases.labels
    cells -= 2 * lowest
    counts = np.bincount(cells, cases.weights, 2 * (int(np.abs(points).sum()) + 1)).reshape(-1, 2)
    reached = np.flatnonzero(counts.any(axis=1))
    return CasesBySum(reached + lowest, ClassWeights.from_dense(counts[reached]))


def _is_plentiful(cases: BinnedCases, classes: int) -> bool:
    """Whether there are so many cases outside the commonest class that their noise hardly matters."""
    sizes = np.bincount(cases.labels, minlength=classes)
    return bool(sizes.sum() - sizes.max() >= _PLENTY)


def _finished(
    placed: Placed, spec: CardSpec, classes: int, interest: int, combination: Combination
) -> Scorecard:
    cases, met, points = placed.cuts.cases, placed.met, _whole_points(placed, interest, combination)
    scoring = [row for row in range(1, len(points)) if np.ptp(points[row])]
    counts, bins = np.zeros((len(points), classes)), None
    add_class_weights(met, cases.labels, cases.weights, counts)
    if spec.max_conditions == 1 and scoring:
        bins = bins_of(placed.cuts, [placed.rules[row - 1][0] for row in scoring], points[scoring])
    card = placed.card(scoring, points, lambda rows: ClassWeights.from_dense(counts[rows]))
    by_sum = _cases_by_sum(cases, met[:, 1:], points[1:, interest]) if classes == 2 else None
    return replace(card, bins=bins, by_sum=by_sum)


def card_of_points(
    table: Table,
    spec: CardSpec,
    directions: Array,
    interest: int,
    combination: Combination,
    seed: int,
    workers: Workers,
) -> Scorecard:
    """`directions` has +1 or -1 for an attribute with which class 1 may only rise or fall, and else 0."""
    classes, weights = len(table.classes), np.array(table.weights)
    if classes == 1:
        return Scorecard([], np.zeros((1, 1), np.int64), ClassWeights.from_dense(np.array([[table.weight]])))
    guide = class_guide(table.labels, classes, weights.astype(np.float32), True, seed)
    bins, columns = binned(table, guide, workers.team)
    finding = Finding.of(
        table, BinnedCases(bins, plain_targets(table.labels), weights), columns, classes, seed, workers
    )
    searched = finding.searched
    if (
        spec.max_rules
        and searched.weights.sum() >= 1
        and (finding.is_whole or not _is_plentiful(searched, classes))
    ):
        finding = finding.smoothed_as(with_smoothed_classes(searched, columns, classes, seed, workers))
    return _finished(finding.placed(spec, directions, classes), spec, classes, interest, combination)
