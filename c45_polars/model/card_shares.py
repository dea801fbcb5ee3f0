"""Shapley values of a scorecard's rules, in the form that Python, SQL and PMML all use.

A column that is left out is drawn from the training cases, so it meets its conditions by their share.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from numpy.polynomial.legendre import leggauss

from c45_polars.model.condition import Condition
from c45_polars.model.model import Model
from c45_polars.model.scorecard import Scorecard, by_column

LEAST_REASON = 1e-9  # of `Model.unit`: a smaller contribution, or gap between two, is only rounding


@cache
def quadrature(factors: int) -> list[tuple[float, float]]:
    """Points and weights that integrate a product of fewer than this many linear factors from 0 to 1."""
    points, weights = leggauss((factors + 1) // 2)
    return list(zip(((points + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))


@dataclass(frozen=True)
class SharedRule:
    """The lists have an item for each of the rule's columns."""

    points: float
    columns: list[str]
    conditions: list[list[Condition]]
    shares: list[float]

    @property
    def average(self) -> float:
        return self.points * math.prod(self.shares)

    def credit(self, place: int, met: Any) -> Any:
        """One column's Shapley value. `met` has 1 or 0 for each column, or an array of them."""
        total = 0.0
        for chance, weight in quadrature(len(self.columns)):  # that another column is among those known
            others = (s + chance * (met[i] - s) for i, s in enumerate(self.shares) if i != place)
            total += weight * math.prod(others)
        return self.points * (met[place] - self.shares[place]) * total


def shared_rules(model: Model, card: Scorecard, label: int) -> tuple[float, list[SharedRule]]:
    """The base's points for a class, and the rules'. Of two classes, one's count against the other."""
    points = card.points[:, label]
    if card.points.shape[1] == 2:
        points = points - card.points[:, 1 - label]
    rules = []
    for row, rule in enumerate(card.conditions):
        parts = by_column(rule, model.attributes)
        if card.shares is None:  # an older file has only the whole rule's share
            shares = [float(card.weight[row] / card.weight[-1]) ** (1 / len(parts))] * len(parts)
        else:
            shares = [card.shares[row][name] for name in parts]
        rules.append(SharedRule(float(points[row]), list(parts), list(parts.values()), shares))
    return float(points[-1]), rules


def reason_rules(model: Model, card: Scorecard) -> list[SharedRule]:
    """With points that are above 0 where they make the class of interest likelier, or the number higher."""
    rules = shared_rules(model, card, model.task.interest(None))[1]
    if model.combination.scale > 0:
        return rules
    return [replace(own, points=-own.points) for own in rules]
