"""What a model predicts: classes, with the decision among them, or a number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import TIE, Array
from c45_polars.data.schema import Attribute, order_of
from c45_polars.data.target import class_index
from c45_polars.model.number_loss import NumberLoss
from c45_polars.model.weights import first_highest

_MOST_NAMED = 20  # classes in a message


@dataclass(frozen=True)
class Cutoff:
    """The class `label` is predicted from `probability` up. Within TIE of it counts as reaching it."""

    label: int
    probability: float

    @property
    def rival_score(self) -> float:
        """The other class's fixed score, against the label's probability.

        The first class wins a tie. If that is the other class, it is set back so that the label still wins.
        """
        return self.probability if self.label == 0 else self.probability - 2 * TIE


@dataclass(frozen=True, eq=False, kw_only=True)
class Classification:
    """Everywhere else, a class is its place in `values`."""

    target: str
    values: pl.Series  # in the order that settles ties
    weights: Array  # in the training data
    of_interest: int  # the class that rates and reasons speak of; the rarest, before any `class_weight`
    given_weights: Array | None = None  # `weights` before `class_weight`, if that was used
    weights_stuck: bool = False  # it was used, but a version 1 file does not say what they were before
    rows: Array | None = None  # each class's training rows, whatever they weighed
    costs: Array | None = None  # [actual, predicted]
    cutoff: Cutoff | None = None  # it decides in place of the costs

    def __len__(self) -> int:
        return len(self.values)

    @property
    def cases(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def labels(self) -> list[Any]:
        return self.values.to_list()

    @cached_property
    def sorted_order(self) -> Array:
        """The classes in the order of `classes_`."""
        return order_of(self.values)

    @property
    def probability_names(self) -> list[str]:
        """In the order of `classes_`."""
        return [f"p_{self.labels[c]}" for c in self.sorted_order]

    @property
    def scored(self) -> list[int]:
        """Those that have points on a scorecard, in the order of `classes_`."""
        return [self.of_interest] if len(self) == 2 else self.sorted_order.tolist()

    @property
    def point_names(self) -> list[str]:
        """For each of `scored`."""
        return ["points"] if len(self) == 2 else [f"points_{self.labels[c]}" for c in self.sorted_order]

    @cached_property
    def prior(self) -> Array:
        """The classes' shares in the training data."""
        return np.asarray(self.weights / self.weights.sum())

    @cached_property
    def given_prior(self) -> Array:
        """Those shares before any `class_weight`."""
        return self.prior if self.given_weights is None else self.given_weights / self.given_weights.sum()

    def required(self, label: Any, what: str) -> int:
        """The class that `label` names, by its value or its text. `what` is for the message."""
        index = class_index(label, self.values)
        if index is None:
            names = ", ".join(repr(self.labels[c]) for c in self.sorted_order[:_MOST_NAMED])
            if (more := len(self) - _MOST_NAMED) > 0:
                names += f" and {more:,} more"
            raise ValueError(f"{what} {label!r} is not one of the model's classes: {names}")
        return index

    def interest(self, pos_label: Any) -> int:
        """The class that `pos_label` names; without one, the usual class of interest."""
        return self.of_interest if pos_label is None else self.required(pos_label, "pos_label")

    def named(self, pos_label: Any) -> int | None:
        """For what speaks of one class only when asked to."""
        return None if pos_label is None else self.interest(pos_label)

    def shown(self, pos_label: Any) -> int | None:
        """For pictures and summaries: of several classes, none is singled out unless it is named."""
        return None if pos_label is None and len(self) != 2 else self.interest(pos_label)

    @cached_property
    def _highest_cost(self) -> float:
        assert self.costs is not None
        return float(self.costs.max() or 1)

    @cached_property
    def scaled_costs(self) -> Array:
        """At most 1, so that ties are the same in any currency."""
        assert self.costs is not None
        return np.asarray(self.costs / self._highest_cost)

    @cached_property
    def savings(self) -> Array:
        """[actual, predicted]: how much less than the commonest cost, so that most are 0."""
        return np.asarray(np.median(self.scaled_costs) - self.scaled_costs)

    @cached_property
    def _unusual_costs(self) -> tuple[Array, Array, Array]:
        """The actual and predicted classes that have a cost other than 1 for an error, and its excess."""
        assert self.costs is not None
        excess = self.costs - (1 - np.eye(len(self.costs)))
        actual, predicted = np.flatnonzero(excess.any(axis=1)), np.flatnonzero(excess.any(axis=0))
        return actual, predicted, excess[np.ix_(actual, predicted)]

    def scores(self, probabilities: Array) -> Array:
        """For each row and class, what `predict` takes the highest of."""
        if self.cutoff is not None:
            scores = np.array(probabilities, order="C")
            scores[:, 1 - self.cutoff.label] = self.cutoff.rival_score
            return scores
        if self.costs is None:
            return probabilities
        actual, predicted, excess = self._unusual_costs
        if len(actual) == len(predicted) == len(self.costs):
            return np.asarray(-np.einsum("ra,ap->rp", probabilities, self.scaled_costs))
        savings = probabilities.copy()  # 1 less the expected cost, if every error cost 1
        savings[:, predicted] -= np.einsum("ra,ap->rp", probabilities[:, actual], excess)
        return np.asarray(savings / self._highest_cost)

    def choose(self, probabilities: Array) -> Array:
        """The class of each row of probabilities."""
        return first_highest(self.scores(probabilities))


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression:
    """Its figures are those of the training cases, and those of the target are for one unit of exposure."""

    column: Attribute  # the target, as it was read
    loss: NumberLoss
    exposure: Attribute | None = None
    cases: float
    exposed: float  # their exposure; without one, `cases`
    mean: float
    spread: float  # the standard deviation
    lowest: float
    baseline: float  # the best constant prediction: the mean, or a quantile

    @property
    def target(self) -> str:
        return self.column.name

    def interest(self, pos_label: Any) -> int:
        """A number is the one output."""
        if pos_label is not None:
            raise ValueError(f"pos_label needs classes, and the model predicts the number {self.target!r}")
        return 0

    named = shown = interest


Task = Classification | Regression
