"""The learner of gradient-boosted trees for classes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.examples import TableOptions
from c45_polars.data.target import class_numbers
from c45_polars.data.trends import check_directions, check_telltales, directions_of
from c45_polars.learn.classes import classification_of
from c45_polars.learn.gradient.bins import class_guide
from c45_polars.learn.gradient.boosting import CASES_PER_EVENT, BoostingSpec, Problem, boosted, spec_from
from c45_polars.learn.gradient.losses import class_loss
from c45_polars.learn.gradient.table import binned_table
from c45_polars.learn.gradient.trees import gains_of, nodes_of, trees_of
from c45_polars.learn.gradient.validation import Validation, validated
from c45_polars.learn.gradient.weighing import Weighed, case_weight, weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import ClassLearner, Parameters, by_name, model_of, sample_of
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination, Link
from c45_polars.model.model import Model, Training
from c45_polars.model.task import Classification
from c45_polars.model.weights import TargetSums


def _case_weight(examples: ClassExamples) -> float:
    weights, labels = examples.weights, examples.labels
    if weights.strides == (0,):
        return float(weights[0])
    shares = np.bincount(labels, weights) / weights.sum()
    return case_weight(weights, np.sqrt(1 - 2 * shares + shares @ shares).clip(0)[labels])


def _combination(base: Array, task: Classification, factors: Array | None) -> Combination:
    """A class's weight moves only its base."""
    shifts = np.zeros(len(task)) if factors is None else np.log(factors)
    if len(task) == 2:
        return Combination(Link.LOGIT, _sign(task) * (base + np.diff(shifts)), event=task.of_interest)
    return Combination(Link.SOFTMAX, base + shifts)


def _sign(task: Classification) -> int:
    """Of two classes, the engine gives the log odds of class 1, and the model those of the rarer."""
    return -1 if len(task) == 2 and task.of_interest == 0 else 1


@dataclass(frozen=True, kw_only=True)
class GradientLearner(ClassLearner):
    product = "boosted model"

    spec: BoostingSpec
    validation: Validation | None = None

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        options = by_name(TableOptions, parameters, class_weights_last=True, warn_of_weight_scale=False)
        return by_name(cls, parameters, options=options, spec=spec_from(parameters))

    def _problem(
        self, given: Weighed[ClassExamples], task: Classification, unit: float, seed: int, workers: Workers
    ) -> Problem:
        examples, classes = given.examples, len(given.examples.classes)
        labels, weights = examples.labels, np.divide(examples.weights, unit, dtype=np.float32)
        directions = directions_of(self.options, examples)
        guide = class_guide(labels, classes, weights, given.folds is not None, seed)
        table, value_counts = binned_table(examples, guide, workers.team)
        check_telltales(examples, table.bins[: len(value_counts), : table.rows], value_counts)
        check_directions(examples, table.bins[:, : table.rows], directions)
        totals = examples.given_totals * (examples.weight / examples.given_totals.sum() / unit)
        cases = totals.sum() if given.folds is not None else min(totals.sum(), len(labels))
        problem = Problem(
            table=table,
            loss=class_loss(classes),
            targets=labels.astype(np.float32),
            weights=weights,
            directions=directions,
            strata=labels,
            evidence=float(min(cases, CASES_PER_EVENT * (totals.sum() - totals.max()))),
            folds=given.folds,
        )
        if self.validation is None:
            return problem
        columns, actual, judging = self.validation.read(examples, table.attributes, task)
        targets = class_numbers(actual, examples.classes.to_list())
        if (targets < 0).any():
            raise ValueError(
                f"validation has the label {actual[int(targets.argmin())]!r}, which training lacks"
            )
        return validated(problem, columns, targets, judging)

    def learn(self, examples: ClassExamples) -> Model:
        task, seed = classification_of(examples, self.options), drawn_seed(self.random_state)
        given = weighed(examples, seed)
        unit = 1.0 if given.folds is not None else _case_weight(given.examples)
        with self.working(given.examples, trees=0) as workers:
            problem = self._problem(given, task, unit, seed, workers)
            spec = self.spec if len(task) > 1 else BoostingSpec(n_estimators=1, max_leaves=1)
            found = boosted(problem, spec, seed, workers)
        nodes, sets = nodes_of(found.trees)
        if _sign(task) < 0:
            nodes["value"], nodes["total"] = -nodes["value"], (nodes["weight"] - nodes["total"]).clip(0)
        seen = TargetSums(unit * nodes["weight"], unit * nodes["total"])
        trees = trees_of(problem.table, nodes, sets, found.trees.sizes, problem.loss.outputs, seen)
        combination = _combination(found.base, task, examples.later_factors)
        held_out = None
        if found.held_out is not None:
            held_out = (
                combination.answers(_sign(task) * (found.held_out[0].T - found.base)),
                found.held_out[1].astype(np.float64),
            )
        training = Training(
            ensemble="boosted sum", member_word="tree", importances=gains_of(problem.table, nodes)
        )
        return model_of(
            examples,
            problem.table.attributes,
            task,
            trees,
            combination,
            training,
            lambda tested: replace(sample_of(examples, tested), held_out=held_out),
        )
