"""A fitted model: its attributes, its classes, and the trees or rule sets that vote."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.matching import Matcher
from c45_polars.data.schema import Attribute
from c45_polars.model.condition import Visitor
from c45_polars.model.rules import RuleSet
from c45_polars.model.tree import Tree, first_highest

Member = Tree | RuleSet


@dataclass(frozen=True, eq=False)
class Model:
    inputs: list[str]  # the training columns, ignored ones included
    named: bool  # else they go by position
    attributes: list[Attribute]
    target: str
    classes: pl.Series  # in the order that settles ties
    class_weights: Array  # in the training data
    members: list[Member]  # each has one vote
    costs: Array | None = None  # [actual, predicted]
    winnowed: tuple[str, ...] = ()
    stopped: str | None = None  # why boosting stopped early

    @cached_property
    def labels(self) -> list[Any]:
        return self.classes.to_list()

    @cached_property
    def sorted_order(self) -> Array:
        """The classes in the order of `classes_`."""
        return self.classes.arg_sort().to_numpy()

    @property
    def probability_names(self) -> list[str]:
        """In the order of `classes_`."""
        return [f"p_{self.labels[c]}" for c in self.sorted_order]

    @cached_property
    def matchers(self) -> dict[int, Matcher]:
        """One for each attribute that is tested."""
        found: dict[int, list[Array]] = {}
        for member in self.members:
            for attribute, thresholds in member.tests().items():
                found.setdefault(attribute, []).append(thresholds)
        return {a: Matcher(self.attributes[a], np.concatenate(found[a]).tolist()) for a in sorted(found)}

    @cached_property
    def visitors(self) -> list[Visitor]:
        comparable = {attribute: matcher.comparable for attribute, matcher in self.matchers.items()}
        return [member.visitor(comparable) for member in self.members]

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @cached_property
    def scaled_costs(self) -> Array:
        """At most 1, so that ties are the same in any currency."""
        assert self.costs is not None
        return np.asarray(self.costs / (self.costs.max() or 1))

    @cached_property
    def prior(self) -> Array:
        """The classes' shares in the training data."""
        return np.asarray(self.class_weights / self.class_weights.sum())

    def scores(self, probabilities: Array) -> Array:
        """For each row and class, what `predict` takes the highest of."""
        return (
            probabilities if self.costs is None else -np.einsum("ra,ap->rp", probabilities, self.scaled_costs)
        )

    def choose(self, probabilities: Array) -> Array:
        """The class of each row of probabilities."""
        return first_highest(self.scores(probabilities))

    def verdicts(self, member: Member) -> tuple[Array, Array]:
        """The class that each node or rule would predict alone, and its confidence in that class."""
        labels = self.choose(member.shares)
        own = (np.arange(len(labels)), labels)
        if isinstance(member, Tree):
            return labels, member.shares[own]
        return labels, member.confidence if self.costs is None else (member.counts[own] + 1) / (
            member.weight + 2
        )

    def importances(self) -> Array:
        """One for each input column. They sum to 1 unless nothing is tested."""
        total = np.zeros(len(self.attributes))
        for member in self.members:
            own = member.importances(len(total))
            total += own / (own.sum() or 1)
        by_name = dict(zip((a.name for a in self.attributes), total / (total.sum() or 1), strict=True))
        return np.array([by_name.get(name, 0.0) for name in self.inputs])
