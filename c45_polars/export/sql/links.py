"""From the members' sums to the answer."""

import math
from typing import assert_never

from c45_polars.export.sql.answers import Answer, class_columns
from c45_polars.export.sql.layout import chained, lines
from c45_polars.export.sql.steps import Steps
from c45_polars.model.combination import Combination, Link

_MOST_DOUBLINGS = 200  # longer odds make no difference, and PostgreSQL refuses to underflow
ZERO = "0"  # the sum of an output that no member adds to


def _total(steps: Steps, combination: Combination, output: int, own: str) -> str:
    """What the link is applied to."""
    double, base = steps.dialect.double, float(combination.base[output])
    if own == ZERO:
        return double(base) if base else ZERO
    scaled = own if combination.scale == 1 else f"{own} * {double(combination.scale)}"
    return f"{double(base)} + {scaled}" if base else scaled


def _in_proportion(steps: Steps, comment: str, odds: list[str]) -> Answer:
    items = dict(zip(class_columns(steps, "c45_odds"), map(lines, odds), strict=True))
    names = steps.add("c45_odds", comment, items)
    shares = [lines(f"{name} / ({chained(names, '+')})") for name in names]
    items = dict(zip(class_columns(steps, "c45_p"), shares, strict=True))
    return Answer(steps.add("c45_scaled", "The probabilities are in proportion to the odds.", items))


def _softmax(steps: Steps, totals: list[str], farthest: float, doubling: int | None = None) -> Answer:
    """The totals are log odds, or else points, of which `doubling` double the odds."""
    dialect, double = steps.dialect, steps.dialect.double
    comment = "Each class's odds." if doubling is None else f"Every {doubling} points double a class's odds."
    bound = round(_MOST_DOUBLINGS * (doubling or math.log(2)))
    if farthest > bound:
        highest = dialect.highest(totals)
        totals = [dialect.highest([f"{own} - {highest}", str(-bound)]) for own in totals]
        comment += " They are counted from the highest, and within a bound, so that no number overflows."

    def odds(total: str) -> str:
        if total == ZERO:
            return double(1.0)
        if doubling is None:
            return f"EXP({total})"
        return f"POWER({double(2.0)}, {total} / {double(float(doubling))})"

    return _in_proportion(steps, comment, list(map(odds, totals)))


def linked(steps: Steps, sums: list[str], farthest: float) -> Answer:
    """`sums` has a column for each output, and none is farther from 0 than `farthest`."""
    combination = steps.model.combination
    totals = [_total(steps, combination, output, own) for output, own in enumerate(sums)]
    reach = float(abs(combination.base).max() + abs(combination.scale) * farthest)
    match combination.link:
        case Link.IDENTITY | Link.LOG:
            number = totals[0] if combination.link is Link.IDENTITY else f"EXP({totals[0]})"
            return Answer(
                steps.add("c45_linked", "From the sum to the number.", {"c45_number": lines(number)})
            )
        case Link.LOGIT:
            return _softmax(steps, [totals[0] if c == combination.event else ZERO for c in range(2)], reach)
        case Link.SOFTMAX:
            doubling = combination.doubling
            if isinstance(doubling, int) and combination.scale > 0 and not combination.base.any():
                return _softmax(steps, sums, farthest, doubling)
            return _softmax(steps, totals, reach)
        case _:
            assert_never(combination.link)
