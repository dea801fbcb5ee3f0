"""Smoothed targets for a table with few cases.

Rules that are chosen to fit noisy labels fit some of the noise. A boosted ensemble of many small steps
fits less of it, but nobody can read it. So the scorecard is fitted part of the way to such an ensemble's
probabilities (distillation).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from c45_kernels.layout import Array
from c45_kernels.scorecard.likelihood import Targets
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.gradient.booster import Booster, Growth
from c45_polars.learn.gradient.cases import cases_for
from c45_polars.learn.gradient.losses import class_loss
from c45_polars.learn.gradient.stopping import Trial, best_rounds
from c45_polars.learn.gradient.table import padded
from c45_polars.learn.holdout import member_seed
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.learn.workers import Workers

_TRUST = 0.75  # how far each target is drawn from the case's class to its smoothed probabilities
WORTH = 3.0  # cases with noisy labels, for which one with such a target counts

_FOLDS = 4  # an ensemble for each, stopped by the cases that it does not see
_RATE, _LEAVES, _RIDGE, _LEAF_CASES = 0.2, 6, 5.0, 10
_COLUMN_SHARE = 0.4  # that each node may test,
_LEAST_COLUMNS = 3  # but no fewer than this
_MOST_ROUNDS = 400


def _smoothed(
    cases: BinnedCases, columns: Sequence[Column], classes: int, seed: int, workers: Workers
) -> Array:
    """float64 [cases, outputs]."""
    # A case that stands for several is divided among the folds.
    copies, rows = np.maximum(1, cases.weights.round(6).round()).astype(np.int64), len(cases.weights)
    held = np.random.default_rng(seed).multinomial(copies, np.full(_FOLDS, 1 / _FOLDS)).T * (
        cases.weights / copies
    )
    bins, targets = np.pad(cases.bins, ((0, 0), (0, padded(rows) - rows))), cases.labels.astype(np.float32)
    free, weights, folds = (
        np.zeros(len(columns), np.int8),
        cases.weights.astype(np.float32),
        np.zeros(rows, np.uint8),
    )
    whole, loss = cases_for(columns, bins, free, targets, weights, folds, workers.team), class_loss(classes)
    growth = Growth(
        rate=_RATE,
        leaves=_LEAVES,
        ridge=_RIDGE,
        column_share=max(_COLUMN_SHARE, _LEAST_COLUMNS / len(columns)),
        least_cases=_LEAF_CASES * rows / float(copies.sum(dtype=np.float64)),
    )
    start, trials = loss.start(targets, weights).astype(np.float32), []
    for fold, own in enumerate(held):
        rest = whole._replace(weights=(cases.weights - own).clip(0).astype(np.float32))
        scores = np.repeat(start[:, None], rows, axis=1)
        booster = Booster(rest, loss, growth, scores, member_seed(seed, fold), recording=False)
        trials.append(Trial(booster, np.arange(rows), own))
    totals = np.array(
        best_rounds(trials, loss, _RATE, _MOST_ROUNDS, workers, may_be_none=True).scores, np.float64
    )
    return np.ascontiguousarray((expit(totals) if classes == 2 else softmax(totals, axis=1)).mean(axis=0).T)


def with_smoothed_targets(
    cases: BinnedCases, columns: Sequence[Column], classes: int, seed: int, workers: Workers
) -> BinnedCases:
    smoothed = _smoothed(cases, columns, classes, seed, workers)
    targets = Targets(cases.labels, _TRUST, smoothed, cases.all())
    return BinnedCases(cases.bins, targets, cases.weights * WORTH)
