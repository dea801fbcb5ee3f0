"""95% intervals for a group's rate or mean."""

import numpy as np
from scipy.special import ndtri, stdtrit

from c45_kernels.layout import Array

Z = float(ndtri(0.975))  # standard errors on each side


def rate_with_interval(positives: Array, cases: Array, squares: Array) -> tuple[Array, Array, Array]:
    """The rate, and its 95% Wilson interval for Kish's effective number of cases. NaN for no cases."""
    with np.errstate(invalid="ignore", divide="ignore"):
        rate, effective = (positives / cases).clip(0, 1), cases**2 / squares
        added = Z**2 / effective
        centre = (rate + added / 2) / (1 + added)
        reach = np.sqrt(added * rate * (1 - rate) + added**2 / 4) / (1 + added)
    return rate, (centre - reach).clip(0, rate), (centre + reach).clip(rate, 1)


def mean_interval(mean: Array, variance: Array, effective: Array) -> tuple[Array, Array]:
    """Student's, from the cases' variance about their mean and their effective number. NaN for one case."""
    with np.errstate(invalid="ignore", divide="ignore"):
        freedom = np.where(effective.round(6) >= 2, effective - 1, np.nan)
        reach = stdtrit(freedom, 0.975) * np.sqrt(variance.clip(0) / freedom)
    return mean - reach, mean + reach


def total_interval(total: Array, dispersion: Array) -> tuple[Array, Array]:
    """The score interval of a total whose variance is `dispersion` times its mean, even if it is 0."""
    added = Z**2 * dispersion
    reach = np.sqrt(added * total + added**2 / 4)
    return (total + added / 2 - reach).clip(0, total), total + added / 2 + reach
