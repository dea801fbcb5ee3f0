"""Where a number's bins end: at quantiles, and where the target changes."""

import numpy as np
from scipy.special import xlogy

from c45_kernels.gradient.layout import MOST_BINS
from c45_kernels.layout import Array

FINE_BINS = 4096  # among whose ends the bins' own are chosen

_TAILS = np.array([1 / 8, 1 / 4, 1 / 2])  # of a bin: further cuts at each end, where rare events often are
_CLEAR_CHANGE = 14.0  # log likelihood, which chance gives about once in a million tries
_MOST_HALVINGS = 4  # of one bin
_DECIMALS = 9  # so that the order in which weights were summed cannot move a cut


def quantile_ends(weights: Array, bins: int) -> Array:
    """From the weight of each value in order, the last value of each bin. A heavy one has a bin to itself."""
    if len(weights) <= bins:
        return np.arange(len(weights))
    shares = np.round(np.cumsum(weights) / weights.sum(), _DECIMALS)
    wanted = np.concatenate([np.arange(1, bins), _TAILS, bins - _TAILS]) / bins
    ends = shares.searchsorted(wanted).clip(max=len(weights) - 1)
    heavy = ends[weights[ends] * bins >= weights.sum()]
    return np.unique(np.concatenate([ends, heavy[heavy > 0] - 1, [len(weights) - 1]]))


def _log_likelihoods(tallies: Array) -> Array:
    """Of each column of [labels, groups], under its own shares of the labels."""
    tallies = tallies.clip(0)
    totals = tallies.sum(axis=0)
    return np.asarray(xlogy(tallies, tallies).sum(axis=0) - xlogy(totals, totals))


def _clear_changes(running: Array, ends: Array) -> Array:
    """From `running` [labels, values + 1], the bins' best cuts whose sides clearly differ, best first."""
    starts = np.append(0, ends[:-1] + 1)
    owner = np.repeat(np.arange(len(ends)), ends + 1 - starts)
    whole = running[:, ends + 1] - running[:, starts]
    below = running[:, 1:] - running[:, starts].take(owner, axis=1)
    above = whole.take(owner, axis=1) - below
    gains = _log_likelihoods(below) + _log_likelihoods(above) - _log_likelihoods(whole)[owner]
    clear = np.flatnonzero(gains > _CLEAR_CHANGE + len(running))
    clear = clear[np.argsort(-gains[clear].round(3), kind="stable")]
    return np.asarray(clear[np.sort(np.unique(owner[clear], return_index=True)[1])])


def bin_ends(tallies: Array, quantiles: int) -> Array:
    """As `quantile_ends`, from the cases of each value and label. A narrow band gets bins of its own."""
    ends = quantile_ends(tallies.sum(axis=1), quantiles)
    if len(ends) == len(tallies):
        return ends
    running = np.zeros((tallies.shape[1], len(tallies) + 1))
    np.cumsum(tallies.T, axis=1, out=running[:, 1:])
    for _ in range(_MOST_HALVINGS):
        more = _clear_changes(running, ends)[: max(0, MOST_BINS - len(ends))]
        if not len(more):
            break
        ends = np.union1d(ends, more)
    return ends
