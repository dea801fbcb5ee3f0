"""What boosting minimises. The kernels have each loss's derivatives, and these objects have the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import log_expit, logit, softmax

from c45_kernels.gradient.layout import LOGISTIC, SOFTMAX
from c45_kernels.layout import Array
from c45_polars.data.exact import Exact

_RESCALINGS = 4
_LEAST_SHARE = 1e-12  # of a class that some fold lacks


class Judged(NamedTuple):
    """Some held-out cases."""

    rows: Array  # in their block
    scores: Array
    targets: Array
    weights: Array


class HeldOut(Protocol):
    def summed(self, work: Callable[[Judged], Any]) -> Any: ...

    def sample(self, most: int) -> list[Array]:
        """Scores, targets and weights."""


class Loss(ABC):
    """Scores are float32 [outputs, rows], before the link."""

    code: int  # the kernels' name for it
    parameter: float = 0.0  # the kernels' too
    outputs: int = 1
    longest: float = 2.0  # the most that a leaf may add; further off, the curvature cannot be trusted

    def start(self, totals: Array) -> Array:
        """float64 [outputs]: the best constant, from the classes' weights. A number counts from it."""
        return np.zeros(1)

    @abstractmethod
    def of(self, scores: Array, targets: Array) -> Array:
        """Each row's loss."""

    def correction(self, held_out: HeldOut, base: Array) -> Array:
        """float64 [outputs]: what to add to the base, going by the scores of held-out cases."""
        return np.zeros(1)


def _expected(shifts: Array, judged: Judged) -> tuple[Exact, ...]:
    scores = judged.scores if len(judged.scores) > 1 else np.vstack([0 * judged.scores, judged.scores])
    return tuple(map(Exact.of, softmax(scores + shifts[:, None], axis=0) * judged.weights))


class Logistic(Loss):
    """The score is the log odds of class 1."""

    code = LOGISTIC

    def start(self, totals: Array) -> Array:
        share = totals[1:].sum() / totals.sum()
        return np.array([logit(np.clip(share, _LEAST_SHARE, 1 - _LEAST_SHARE))])

    def of(self, scores: Array, targets: Array) -> Array:
        wrong = scores[0] * (1 - 2 * targets)
        return np.asarray(np.maximum(wrong, 0) + np.log1p(np.exp(-np.abs(wrong))))

    def correction(self, held_out: HeldOut, base: Array) -> Array:
        return np.diff(Softmax(2).correction(held_out, log_expit(np.append(-base, base))))


@dataclass
class Softmax(Loss):
    outputs: int
    code = SOFTMAX

    def start(self, totals: Array) -> Array:
        return np.asarray(np.log(np.maximum(totals / (totals.sum() or 1), _LEAST_SHARE)))

    def of(self, scores: Array, targets: Array) -> Array:
        behind = scores - scores.max(axis=0)
        own = np.take_along_axis(behind, targets.astype(np.intp)[None], axis=0)[0]
        return np.asarray(np.log(np.exp(behind).sum(axis=0)) - own)

    def correction(self, held_out: HeldOut, base: Array) -> Array:
        """So that each class's mean probability is its share, as it is in training."""
        shifts = np.zeros(self.outputs)
        for _ in range(_RESCALINGS):
            shifts = (
                shifts
                + base
                - self.start(np.array(list(map(float, held_out.summed(partial(_expected, shifts))))))
            )
        return shifts.round(6)


def class_loss(classes: int) -> Loss:
    return Logistic() if classes <= 2 else Softmax(classes)
