"""How the members' values become an answer: link(base + scale * their sum)."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Self, assert_never

import numpy as np
from scipy.special import expit

from c45_kernels.layout import Array

POINTS_TO_DOUBLE = 20  # the odds, on a scorecard

_DIGITS = 9  # a scale was made from a round number, which these give back


class Link(StrEnum):
    IDENTITY = "identity"  # a number, or each class's probability
    LOGIT = "logit"  # the log odds of one of two classes
    SOFTMAX = "softmax"  # each class's log probability, but for a constant
    LOG = "log"  # a number's logarithm


@dataclass(frozen=True, eq=False)
class Combination:
    """Members have a value for each *output*: for each class, or just one for a number or a logit."""

    link: Link
    base: Array  # float64 [outputs]
    scale: float = 1.0
    event: int = 1  # under a logit, the class whose log odds these are

    @classmethod
    def mean(cls, members: int, classes: int) -> Self:
        """Of members that each give probabilities."""
        return cls(Link.IDENTITY, np.zeros(classes), 1 / members)

    @classmethod
    def of_points(cls, classes: int) -> Self:
        """Probabilities are in proportion to 2^(total / 20)."""
        return cls(Link.SOFTMAX, np.zeros(classes), math.log(2) / POINTS_TO_DOUBLE)

    @classmethod
    def of_scale(cls, event: int, total: float, odds: float, doubling: float) -> Self:
        """At `total` the odds are `odds` to 1 against the class `event`, and `doubling` more double them."""
        scale, base = -math.log(2) / doubling, np.zeros(2)
        base[event] = -math.log(odds) - scale * total
        return cls(Link.SOFTMAX, base, scale)

    @property
    def divisor(self) -> float:
        """What the sum is divided by, as people would write it."""
        return _as_written(1 / self.scale)

    @property
    def doubling(self) -> float:
        """How far a sum must move to double the odds, as people would write it."""
        return _as_written(math.log(2) / abs(self.scale))

    def answers(self, sums: Array) -> Array:
        """From the members' sums [rows, outputs] to probabilities [rows, classes] or numbers [rows, 1]."""
        if self.link is Link.IDENTITY and self.scale == 1 and not self.base.any():
            return sums
        totals = np.multiply(sums, self.scale, order="F")  # so that NumPy's loops run along the rows
        totals += self.base
        match self.link:
            case Link.IDENTITY:
                answers = totals
            case Link.LOGIT:
                answers = expit(totals * ([-1.0, 1.0] if self.event == 1 else [1.0, -1.0]))
            case Link.SOFTMAX:
                answers = np.exp(totals - totals.max(axis=1, keepdims=True))
                answers /= answers.sum(axis=1, keepdims=True)
            case Link.LOG:
                answers = np.exp(totals)
            case _:
                assert_never(self.link)
        return np.ascontiguousarray(answers)


def _as_written(value: float) -> float:
    whole = round(value)
    return whole if whole and round(value - whole, _DIGITS) == 0 else value
