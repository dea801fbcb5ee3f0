"""A card for classes: its rules, and then whole points."""

from dataclasses import replace
from functools import partial

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.scorecard.bins import add_class_weights
from c45_polars.data.class_examples import ClassExamples
from c45_polars.learn.gradient.guide import ClassGuiding
from c45_polars.learn.rows import Part
from c45_polars.learn.scorecard.basis import Aim, Basis
from c45_polars.learn.scorecard.binning import BinnedCases, plain_targets
from c45_polars.learn.scorecard.card import Finding, Placed
from c45_polars.learn.scorecard.met import Met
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


def _counts(classes: int, points: Array, own: Met) -> tuple[Array, Array]:
    """The class weights of each rule; and of each sum of the `points`, from the lowest, if there are two."""
    weights, labels = own.summable(own.examples.weights, own.examples.weight), own.cases.labels
    counts = np.zeros((own.met.shape[1], classes))
    add_class_weights(own.met, labels, weights, counts)
    if classes != 2:
        return counts, np.zeros(0)
    cells = np.einsum("cr,r->c", own.met[:, 1:], 2 * points)  # two cells for each sum: one for each class
    cells += labels
    cells -= 2 * points.clip(max=0).sum()
    return counts, np.bincount(cells, weights, 2 * (int(np.abs(points).sum()) + 1)).reshape(-1, 2)


def _cases_by_sum(counts: Array, points: Array) -> CasesBySum:
    reached = np.flatnonzero(counts.any(axis=1))
    return CasesBySum(reached + int(points.clip(max=0).sum()), ClassWeights.from_dense(counts[reached]))


def _is_plentiful(cases: BinnedCases, classes: int) -> bool:
    """Whether there are so many cases outside the commonest class that their noise hardly matters."""
    sizes = np.bincount(cases.labels, minlength=classes)
    return bool(sizes.sum() - sizes.max() >= _PLENTY)


def _finished(
    placed: Placed, spec: CardSpec, classes: int, interest: int, combination: Combination
) -> Scorecard:
    points, bins = _whole_points(placed, interest, combination), None
    scoring = [row for row in range(1, len(points)) if np.ptp(points[row])]
    counts, by_sum = placed.cases.summed(partial(_counts, classes, points[1:, interest]))
    if spec.max_conditions == 1 and scoring:
        bins = bins_of(
            placed.cuts, placed.cases, [placed.rules[row - 1][0] for row in scoring], points[scoring]
        )
    card = placed.card(scoring, points, lambda rows: ClassWeights.from_dense(counts[rows]))
    return replace(
        card, bins=bins, by_sum=_cases_by_sum(by_sum, points[1:, interest]) if classes == 2 else None
    )


def aim_at_classes(guiding: ClassGuiding, part: Part[ClassExamples]) -> Aim:
    labels, weights = part.examples.labels, np.array(part.examples.weights)
    return Aim(
        part, guiding.guide(part.first, labels, weights.astype(np.float32)), plain_targets(labels), weights
    )


def card_of_points(
    basis: Basis,
    spec: CardSpec,
    directions: Array,
    interest: int,
    combination: Combination,
    seed: int,
    workers: Workers,
) -> Scorecard:
    """`directions` has +1 or -1 for an attribute with which class 1 may only rise or fall, and else 0."""
    classes = basis.label_count
    if classes == 1:
        return Scorecard(
            [], np.zeros((1, 1), np.int64), ClassWeights.from_dense(np.array([[basis.table.weight]]))
        )
    finding = Finding.of(basis, seed, workers)
    searched = finding.searched
    if (
        spec.max_rules
        and searched.weights.sum() >= 1
        and (finding.is_whole or not _is_plentiful(searched, classes))
    ):
        finding = finding.smoothed_as(with_smoothed_classes(searched, basis.columns, classes, seed, workers))
    return _finished(finding.placed(spec, directions, classes), spec, classes, interest, combination)
