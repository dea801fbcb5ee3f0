"""Gradients and hessians, in float32 and in loops that are compiled to vector instructions."""

import numpy as np

from c45_kernels.compiler import exact, exact_inlined, inner
from c45_kernels.gradient.layout import FIRST, HALF, LOGISTIC, QUANTILE, SECOND, SOFTMAX, SQUARED, SQUARES
from c45_kernels.instructions import scrambled
from c45_kernels.layout import Array, Record, float32, int32, int64, uint32

LARGEST = 2**30  # of one packed gradient or hessian

_ZERO, _HALF, _ONE = float32(0), float32(0.5), float32(1)
_WIDEST_POWER = float32(40)
_LN_2, _LOG2_E = float32(np.log(2)), float32(1 / np.log(2))
_SERIES = tuple(float32(1 / factorial) for factorial in (120, 24, 6))
_EXPONENT_BIAS, _FRACTION_BITS = 127, 23  # of a float32
# Of a row's hash, a byte rounds each of the two values, and the rest says whether it is in the sample.
_DRAW_BITS, _DRAW_SHIFT = 15, 16
_BYTE_STEP = float32(1 / 256)


@exact_inlined
def _within(value: float, limit: float) -> float:
    value = value if value < limit else limit
    return value if value > -limit else -limit


@exact_inlined
def _exp(power: float) -> float:
    """To about 3e-6: a power of two, times the series for what is left."""
    power = _within(power, _WIDEST_POWER)
    twos = np.floor(power * _LOG2_E + _HALF)
    x = power - twos * _LN_2
    series = _ONE + x * (_ONE + x * (_HALF + x * (_SERIES[2] + x * (_SERIES[1] + x * _SERIES[0]))))
    return series * np.int32((int32(twos) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float32)  # type: ignore[no-any-return]


@exact
def write_norms(scores: Array, start: int, highest: Array, inverse: Array) -> None:
    """For the rows from `start` on, as `Shared.norms`."""
    for row in range(len(highest)):
        highest[row], inverse[row] = -np.inf, _ZERO
    for output in range(len(scores)):
        own = scores[output][start:]
        for row in range(len(highest)):
            highest[row] = own[row] if own[row] > highest[row] else highest[row]
    for output in range(len(scores)):
        own = scores[output][start:]
        for row in range(len(highest)):
            inverse[row] += _exp(own[row] - highest[row])
    for row in range(len(highest)):
        inverse[row] = _ONE / inverse[row]


@exact
def softmax_derivatives(
    scores: Array, highest: Array, inverse: Array, labels: Array, label: int, classes: int, g: Array, h: Array
) -> None:
    """The classes' trees all move at once, and share one degree of freedom. The hessian allows for that."""
    own, factor = float32(label), float32(classes / (classes - 1))
    for row in range(len(scores)):
        chance = _exp(scores[row] - highest[row]) * inverse[row]
        g[row] = chance - (_ONE if labels[row] == own else _ZERO)
        h[row] = factor * chance * abs(_ONE - chance)


@exact
def derivatives(settings: Record, scores: Array, targets: Array, g: Array, h: Array) -> None:
    """Of a loss with one output."""
    parameter = float32(settings.parameter)
    if settings.loss == LOGISTIC:
        for row in range(len(scores)):
            against = _exp(-scores[row])
            chance = _ONE / (_ONE + against)
            g[row], h[row] = chance - targets[row], chance * chance * against
    elif settings.loss == SQUARED:
        for row in range(len(scores)):
            g[row], h[row] = scores[row] - targets[row], _ONE
    elif settings.loss == QUANTILE:  # a tie pulls neither way, or a target with many could never move
        for row in range(len(scores)):
            down = _ONE - parameter if targets[row] < scores[row] else _ZERO
            g[row], h[row] = -parameter if targets[row] > scores[row] else down, _ONE
    elif parameter == _ONE:
        for row in range(len(scores)):
            expected = _exp(scores[row])
            g[row], h[row] = expected - targets[row], expected
    else:
        rising, falling = _ONE + _ONE - parameter, parameter - _ONE
        for row in range(len(scores)):
            expected, actual = _exp(rising * scores[row]), targets[row] * _exp(-falling * scores[row])
            g[row], h[row] = expected - actual, rising * expected + falling * actual


@exact_inlined
def _rounded(value: float, byte: int) -> int:
    """Up or down by a random byte, so that on average nothing is lost."""
    return int32(np.floor(_within(value, float32(LARGEST)) + (float32(int32(byte)) + _HALF) * _BYTE_STEP))


@exact
def round_to_whole(
    settings: Record, step: Record, start: int, weights: Array, folds: Array, g: Array, h: Array, whole: Array
) -> None:
    """Weigh and scale the derivatives of the rows from `start` on, into int32 `whole` [2, rows]."""
    g_scale, h_scale, gradients, hessians = (
        float32(step.gradient_scale),
        float32(step.hessian_scale),
        whole[0],
        whole[1],
    )
    least_left_out, held, first = (
        float32(settings.share * 2**_DRAW_BITS),
        float32(settings.held),
        start + step.seed,
    )
    for row in range(len(weights)):
        hessians[row] = scrambled(uint32(first + row)) >> 1
    for row in range(len(weights)):
        bits, weight = hessians[row], weights[row]
        is_learned = (float32(int32(bits >> _DRAW_SHIFT)) < least_left_out) & (float32(folds[row]) != held)
        weight = weight if is_learned else _ZERO
        gradients[row] = _rounded(g[row] * weight * g_scale, bits & 255)
        hessians[row] = _rounded(h[row] * weight * h_scale, (bits >> 8) & 255)


@inner
def pack(whole: Array, packed: Array, found: Array) -> None:
    """The sizes of the two halves are added to `found`."""
    gradients, hessians, g_size, h_size = whole[0], whole[1], int64(0), int64(0)
    for row in range(len(packed)):
        gradient, hessian = int64(gradients[row]), int64(hessians[row])
        packed[row] = (gradient << HALF) + hessian
        g_size += abs(gradient)
        h_size += hessian
    found[FIRST] += g_size
    found[SECOND] += h_size


@inner
def add_squares(gradients: Array, found: Array) -> None:
    total = int64(0)
    for row in range(len(gradients)):
        total += int64(gradients[row]) * int64(gradients[row])
    found[SQUARES] += total


@exact
def add_values(values: Array, leaves: Array, scores: Array) -> None:
    for row in range(len(scores)):
        scores[row] += values[leaves[row]]


@exact
def tally(
    settings: Record, output: int, leaves: Array, targets: Array, weights: Array, sums: Array, tallies: Array
) -> None:
    """Add the rows' weights and totals to their leaves' `tallies`. `sums` is scratch for both."""
    scale, label = settings.weight_scale, float32(output if settings.loss == SOFTMAX else 1)
    if scale == 1:  # there are no weights, so the two counts can be packed
        for row in range(len(leaves)):
            sums[row] = (int64(targets[row] == label) << HALF) + int64(weights[row] > _ZERO)
        for row in range(len(leaves)):
            tallies[leaves[row], 0] += sums[row]
        return
    for row in range(len(leaves)):
        weight = int64(np.ceil(np.float64(weights[row]) * scale))
        tallies[leaves[row], 0] += weight
        tallies[leaves[row], 1] += weight * int64(targets[row] == label)
