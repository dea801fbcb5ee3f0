"""From values to bins."""

import math

from c45_kernels.compiler import exact, kernel
from c45_kernels.layout import Array, int32, int64, uint32, uint64

_STRIP = 256  # rows that search together, so that the processor need not wait for any one of them


@exact
def _cell(value: float, low: float, scale: float, last: float) -> int:
    place = (value - low) * scale
    place = place if place < last else last
    return int32(place if place > 0 else 0.0)


@exact
def write_ranks(values: Array, edges: Array, guesses: Array, ranks: Array) -> None:
    """For float64 `values`: 1 + how many of the sorted `edges` are lower, or 0 for NaN.

    The edges end in infinity. `guesses` is scratch, for a table of where to start in each of some equal
    stretches. For evenly spread edges, that leaves only a step or two of the binary search.
    """
    top, last = len(edges) - 1, float(len(guesses) - 1)
    low, high, scale = float(edges[0]), float(edges[max(0, top - 1)]), 0.0
    if high > low:
        scale = last / (high - low)
    if not 0 < scale < math.inf:
        low, scale = 0.0, 1.0
    edge = crowd = 0
    for cell in range(len(guesses)):
        guesses[cell] = edge
        while edge < top and _cell(edges[edge], low, scale, last) == cell:
            edge += 1
        crowd = max(crowd, edge - guesses[cell])
    longest = 1
    while 2 * longest <= crowd:
        longest *= 2
    for start in range(0, len(values), _STRIP):
        own, found = values[start : start + _STRIP], ranks[start : start + _STRIP]
        for row in range(len(own)):
            found[row] = _cell(own[row], low, scale, last)
        for row in range(len(own)):
            found[row] = guesses[uint32(found[row])]
        step = longest
        while step:
            for row in range(len(own)):
                found[row] += step * (edges[uint64(min(found[row] + step - 1, top))] < own[row])
            step //= 2
        for row in range(len(own)):
            found[row] = found[row] + 1 if own[row] == own[row] else 0


@kernel
def rank_values(values: Array, edges: Array, guesses: Array, ranks: Array) -> None:
    """As `write_ranks`. The last two are int32."""
    write_ranks(values, edges, guesses, ranks)


@kernel
def tally_codes(codes: Array, labels: Array, weights: Array, tallies: Array) -> None:
    """Add the cases to `tallies` [codes, labels]. The labels are uint8."""
    for row in range(len(codes)):
        tallies[uint32(codes[row]), labels[row]] += weights[row]


@kernel
def write_bins(codes: Array, bin_of_code: Array, bins: Array) -> None:
    for case in range(len(codes)):
        bins[case] = bin_of_code[uint32(codes[case])]


@kernel
def fill_panel(
    by_column: Array,
    columns: Array,
    bundled: Array,
    starts: Array,
    width: int,
    start: int,
    stop: int,
    panel: Array,
) -> None:
    """Write some rows of a flat `panel`, which is zeroed. `starts` are those of its bundles."""
    for first in range(start, stop, _STRIP):
        for bundle in range(len(starts) - 1):
            strip = panel[first * width + bundle :]
            for index in bundled[starts[bundle] : starts[bundle + 1]]:
                bins, lowest = by_column[index][first : min(first + _STRIP, stop)], columns[index].lowest
                size = columns[index].bins + 1 - lowest
                for row in range(len(bins)):
                    strip[uint64(row * width)] = (
                        int64(strip[uint64(row * width)]) * size + int64(bins[row]) - lowest
                    )
