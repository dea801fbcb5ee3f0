"""Information, in bits."""

import numpy as np

from c45_kernels.compiler import inner
from c45_kernels.layout import Array

_POINTS = 1 + np.arange(257) / 256
_TABLE = np.stack([1 / _POINTS, np.log2(_POINTS)], axis=1)
_BITS = float(np.log2(np.e))


@inner
def log2(x: float) -> float:
    """The logarithm to within 1e-14, several times faster than the C library's. Finite at 0."""
    bits = np.float64(x).view(np.int64)
    fraction = bits & (2**52 - 1)
    nearest = (fraction + 2**43) >> 44
    r = np.int64(fraction | (1023 << 52)).view(np.float64) * _TABLE[nearest, 0] - 1.0
    series = r * (_BITS + r * (-_BITS / 2 + r * (_BITS / 3 + r * (-_BITS / 4))))
    return (((bits >> 52) & 2047) - 1023 + _TABLE[nearest, 1]) + series  # type: ignore[no-any-return]


@inner
def xlogx(x: float) -> float:
    """0 at 0, and next to 0 for the tiny negative weights that a subtraction can leave."""
    return x * log2(x)


@inner
def info(weights: Array) -> float:
    """T log T - sum of w log w: the bits needed to say the class of every case."""
    total = terms = 0.0
    for weight in weights:
        total += weight
        terms += xlogx(weight)
    return xlogx(total) - terms
