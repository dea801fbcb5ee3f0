"""A fitted model. Its members, their combination and its task each vary alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, assert_never

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.schema import Attribute
from c45_polars.model.combination import Combination, Link
from c45_polars.model.profile import Profile, Sample
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification, Regression, Task
from c45_polars.model.tree import Tree
from c45_polars.model.weights import Amounts, first_highest

TreeOrRules = Tree | RuleSet
Member = TreeOrRules | Scorecard

_CELLS_AT_A_TIME = 2**20  # of nodes times classes, where every class of every node has to be looked at


@dataclass(frozen=True, eq=False, kw_only=True)
class Training:
    """What people are told of how a model was learned. No answer depends on it."""

    ensemble: str | None = None  # the word for members too many to read one by one, such as "forest"
    member_word: str = "trial"  # for one of several
    weight_name: str | None = None  # the training table's column of case weights
    identifiers: tuple[str, ...] = ()  # columns that were left out as such
    winnowed: tuple[str, ...] = ()
    stopped: str | None = None  # why boosting stopped early
    oob_score: float | None = None  # the accuracy on the cases that each member left out,
    oob_auc: float | None = None  # the AUC of the class of interest,
    oob_log_loss: float | None = None  # and the log loss
    anchor: float | None = None  # the total by which a scorecard's `scale` was stated
    profile: Profile | Sample | None = None  # what later tables are compared with
    importances: Array | None = None  # each attribute's, if the learner judged them itself


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    inputs: list[str]  # the training columns, ignored ones included
    named: bool  # else they go by position
    attributes: list[Attribute]
    task: Task
    members: list[Member]  # all of one kind
    combination: Combination
    training: Training

    @property
    def classes(self) -> Classification:
        """The task, for what has a meaning only with classes."""
        if not isinstance(self.task, Classification):
            raise ValueError(f"this needs classes, and the model predicts the number {self.task.target!r}")
        return self.task

    @property
    def number(self) -> Regression:
        """The task, for what has a meaning only with a number."""
        assert isinstance(self.task, Regression)
        return self.task

    @property
    def exposure(self) -> Attribute | None:
        """The column that predictions are in proportion to."""
        return self.task.exposure if isinstance(self.task, Regression) else None

    @property
    def card(self) -> Scorecard | None:
        """A scorecard is its model's only member."""
        return self.members[0] if isinstance(self.members[0], Scorecard) else None

    @property
    def trees(self) -> list[Tree]:
        """Empty if the members are of another kind."""
        return [member for member in self.members if isinstance(member, Tree)]

    @property
    def averages(self) -> bool:
        """Whether each member gives probabilities. If not, its values mean something only in their sum."""
        return isinstance(self.task, Classification) and self.combination.link is Link.IDENTITY

    @property
    def adds_amounts(self) -> bool:
        """Whether its members are numeric trees."""
        return isinstance(self.members[0], Tree) and isinstance(self.members[0].outputs, Amounts)

    @property
    def leaves_answer(self) -> bool:
        """Whether a leaf or rule gives an answer by itself, and not just a part of a sum."""
        is_one_tree = len(self.members) == 1 and self.card is None and self.training.ensemble is None
        return self.averages or (isinstance(self.task, Regression) and is_one_tree)

    @property
    def unit(self) -> float:
        """The size of a large contribution, by which to tell what is only rounding."""
        has_unit = isinstance(self.task, Regression) and self.combination.link is Link.IDENTITY
        return (self.number.spread if has_unit else 0) or 1.0

    @property
    def answer_width(self) -> int:
        return len(self.task) if isinstance(self.task, Classification) else 1

    @property
    def columns(self) -> list[str]:
        """Those that it could have tested."""
        return [attribute.name for attribute in self.attributes if attribute.flag is None]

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

    @cached_property
    def tested_columns(self) -> dict[str, Attribute]:
        """The table's columns that those are read from, in order."""
        names = {attribute.source.name for attribute in self.tested_attributes}
        return {attribute.name: attribute for attribute in self.attributes if attribute.name in names}

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    def unweighted(self) -> "Model":
        """With the same answers, but with the table's own cases in its counts, for people to read."""
        task = self.task
        if not isinstance(task, Classification) or task.given_weights is None:
            return self
        if task.given_weights is task.weights or not (self.averages or self.card):
            return replace(self, task=replace(task, weights=task.given_weights))
        factors = task.given_weights / task.weights
        members = [
            own.with_counts_scaled(factors)
            if isinstance(own, Scorecard)
            else replace(own, seen=own.counts.scaled(factors))
            for own in self.members
        ]
        return replace(self, members=members, task=replace(task, weights=task.given_weights))

    def numbers_at(self, tree: Tree) -> Array:
        """What each node of a model's only tree predicts, for one unit of exposure."""
        return self.combination.answers(tree.amounts.dense())[:, 0]

    def card_probabilities(self, totals: Array) -> Array:
        """[totals, 2], from a two-class scorecard's totals."""
        sums = np.zeros((len(totals), 2))
        sums[:, self.classes.of_interest] = totals
        return self.combination.answers(sums)

    @cached_property
    def never_predicted(self) -> list[int]:
        """The classes that a scorecard's totals cannot reach or, of two, did not reach in training."""
        card, classes = self.card, self.classes
        if card is None:
            return []
        if card.by_sum is not None:
            totals = card.points[-1, classes.of_interest] + card.by_sum.sums
            reached = classes.of_interest in classes.choose(self.card_probabilities(totals))
            return [] if reached else [classes.of_interest]
        if classes.costs is not None or len(classes) == 2:
            return []
        leads = card.points - card.points[:, [card.points[-1].argmax()]]  # on the likeliest at the base
        return np.flatnonzero(leads[-1] + leads[:-1].clip(0).sum(axis=0) < 0).tolist()

    def labels_of(self, member: Member) -> Array:
        """The class that each node or rule would predict alone, or that its points or amount are for."""
        classes, rows = self.classes, len(member.weight)
        if isinstance(member, Scorecard):
            return np.full(rows, classes.of_interest) if len(classes) == 2 else first_highest(member.points)
        if isinstance(member.outputs, Amounts):
            is_logit = self.combination.link is Link.LOGIT
            return np.full(rows, self.combination.event if is_logit else member.outputs.output)
        step = _CELLS_AT_A_TIME // len(classes)
        starts = range(0, rows, step)
        return np.concatenate([classes.choose(member.outputs.dense(start, start + step)) for start in starts])

    def cases_of(self, member: Member, labels: Array | int) -> Array:
        """Each node or rule's training cases of a class; NaN if it does not record that class."""
        if not (isinstance(member, Tree) and isinstance(member.outputs, Amounts)):
            return member.counts.of_class(labels)
        others = member.weight - member.sums.actual if len(self.classes) == 2 else np.nan
        return np.where(self.labels_of(member) == labels, member.sums.actual, others)

    def verdicts(self, member: Member) -> tuple[Array, Array]:
        """`labels_of`, and each one's confidence in that class."""
        classes, labels = self.classes, self.labels_of(member)
        right, is_weighted = self.cases_of(member, labels), classes.given_weights is not None
        match member:
            case Tree() if self.averages and not is_weighted:
                return labels, member.outputs.of_class(labels)
            case Tree() | Scorecard():
                return labels, right / member.weight
            case RuleSet():
                laplace = (right + 1) / (member.weight + 2)
                if classes.costs is not None or is_weighted or len(self.members) > 1:
                    return labels, laplace
                as_learned = classes.cutoff is None or labels == first_highest(member.outputs.dense())
                return labels, np.where(as_learned, member.confidence, laplace)
            case _:
                assert_never(member)

    def importances(self) -> Array:
        """One for each input column. They sum to 1 unless no attribute is of any use."""
        total = self.training.importances
        if total is None:
            total = np.zeros(len(self.attributes))
            for member in self.members:
                own = member.importances(len(total))
                total += own / (own.sum() or 1) if self.averages else own
        by_name = dict.fromkeys(self.inputs, 0.0)
        for attribute, share in zip(self.attributes, total / (total.sum() or 1), strict=True):
            by_name[attribute.source.name] += share
        return np.array(list(by_name.values()))
