"""Figures with as many digits as a reader can use. One that is not known is a dash."""

import math

NO_FIGURE = "\N{EN DASH}"

_MOST_DECIMALS, _LARGEST_PLAIN = 9, 1e15  # past these, a number has an exponent
_WIDEST_LOG = 700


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


def _with_decimals(value: float, decimals: int, sign: str = "") -> str:
    if decimals > _MOST_DECIMALS or abs(value) >= _LARGEST_PLAIN:
        return f"{value:{sign}.4g}"
    return f"{round(value, max(0, decimals)) + 0.0:{sign},.{max(0, decimals)}f}"


def _decimals(scale: float) -> int:
    """For three digits of this."""
    return 2 - math.floor(math.log10(scale) + 1e-9) if scale else 0


def quantity(value: float | None, spread: float) -> str:
    """180,796 or 0.0712: with three digits of the target's `spread`, or of the value if that is smaller."""
    if value is None or not math.isfinite(value):
        return NO_FIGURE
    scale = min(spread, max(abs(value), spread / 100)) if spread else abs(value)
    return _with_decimals(value, _decimals(scale)) if value else "0"


def amount(value: float) -> str:
    """+12,345 or -0.0123: what a tree adds to a number."""
    return _with_decimals(value, _decimals(abs(value)), "+")


def factor(log: float) -> str:
    """What a tree multiplies a rate by."""
    return f"\N{MULTIPLICATION SIGN}{math.exp(min(log, _WIDEST_LOG)):.4g}"


def exactly(value: float, sign: str = "") -> str:
    return f"{value:{sign},}".removesuffix(".0")
