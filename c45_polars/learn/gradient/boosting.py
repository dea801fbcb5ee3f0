"""Gradient boosting, whatever the loss: its settings for a table, and its rounds."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from c45_kernels.first_run import expect_interpreting
from c45_kernels.gradient.layout import Grown
from c45_kernels.layout import Array
from c45_polars.data.sampling import SAMPLED_ROWS
from c45_polars.learn.gradient.blocks import FOLDS, VALIDATION, Block
from c45_polars.learn.gradient.booster import Booster, Course, Ground, Growth
from c45_polars.learn.gradient.losses import Loss
from c45_polars.learn.gradient.stopping import best_rounds
from c45_polars.learn.gradient.table import Aimed, BinnedTable
from c45_polars.learn.gradient.weighing import FOLD_COUNT
from c45_polars.learn.holdout import chances, member_seed, stratified
from c45_polars.learn.learner import Parameters, by_name
from c45_polars.learn.rows import Rows
from c45_polars.learn.workers import Workers
from c45_polars.model.profile import are_repeated

MOST_LEAVES = 4096  # in a tree
MOST_LEAVES_IN_ALL = 5_000_000
CASES_PER_EVENT = 8  # a rare event is as much evidence as this many cases of even classes

_TINY, _SMALL = 1000, 10_000  # cases' worth of evidence, between which the rate is lowest
_RATES, _LEAST_CASES = (0.05, 0.15), (5, 50)  # the least and most that are chosen
_LEAST_LEAVES = 5
_RIDGE, _COLUMN_SHARE, _ROW_SHARE = 5.0, 0.4, 0.75
_LARGE_COLUMN_SHARE = 0.65  # with plenty of evidence, a wider choice saves rounds and adds little noise
_MOST_ROUNDS = 3000  # unless more are asked for
_PLENTY = 50_000  # cases' worth of evidence, from which one held-out part will do
_HELD_SHARE, _MOST_HELD = 0.1, 30_000  # that part, of the evidence
_STRATIFIED_ROWS = 2**16  # with more, chance alone makes the folds even enough
_MORE_ROUNDS = 1.1  # for all the rows, than suited the folds
_SHORT_FIT = 4.0  # rounds times the rate: a fit that stops sooner had too little to find for its settings
_STRIDE = 10  # rounds between two reports of progress
_INTERPRETED_CELL = 4e-3  # seconds for a whole fit, for each cell of the table, if nothing is compiled


@dataclass(frozen=True, kw_only=True)
class BoostingSpec:
    """The parameters. None leaves one to be chosen from the table."""

    n_estimators: int | None = None
    learning_rate: float | None = None
    max_leaves: int | None = None
    max_features: float | None = None
    subsample: float | None = None
    l2: float | None = None
    min_cases: float | None = None
    max_depth: int | None = None


def spec_from(parameters: Parameters) -> BoostingSpec:
    share, leaves = parameters["max_features"], parameters["max_leaves"]
    if isinstance(share, str) or (share or 0) > 1:
        raise ValueError(f"max_features must be a share of the columns, above 0 and up to 1, not {share!r}")
    if (leaves or 0) > MOST_LEAVES:
        raise ValueError(f"max_leaves must be at most {MOST_LEAVES:,} for this learner, not {leaves!r}")
    return by_name(BoostingSpec, parameters)


@dataclass(frozen=True, kw_only=True)
class Problem:
    table: BinnedTable
    ground: Ground
    rows: Rows[Aimed]
    loss: Loss
    base: Array
    evidence: float  # how many cases of two even classes the table is worth
    counted: bool  # the rows are parts of counts, and have their folds
    is_validated: bool = False
    noise: float = 0.0  # as in `Growth`
    most_leaves: int = 48  # that are chosen for a tree

    def release(self) -> None:
        """Free the blocks, once the trees are grown."""
        self.ground.change(lambda block: block.drop(""))

    def deal_folds(self, seed: int) -> None:
        """In a short table, each class or range of the target is shared out evenly."""
        if self.counted:
            return
        if self.rows.count > _STRATIFIED_ROWS:
            self.ground.change(partial(_draw_folds, seed, 1 / FOLD_COUNT, FOLD_COUNT))
            return
        strata = np.concatenate(self.rows.summed(lambda aimed: [aimed.strata]))
        self.ground.change(partial(_set_folds, stratified(strata, FOLD_COUNT, seed).astype(np.uint8)))


def _draw_folds(seed: int, share: float, count: int, block: Block) -> None:
    """Each fold gets this share of the rows, and the last gets any that are left."""
    block[FOLDS] = (chances(block.first, block.rows, seed) / share).clip(max=count - 1).astype(np.uint8)


def _set_folds(folds: Array, block: Block) -> None:
    block[FOLDS] = folds[block.first : block.first + block.rows].copy()


@dataclass(frozen=True)
class Boosted:
    base: Array
    trees: Grown
    held_out: tuple[Array, Array] | None  # scores [outputs, rows] that no tree learned from, and weights
    scores: str | None = None  # their name in the blocks, if they are by just these trees


def _or(given: float | None, chosen: float) -> float:
    return chosen if given is None else given


def growth_for(spec: BoostingSpec, problem: Problem) -> Growth:
    """More evidence bears larger trees and longer steps. A tiny table gains too little by short ones."""
    evidence, is_counts = max(1.0, problem.evidence), problem.counted
    rate = max(_RATES[0] * (evidence / _SMALL) ** 0.4, _RATES[0] * math.sqrt(_TINY / evidence))
    least = min(np.clip(math.sqrt(evidence) / 4, *_LEAST_CASES), problem.rows.count / 10)
    return Growth(
        rate=_or(spec.learning_rate, round(float(np.clip(rate, *_RATES)), 3)),
        leaves=int(
            _or(spec.max_leaves, np.clip(math.sqrt(evidence) / 8, _LEAST_LEAVES, problem.most_leaves))
        ),
        ridge=_or(spec.l2, _RIDGE),
        column_share=_or(spec.max_features, _COLUMN_SHARE if evidence < _PLENTY else _LARGE_COLUMN_SHARE),
        row_share=_or(spec.subsample, 1.0 if is_counts else _ROW_SHARE),
        least_cases=_or(spec.min_cases, 1 if is_counts else float(least)),
        depth=spec.max_depth,
        noise=problem.noise,
    )


def _most_rounds(spec: BoostingSpec, growth: Growth, outputs: int) -> int:
    fitting = MOST_LEAVES_IN_ALL // (growth.leaves * outputs)
    if spec.n_estimators is None:
        return max(1, min(_MOST_ROUNDS, fitting))
    if spec.n_estimators > fitting:
        raise ValueError(
            f"{spec.n_estimators * outputs:,} trees of {growth.leaves:,} leaves are too many: the limit is "
            f"{MOST_LEAVES_IN_ALL:,} leaves in all. Lower n_estimators or max_leaves"
        )
    return spec.n_estimators


@dataclass(frozen=True)
class _Fit:
    ground: Ground
    course: Course
    workers: Workers

    def _after(self, rounds: int) -> Booster:
        workers = self.workers
        booster = self.ground.booster(self.course, workers.team.size)
        workers.progress.start("Boosting", rounds)
        with booster.helped_by(workers.team):
            for done in range(0, rounds, _STRIDE):
                booster.advance(min(_STRIDE, rounds - done), workers.team)
                workers.progress.advance(_STRIDE)
        return booster

    def for_rounds(self, rounds: int) -> Boosted:
        booster = self._after(rounds)
        return Boosted(self.course.base, booster.trees(rounds), None, booster.names.scores)

    def until_judged(self, held: int, most: int) -> Boosted:
        """One booster, whose trees are kept."""
        booster = self.ground.booster(replace(self.course, held=held), self.workers.team.size)
        with booster.helped_by(self.workers.team):
            verdict = best_rounds([booster], most, self.workers)
        scores, _, weights = verdict.sample(SAMPLED_ROWS)
        booster.release()
        return Boosted(self.course.base, booster.trees(verdict.rounds), (scores, weights))

    def by_folds(self, most: int) -> Boosted:
        """A booster for each fold finds the rounds, and then one learns from all the rows."""
        course = self.course
        trials = [
            self.ground.booster(
                replace(course, seed=member_seed(course.seed, fold), held=fold, recording=False)
            )
            for fold in range(FOLD_COUNT)
        ]
        verdict = best_rounds(trials, most, self.workers)
        while trials:
            trials.pop().stop()
        shift, rounds = (
            course.loss.correction(verdict, course.base),
            min(most, round(_MORE_ROUNDS * verdict.rounds)),
        )
        final = self._after(rounds)
        scores, _, weights, own = verdict.sample(SAMPLED_ROWS, final.names.scores)
        held_out = np.where(are_repeated(own), own, scores) + shift[:, None], weights
        return Boosted(course.base + shift, final.trees(rounds), held_out)


def boosted(problem: Problem, spec: BoostingSpec, seed: int, workers: Workers) -> Boosted:
    loss, growth = problem.loss, growth_for(spec, problem)
    most, cells = _most_rounds(spec, growth, loss.outputs), problem.rows.count * len(problem.table.columns)
    expect_interpreting(cells * loss.outputs * _INTERPRETED_CELL * min(1, most / 500))
    fit = _Fit(problem.ground, Course(loss, growth, problem.base, seed), workers)
    if problem.is_validated:
        return fit.until_judged(VALIDATION, most)
    if spec.n_estimators is not None:
        return fit.for_rounds(most)
    if problem.counted or problem.evidence < _PLENTY:
        problem.deal_folds(seed)
        return fit.by_folds(most)
    problem.ground.change(partial(_draw_folds, seed, min(_HELD_SHARE, _MOST_HELD / problem.evidence), 2))
    found = fit.until_judged(0, most)
    if spec.max_leaves is None and len(found.trees.sizes) / loss.outputs * growth.rate < _SHORT_FIT:
        leaves, rate = max(_LEAST_LEAVES, growth.leaves // 4), _or(spec.learning_rate, growth.rate / 2)
        gentler = replace(fit.course, growth=replace(growth, leaves=leaves, rate=rate))
        return replace(fit, course=gentler).until_judged(0, most)
    return found
