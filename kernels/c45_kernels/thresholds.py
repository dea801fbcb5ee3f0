"""The best cut of a numeric attribute.

A cut at position p lies before entry p of the known part of a list. Its *cost* is info(left) +
info(right), which for left class weights L out of totals T is

    g(sum of L) - sum over classes of h(L[c], T[c]),   h(x, t) = x log x + (t - x) log(t - x)

with g the same function on the total weight. Logarithms are the expense, so two exact bounds rule
out most cuts before their cost is worked out: one for a block of cuts, one for a single cut.
"""

import numpy as np

from c45_kernels.compiler import inner
from c45_kernels.entropy import info, log2, xlogx
from c45_kernels.layout import NONE, TIE, Array, Record

_LEAST_BLOCKED = 128  # shorter lists are scanned whole
_MARGIN = 100 * TIE  # a bound must lose by this much gain, so that rounding and ties never hinge on it
_NATS = float(np.log(2))


@inner
def _h(part: float, total: float) -> float:
    return xlogx(part) + xlogx(total - part)


@inner
def _allowed(entries: Array, weights: Array, least: float) -> tuple[int, int]:
    """The first and last positions with `least` weight on each side."""
    first, weight = 1, weights[entries[0] >> 1]
    while first < len(entries) and weight < least - TIE:
        weight += weights[entries[first] >> 1]
        first += 1
    last = len(entries) - 1
    weight = weights[entries[last] >> 1]
    while last > 0 and weight < least - TIE:
        last -= 1
        weight += weights[entries[last] >> 1]
    return first, last


@inner
def _add_block(entries: Array, classes: Array, weights: Array, whole: bool, left: Array) -> None:
    """Add the entries' weights to their classes. Two classes, the usual case, stay in registers."""
    if len(left) > 2:
        for entry in entries:
            left[classes[entry >> 1]] += weights[entry >> 1]
    elif whole:
        ones = 0
        for entry in entries:
            ones += classes[entry >> 1]
        left[0] += len(entries) - ones
        left[1] += ones
    else:
        first = second = 0.0
        for entry in entries:
            part = weights[entry >> 1] * classes[entry >> 1]
            first += weights[entry >> 1] - part
            second += part
        left[0] += first
        left[1] += second


@inner
def best_cut(
    entries: Array,
    classes: Array,
    weights: Array,
    whole: bool,
    known: Array,
    known_weight: float,
    node_weight: float,
    settings: Record,
    vectors: Array,
    blocks: Array,
) -> tuple[int, float, float]:
    """Returns the best cut's position (NONE if no cut gains), its gain and the weight on its left.

    `entries` are the known part of a list, and `known` their class weights. `whole` says that every
    weight is 1. Writes rows 1 to 3 of `vectors`, and `blocks`.
    """
    least = settings.min_cases
    side = 0.1 * known_weight / settings.declared_classes
    side = min(side, 25.0) if settings.penalty and side > least else least
    first, last = _allowed(entries, weights, side)
    cuts = 0
    for entry in entries[first : last + 1]:
        cuts += entry & 1
    if cuts == 0:
        return NONE, 0.0, 0.0
    if side < least:
        first, last = _allowed(entries, weights, least)

    count = len(known)
    uncut = info(known)
    to_beat = uncut - (log2(float(cuts)) if settings.penalty else 0.0)  # the cost at which the gain is 0
    tie, margin = TIE * node_weight, _MARGIN * node_weight
    left, terms, inverse = vectors[1], vectors[2], vectors[3]
    for c in range(count):
        inverse[c] = 1 / known[c] if known[c] > 0 else 0.0

    # `blocks` gets a row for each block's start and one for the end: L, then h, then the cost and sum of L.
    width = 2 * count + 2
    size = len(entries)
    if size >= _LEAST_BLOCKED * count // 2:
        size = max(int(size**0.4) * count, size // (len(blocks) // width - 1) + 1)
    block_count = (len(entries) + size - 1) // size
    bar = to_beat + margin  # no cut that costs more can be the best
    for c in range(width):
        blocks[c] = 0.0
    for block in range(block_count + 1 if block_count > 1 else 0):
        row = blocks[block * width :]
        if block:
            for c in range(count):
                row[c] = blocks[(block - 1) * width + c]
            _add_block(entries[(block - 1) * size : block * size], classes, weights, whole, row[:count])
        cost = weight = 0.0
        for c in range(count):
            row[count + c] = _h(row[c], known[c])
            cost -= row[count + c]
            weight += row[c]
        cost += _h(weight, known_weight)
        row[width - 2], row[width - 1] = cost, weight
        if first <= block * size <= last and entries[block * size] & 1:
            bar = min(bar, cost + margin)

    best, best_cost, best_weight = NONE, to_beat, 0.0
    for block in range(block_count):
        row = blocks[block * width :]
        weight = row[width - 1]
        if 0 < block < block_count - 1 and known_weight - weight > margin:
            # g lies above its tangent and each h below its chord, which bounds the cost in the block.
            slope = log2(weight) - log2(known_weight - weight)
            floor = row[width - 2]
            for c in range(count):
                floor += min(
                    0.0, (row[width + c] - row[c]) * slope - (row[width + count + c] - row[count + c])
                )
            if floor > bar:
                continue

        squares = summed = 0.0
        for c in range(count):
            left[c] = row[c]
            squares += row[c] * row[c] * inverse[c]
        costed = -count  # the position that `terms` and `summed` stand for
        needed = (uncut - bar) * _NATS
        for position in range(np.uint32(block * size), np.uint32(min((block + 1) * size, last + 1))):
            entry = entries[position]
            # A cut never saves more nats than Pearson's chi-squared, which needs no logarithm.
            chi_squared = (squares * known_weight - weight * weight) * known_weight
            promising = chi_squared >= needed * weight * (known_weight - weight)
            if promising & (entry & 1) & (position >= first):
                if costed >= 0 and 4 * (position - costed) < count:  # many classes: update those that moved
                    for moved in entries[costed:position]:
                        c = np.int64(classes[moved >> 1])
                        summed -= terms[c]
                        terms[c] = _h(left[c], known[c])
                        summed += terms[c]
                else:
                    summed = 0.0
                    for c in range(count):
                        terms[c] = _h(left[c], known[c])
                        summed += terms[c]
                costed = position
                cost = _h(weight, known_weight) - summed
                if cost < best_cost - tie:
                    best, best_cost, best_weight = position, cost, weight
                    bar = min(bar, cost + margin)
                    needed = (uncut - bar) * _NATS
            label, added = classes[entry >> 1], weights[entry >> 1]
            squares += (2 * left[label] + added) * added * inverse[label]
            left[label] += added
            weight += added
    return best, (to_beat - best_cost) / node_weight, best_weight
