"""The colours of classes, and the shades of rates."""

import math
from dataclasses import dataclass

import numpy as np

from c45_polars.explain.rates import Measure
from c45_polars.model.model import Model
from c45_polars.model.words import value_text

# Okabe and Ito's colours, which colour-blind readers can tell apart. Rarer classes share the grey.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
GREY = "#999999"
BELOW, ABOVE = "#0072B2", "#E8630A"
_MOST_BELOW, _MOST_ABOVE = 0.3, 0.72  # of the full colour, so that dark text stays clear


def class_colours(model: Model) -> list[str]:
    rank = np.argsort(np.argsort(-model.classes.weights, kind="stable"))
    return [COLOURS[own] if own < len(COLOURS) else GREY for own in rank]


def class_legend(model: Model) -> list[tuple[str, str]]:
    colours = class_colours(model)
    named = [
        (colours[c], value_text(model.classes.labels[c]))
        for c in model.classes.sorted_order
        if colours[c] != GREY
    ]
    if rarer := colours.count(GREY):
        named.append((GREY, f"{rarer:,} rarer {'class' if rarer == 1 else 'classes'}"))
    return named


def tint(colour: str, strength: float) -> str:
    """From white at 0 to the colour at 1."""
    return "#" + bytes(round(255 - (255 - own) * strength) for own in bytes.fromhex(colour[1:])).hex()


@dataclass(frozen=True)
class Shading:
    """White at the rate of all cases, blue below it and orange above."""

    measure: Measure
    middle: float
    lowest: float
    highest: float

    def __call__(self, rate: float) -> str:
        if rate < self.middle:
            return tint(BELOW, _MOST_BELOW * (self.middle - rate) / (self.middle - min(rate, self.lowest)))
        if math.isnan(rate) or self.highest <= self.middle:
            return tint(ABOVE, 0)
        reach = round((rate - self.middle) / (self.highest - self.middle), 6)
        return tint(ABOVE, _MOST_ABOVE * math.sqrt(reach))  # or one tiny pure leaf would bleach the rest
