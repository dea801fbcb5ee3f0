"""A fitted model: its attributes, its classes, and the trees or rule sets that vote."""

from dataclasses import dataclass
from functools import cached_property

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
    members: list[Member]
    votes: list[float]  # each member's weight

    @cached_property
    def labels(self) -> list[object]:
        return self.classes.to_list()

    @cached_property
    def sorted_order(self) -> Array:
        """The classes in the order of `classes_`."""
        return self.classes.arg_sort().to_numpy()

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

    def scores(self, probabilities: Array) -> Array:
        """For each row and class, what `predict` takes the highest of."""
        return probabilities

    def choose(self, probabilities: Array) -> Array:
        """The class of each row of probabilities."""
        return first_highest(self.scores(probabilities))

    def importances(self) -> Array:
        """One for each input column. They sum to 1 unless nothing is tested."""
        total = np.zeros(len(self.attributes))
        for member, vote in zip(self.members, self.votes, strict=True):
            own = member.importances(len(total))
            total += vote * own / (own.sum() or 1)
        by_name = dict(zip((a.name for a in self.attributes), total / (total.sum() or 1), strict=True))
        return np.array([by_name.get(name, 0.0) for name in self.inputs])
