"""What boosting minimises. The kernels have each loss's derivatives, and these objects have the rest."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, softmax

from c45_kernels.gradient.layout import LOGISTIC, SOFTMAX
from c45_kernels.layout import Array

_RESCALINGS = 4
_LEAST_SHARE = 1e-12  # of a class that some fold lacks


class Loss(ABC):
    """Scores are float32 [outputs, rows], before the link."""

    code: int  # the kernels' name for it
    parameter: float = 0.0  # the kernels' too
    outputs: int = 1
    longest: float = 2.0  # the most that a leaf may add; further off, the curvature cannot be trusted

    @abstractmethod
    def start(self, targets: Array, weights: Array) -> Array:
        """float64 [outputs]: the best constant."""

    @abstractmethod
    def of(self, scores: Array, targets: Array) -> Array:
        """Each row's loss."""

    @abstractmethod
    def correction(self, scores: Array, targets: Array, weights: Array) -> Array:
        """float64 [outputs]: what to add to the base, going by these scores of held-out cases."""


class Logistic(Loss):
    """The score is the log odds of class 1."""

    code = LOGISTIC

    def start(self, targets: Array, weights: Array) -> Array:
        share = (weights * targets).sum(dtype=np.float64) / weights.sum(dtype=np.float64)
        return np.array([logit(np.clip(share, _LEAST_SHARE, 1 - _LEAST_SHARE))])

    def of(self, scores: Array, targets: Array) -> Array:
        wrong = scores[0] * (1 - 2 * targets)
        return np.asarray(np.maximum(wrong, 0) + np.log1p(np.exp(-np.abs(wrong))))

    def correction(self, scores: Array, targets: Array, weights: Array) -> Array:
        return np.diff(Softmax(2).correction(np.vstack([0 * scores, scores]), targets, weights))


@dataclass
class Softmax(Loss):
    outputs: int
    code = SOFTMAX

    def start(self, targets: Array, weights: Array) -> Array:
        totals = np.bincount(targets.astype(np.intp), weights, self.outputs)
        return np.asarray(np.log(np.maximum(totals / (totals.sum() or 1), _LEAST_SHARE)))

    def of(self, scores: Array, targets: Array) -> Array:
        behind = scores - scores.max(axis=0)
        own = np.take_along_axis(behind, targets.astype(np.intp)[None], axis=0)[0]
        return np.asarray(np.log(np.exp(behind).sum(axis=0)) - own)

    def correction(self, scores: Array, targets: Array, weights: Array) -> Array:
        """So that each class's mean probability is its share, as it is in training."""
        wanted, shifts = self.start(targets, weights), np.zeros(self.outputs)
        for _ in range(_RESCALINGS):
            given = np.average(softmax(scores + shifts[:, None], axis=0), axis=1, weights=weights)
            shifts += wanted - np.log(np.maximum(given, _LEAST_SHARE))
        return shifts.round(6)


def class_loss(classes: int) -> Loss:
    return Logistic() if classes <= 2 else Softmax(classes)
