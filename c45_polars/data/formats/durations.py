"""Lengths of time, as a spreadsheet (30:00:00), Python (1 day, 6:00:00) and pandas write them."""

import datetime as dt

import polars as pl

_DURATION = r"^(?:(-?[0-9]{1,5}) days?,? \+?)?([0-9]{1,6}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$"
_MICROSECONDS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000)  # in each of its parts
_NO_TIME_OF_DAY = r"day|^(?:2[4-9]|[3-9][0-9]|[0-9]{3,}):"


def as_text(duration: dt.timedelta) -> str:
    """With its days even if there are none, so that it cannot be taken for a time of day."""
    return f"{duration.days} days {duration - dt.timedelta(duration.days)}"


def are_durations(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_DURATION)


def some_exceed_a_clock(cells: pl.Series) -> bool:
    return bool((are_durations(cells) & cells.str.contains(_NO_TIME_OF_DAY)).any())


def parse_durations(cells: pl.Series) -> pl.Series:
    parts = cells.str.extract_groups(_DURATION).struct.unnest()
    days, *clock = (
        (part.cast(pl.Float64) * size).round().cast(pl.Int64)
        for part, size in zip(parts, _MICROSECONDS, strict=True)
    )
    return sum(clock, days.fill_null(0)).cast(pl.Duration("us"))
