"""What has moved in a table by more than chance, for the report and the command."""

from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtri

from c45_polars.evaluation.stability import Comparison, Counts, stability_index
from c45_polars.explain.report.findings import Drift, Level, Movement, Shift
from c45_polars.model.profile import SHIFTED, STABLE, Profile, Spread

_FALSE_ALARMS = 0.002  # in a whole report


def _shift(spread: Spread, profile: Profile, counts: Counts, key: int | str, tests: int) -> Shift:
    weights = counts.bands[key]
    index, bands = (
        stability_index(spread, profile, weights, counts.cases),
        np.count_nonzero(spread.shares + weights),
    )
    if index < STABLE:
        return Shift(index, "stable")
    if index < chdtri(max(1, bands - 1), _FALSE_ALARMS / tests) * (1 / counts.cases + 1 / profile.cases):
        return Shift(index, "too few cases")
    return Shift(index, "moved" if index < SHIFTED else "shifted")


def _count_tests(comparison: Comparison) -> int:
    profile, periods = comparison.profile, 0
    if comparison.periods is not None:
        periods = sum(counts.weight > 0 for counts in comparison.groups.values())
    return (len(profile.scores) + len(profile.columns)) * (1 + periods)


def judged(comparison: Comparison) -> Iterator[tuple[Any, pl.DataFrame]]:
    """Each group's key, and its figures with the `level` of each index."""
    profile, tests = comparison.profile, _count_tests(comparison)
    for key in [None] if comparison.periods is None else comparison.periods.to_list():
        if not (counts := comparison.groups[key]).weight:
            continue
        scores = [_shift(spread, profile, counts, output, tests) for output, spread in profile.scores.items()]
        levels: list[Level] = [max(scores, key=lambda own: own.index).level if scores else "stable"]
        levels += [_shift(own, profile, counts, name, tests).level for name, own in profile.columns.items()]
        yield key, comparison.figures(counts).with_columns(level=pl.Series(levels))


def drift_of(comparison: Comparison) -> Drift:
    profile, periods = comparison.profile, comparison.periods
    keys = [] if periods is None else [key for key in periods.to_list() if comparison.groups[key].weight]
    whole, groups = reduce(add, comparison.groups.values()), [comparison.groups[key] for key in keys]
    if not whole.weight:
        raise ValueError("every row of the table has a weight of 0, so it cannot be compared")

    tests = _count_tests(comparison)

    def movement(key: int | str, spread: Spread) -> Movement:
        name = key if isinstance(key, str) else None
        return Movement(
            column=name,
            bands=spread.bands,
            then=spread.shares,
            now=whole.bands[key] / whole.weight,
            overall=_shift(spread, profile, whole, key, tests),
            by_period=[_shift(spread, profile, counts, key, tests) for counts in groups],
            outside_share=None if name is None else whole.outside[name] / whole.weight,
        )

    score = max((movement(*own) for own in profile.scores.items()), key=lambda own: own.overall.index)
    columns = [movement(*own) for own in profile.columns.items()]
    by = None if periods is None else periods.name
    return Drift(whole.weight, score, columns, by, keys, [counts.weight for counts in groups])
