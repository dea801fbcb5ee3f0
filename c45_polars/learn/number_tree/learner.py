"""The learner of one tree for a number."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from c45_kernels.gradient.layout import Cases
from c45_kernels.layout import NONE, Array
from c45_polars.data.number_examples import NumberExamples
from c45_polars.learn.gradient.booster import Growth
from c45_polars.learn.gradient.boosting import MOST_LEAVES, Problem
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.gradient.regressing import number_problem
from c45_polars.learn.gradient.trees import trees_of
from c45_polars.learn.gradient.weighing import FOLDS, weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import Parameters, by_name, model_of
from c45_polars.learn.number_tree.cutting import cut_to, in_order_of_worth, shrunk
from c45_polars.learn.number_tree.grown import NodeCases, grown
from c45_polars.learn.numbers import (
    NumberLearner,
    Standard,
    common_fields,
    regression_of,
    weighted_sum,
    with_actual_total,
)
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Model, Training
from c45_polars.model.weights import TargetSums
from c45_polars.team import Team

_LEAST_CASES = 3
_NOISE = (
    0.3  # of the gradients' variance, that is taken as chance: one tree's gradients hold all the signal too
)
_SPARE_LEAVES = 16  # are grown, besides twice those that are to stay
_MOST_CELLS = 2**25  # in all the leaves' histograms
_JUDGES = 200_000  # cases' worth of evidence, for which one fold is enough to find the size
_FIRST_LEAVES, _SURELY_ENOUGH = 256, 0.25  # larger trees are tried if the best size is over this share
_TOLERANCE = 0.005  # of what the best size explains, that a smaller tree may lose
_MORE_TESTS = 1.15  # for all the rows, than suited the folds


def _sums(levels: Levels, leaves: Array, examples: NumberExamples, origin: float) -> TargetSums:
    weights, deviations = examples.weights, examples.values - origin
    weight, excess = levels.sums_of(leaves, weights), levels.sums_of(leaves, weights * deviations)
    total = excess + origin * weight
    if examples.exposure_column is not None:
        return TargetSums(weight, total, exposure=levels.sums_of(leaves, weights * examples.exposures))
    variance = levels.sums_of(leaves, weights * deviations**2) / weight - (excess / weight) ** 2
    return TargetSums(weight, total, spread=np.sqrt(variance.clip(0)))


@dataclass(frozen=True, kw_only=True)
class NumberTreeLearner(NumberLearner):
    product = "tree for a number"

    max_leaves: int | None = None
    max_depth: int | None = None
    min_cases: float | None = None

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        if (leaves := parameters["max_leaves"] or 0) > MOST_LEAVES:
            raise ValueError(f"max_leaves must be at most {MOST_LEAVES:,} for this learner, not {leaves!r}")
        return by_name(cls, parameters, **common_fields(parameters))

    def _growth(self, problem: Problem, cases: Cases) -> Growth:
        """With as many leaves as there is room for."""
        rows = len(cases.targets)
        least = self.min_cases or (1 if problem.folds is not None else min(_LEAST_CASES, rows / 10))
        fitting = _MOST_CELLS // int(cases.columns["bins"].sum() + 1)
        return Growth(
            rate=1.0,
            leaves=min(MOST_LEAVES, fitting, math.ceil(rows / max(1, least))),
            ridge=0.0,  # it would count against the tests of nodes that are far from the overall mean
            least_cases=least,
            depth=self.max_depth,
            noise=_NOISE * problem.noise,
        )

    def _chosen_tests(
        self, problem: Problem, cases: Cases, growth: Growth, seed: int, workers: Workers
    ) -> int:
        """How many, by cross-validation."""
        cases.folds[:] = problem.folded(seed)
        folds = min(FOLDS, math.ceil(_JUDGES / problem.evidence), int(cases.folds.max()) + 1)
        team = workers.team if folds == 1 else Team(1)

        def held_out_gains(growth: Growth, fold: int) -> Array:
            tree, is_held = grown(cases, self.loss, growth, seed, fold, team), cases.folds == fold
            values, worths = shrunk(NodeCases.of(tree, self.loss, cases, ~is_held), cases.columns)
            held = NodeCases.of(tree, self.loss, cases, is_held)
            gains = held.gains(values)[in_order_of_worth(tree.levels, worths)]
            workers.progress.advance(1)
            return np.pad(gains, (1, growth.leaves - 1 - len(gains)))

        for leaves in sorted({min(_FIRST_LEAVES, growth.leaves), growth.leaves}):
            workers.progress.start("Choosing the size", folds)
            gains = workers.team.map(partial(held_out_gains, replace(growth, leaves=leaves)), range(folds))
            explained = np.cumsum(sum(gains))
            tests = int(np.argmax(explained >= (1 - _TOLERANCE) * explained.max()))
            if tests < _FIRST_LEAVES * _SURELY_ENOUGH:
                break
        return round(tests * _MORE_TESTS)

    def learn(self, examples: NumberExamples) -> Model:
        task, seed = regression_of(examples, self.loss), drawn_seed(self.random_state)
        given, standard = weighed(examples, seed), Standard(task)
        with self.working(given.examples, trees=FOLDS if self.max_leaves is None else 1) as workers:
            problem = number_problem(given, standard, self.options, seed, workers.team)
            cases = problem.cases(workers.team)
            growth = self._growth(problem, cases)
            if self.max_leaves is not None:
                tests = self.max_leaves - 1
            else:
                tests = self._chosen_tests(problem, cases, growth, seed, workers) if task.spread else 0
            leaves = max(tests + 1, min(growth.leaves, 2 * (tests + 1) + _SPARE_LEAVES))
            tree = grown(cases, self.loss, replace(growth, leaves=leaves), seed, NONE, workers.team)
        values, worths = shrunk(NodeCases.of(tree, self.loss, cases, slice(None)), cases.columns)
        levels, kept = cut_to(tree.levels, in_order_of_worth(tree.levels, worths)[:tests])
        values = levels.bounded(values[kept], cases.columns)
        levels.nodes["value"] = standard.origin + standard.unit * (
            np.log(values) if self.loss.power else values
        )
        sums = _sums(tree.levels, tree.leaves, given.examples, 0.0 if task.exposure else task.mean)
        trees = trees_of(
            problem.table, levels.nodes, tree.sets[kept], np.array([len(kept)]), 1, sums.of(kept)
        )
        model = model_of(
            examples,
            problem.table.attributes,
            task,
            trees,
            Combination(self.loss.link, np.zeros(1)),
            Training(),
        )
        at_leaves = np.exp(
            levels.nodes["value"], where=levels.is_leaf & bool(self.loss.power), out=0 * values
        )
        total = None if problem.table.has_pools else weighted_sum(at_leaves, sums.of(kept).exposed)
        return with_actual_total(model, examples, self.n_jobs, total)
