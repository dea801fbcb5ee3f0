"""The best conditions for narrowing a rule, and what conditions cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.scorecard.bins import MOST_BINS
from c45_kernels.scorecard.conditions import BINNED, FOUND, Histogram, best_conditions
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.team import Team

# A condition must gain log likelihood for each unit of the log of the number of conditions like it.
_PRICE = 0.2
_SET_PRICE = 0.5  # a set of categories is chosen from the data more freely, so chance gains more
_CELLS_IN_A_JOB = 200_000  # cases times attributes times outputs


@dataclass(frozen=True, order=True)
class BinCondition:
    attribute: int  # its column of bins
    allowed: bytes  # a Boolean for each bin
    price: float = field(compare=False)
    sign: int = field(compare=False)  # that the rule's weight must have, or 0

    @property
    def mask(self) -> Array:
        return np.frombuffer(self.allowed, np.bool_)


def described(columns: Sequence[Column], directions: Array, classes: int) -> Array:
    """BINNED [columns]. With two classes, pools may only rise, as in boosting."""
    attributes = np.zeros(len(columns), BINNED)
    attributes["bins"] = [column.bins for column in columns]
    attributes["ordered"] = [column.ordered for column in columns]
    attributes["direction"] = [
        directions[own.attribute] if own.pooled_for is None else classes == 2 for own in columns
    ]
    # Neighbouring cuts are nearly the same condition, so choosing one costs half the usual price.
    attributes["cut_price"] = _PRICE * np.log((attributes["bins"] - 1).clip(1)) / 2
    attributes["price"] = _PRICE * math.log(max(2, len(attributes)))
    attributes["set_price"] = _SET_PRICE
    return attributes


def summed(residuals: Array) -> Array:
    """[outputs, 2], from [cases, outputs, 2]."""
    return np.asarray(np.einsum("cod->od", residuals))


@dataclass(frozen=True)
class ConditionFinder:
    cases: BinnedCases
    attributes: Array  # BINNED
    residuals: Array  # [cases, outputs, 2]: slopes and curvatures
    everything: Array  # their sums
    team: Team

    def best(
        self, parent: Array, cases: Array, columns: Array, most: int
    ) -> list[tuple[float, BinCondition]]:
        """Up to `most` conditions on `columns`, with their worths, for the `cases` that meet a PARENT."""
        outputs = self.residuals.shape[1]
        weights, residuals = self.cases.weights.take(cases), self.residuals.take(cases, axis=0)
        total, step = summed(residuals), max(1, _CELLS_IN_A_JOB // (1 + len(cases) * outputs))
        found, allowed = np.zeros((len(columns), 2), FOUND), np.empty((len(columns), 2, MOST_BINS), np.bool_)

        def search(first: int) -> None:
            part = slice(first, first + step)
            histogram = Histogram(
                weights=np.empty(MOST_BINS),
                sums=np.empty((MOST_BINS, outputs, 2)),
                order=np.empty(MOST_BINS, np.int64),
                keys=np.empty(MOST_BINS),
                low=np.empty((outputs, 2)),
                total=total,
            )
            best_conditions(
                self.cases.bins, self.attributes, columns[part], parent, cases, weights, residuals,
                self.everything, histogram, found[part], allowed[part],
            )  # fmt: skip

        self.team.map(search, range(0, len(columns), step))
        conditions = []
        for place in np.argsort(-found["worth"].ravel().round(6), kind="stable")[:most].tolist():
            index, side = divmod(place, 2)
            worth, price, sign = found[index, side].item()
            if worth > -math.inf:
                mask = allowed[index, side].tobytes()
                conditions.append((worth, BinCondition(int(columns[index]), mask, price, sign)))
        return conditions
