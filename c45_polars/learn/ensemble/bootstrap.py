"""Drawing a tree's cases from a table in which a row may stand for many."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import xlog1py

from c45_kernels.layout import TIE, Array
from c45_kernels.tree.buffers import Cases

# Of one row. With many more, the samples would be alike to within the tolerance on gains, and no tree would
# find two attributes that tell the class only together.
_MOST_CASES = 100_000


@dataclass(frozen=True)
class LeftOut:
    """The cases that were not drawn."""

    rows: Array  # uint32, in order
    shares: Array  # of each of those rows' cases


def _cases_in_rows(weights: Array) -> Array | None:
    """The whole cases in each weight, and at least one. None if every row is one case.

    Weights that average 1 have been normalized. They say how much a row matters, not how often it was seen.
    """
    if math.isclose(weights.mean(), 1, rel_tol=TIE) or weights.max() + TIE < 2:
        return None
    return np.asarray(np.floor(weights + TIE).clip(1, _MOST_CASES))


class Bootstrap:
    """As many draws, with replacement, as there are cases. The cases of a row share its weight equally."""

    def __init__(self, weights: Array) -> None:
        self._cases = _cases_in_rows(weights)
        self._case_weights = weights if self._cases is None else weights / self._cases

    def times_drawn(self, seed: int) -> Array:
        """For each row, over all its cases."""
        rng, rows = np.random.default_rng(seed), len(self._case_weights)
        if self._cases is None:
            return np.bincount(rng.integers(rows, size=rows), minlength=rows)
        total = self._cases.sum()
        return rng.multinomial(int(total), self._cases / total)

    def _left_out(self, times: Array) -> LeftOut:
        """Each draw of a row of k cases misses a given one of them with probability 1 - 1 / k."""
        if self._cases is None:
            rows = np.flatnonzero(times == 0)
            return LeftOut(rows.astype(np.uint32), np.ones(len(rows)))
        shares = np.exp(xlog1py(times, -1 / self._cases))  # that, to the power of `times`
        rows = np.flatnonzero(shares)
        return LeftOut(rows.astype(np.uint32), shares[rows])

    def sample(self, seed: int) -> tuple[Cases, LeftOut]:
        times = self.times_drawn(seed)
        bag = np.flatnonzero(times > 0)
        return Cases(bag.astype(np.uint32), self._case_weights[bag] * times[bag]), self._left_out(times)
