"""Where the marks of the report's charts go, in the units of their viewBox."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

SIDE = 240  # of a square plot
_STEPS = (1, 2, 2.5, 5, 10)  # between ticks, times a power of ten
_MOST_TICKS = 5
_SUFFIXES = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))

TickText = Callable[[float, float], str]  # from a tick's value, and the step between ticks


def as_share(value: float, _: float) -> str:
    return f"{100 * value:.6g}%"


def as_number(value: float, step: float) -> str:
    unit, suffix = next(((unit, name) for unit, name in _SUFFIXES if unit / 2 <= step < 1e12), (1.0, ""))
    return f"{value / unit:,.12g}{suffix}" if value else "0"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[tuple[float, str]]  # each one's share of the way along, and its label

    def share(self, value: float) -> float:
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))


def axis_over(values: Iterable[float | None], text: TickText = as_number) -> Axis:
    """With round ends."""
    known = [own for own in values if own is not None and math.isfinite(own)] or [0.0]
    low, high = min(known), max(known)
    least = max(high - low, 1e-9 * abs(high)) / _MOST_TICKS or 1 / _MOST_TICKS
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * own for own in _STEPS if unit * own >= least * (1 - 1e-9))
    first = math.floor(low / step + 1e-9)
    count = max(1, math.ceil(high / step - 1e-9) - first)
    ticks = [(place / count, text((first + place) * step, step)) for place in range(count + 1)]
    return Axis(first * step, (first + count) * step, ticks)


@dataclass(frozen=True)
class Chart:
    """Its marks are in the data's units."""

    name: str
    across: str
    up: str
    x: Axis
    y: Axis
    guide: tuple[float, float]  # the heights of a dashed line's two ends
    points: Sequence[tuple[float, float]]
    whiskers: Sequence[tuple[float, float, float]] = field(default_factory=list)  # x, and the two ends
    boxes: Sequence[tuple[float, float, float]] = field(default_factory=list)
    is_line: bool = False

    def left(self, value: float) -> float:
        return round(SIDE * self.x.share(value), 1)

    def top(self, value: float) -> float:
        return round(SIDE * (1 - self.y.share(value)), 1)


def gains_chart(gains: pl.DataFrame) -> Chart | None:
    """None if the class has no cases."""
    rows = gains.select("cumulative_share", "captured").fill_nan(None).drop_nulls().rows()
    axis, across = axis_over([0, 1], as_share), "Cases taken, likeliest first"
    return (
        Chart("Gains", across, "Share found", axis, axis, (0, 1), [(0, 0), *rows], is_line=True)
        if rows
        else None
    )


def _against_diagonal(name: str, across: str, up: str, calibration: pl.DataFrame, axis: Axis) -> Chart:
    whiskers = calibration.select("predicted", "observed_low", "observed_high").drop_nulls().rows()
    points = calibration.select("predicted", "observed").rows()
    return Chart(name, across, up, axis, axis, (axis.low, axis.high), points, whiskers)


def calibration_chart(calibration: pl.DataFrame) -> Chart:
    highest = min(1.0, 1.15 * max(*calibration["predicted"], *calibration["observed"], 1e-6))
    axis = axis_over([0, highest], as_share)
    return _against_diagonal(
        "Calibration", "Chance that the model gave", "Rate that came about", calibration, axis
    )


def actual_chart(calibration: pl.DataFrame) -> Chart:
    axis = axis_over(
        [
            *calibration["predicted"],
            *calibration["observed"],
            *calibration["observed_low"],
            *calibration["observed_high"],
        ]
    )
    return _against_diagonal("Actual against predicted", "Mean prediction", "Actual mean", calibration, axis)


def coverage_chart(calibration: pl.DataFrame, quantile: float) -> Chart:
    whiskers = calibration.select("predicted", "coverage_low", "coverage_high").rows()
    x, y = (
        axis_over(calibration["predicted"]),
        axis_over([quantile, *(end for row in whiskers for end in row[1:])], as_share),
    )
    points = calibration.select("predicted", "coverage").rows()
    return Chart(
        "Coverage", "Mean prediction", "Cases at or below it", x, y, (quantile, quantile), points, whiskers
    )


def lift_chart(gains: pl.DataFrame, overall: float) -> Chart:
    ends = gains["cumulative_share"]
    middles, has_lift = (ends + ends.shift(fill_value=0)) / 2, not gains["lift"].has_nulls()
    heights, level = (gains["lift"], 1.0) if has_lift else (gains["mean"], overall)
    x, y = axis_over([0, 1], as_share), axis_over([*heights, level, 0 if has_lift else level])
    up, points = (
        "Times the overall mean" if has_lift else "Actual mean",
        list(zip(middles, heights, strict=True)),
    )
    return Chart("Lift", "Cases, highest prediction first", up, x, y, (level, level), points, is_line=True)


def residual_chart(residuals: pl.DataFrame) -> Chart:
    x, y = axis_over(residuals["predicted"]), axis_over([0, *residuals["lowest"], *residuals["highest"]])
    marks = (
        residuals.select("predicted", *names).rows()
        for names in (["median"], ["lowest", "highest"], ["low", "high"])
    )
    return Chart("Residuals", "Mean prediction", "Actual less predicted", x, y, (0, 0), *marks)  # type: ignore[arg-type]


def relative_residual_chart(calibration: pl.DataFrame) -> Chart:
    """For a target that is often 0, whose single residuals show nothing."""
    relative = calibration.select(
        "predicted", pl.col("observed", "observed_low", "observed_high") / pl.col("predicted") - 1
    )
    whiskers, points = (
        relative.drop("observed").drop_nulls().rows(),
        relative.select("predicted", "observed").rows(),
    )
    x, y = (
        axis_over(relative["predicted"]),
        axis_over([0, *(end for row in whiskers for end in row[1:])], as_share),
    )
    return Chart("Residuals", "Mean prediction", "Actual over expected", x, y, (0, 0), points, whiskers)
