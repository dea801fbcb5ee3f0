"""Smoothed targets for a table with few cases.

Rules that are chosen to fit noisy labels fit some of the noise. A boosted ensemble of many small steps
fits less of it, but nobody can read it. So the scorecard is fitted part of the way to such an ensemble's
probabilities (distillation).
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from c45_kernels.layout import Array
from c45_kernels.scorecard.conditions import PARENT
from c45_kernels.scorecard.likelihood import Targets
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.learn.scorecard.conditions import ConditionFinder, summed
from c45_polars.learn.scorecard.regression import base_log_odds
from c45_polars.learn.workers import Workers
from c45_polars.team import Team

_TRUST = 0.75  # how far each target is drawn from the case's class to its smoothed probabilities
WORTH = 3.0  # cases with noisy labels, for which one with such a target counts

_FOLDS = 4  # an ensemble for each, stopped by the cases that it does not see
_RATE = 0.2
_LONGEST_STEP = 5.0  # in log odds, that the curvature can be trusted for
_DEPTH = 3
_COLUMN_SHARE = 0.4  # that each tree may test,
_LEAST_COLUMNS = 3  # but no fewer than this
_RIDGE = 8.0
_LEAF_CASES = 10
_PATIENCE = 8  # trees without an improvement
_MOST_TREES = 400
_LEAST_IMPROVEMENT = 0.01  # in log likelihood
_LEAST_CHANCE = 1e-15


def _probabilities(totals: Array) -> Array:
    return np.asarray(expit(totals) if totals.shape[1] == 1 else softmax(totals, axis=1))


def _leaves(finder: ConditionFinder, columns: Array) -> list[Array]:
    """The cases at each leaf of a small tree."""
    parent, leaves = np.array([(0, True, _LEAF_CASES, _RIDGE)], PARENT), [finder.cases.all()]
    for _ in range(_DEPTH):
        nodes, leaves = leaves, []
        for cases in nodes:
            found = finder.best(parent, cases, columns, most=1)
            if found:
                _, test = found[0]
                leaves += [
                    finder.cases.meeting(test.attribute, side, cases) for side in (test.mask, ~test.mask)
                ]
            else:
                leaves.append(cases)
    return leaves


def _step(slope: Array, curvature: Array) -> Array:
    """Newton's step overshoots where a class has far more cases than expected. There their ratio decides."""
    step = _RATE * slope / (curvature + _RIDGE)
    return np.where(np.abs(step) > _LONGEST_STEP, np.sign(step) * np.log1p(np.abs(step) / _RATE), step)


def _add_tree(totals: Array, finder: ConditionFinder, rng: np.random.Generator) -> None:
    count = len(finder.attributes)
    columns = np.sort(rng.permutation(count)[: max(_LEAST_COLUMNS, round(_COLUMN_SHARE * count))])
    for leaf in _leaves(finder, columns):
        slope, curvature = summed(finder.residuals.take(leaf, axis=0)).T
        totals[leaf] += _step(slope, curvature)


def _boosted(
    cases: BinnedCases, held: Array, attributes: Array, start: Array, seed: int, team: Team
) -> Array:
    """All the cases' probabilities, from trees that learn without the weights `held`."""
    rng, growing = np.random.default_rng(seed), replace(cases, weights=np.maximum(0, cases.weights - held))
    outputs, weights, judges = len(start), growing.weights[:, None], np.flatnonzero(held)
    actual = cases.labels[:, None] == (np.arange(outputs) if outputs > 1 else 1)
    own_output = cases.labels[judges] if outputs > 1 else 0
    totals, residuals = np.tile(start, (len(held), 1)), np.empty((len(held), outputs, 2))
    best, least_loss, best_trees = totals, np.inf, 0
    for trees in range(_MOST_TREES):
        team.check()
        chances = _probabilities(totals)
        misses = actual - chances
        loss = -(held[judges] * np.log(1 - np.abs(misses[judges, own_output]) + _LEAST_CHANCE)).sum()
        if loss < least_loss - _LEAST_IMPROVEMENT:
            best, least_loss, best_trees = chances, loss, trees
        if trees - best_trees >= _PATIENCE:
            break
        residuals[..., 0], residuals[..., 1] = weights * misses, weights * chances * (1 - chances)
        _add_tree(totals, ConditionFinder(growing, attributes, residuals, summed(residuals), team), rng)
    return best


def _smoothed(cases: BinnedCases, attributes: Array, classes: int, seed: int, workers: Workers) -> Array:
    """float64 [cases, outputs]."""
    # A case that stands for several is divided among the folds.
    copies = np.maximum(1, cases.weights.round(6).round()).astype(np.int64)
    held = np.random.default_rng(seed).multinomial(copies, np.full(_FOLDS, 1 / _FOLDS)).T * (
        cases.weights / copies
    )
    attributes, start = attributes.copy(), base_log_odds(cases, classes)
    attributes["direction"] = 0

    def fold(number: int) -> Array:
        chances = _boosted(cases, held[number], attributes, start, seed + number, workers.team)
        workers.progress.advance(1)
        return chances

    workers.progress.start("Smoothing", _FOLDS)
    return np.asarray(np.mean(workers.team.map(fold, range(_FOLDS)), axis=0))


def with_smoothed_targets(
    cases: BinnedCases, attributes: Array, classes: int, seed: int, workers: Workers
) -> BinnedCases:
    smoothed = _smoothed(cases, attributes, classes, seed, workers)
    targets = Targets(cases.labels, _TRUST, smoothed, cases.all())
    return BinnedCases(cases.bins, targets, cases.weights * WORTH)
