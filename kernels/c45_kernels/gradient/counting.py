"""Dividing a leaf's rows, and adding up the smaller part by column and bin.

Rows are never moved. Each has its leaf's number, and a split looks at them all, 64 at a time:

    leaves   0 2 2 1 2 2 2 0        leaf 2 is split
    passes   . y n . y y n .
    leaves   0 2 3 1 2 2 3 0        only the smaller child is counted; the other is its parent less that
"""

from c45_kernels.compiler import inlined, inner
from c45_kernels.gradient.layout import FIRST, SECOND, STRIDE, STRIP, WIDEST, Shared
from c45_kernels.instructions import bit_count, lowest_bit, prefetch, without_lowest_bit
from c45_kernels.layout import Array, Record, int64, uint64
from c45_kernels.vectors import WORD, add_to_rows, equal_rows, rows_among, rows_between

_AHEAD = 24  # rows; time enough to fetch one from memory
_AT_ONCE = 4  # bits that are taken without asking whether there are any, as asking is what takes the time
SPARSE = 2  # words for each row of a leaf, from which it pays to ask whether a word has any


@inner
def mark_learned(packed: Array, leaves: Array, learned: Array) -> int:
    """Put these rows in leaf 0, and mark those that add something. Returns their count."""
    count = int64(0)
    for row in range(len(leaves)):
        leaves[row] = 0
    for word in range(len(learned)):
        learned[word] = ~equal_rows(packed, word * WORD, int64(0))
        count += bit_count(learned[word])
    return count


@inner
def divide(
    node: Record,
    new_leaf: int,
    is_cut: bool,
    members: Array,
    bins: Array,
    shared: Shared,
    start: int,
    stop: int,
    found: Array,
) -> None:
    """Write some words of `leaves` and `sides`. The sides' rows are added to `found`."""
    leaf, low, high, leaves, learned = (
        node.leaf,
        0 if node.unknown_first else 1,
        node.cut,
        shared.leaves,
        shared.learned,
    )
    firsts, seconds, first_rows, second_rows = shared.sides[0], shared.sides[1], int64(0), int64(0)
    is_sparse = node.rows * SPARSE < len(learned)
    for word in range(start, stop):
        at, place = word * WORD, uint64(word)
        here = equal_rows(leaves, at, leaf)
        if is_sparse and not here:
            firsts[place] = seconds[place] = 0
            continue
        passing = rows_between(bins, at, low, high) if is_cut else rows_among(bins, at, members)
        add_to_rows(leaves, at, here & ~passing, new_leaf - leaf)
        first, second = here & learned[place] & passing, here & learned[place] & ~passing
        firsts[place], seconds[place] = first, second
        first_rows += bit_count(first)
        second_rows += bit_count(second)
    found[FIRST] += first_rows
    found[SECOND] += second_rows


@inner
def list_rows(words: Array, word: int, stop: int, is_sparse: bool, rows: Array) -> tuple[int, int]:
    """Write about a STRIP of the marked rows, from `word` on. Returns the next word, and their count."""
    count = int64(0)
    while word < stop and count < STRIP:
        while is_sparse and word + 1 < stop and not words[uint64(word)]:
            word += 1
        marks, place = words[uint64(word)], count
        count += bit_count(marks)
        if count - place == WORD:
            for bit in range(WORD):
                rows[uint64(place + bit)] = word * WORD + bit
            place = count
        while place < count or marks == 0:
            for _ in range(_AT_ONCE):
                rows[uint64(place)] = word * WORD + lowest_bit(marks)
                marks = without_lowest_bit(marks)
                place += 1
            if place >= count:
                break
        word += 1
    return word, count


@inlined
def _add_rows(bins: Array, width: int, rows: Array, count: int, packed: Array, counts: Array) -> None:
    for place in range(count):
        coming = int64(rows[uint64(place + _AHEAD)])
        prefetch(packed, coming)
        prefetch(bins, coming * width)
        prefetch(bins, coming * width + width - 1)
        first, own = int64(rows[place]) * width, packed[rows[place]]
        for column in range(width):
            counts[uint64(column * STRIDE) + uint64(bins[uint64(first + column)])] += own


@inner
def add_rows(panel: Array, width: int, rows: Array, count: int, packed: Array, counts: Array) -> None:
    """Add the first `count` of `rows` to their cells. The `panel` is flat."""
    # With a width that is known when compiling, a row's columns need no loop.
    if width == 4:
        _add_rows(panel, int64(4), rows, count, packed, counts)
    elif width == 8:
        _add_rows(panel, int64(8), rows, count, packed, counts)
    elif width == 12:
        _add_rows(panel, int64(12), rows, count, packed, counts)
    elif width == 16:
        _add_rows(panel, int64(16), rows, count, packed, counts)
    elif width == 20:
        _add_rows(panel, int64(20), rows, count, packed, counts)
    else:
        _add_rows(panel, int64(WIDEST), rows, count, packed, counts)
