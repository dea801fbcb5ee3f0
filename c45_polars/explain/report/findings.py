"""What the report says of a model's quality, and where the marks of its charts go."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from c45_polars.model.profile import SHIFTED, STABLE

SIDE = 240  # of a chart's square plot, in the units of its viewBox
_STEPS = (1, 2, 2.5, 5, 10)  # between ticks, times a power of ten
_MOST_TICKS = 5


_TOP_SHARE = 0.2  # of the cases: the likeliest, whose yield the summary gives

Basis = Literal["training counts", "training table", "new table"]


@dataclass(frozen=True)
class Findings:
    """An evaluation's figures and frames, and which cases they come from."""

    figures: dict[str, Any]
    gains: pl.DataFrame
    calibration: pl.DataFrame
    segments: pl.DataFrame
    basis: Basis

    def of_class(self, label: Any) -> dict[str, Any]:
        return dict(next(own for own in self.figures["classes"] if own["label"] == label))

    def top_yield(self) -> tuple[float, float] | None:
        """The share of the cases in the likeliest bands, and their share of the class."""
        bands = self.gains.drop_nulls("captured").filter(pl.col("cumulative_share") < 1 - 1e-9)
        if bands.is_empty():
            return None
        nearest = int((bands["cumulative_share"] - _TOP_SHARE).abs().arg_min() or 0)
        return bands["cumulative_share"][nearest], bands["captured"][nearest]

    def skill(self) -> float | None:
        """The share of the baseline's log loss that the model removes."""
        loss, baseline = self.figures["log_loss"], self.figures["baseline_log_loss"]
        return 1 - loss / baseline if loss is not None and baseline else None

    def stability(self) -> str:
        index = self.figures["psi"]
        if index < STABLE:
            return "much as they did in training"
        return "somewhat differently from training" if index < SHIFTED else "very differently from training"


@dataclass(frozen=True)
class Chart:
    """Both axes run from 0 to the same share, so that the diagonal means something."""

    ticks: list[tuple[float, str]]  # the distance from the origin, and the label
    points: list[tuple[float, float]]
    whiskers: list[tuple[float, float, float]]  # x, and the two ends


def _ticks(highest: float) -> tuple[float, list[tuple[float, str]]]:
    """The end of an axis that reaches `highest`, and its ticks."""
    least = min(1.0, max(highest, 1e-6)) / _MOST_TICKS
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * own for own in _STEPS if unit * own >= least * (1 - 1e-9))
    count = max(1, math.ceil(min(1.0, highest) / step - 1e-9))
    return count * step, [(round(SIDE * i / count, 1), f"{100 * i * step:g}%") for i in range(count + 1)]


def _place(x: float, y: float, end: float) -> tuple[float, float]:
    return round(SIDE * x / end, 1), round(SIDE * (1 - min(y, end) / end), 1)


def gains_chart(gains: pl.DataFrame) -> Chart | None:
    """None if the class has no cases."""
    rows = gains.select("cumulative_share", "captured").fill_nan(None).drop_nulls().rows()
    if not rows:
        return None
    return Chart(_ticks(1)[1], [_place(x, y, 1) for x, y in [(0, 0), *rows]], [])


def calibration_chart(calibration: pl.DataFrame) -> Chart:
    rows = calibration.select("predicted", "observed", "observed_low", "observed_high").rows()
    end, ticks = _ticks(1.15 * max(max(predicted, observed) for predicted, observed, _, _ in rows))
    return Chart(
        ticks,
        [_place(predicted, observed, end) for predicted, observed, _, _ in rows],
        [(*_place(x, low, end), _place(x, high, end)[1]) for x, _, low, high in rows],
    )
