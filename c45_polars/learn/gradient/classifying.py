"""The learner of gradient-boosted trees for classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.exact import Exact, times
from c45_polars.data.examples import TableOptions
from c45_polars.data.schema import Attribute
from c45_polars.data.target import class_numbers
from c45_polars.data.trends import check_directions, check_telltales, directions_of
from c45_polars.learn.classes import classification_of
from c45_polars.learn.gradient.binning import binned
from c45_polars.learn.gradient.blocks import SIZES, TARGETS, WEIGHTS
from c45_polars.learn.gradient.boosting import CASES_PER_EVENT, BoostingSpec, Problem, boosted, spec_from
from c45_polars.learn.gradient.guide import ClassGuiding
from c45_polars.learn.gradient.losses import class_loss
from c45_polars.learn.gradient.table import Aimed, Wanted
from c45_polars.learn.gradient.trees import gains_of, nodes_of, trees_of
from c45_polars.learn.gradient.validation import Validation
from c45_polars.learn.gradient.weighing import Weighed, weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import ClassLearner, Parameters, RowsLearner, by_name, model_of
from c45_polars.learn.rows import Part, Rows
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination, Link
from c45_polars.model.model import Model, Training
from c45_polars.model.task import Classification
from c45_polars.model.weights import TargetSums


def _squared_weights(part: Part[ClassExamples]) -> Exact:
    examples, weights = part.examples, part.examples.weights
    return Exact.of(times(weights, weights), examples.labels, len(examples.classes))


def _case_weight(given: Weighed[ClassExamples]) -> float:
    """The weight that is as much evidence as one plain case, by the variance of the summed residuals."""
    if given.counted or not given.rows.examples.is_weighted:
        return 1.0
    totals = given.rows.examples.totals
    shares, squares = totals / totals.sum(), given.rows.summed(_squared_weights).rounded()
    variances = (1 - 2 * shares + (shares**2).sum()).clip(np.finfo(np.float32).tiny)
    return float((variances * squares).sum() / (variances * totals).sum())


def _aimed(guiding: ClassGuiding, unit: float, part: Part[ClassExamples]) -> Aimed:
    labels, weights = part.examples.labels, np.divide(part.examples.weights, unit, dtype=np.float32)
    arrays = {TARGETS: labels.astype(np.float32), WEIGHTS: weights, SIZES: weights}
    return Aimed(part, guiding.guide(part.first, labels, weights), arrays)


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
class GradientLearner(ClassLearner, RowsLearner[ClassExamples]):
    product = "boosted model"

    spec: BoostingSpec
    validation: Validation | None = None

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        options = by_name(TableOptions, parameters, class_weights_last=True, warn_of_weight_scale=False)
        return by_name(cls, parameters, options=options, spec=spec_from(parameters))

    @property
    def trees(self) -> int:
        return 0

    def _judging(
        self, examples: ClassExamples, task: Classification, attributes: Sequence[Attribute], rows: int | None
    ) -> Iterator[tuple[Sequence[pl.Series], Array, Array]]:
        assert self.validation is not None
        for columns, actual, weights in self.validation.read(examples, attributes, task, rows):
            targets = class_numbers(actual, examples.classes.to_list())
            if (targets < 0).any():
                raise ValueError(
                    f"validation has the label {actual[int(targets.argmin())]!r}, which training lacks"
                )
            yield columns, targets, weights

    def _problem(
        self, given: Weighed[ClassExamples], task: Classification, unit: float, seed: int
    ) -> Problem:
        examples: ClassExamples = given.rows.examples
        totals, directions = examples.totals / unit, directions_of(self.options, examples)

        def check(some: ClassExamples, bins: Array, value_counts: Array) -> None:
            check_telltales(some, bins, value_counts, is_sample=len(some.labels) < given.rows.count)
            check_directions(some, bins, directions)

        rows = given.rows.mapped(partial(_aimed, ClassGuiding(totals, given.counted, seed), unit))
        judging = None if self.validation is None else partial(self._judging, examples, task)
        table, ground = binned(rows, Wanted(directions=directions, check=check, judging=judging))
        cases, loss = (
            totals.sum() if given.counted else min(totals.sum(), rows.count),
            class_loss(len(totals)),
        )
        return Problem(
            table=table,
            ground=ground,
            rows=rows,
            loss=loss,
            base=loss.start(totals),
            evidence=float(min(cases, CASES_PER_EVENT * (totals.sum() - totals.max()))),
            counted=given.counted,
            is_validated=judging is not None,
        )

    def learn_from(self, rows: Rows[Part[ClassExamples]], workers: Workers) -> Model:
        examples = rows.examples
        task, seed = classification_of(examples, self.options), drawn_seed(self.random_state)
        given = weighed(rows, seed, workers.team)
        problem = self._problem(given, task, unit := _case_weight(given), seed)
        spec = self.spec if len(task) > 1 else BoostingSpec(n_estimators=1, max_leaves=1)
        found = boosted(problem, spec, seed, workers)
        problem.release()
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
        return model_of(rows, problem.table.attributes, task, trees, combination, training, held_out=held_out)
