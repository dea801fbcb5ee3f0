"""Sums that are the same to the bit, however the rows are divided among batches and workers."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c45_kernels.data.exact_sums import LIMB_BITS, LIMBS, LOWEST_POWER, add_exactly, limbs_of
from c45_kernels.layout import Array

_STRIP = 2**16  # values that are widened at a time
_ONE_GROUP = np.zeros(0, np.uint16)
_POWERS = LOWEST_POWER + LIMB_BITS * np.arange(LIMBS, dtype=np.int32)[:, None]
_GRID_BITS = 51  # of a float64's 53, that a bound on a sum may fill


def is_constant(values: Array) -> bool:
    """Whether it is one value that has been broadcast, as the weights of a table without any are."""
    return values.strides == (0,) and len(values) > 0


def times(values: Array, factors: Array) -> Array:
    """Their product, without work for factors that are 1."""
    return values if is_constant(factors) and factors[0] == 1 else np.asarray(values * factors)


def _read_only(values: Array, dtype: type) -> Array:
    view: Array = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Exact:
    """Sums of up to a billion floats, one for each group, that have not yet been rounded."""

    start: int  # the first limb that is kept
    limbs: Array  # int64 [limbs, groups]

    @classmethod
    def of(cls, values: Array, groups: Array | None = None, count: int = 1) -> "Exact":
        """`groups` go from 0 to `count` - 1, which is below 65,536."""
        if is_constant(values):
            start, *parts = limbs_of(int(np.float64(values[0]).view(np.int64)))
            sizes = [len(values)] if groups is None else np.bincount(groups, minlength=count)
            return cls(start, np.multiply.outer(parts, sizes))
        limbs, start, stop = np.zeros((LIMBS, count), np.int64), LIMBS, 0
        for first in range(0, len(values), _STRIP):
            part = slice(first, first + _STRIP)
            own = _read_only(_ONE_GROUP if groups is None else groups[part], np.uint16)
            changed = add_exactly(_read_only(values[part], np.float64).view(np.int64), own, limbs)
            start, stop = min(start, changed[0]), max(stop, changed[1])
        return cls(start, limbs[start:stop].copy())

    def __add__(self, other: "Exact") -> "Exact":
        if not len(self.limbs) or not len(other.limbs):
            return self if len(self.limbs) else other
        start, stop = min(self.start, other.start), max(own.start + len(own.limbs) for own in (self, other))
        limbs = np.zeros((stop - start, self.limbs.shape[1]), np.int64)
        for own in (self, other):
            limbs[own.start - start :][: len(own.limbs)] += own.limbs
        return Exact(start, limbs)

    def rounded(self) -> Array:
        """float64 [groups]."""
        if not len(self.limbs):
            return np.zeros(self.limbs.shape[1])
        powers = _POWERS[self.start : self.start + len(self.limbs)]
        return np.asarray(np.ldexp(self.limbs, powers).cumsum(axis=0)[-1])  # which adds them in order

    def __float__(self) -> float:
        """The sum of the only group."""
        return float(self.rounded()[0])


NOTHING = Exact(0, np.zeros((0, 1), np.int64))


def grid_for(bound: float) -> float:
    """A power of two. Its multiples add up without rounding, if their sizes come to no more than `bound`."""
    return math.ldexp(1, max(LOWEST_POWER + 1, math.frexp(bound)[1] - _GRID_BITS))


def on_grid(values: Array, bound: float, rounding: Callable[[Array], Array] = np.rint) -> Array:
    """float64 multiples of `grid_for(bound)`, for sums that are too many to be `Exact`."""
    grid = grid_for(bound)
    return rounding(np.divide(values, grid, dtype=np.float64)) * grid
