"""Which cases meet a condition or a rule, as sets of bits.

A *bitset* has a bit for each case. Its *summary* has a bit for each of its words that is not zero.
Cases are ordered by the leaf that they reach, so most words of a rule's cover are zero and are skipped.
A word has 64 bits, and its index is its *place*. `word &= word - 1` clears its lowest set bit.
"""

from typing import NamedTuple

from c45_kernels.compiler import inner, kernel
from c45_kernels.instructions import bit_count, lowest_bit
from c45_kernels.layout import NONE, Array, uint32, uint64
from c45_kernels.vectors import rows_between


class Covers(NamedTuple):
    """The words of many rules' covers that are not zero."""

    starts: Array  # int64 [rules]
    ends: Array  # int64 [rules]
    places: Array  # uint32: which word
    words: Array  # uint64


@kernel
def mark_cases(codes: Array, low: int, high: int, allowed: Array, bitset: Array, summary: Array) -> None:
    """Write the bitset of the codes from `low` to `high`, or those `allowed` if that mask is not empty.

    `codes` is padded with NONE to whole words, and `summary` is zeroed.
    """
    for place in range(len(bitset)):
        if len(allowed):
            word, own = uint64(0), codes[place * 64 : place * 64 + 64]
            for bit in range(64):
                word |= uint64(allowed[uint32(own[bit] + 1)]) << uint64(bit)
        else:
            word = rows_between(codes, place * 64, low, high)
        bitset[place] = word
        summary[place >> 6] |= uint64(word != 0) << uint64(place & 63)


@inner
def weigh(word: int, place: int, weights: Array) -> float:
    """The weight of the cases in one word. `weights` is empty if all are 1."""
    if len(weights) == 0:
        return float(bit_count(word))
    total = 0.0
    while word:
        total += weights[uint64(place * 64 + lowest_bit(word))]
        word &= word - uint64(1)
    return total


@kernel
def write_covers(
    bitsets: Array, summaries: Array, paths: Array, lengths: Array, rules: Array, covers: Covers
) -> None:
    """Write the cover of each of `rules`, whose bitsets are `paths[i, :lengths[i]]`."""
    for i in range(len(rules)):
        path, end = paths[i][: lengths[i]], covers.starts[rules[i]]
        for group in range(summaries.shape[1]):
            candidates = ~uint64(0)
            for condition in path:
                candidates &= summaries[condition, group]
            while candidates:
                place = uint32(group * 64 + lowest_bit(candidates))
                candidates &= candidates - uint64(1)
                word = ~uint64(0)
                for condition in path:
                    word &= bitsets[condition, place]
                if word:
                    covers.places[end], covers.words[end] = place, word
                    end += 1


@kernel
def count_path(bitsets: Array, path: Array, labels: Array, weights: Array, counts: Array) -> None:
    """Add the class weights that `path` covers to the last row of `counts` [len(path) + 1, classes].

    Those that only condition i keeps out go to row i. `path` names rows of `bitsets`, whose row 0 marks
    every case.
    """
    for place in range(bitsets.shape[1]):
        none_fail = at_most_one_fails = bitsets[0, place]
        for condition in path:
            at_most_one_fails = none_fail | (at_most_one_fails & bitsets[condition, place])
            none_fail &= bitsets[condition, place]
        if not at_most_one_fails:
            continue
        for row in range(len(path) + 1):
            word = none_fail if row == len(path) else at_most_one_fails & ~bitsets[path[row], place]
            while word:
                case = place * 64 + lowest_bit(word)
                word &= word - uint64(1)
                counts[row, labels[case]] += weights[case]


@kernel
def first_two(covers: Covers, rules: Array, taken: Array, met: Array) -> None:
    """Write to `met` [2, cases] the first two of `rules` that each case meets, as positions, or NONE.

    `taken` is zeroed uint64 [2, words].
    """
    for case in range(met.shape[1]):
        met[0, case] = met[1, case] = NONE
    for position in range(len(rules)):
        for i in range(covers.starts[rules[position]], covers.ends[rules[position]]):
            place, word = covers.places[i], covers.words[i]
            for turn in range(2):
                new = word & ~taken[turn, place]
                taken[turn, place] |= new
                word &= ~new
                while new:
                    met[turn, place * 64 + lowest_bit(new)] = position
                    new &= new - uint64(1)
