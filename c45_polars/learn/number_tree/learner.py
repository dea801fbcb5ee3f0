"""The learner of one tree for a number."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from c45_kernels.layout import NONE, Array
from c45_polars.data.exact import Exact, times
from c45_polars.data.number_examples import NumberExamples
from c45_polars.learn.gradient.blocks import Block
from c45_polars.learn.gradient.booster import Booster, Growth
from c45_polars.learn.gradient.boosting import MOST_LEAVES, Problem
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.gradient.regressing import number_problem
from c45_polars.learn.gradient.trees import trees_of
from c45_polars.learn.gradient.weighing import FOLD_COUNT, weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import Parameters, by_name, model_of
from c45_polars.learn.number_tree.cutting import cut_to, in_order_of_worth, shrunk
from c45_polars.learn.number_tree.grown import NodeCases, grown
from c45_polars.learn.numbers import (
    NumberLearner,
    Standard,
    common_fields,
    evidence_of,
    regression_of,
    weighted_sum,
    with_actual_total,
)
from c45_polars.learn.rows import Part, Rows
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Model, Training
from c45_polars.model.number_loss import NumberLoss
from c45_polars.model.task import Regression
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
_GIVEN_WEIGHTS, _VALUES, _EXPOSURES = "given weights", "values", "exposures"  # in the blocks


def _as_given(examples: NumberExamples) -> dict[str, Array]:
    return {_GIVEN_WEIGHTS: examples.weights, _VALUES: examples.values, _EXPOSURES: examples.exposures}


def _leaf_sums(name: str, count: int, task: Regression, block: Block) -> tuple[Exact, ...]:
    """Weights, totals, and then exposures or squares. Without exposures, values count from the mean."""
    leaves, values = block[name][: block.rows], block[_VALUES] - (0.0 if task.exposure else task.mean)
    weights, third = block[_GIVEN_WEIGHTS], block[_EXPOSURES] if task.exposure else values**2
    return tuple(
        Exact.of(own, leaves, count) for own in (weights, times(values, weights), times(third, weights))
    )


def _sums(booster: Booster, levels: Levels, task: Regression) -> TargetSums:
    sums = booster.ground.summed(partial(_leaf_sums, booster.names.leaves, len(levels.nodes) // 2 + 1, task))
    weight, total, third = (levels.sums_of(own.rounded()) for own in sums)
    if task.exposure is not None:
        return TargetSums(weight, total, exposure=third)
    variance = third / weight - (total / weight) ** 2
    return TargetSums(weight, total + task.mean * weight, spread=np.sqrt(variance.clip(0)))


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

    @property
    def trees(self) -> int:
        return FOLD_COUNT if self.max_leaves is None else 1

    @property
    def _shaping_loss(self) -> NumberLoss:
        """The grower counts cases by their hessians, and past Poisson's a large amount passes for many.

        At the root all these losses have the same gradients.
        """
        return NumberLoss("poisson") if self.min_cases and self.loss.power else self.loss

    def _growth(self, problem: Problem) -> Growth:
        """With as many leaves as there is room for."""
        rows = problem.rows.count
        least = self.min_cases or (1 if problem.counted else min(_LEAST_CASES, rows / 10))
        fitting = _MOST_CELLS // int(problem.ground.layout.columns["bins"].sum() + 1)
        return Growth(
            rate=1.0,
            leaves=min(MOST_LEAVES, fitting, math.ceil(rows / max(1, least))),
            ridge=0.0,  # it would count against the tests of nodes that are far from the overall mean
            least_cases=least,
            depth=self.max_depth,
            noise=_NOISE * problem.noise,
        )

    def _chosen_tests(self, problem: Problem, growth: Growth, seed: int, workers: Workers) -> int:
        """How many, by cross-validation."""
        problem.deal_folds(seed)
        ground, folds = (
            problem.ground,
            min(FOLD_COUNT, math.ceil(_JUDGES / problem.evidence), problem.rows.count),
        )
        team = workers.team if folds == 1 else Team(1)

        def held_out_gains(growth: Growth, fold: int) -> Array:
            booster = grown(ground, self._shaping_loss, growth, seed, fold, team)
            learned, held = (NodeCases.of(booster, self.loss, fold, is_inside) for is_inside in (False, True))
            booster.release()
            values, worths = shrunk(learned, ground.layout.columns)
            gains = held.gains(values)[in_order_of_worth(learned.levels, worths)]
            workers.progress.advance(1)
            return np.pad(gains, (1, growth.leaves - 1 - len(gains)))

        for leaves in sorted({min(_FIRST_LEAVES, growth.leaves), growth.leaves}):
            workers.progress.start("Choosing the size", folds)
            gains = ground.side_by_side(workers.team).map(
                partial(held_out_gains, replace(growth, leaves=leaves)), range(folds)
            )
            explained = np.cumsum(sum(gains))
            tests = int(np.argmax(explained >= (1 - _TOLERANCE) * explained.max()))
            if tests < _FIRST_LEAVES * _SURELY_ENOUGH:
                break
        return round(tests * _MORE_TESTS)

    def learn_from(self, rows: Rows[Part[NumberExamples]], workers: Workers) -> Model:
        task, seed = regression_of(rows, self.loss), drawn_seed(self.random_state)
        given, standard = weighed(rows, seed, workers.team), Standard(task)
        evidence = evidence_of(given, standard, given.counted, seed)
        problem = number_problem(given, standard, evidence, self.options, _as_given)
        growth, columns = self._growth(problem), problem.ground.layout.columns
        if self.max_leaves is not None:
            tests = self.max_leaves - 1
        else:
            tests = self._chosen_tests(problem, growth, seed, workers) if task.spread else 0
        leaves = max(tests + 1, min(growth.leaves, 2 * (tests + 1) + _SPARE_LEAVES))
        growth = replace(growth, leaves=leaves)
        booster = grown(problem.ground, self._shaping_loss, growth, seed, NONE, workers.team)
        cases = NodeCases.of(booster, self.loss)
        values, worths = shrunk(cases, columns)
        levels, kept = cut_to(cases.levels, in_order_of_worth(cases.levels, worths)[:tests])
        values = levels.bounded(values[kept], columns)
        levels.nodes["value"] = standard.origin + standard.unit * (
            np.log(values) if self.loss.power else values
        )
        sums, sets = _sums(booster, cases.levels, task).of(kept), booster.last_tree()[1][kept]
        problem.release()
        trees = trees_of(problem.table, levels.nodes, sets, np.array([len(kept)]), 1, sums)
        model = model_of(
            rows, problem.table.attributes, task, trees, Combination(self.loss.link, np.zeros(1)), Training()
        )
        at_leaves = np.exp(
            levels.nodes["value"], where=levels.is_leaf & bool(self.loss.power), out=0 * values
        )
        total = None if problem.table.has_pools else float(weighted_sum(at_leaves, sums.exposed))
        return with_actual_total(model, rows, self.n_jobs, total)
