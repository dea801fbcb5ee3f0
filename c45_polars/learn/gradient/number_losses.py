"""The losses of a number, whose unit and origin have been taken out."""

from dataclasses import dataclass

import numpy as np

from c45_kernels.gradient.layout import QUANTILE, SQUARED, TWEEDIE
from c45_kernels.layout import Array
from c45_polars.learn.gradient.losses import HeldOut, Loss
from c45_polars.learn.gradient.quantiles import QUANTILE_ROWS, quantile_of
from c45_polars.model.number_loss import NumberLoss

_DECIMALS = 6
_WIDEST_LOG = 30


@dataclass
class OfNumber(Loss):
    stated: NumberLoss

    def means(self, scores: Array) -> Array:
        """The predictions, from the scores of the one output."""
        return scores

    def of(self, scores: Array, targets: Array) -> Array:
        return self.stated.deviances(targets, self.means(scores[0]))


class Squared(OfNumber):
    code, longest = SQUARED, np.inf


class Quantile(OfNumber):
    code, longest = QUANTILE, np.inf

    def correction(self, held_out: HeldOut, base: Array) -> Array:
        scores, targets, weights = held_out.sample(QUANTILE_ROWS)
        return np.array([quantile_of(targets - scores[0], weights, self.parameter)]).round(_DECIMALS)


class Tweedie(OfNumber):
    """Poisson's and the gamma are its two ends. A target is a rate, and its exposure is in its weight.

    It needs no correction, because the finished model is brought to the actual total.
    """

    code, longest = TWEEDIE, 1.0

    def means(self, scores: Array) -> Array:
        return np.asarray(np.exp(scores.clip(-_WIDEST_LOG, _WIDEST_LOG)))


def engine_loss(stated: NumberLoss) -> OfNumber:
    kind = Tweedie if stated.power else Squared if stated.quantile is None else Quantile
    loss = kind(stated)
    loss.parameter = stated.power or stated.parameter
    return loss
