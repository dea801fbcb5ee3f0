"""What the report says has moved since training."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from c45_polars.explain.numbers import NO_FIGURE, percent, whole
from c45_polars.explain.rates import measure_of
from c45_polars.explain.report.band_charts import BandChart, movement_chart
from c45_polars.explain.report.findings import Drift, Movement, Shift
from c45_polars.explain.report.sheets import Cell, Column, Sheet, figures, words
from c45_polars.model.model import Model
from c45_polars.model.words import plain, value_text

_MOST_COLUMNS, _MOST_CHARTS, _MOST_BY_PERIOD = 40, 6, 6  # that are listed, drawn, and followed by period
_MOST_PERIODS = 36
_FEW_COLUMNS = 8  # that are listed beside a model's quality


def _period_text(period: Any) -> str:
    return "unknown" if period is None else value_text(period)


def _name(own: Movement) -> str:
    return "The score" if own.column is None else plain(own.column)


def _cell(shift: Shift) -> Cell:
    return Cell(f"{shift.index:.3f}", shift.index, style=shift.level.replace(" ", "-"))


@dataclass(frozen=True)
class Monitoring:
    model: Model
    drift: Drift
    is_alone: bool  # the page has nothing else

    @cached_property
    def columns(self) -> list[Movement]:
        """Those that have moved most come first."""
        return sorted(self.drift.columns, key=lambda own: (not own.is_alarm, -own.overall.index))

    @property
    def moved(self) -> list[tuple[str, str]]:
        """The columns that raise an alarm, each with when."""
        return [(_name(own), self.when(own)) for own in self.columns if own.is_alarm]

    @property
    def is_unsure(self) -> bool:
        shifts = (
            shift for own in (self.drift.score, *self.columns) for shift in (own.overall, *own.by_period)
        )
        return any(shift.level == "too few cases" for shift in shifts)

    def when(self, own: Movement) -> str:
        """Such as "since 2025-03". A period with too few cases to tell does not end a run."""
        known = zip(self.drift.periods, own.by_period, strict=True)
        told = [
            (period, shift.is_alarm)
            for period, shift in known
            if period is not None and shift.level != "too few cases"
        ]
        alarms = [place for place, (_, is_alarm) in enumerate(told) if is_alarm]
        if not alarms:
            return ""
        if alarms[-1] < len(told) - 1:
            return f"{'only' if len(alarms) == 1 else 'last'} in {_period_text(told[alarms[-1]][0])}"
        start = max((place + 1 for place, (_, is_alarm) in enumerate(told) if not is_alarm), default=0)
        return f"since {_period_text(told[start][0])}{'' if start else ' at least'}"

    def sheet(self) -> Sheet:
        listed = [self.drift.score, *self.columns[: _MOST_COLUMNS if self.is_alone else _FEW_COLUMNS]]

        def unknown(heading: str, then: bool) -> Column:
            shares = [None if own.column is None else (own.then if then else own.now)[-1] for own in listed]
            return figures(heading, shares, percent)

        columns = [
            words("Column", map(_name, listed), wide=True),
            Column("Stability index", [_cell(own.overall) for own in listed]),
            words(
                "Verdict" if self.drift.by is None else "All periods together",
                (own.overall.level for own in listed),
            ),
            unknown("Unknown", then=False),
            unknown("Unknown in training", then=True),
            figures("New or out of range", [own.outside_share for own in listed], percent),
        ]
        if self.drift.by is not None:
            columns.insert(3, words("Moved", (self.when(own) or NO_FIGURE for own in listed)))
        return Sheet("drift", columns)

    def periods(self) -> Sheet | None:
        """The latest."""
        drift, latest = self.drift, slice(-_MOST_PERIODS, None)
        if drift.by is None:
            return None
        columns = [
            words(plain(drift.by), map(_period_text, drift.periods[latest])),
            figures("Cases", drift.period_cases[latest], whole),
        ]
        followed = [drift.score, *self.columns[:_MOST_BY_PERIOD]]
        return Sheet(
            "periods",
            columns
            + [Column(_name(own), list(map(_cell, own.by_period[latest])), "label") for own in followed],
        )

    def charts(self) -> list[BandChart]:
        drawn = [
            own
            for own in (self.drift.score, *self.columns)
            if own.is_alarm or (self.is_alone and own.column is None)
        ]
        text = measure_of(self.model, self.model.task.interest(None)).text
        return [
            movement_chart(self.model, own, text) for own in drawn[: _MOST_CHARTS if self.is_alone else 3]
        ]
