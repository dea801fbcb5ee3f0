"""Smoothed targets for a table with few cases.

Rules that are chosen to fit noisy labels fit some of the noise. A boosted ensemble of many small steps
fits less of it, but nobody can read it. So the scorecard is fitted part of the way to such an ensemble's
probabilities (distillation).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from c45_kernels.layout import Array
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.gradient.blocks import FOLDS, SIZES, TARGETS
from c45_polars.learn.gradient.booster import Course, Growth
from c45_polars.learn.gradient.cases import padded
from c45_polars.learn.gradient.in_memory import OneBlock
from c45_polars.learn.gradient.losses import Loss, class_loss
from c45_polars.learn.gradient.number_losses import OfNumber
from c45_polars.learn.gradient.stopping import best_rounds
from c45_polars.learn.holdout import member_seed
from c45_polars.learn.numbers import rounded
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.learn.workers import Workers

_TRUST = 0.75  # how far each target is drawn from the case's class to its smoothed probabilities
WORTH = 3.0  # cases with noisy labels, for which one with such a target counts

_FOLDS = 4  # an ensemble for each, stopped by the cases that it does not see
_RATE, _LEAVES, _RIDGE, _LEAF_CASES = 0.2, 6, 5.0, 10
_COLUMN_SHARE = 0.4  # that each node may test,
_LEAST_COLUMNS = 3  # but no fewer than this
_MOST_ROUNDS = 400
_LEAST_DISPERSION = 1e-6


def _boosted(
    cases: BinnedCases,
    columns: Sequence[Column],
    loss: Loss,
    targets: Array,
    factors: Array,
    seed: int,
    workers: Workers,
) -> tuple[Array, Array]:
    """Each fold's scores [folds, outputs, cases], and the weights [folds, cases] that it has not seen.

    In the loss, the cases' weights count their `factors` times.
    """
    # A case that stands for several is divided among the folds.
    copies, rows = np.maximum(1, cases.weights.round(6).round()).astype(np.int64), len(cases.weights)
    held = np.random.default_rng(seed).multinomial(copies, np.full(_FOLDS, 1 / _FOLDS)).T * (
        cases.weights * factors / copies
    )
    bins, weights = np.pad(cases.bins, ((0, 0), (0, padded(rows) - rows))), cases.weights * factors
    arrays: dict[str, Array] = {
        TARGETS: targets.astype(np.float32),
        SIZES: weights.astype(np.float32),
        FOLDS: np.zeros(rows, np.uint8),
    }
    for fold, own in enumerate(held):
        arrays |= {f"held {fold}": own, f"rest {fold}": (weights - own).clip(0).astype(np.float32)}
    ground = OneBlock(columns, bins, np.zeros(len(columns), np.int8), arrays, workers.team)
    growth = Growth(
        rate=_RATE,
        leaves=_LEAVES,
        ridge=_RIDGE,
        column_share=max(_COLUMN_SHARE, _LEAST_COLUMNS / len(columns)),
        least_cases=_LEAF_CASES * rows / float(copies.sum(dtype=np.float64)),
        noise=rows / float(copies.sum(dtype=np.float64)) if cases.are_numbers else 0.0,
    )
    base = loss.start(np.bincount(cases.labels, weights, loss.outputs))
    boosters = [
        ground.booster(
            Course(loss, growth, base, member_seed(seed, fold), recording=False, weights=f"rest {fold}")
        )
        for fold in range(_FOLDS)
    ]
    judging = [f"held {fold}" for fold in range(_FOLDS)]
    verdict = best_rounds(boosters, _MOST_ROUNDS, workers, judging, may_be_none=True)
    return np.array([own.kept(ground.block).scores for own in verdict.judges], np.float64), held


def _drawn_to(cases: BinnedCases, smoothed: Array) -> BinnedCases:
    targets = cases.targets._replace(
        trust=_TRUST, smoothed=np.ascontiguousarray(smoothed.T), rows=cases.all()
    )
    return replace(cases, targets=targets, weights=cases.weights * WORTH)


def with_smoothed_classes(
    cases: BinnedCases, columns: Sequence[Column], classes: int, seed: int, workers: Workers
) -> BinnedCases:
    totals, _ = _boosted(cases, columns, class_loss(classes), cases.labels, np.ones(1), seed, workers)
    return _drawn_to(cases, (expit(totals) if classes == 2 else softmax(totals, axis=1)).mean(axis=0))


def with_smoothed_numbers(
    cases: BinnedCases, columns: Sequence[Column], loss: OfNumber, seed: int, workers: Workers
) -> tuple[BinnedCases, float]:
    """With the dispersion, which is Pearson's for the cases that each ensemble has not seen."""
    numbers, precisions = cases.targets.numbers.T
    scores, held = _boosted(cases, columns, loss, numbers, precisions, seed, workers)
    means = loss.means(scores[:, 0])
    squares = (np.square(numbers - means) * held).sum() / (means**loss.stated.power * held).sum()
    dispersion = squares * np.average(precisions, weights=cases.weights)
    return _drawn_to(cases, means.mean(axis=0, keepdims=True)), max(_LEAST_DISPERSION, rounded(dispersion))
