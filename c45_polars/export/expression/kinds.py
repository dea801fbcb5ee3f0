"""The refusal of a column of the wrong kind, in Polars' own operations."""

import polars as pl
import polars.selectors as cs

from c45_polars.data.matching import Matcher

_SELECTORS = {
    "text": cs.string(include_categorical=True) | cs.enum(),
    "numbers": cs.numeric(),
    "true or false": cs.boolean(),
    "dates": cs.date(),
    "times of day": cs.time(),
    "durations": cs.duration(),
    "datetimes with a time zone": cs.datetime(time_zone="*"),
    "datetimes without a time zone": cs.datetime(time_zone=None),
}


def _failing(is_wrong: pl.Expr, message: str) -> pl.Expr:
    """An expression has no way to raise but a cast that fails, and Polars' error then quotes the text."""
    return pl.when(is_wrong).then(pl.lit(message)).cast(pl.Int8).is_null()


def is_right_kind(matcher: Matcher) -> pl.Expr:
    """True, or an error where `predict` gives one. Of a good table, it selects no column to look at."""
    name = matcher.attribute.name
    others = cs.matches(f"^{pl.escape_regex(name)}$") - _SELECTORS[matcher.kind]
    if matcher.is_flag:
        others -= cs.boolean()
    numbers = (others & cs.numeric()).cast(pl.Float64).fill_nan(None)
    if matcher.kind == "true or false":
        numbers = pl.when(~numbers.is_in([0.0, 1.0])).then(numbers)
    message = f"{name} must be {matcher.kind}"
    checks = (_failing(own.is_not_null(), message) for own in (numbers, others - cs.numeric()))
    return pl.all_horizontal(True, *checks)
