"""The learner of gradient-boosted trees for a number."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from c45_polars.data.examples import TableOptions
from c45_polars.data.number_examples import NumberExamples
from c45_polars.data.quantities import checked_exposures
from c45_polars.data.trends import check_slopes, slopes_of
from c45_polars.learn.gradient.bins import number_guide
from c45_polars.learn.gradient.boosting import CASES_PER_EVENT, BoostingSpec, Problem, boosted, spec_from
from c45_polars.learn.gradient.number_losses import engine_loss
from c45_polars.learn.gradient.table import binned_table
from c45_polars.learn.gradient.trees import gains_of, nodes_of, trees_of
from c45_polars.learn.gradient.validation import Validation, validated
from c45_polars.learn.gradient.weighing import Weighed, weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import Parameters, by_name, model_of
from c45_polars.learn.numbers import (
    NumberLearner,
    Standard,
    case_weight,
    common_fields,
    regression_of,
    rounded,
    weighted_sum,
    with_actual_total,
)
from c45_polars.model.combination import Combination
from c45_polars.model.model import Model, Training
from c45_polars.model.weights import TargetSums
from c45_polars.team import Team

_MOST_LEAVES = 64  # more than for classes, since each case tells more


def number_problem(
    given: Weighed[NumberExamples], standard: Standard, options: TableOptions, seed: int, team: Team
) -> Problem:
    examples, loss, counted = given.examples, standard.task.loss, given.folds is not None
    directions, targets = slopes_of(options, examples), standard.targets(examples.values, examples.exposures)
    sizes = np.divide(examples.weights, case_weight(given), dtype=np.float32)
    weights = sizes if options.exposure is None else sizes * standard.precisions(examples.exposures)
    guide = number_guide(targets, weights, counted, seed)
    table, _ = binned_table(examples, guide, team)
    check_slopes(examples, targets, weights, table.bins[:, : table.rows], directions)
    cases = evidence = rounded(sizes.sum(dtype=np.float64))
    if loss.power:  # a rate of rare events varies more, and the hessians are to count the events
        dispersion = max(1.0, rounded(weighted_sum(np.square(targets - 1), weights) / cases))
        weights, evidence = weights / np.float32(dispersion), cases * min(1, CASES_PER_EVENT / dispersion)
    return Problem(
        table=table,
        loss=engine_loss(loss),
        targets=targets,
        weights=weights,
        directions=directions,
        strata=guide.labels,
        evidence=evidence,
        folds=given.folds,
        sizes=sizes,
        most_leaves=_MOST_LEAVES,
        noise=cases / weighted_sum(sizes, sizes) if counted else 1.0,  # k cases vary k times as much
    )


@dataclass(frozen=True, kw_only=True)
class GradientNumberLearner(NumberLearner):
    product = "boosted model"

    spec: BoostingSpec
    validation: Validation | None = None

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        return by_name(cls, parameters, spec=spec_from(parameters), **common_fields(parameters))

    def _validated(self, problem: Problem, examples: NumberExamples, standard: Standard) -> Problem:
        if self.validation is None:
            return problem
        columns, actual, weights = self.validation.read(examples, problem.table.attributes, standard.task)
        exposures = np.ones(len(actual))
        if self.options.exposure is not None:
            exposures = checked_exposures(columns.pop(), self.options.exposure)
        targets = standard.targets(actual.to_numpy(), exposures)
        return validated(problem, columns, targets, weights * standard.precisions(exposures))

    def learn(self, examples: NumberExamples) -> Model:
        task, seed = regression_of(examples, self.loss), drawn_seed(self.random_state)
        given, standard = weighed(examples, seed), Standard(task)
        with self.working(given.examples, trees=0) as workers:
            problem = number_problem(given, standard, self.options, seed, workers.team)
            problem = self._validated(problem, examples, standard)
            spec = self.spec if task.spread else BoostingSpec(n_estimators=1, max_leaves=1)
            found = boosted(problem, spec, seed, workers)
        nodes, sets = nodes_of(found.trees)
        nodes["value"] *= standard.unit
        seen = TargetSums(case_weight(given) * nodes["weight"])
        trees = trees_of(problem.table, nodes, sets, found.trees.sizes, 1, seen)
        combination = Combination(self.loss.link, standard.origin + standard.unit * found.base)
        training = Training(
            ensemble="boosted sum", member_word="tree", importances=gains_of(problem.table, nodes)
        )
        model = model_of(examples, problem.table.attributes, task, trees, combination, training)
        total, own = None, given.examples
        if self.loss.power and found.scores is not None and not problem.table.has_pools:
            total = task.baseline * weighted_sum(np.exp(found.scores[0]) * own.exposures, own.weights)
        return with_actual_total(model, examples, self.n_jobs, total)
