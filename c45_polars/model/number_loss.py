"""What a model of a number minimises."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from c45_kernels.layout import Array
from c45_polars.model.combination import Link
from c45_polars.parameters.choices import LossName

_POWERS = {"poisson": 1.0, "gamma": 2.0}


@dataclass(frozen=True)
class NumberLoss:
    name: LossName = "squared"
    parameter: float = 0.0  # the quantile, or Tweedie's power

    @property
    def power(self) -> float:
        """Of the mean, that the variance follows. It is 0 unless the link is a logarithm."""
        return self.parameter if self.name == "tweedie" else _POWERS.get(self.name, 0.0)

    @property
    def quantile(self) -> float | None:
        return self.parameter if self.name == "quantile" else None

    @property
    def link(self) -> Link:
        return Link.LOG if self.power else Link.IDENTITY

    def deviances(self, actual: Array, predicted: Array) -> Array:
        """Each row's, which is 0 where the two are equal. For a quantile, it is the pinball loss."""
        errors, power = actual - predicted, self.power
        if self.quantile is not None:
            return np.asarray(np.maximum(self.quantile * errors, (self.quantile - 1) * errors))
        if power == 0:
            return np.asarray(np.square(errors))
        ratio = actual / predicted
        if power == 1:
            half = xlogy(actual, ratio) - errors
        elif power == 2:
            half = ratio - 1 - np.log(ratio)
        else:
            rising = 2 - power
            half = predicted**rising * (ratio - 1 - (ratio**rising - 1) / rising) / (power - 1)
        return np.asarray(2 * half.clip(0))
