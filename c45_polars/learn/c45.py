"""The learners of C4.5 and C5.0: a tree or its rules, alone or boosted."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.tree.buffers import Cases
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.schema import Attribute
from c45_polars.data.trends import check_directions, directions_of
from c45_polars.learn.classes import classification_of, cost_factors, reweighted
from c45_polars.learn.ensemble.boosting import boost
from c45_polars.learn.ensemble.winnowing import useful_columns
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import ClassLearner, model_of
from c45_polars.learn.members import MemberKind, learn_member
from c45_polars.learn.prepared import PreparedTable, prepared_from
from c45_polars.learn.rows import Part, Rows, in_memory
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Model, Training, TreeOrRules
from c45_polars.model.task import Classification
from c45_polars.parameters.advice import Setting, advise, setting

_UNBALANCED = 0.75  # the commonest class's share, from which a single leaf is put down to the others' rarity


@dataclass(frozen=True, kw_only=True)
class TreeLearner(ClassLearner):
    """One tree, or the rules that come from it."""

    spec: TreeSpec
    kind: MemberKind = "tree"
    winnow: bool = False

    def learn(self, examples: ClassExamples) -> Model:
        task, directions = classification_of(examples, self.options), directions_of(self.options, examples)
        spec, seed = replace(self.spec, directions=tuple(directions.tolist())), drawn_seed(self.random_state)
        factors, winnowed = self.growing_factors(task), []
        with self.prepared(examples) as (table, workers):
            check_directions(examples, table.codes, directions)
            cases = table.all_cases()
            if factors is not None:
                cases = Cases(cases.rows, cases.weights * factors[table.labels])
            if self.winnow:
                useful = useful_columns(table, spec, cases, seed, self.random_state, workers)
                winnowed = np.delete(np.array(examples.names, object), useful).tolist()
                table = table.with_only(useful, workers.team)
            members, stopped = self._members(table, spec, cases, factors, seed, workers)
        training = Training(winnowed=tuple(winnowed), stopped=stopped)
        return self.finished(in_memory(examples), table.attributes, task, members, training)

    @contextmanager
    def prepared(self, examples: ClassExamples) -> Iterator[tuple[PreparedTable, Workers]]:
        with self.working(examples) as workers:
            yield prepared_from(examples, workers.team, one_tree=True), workers

    def growing_factors(self, task: Classification) -> Array | None:
        """On the classes' weights, so that growing heeds the costs."""
        return None if self.options.class_weights_last else cost_factors(task)

    def _members(
        self,
        table: PreparedTable,
        spec: TreeSpec,
        cases: Cases,
        factors: Array | None,
        seed: int,
        workers: Workers,
    ) -> tuple[list[TreeOrRules], str | None]:
        """Without the `factors` that the `cases` have; and why there are fewer than were asked for, if so."""
        member = learn_member(table, spec, self.kind, cases, seed, self.random_state, workers).member()
        return reweighted([member], None if factors is None else 1 / factors), None

    def finished(
        self,
        rows: Rows[Part[ClassExamples]],
        attributes: list[Attribute],
        task: Classification,
        members: list[TreeOrRules],
        training: Training,
    ) -> Model:
        self._warn_if_nothing_is_tested(members[0])
        members, mean = (
            reweighted(members, rows.examples.later_factors),
            Combination.mean(len(members), len(task)),
        )
        return model_of(rows, attributes, task, members, mean, training)

    def _warn_if_nothing_is_tested(self, first: TreeOrRules) -> None:
        spec = self.spec
        as_asked = spec.max_depth == 0 or spec.max_leaves == 1 or spec.max_rules == 0
        if as_asked or len(first.weight) > 1 or (self.kind == "tree" and spec.pruning != "error"):
            return
        counts = first.counts.dense()[0]
        if len(counts) > 1 and (share := counts.max() / counts.sum()) >= _UNBALANCED:
            what = "the tree is a single leaf" if self.kind == "tree" else "the rule set is empty"
            ways: list[str | Setting] = [Setting("ScorecardClassifier", "--learner scorecard")]
            if self.kind != "ordered rules" and not spec.for_probabilities:
                ways += [" or ", setting("pruning", "probability")]
            advise(
                f"{what}: {share:.1%} of the cases are of one class, and no test changes that answer. "
                "To find where the rare classes are likelier, use ",
                *ways,
            )


@dataclass(frozen=True, kw_only=True)
class BoostedLearner(TreeLearner):
    trials: int

    @contextmanager
    def prepared(self, examples: ClassExamples) -> Iterator[tuple[PreparedTable, Workers]]:
        with self.working(examples, self.trials) as workers:
            yield prepared_from(examples, workers.team, one_tree=False), workers

    def _members(
        self,
        table: PreparedTable,
        spec: TreeSpec,
        cases: Cases,
        factors: Array | None,
        seed: int,
        workers: Workers,
    ) -> tuple[list[TreeOrRules], str | None]:
        members, stopped = boost(table, spec, self.kind, self.trials, cases, seed, self.random_state, workers)
        if stopped:
            warnings.warn(
                f"boosting stopped with {len(members)} of {self.trials} trials: {stopped}", stacklevel=2
            )
        return members, stopped
