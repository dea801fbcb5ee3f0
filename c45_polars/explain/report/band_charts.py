"""Charts with a place for each of a column's bands: its effect, or how its cases have moved."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c45_polars.data.schema import Attribute
from c45_polars.explain.card import side_of
from c45_polars.explain.effects import band_names
from c45_polars.explain.numbers import amount, factor, percent
from c45_polars.explain.picture.lettering import clipped
from c45_polars.explain.report.charts import Axis, TickText, as_number, as_share, axis_over
from c45_polars.explain.report.findings import Effects, Movement
from c45_polars.model.combination import Link
from c45_polars.model.model import Model
from c45_polars.model.profile import Bands
from c45_polars.model.task import Regression
from c45_polars.model.words import plain, threshold_text, value_text

_LABEL = 84  # the width of a band's name
_DIGITS = 4  # of an edge that is a float
_FACTORS = (1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 3, 5, 10, 100, 1e4)  # between ticks
_MOST_TICKS = 6


@dataclass(frozen=True)
class Band:
    label: str
    tip: str
    bars: list[float]  # their heights, as shares of the plot's
    mark: float | None = None  # its height, likewise
    is_joined: bool = False  # to the mark before it


@dataclass(frozen=True)
class BandChart:
    name: str
    y: Axis
    bands: list[Band]
    level: float | None = None  # the height of no effect


def range_labels(bands: Bands, text: Callable[[float], str]) -> list[str]:
    edges = list(map(text, bands.edges.tolist()))
    return [
        *(f"\N{LESS-THAN OR EQUAL TO} {edge}" for edge in edges),
        f"> {edges[-1]}" if edges else "known",
        "unknown",
    ]


def _labels(attribute: Attribute, bands: Bands) -> list[str]:
    names = band_names(attribute, bands)

    def text(edge: float) -> str:
        if attribute.dtype.is_float():
            return f"{edge:,.0f}" if 10**_DIGITS <= abs(edge) < 1e15 else f"{edge:.{_DIGITS + 1}g}"
        return threshold_text(attribute, edge if edge % 1 else int(edge))

    if attribute.categories is None:
        names[len(bands.alone) :] = range_labels(bands, text)
    return [clipped(name, _LABEL) for name in names]


def _factor_axis(logs: list[float]) -> Axis:
    low, high = min(0, *logs), max(0, *logs)
    step = math.log(
        next((own for own in _FACTORS if (high - low) / math.log(own) < _MOST_TICKS - 1), _FACTORS[-1])
    )
    first = math.floor(low / step)
    count = max(1, math.ceil(high / step) - first)
    ticks = [
        (place / count, f"\N{MULTIPLICATION SIGN}{math.exp(min(700, (first + place) * step)):.3g}")
        for place in range(count + 1)
    ]
    return Axis(first * step, (first + count) * step, ticks)


def _signed_axis(values: list[float], text: TickText) -> Axis:
    def signed(value: float, step: float) -> str:
        return f"+{text(value, step)}" if value > 0 else text(value, step)

    return axis_over([0, *values], signed)


def _scale(model: Model, output: int, means: list[float]) -> tuple[Axis, Callable[[float], str], str]:
    """The axis, the text of an effect, and what an effect is."""
    task = model.task
    if isinstance(task, Regression):
        if model.combination.link is Link.LOG:
            return _factor_axis(means), factor, "the factor by which that column moves the prediction"
        return _signed_axis(means, as_number), amount, "the amount that the column adds to the prediction"
    label = f"\u201c{value_text(task.labels[output])}\u201d"
    if model.averages:
        axis = _signed_axis(means, as_share)
        return axis, lambda mean: f"{mean:+.1%}", f"what that column adds to the chance of {label}"
    if model.card is not None:
        axis = _signed_axis(means, as_number)
        return axis, amount, f"the points {side_of(model)} {label} that the column gives"
    return _factor_axis(means), factor, f"the factor by which that column moves the odds of {label}"


def effect_charts(model: Model, effects: Effects, output: int, most: int) -> tuple[list[BandChart], str]:
    """Of the columns that move the answer most, on one scale; and what the effects are."""
    reach = {name: float(own.shares @ np.abs(own.means)) for name, own in effects.by_column.items()}
    importance = dict(zip(model.inputs, model.importances().round(9), strict=True))
    names = sorted(reach, key=lambda name: (-importance[name], -reach[name]))[:most]
    means = [mean for name in names for mean in effects.by_column[name].means.tolist()]
    (axis, text, meaning), charts = _scale(model, output, means), []
    for name in names:
        attribute, own, bands = (
            model.tested_columns[name],
            effects.by_column[name],
            effects.profile.columns[name].bands,
        )
        order, tips, labels = (
            np.flatnonzero(own.shares).tolist(),
            band_names(attribute, bands),
            _labels(attribute, bands),
        )
        in_line = range(len(bands.alone) if attribute.ordered else 0) or range(
            len(bands.alone), len(bands) - 1
        )
        if not attribute.is_cut:
            order.sort(key=lambda band: (band >= len(bands.alone), own.means[band]))
        marks = [
            Band(
                labels[band],
                f"{tips[band]}: {text(own.means[band])}, {percent(own.shares[band])}",
                [own.shares[band] / own.shares.max() / 2],
                axis.share(own.means[band]),
                is_joined=attribute.is_cut and band in in_line and before in in_line,
            )
            for before, band in zip([-1, *order], order, strict=False)
        ]
        charts.append(BandChart(plain(name), axis, marks, axis.share(0)))
    return charts, meaning


def movement_chart(model: Model, own: Movement, score_text: Callable[[float], str]) -> BandChart:
    """Each band's share in training, and now."""
    if own.column is None:
        name, labels = "The score", range_labels(own.bands, score_text)
    else:
        name, labels = plain(own.column), _labels(model.tested_columns[own.column], own.bands)
    axis = axis_over([0, *own.then, *own.now], as_share)
    bands = [
        Band(
            label,
            f"{label}: {percent(then)} in training, {percent(now)} now",
            [axis.share(then), axis.share(now)],
        )
        for label, then, now in zip(labels, own.then, own.now, strict=True)
        if then or now
    ]
    return BandChart(name, axis, bands)
