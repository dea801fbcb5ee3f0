"""Choosing the subset of one class's rules that has the least description length."""

import math
from typing import NamedTuple

from c45_kernels.compiler import inner, kernel
from c45_kernels.instructions import bit_count
from c45_kernels.layout import TIE, Array, Record, int64, record, uint64
from c45_kernels.rules.covers import Covers, weigh

_THEORY_WEIGHT = 0.5  # rules are partly redundant, so their bits count half
_IMPOSSIBLE = 1e6  # bits for an outcome that was given no chance
_NEGLIGIBLE = 1e-6  # a weight that is only rounding
_NONE, _JUST_ONE = 0, 1  # the rows of `Subset.met`

TOTALS = record(cases="f8", of_class="f8", rules="i8", bits="f8", covered="f8", wrong="f8", length="f8")


class Subset(NamedTuple):
    """Some of a class's rules, and what they cover. It starts empty."""

    totals: Array  # TOTALS [1]
    chosen: Array  # bool [rules]
    times: Array  # uint64 [words, digits]: the binary digits of how many chosen rules each case meets
    met: Array  # uint64 [2, words]: the cases that meet no chosen rule, and those that meet just one
    bits: Array  # float64 [rules]: the cost of stating each
    others: Array  # uint64 [words]: the cases of other classes
    weights: Array  # float64 [cases], or empty if all are 1


@inner
def _error_bits(cases: float, errors: float, expected: float) -> float:
    """The bits that say which of `cases` are the `errors`, in a code made for `expected` of them."""
    if expected <= _NEGLIGIBLE:
        return 0.0 if errors <= _NEGLIGIBLE else _IMPOSSIBLE
    if expected >= cases - _NEGLIGIBLE:
        return 0.0 if errors >= cases - _NEGLIGIBLE else _IMPOSSIBLE
    return -errors * math.log2(expected / cases) - (cases - errors) * math.log2(1 - expected / cases)


@inner
def _length(totals: Record, rules: int, bits: float, covered: float, wrong: float) -> float:
    """The description length of so many rules, which take `bits` to state, and of their exceptions."""
    missed, uncovered = totals.of_class - (covered - wrong), totals.cases - covered
    half = (wrong + missed) / 2
    if covered > totals.cases / 2 + TIE:
        exceptions = _error_bits(covered, wrong, half) + _error_bits(uncovered, missed, missed)
    else:
        exceptions = _error_bits(covered, wrong, wrong) + _error_bits(uncovered, missed, half)
    return _THEORY_WEIGHT * (bits - math.lgamma(rules + 1.0) / math.log(2)) + exceptions


@inner
def _change_in_cover(covers: Covers, subset: Subset, rule: int) -> tuple[float, float]:
    """The weight that only `rule` covers or would cover, and how much of that is of other classes."""
    start, end = covers.starts[rule], covers.ends[rule]
    places, words = covers.places[start:end], covers.words[start:end]
    changing = subset.met[_JUST_ONE if subset.chosen[rule] else _NONE]
    others, weights = subset.others, subset.weights
    if len(weights) == 0:  # the usual case: sums of whole numbers, which take several words at a time
        count = wrong_count = int64(0)
        for i in range(len(places)):
            changed = words[i] & changing[places[i]]
            count += bit_count(changed)
            wrong_count += bit_count(changed & others[places[i]])
        return float(count), float(wrong_count)
    covered = wrong = 0.0
    for i in range(len(places)):
        changed = words[i] & changing[places[i]]
        covered += weigh(changed, places[i], weights)
        wrong += weigh(changed & others[places[i]], places[i], weights)
    return covered, wrong


@inner
def _recount(covers: Covers, rule: int, sign: int, times: Array, met: Array) -> None:
    """Add `sign` to `times` for the cases that `rule` covers, and bring `met` up to date."""
    for i in range(uint64(covers.starts[rule]), uint64(covers.ends[rule])):
        place, carry, several = covers.places[i], covers.words[i], uint64(0)
        borrowing = ~uint64(0) if sign < 0 else uint64(0)  # from a 0, as adding carries from a 1
        for digit in range(times.shape[1]):
            before = times[place, digit]
            times[place, digit] = before ^ carry
            several |= before ^ carry if digit else uint64(0)
            carry &= before ^ borrowing
        odd = times[place, 0]
        met[_NONE, place], met[_JUST_ONE, place] = ~(odd | several), odd & ~several


@kernel
def toggle(covers: Covers, subset: Subset, rules: Array, least_saving: float, savings: Array) -> None:
    """Add or drop each of `rules` in turn if that saves at least `least_saving` bits.

    Writes what each saves, or would save, to `savings`.
    """
    totals = subset.totals[0]
    totals.length = _length(totals, totals.rules, totals.bits, totals.covered, totals.wrong)
    for i in range(len(rules)):
        rule = rules[i]
        sign = int64(-1 if subset.chosen[rule] else 1)
        covered, wrong = _change_in_cover(covers, subset, rule)
        covered, wrong = totals.covered + sign * covered, totals.wrong + sign * wrong
        count, bits = totals.rules + sign, totals.bits + sign * subset.bits[rule]
        length = _length(totals, count, bits, covered, wrong)
        savings[i] = totals.length - length
        if savings[i] >= least_saving:
            totals.rules, totals.bits, totals.length = count, bits, length
            totals.covered, totals.wrong = covered, wrong
            subset.chosen[rule] = sign > 0
            _recount(covers, rule, sign, subset.times, subset.met)
