"""Figures with as many digits as a reader can use. One that is not known is a dash."""

import math

NO_FIGURE = "\N{EN DASH}"


def percent(share: float | None) -> str:
    """23% or 1.4%. Only none is 0%, and only all is 100%."""
    if share is None or math.isnan(share):
        return NO_FIGURE
    share = round(share, 9)  # sums of fractions of cases are not exact
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


def whole(cases: float | None) -> str:
    """2,928. Unknown values and weights make fractions of a case, which are rounded."""
    if cases is None or math.isnan(cases):
        return NO_FIGURE
    return "<1" if 0 < round(cases, 9) <= 0.5 else f"{cases:,.0f}"


def times(lift: float | None) -> str:
    """A multiple, such as 3.4, 12 or 0.05, with its sign."""
    if lift is None or not math.isfinite(lift):
        return NO_FIGURE
    if 0 < lift < 0.01:
        return "<0.01\N{MULTIPLICATION SIGN}"
    decimals = 0 if lift == 0 or lift >= 9.95 else 1 if lift >= 0.095 else 2
    return f"{lift:,.{decimals}f}\N{MULTIPLICATION SIGN}"


def counted(number: float, one: str, many: str) -> str:
    """1 leaf, or 12 leaves."""
    text = whole(number)
    return f"{text} {one if text in ('1', '<1') else many}"


def signed(amount: float) -> str:
    """+0.0123: what a tree adds to a sum."""
    return f"{amount + 0:+.3g}"
