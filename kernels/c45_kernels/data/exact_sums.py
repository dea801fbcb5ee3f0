"""Sums of floats without rounding. A sum is a very long whole number, in *limbs* of 32 bits."""

from c45_kernels.compiler import kernel, rule
from c45_kernels.layout import Array, int64, uint64

LIMB_BITS = 32
LIMBS = 66
LOWEST_POWER = -1075  # of two, that the first limb counts in

_LIMB = 2**LIMB_BITS - 1
_FRACTION_BITS, _EXPONENT, _SIZE = 52, 2**11 - 1, 2**63 - 1  # of a float64; the last is all but its sign


@rule
def limbs_of(bits: int) -> tuple[int, int, int, int]:
    """From the bits of a float64: the first limb that it adds to, and what it adds to each of three."""
    exponent, sign = (bits >> _FRACTION_BITS) & _EXPONENT, 1 | (bits >> 63)
    digits = bits & (2**_FRACTION_BITS - 1)
    digits = digits + 2**_FRACTION_BITS if exponent else 2 * digits
    shift = exponent & (LIMB_BITS - 1)
    upper = digits >> (LIMB_BITS - shift)
    lowest = ((digits & _LIMB) << shift) & _LIMB
    return exponent // LIMB_BITS, sign * lowest, sign * (upper & _LIMB), sign * (upper >> LIMB_BITS)


@kernel
def add_exactly(bits: Array, groups: Array, limbs: Array) -> tuple[int, int]:
    """Add the values to `limbs` [LIMBS, groups]. Returns the start and stop of the limbs that changed.

    `groups` is uint16, or empty if there is only one.
    """
    start, stop, group = int64(LIMBS), int64(0), uint64(0)
    for row in range(len(bits)):
        if bits[row] & _SIZE:
            if len(groups):
                group = uint64(groups[row])
            limb, low, middle, high = limbs_of(bits[row])
            limbs[uint64(limb), group] += low
            limbs[uint64(limb + 1), group] += middle
            limbs[uint64(limb + 2), group] += high
            start, stop = min(start, limb), max(stop, limb + 3)
    return start, stop
