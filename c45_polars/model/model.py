"""A fitted model: its attributes, its classes, its members and how they combine."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.schema import Attribute, order_of
from c45_polars.model.cutoff import Cutoff
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard, probabilities_of
from c45_polars.model.tree import Tree
from c45_polars.model.weights import first_highest

TreeOrRules = Tree | RuleSet
Member = TreeOrRules | Scorecard

_CELLS_AT_A_TIME = 2**20  # of nodes times classes, where every class of every node has to be looked at


class Combination(StrEnum):
    """How the members' outputs become probabilities."""

    MEAN = "mean"  # each member gives probabilities, and all count equally
    POINTS = "points"  # they give points, which add up to log odds


@dataclass(frozen=True, eq=False)
class Model:
    inputs: list[str]  # the training columns, ignored ones included
    named: bool  # else they go by position
    attributes: list[Attribute]
    target: str
    classes: pl.Series  # in the order that settles ties
    class_weights: Array  # in the training data
    class_of_interest: int  # the rarest, before any `class_weight`
    members: list[Member]
    costs: Array | None = None  # [actual, predicted]
    winnowed: tuple[str, ...] = ()
    stopped: str | None = None  # why boosting stopped early
    given_weights: Array | None = None  # `class_weights` before `class_weight`, if that was used
    identifiers: tuple[str, ...] = ()  # columns that were left out as such
    class_rows: Array | None = None  # each class's training rows, whatever they weighed
    weight_name: str | None = None  # the training table's column of case weights
    recounted: bool = False  # `unweighted` has taken a `class_weight` out of the counts
    cutoff: Cutoff | None = None  # it decides in place of the costs
    forest: bool = False  # the members grew apart, and are not the trials of boosting
    oob_score: float | None = None  # a forest's accuracy on the cases that its trees left out
    oob_importances: Array | None = None  # each attribute's, judged on those cases

    @property
    def combination(self) -> Combination:
        return Combination.MEAN if self.card is None else Combination.POINTS

    @property
    def card(self) -> Scorecard | None:
        """A scorecard is its model's only member."""
        return self.members[0] if isinstance(self.members[0], Scorecard) else None

    @property
    def member_word(self) -> str:
        """What people call one of several members."""
        return "tree" if self.forest else "trial"

    @cached_property
    def labels(self) -> list[Any]:
        return self.classes.to_list()

    @cached_property
    def sorted_order(self) -> Array:
        """The classes in the order of `classes_`."""
        return order_of(self.classes)

    @property
    def probability_names(self) -> list[str]:
        """In the order of `classes_`."""
        return [f"p_{self.labels[c]}" for c in self.sorted_order]

    @property
    def scored_classes(self) -> list[int]:
        """Those that have points on a scorecard, in the order of `classes_`."""
        return [self.class_of_interest] if len(self.classes) == 2 else self.sorted_order.tolist()

    @property
    def point_names(self) -> list[str]:
        """For each of `scored_classes`."""
        return (
            ["points"] if len(self.classes) == 2 else [f"points_{self.labels[c]}" for c in self.sorted_order]
        )

    @cached_property
    def tested(self) -> dict[int, list[Any]]:
        """Each attribute that is tested, in order, with all its thresholds."""
        found: dict[int, list[Any]] = {}
        for member in self.members:
            for attribute, thresholds in member.tests().items():
                found.setdefault(attribute, []).extend(thresholds.tolist())
        return dict(sorted(found.items()))

    @property
    def tested_attributes(self) -> list[Attribute]:
        return [self.attributes[index] for index in self.tested]

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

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
    def prior(self) -> Array:
        """The classes' shares in the training data."""
        return np.asarray(self.class_weights / self.class_weights.sum())

    @cached_property
    def given_prior(self) -> Array:
        """Those shares before any `class_weight`."""
        return self.prior if self.given_weights is None else self.given_weights / self.given_weights.sum()

    def unweighted(self) -> "Model":
        """With the same answers, but with the table's own cases in its counts, for people to read."""
        if self.given_weights is None:
            return self
        factors = self.given_weights / self.class_weights
        members = [member.with_counts_scaled(factors) for member in self.members]
        return replace(
            self, members=members, class_weights=self.given_weights, given_weights=None, recounted=True
        )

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
            return self.cutoff.scores(probabilities)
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

    @cached_property
    def never_predicted(self) -> list[int]:
        """The classes that a scorecard's totals cannot reach or, of two, did not reach in training."""
        card = self.card
        if card is None or len(self.classes) < 2:
            return []
        if card.by_sum is not None:
            totals = np.tile(card.points[-1], (len(card.by_sum.sums), 1))
            totals[:, self.class_of_interest] += card.by_sum.sums
            reached = (self.choose(probabilities_of(totals)) == self.class_of_interest).any()
            return [] if reached else [self.class_of_interest]
        if self.costs is not None:
            return []
        leads = card.points - card.points[:, [card.points[-1].argmax()]]  # on the likeliest at the base
        return np.flatnonzero(leads[-1] + leads[:-1].clip(0).sum(axis=0) < 0).tolist()

    def labels_of(self, member: Member) -> Array:
        """The class that each node or rule would predict alone. On a scorecard, that of its points."""
        if isinstance(member, Scorecard) and len(self.classes) == 2:
            return np.full(len(member.points), self.class_of_interest)
        if isinstance(member, Scorecard):
            return first_highest(member.points)
        step = _CELLS_AT_A_TIME // len(self.classes)
        starts = range(0, len(member.weight), step)
        return np.concatenate([self.choose(member.outputs.dense(start, start + step)) for start in starts])

    def verdicts(self, member: Member) -> tuple[Array, Array]:
        """`labels_of`, and each one's confidence in that class."""
        labels = self.labels_of(member)
        if self.recounted and isinstance(member, Tree):
            return labels, member.counts.of_class(labels) / member.weight
        if not isinstance(member, RuleSet):
            return labels, member.outputs.of_class(labels)
        laplace = (member.counts.of_class(labels) + 1) / (member.weight + 2)
        if self.costs is not None or self.recounted or len(self.members) > 1:
            return labels, laplace
        if self.cutoff is None:
            return labels, member.confidence
        as_learned = labels == first_highest(member.outputs.dense())
        return labels, np.where(as_learned, member.confidence, laplace)

    def importances(self) -> Array:
        """One for each input column. They sum to 1 unless no attribute is of any use."""
        total = self.oob_importances
        if total is None:
            total = np.zeros(len(self.attributes))
            for member in self.members:
                own = member.importances(len(total))
                total += own / (own.sum() or 1)
        by_name = dict(zip((a.name for a in self.attributes), total / (total.sum() or 1), strict=True))
        return np.array([by_name.get(name, 0.0) for name in self.inputs])
