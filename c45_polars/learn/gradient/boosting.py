"""Gradient boosting, whatever the loss: its settings for a table, and its rounds."""

import math
from dataclasses import dataclass, replace

import numpy as np

from c45_kernels.first_run import expect_interpreting
from c45_kernels.gradient.layout import Cases, Grown
from c45_kernels.layout import NONE, Array
from c45_polars.data.sampling import sampled_rows
from c45_polars.learn.gradient.booster import Booster, Growth
from c45_polars.learn.gradient.cases import cases_for
from c45_polars.learn.gradient.losses import Loss
from c45_polars.learn.gradient.stopping import Trial, best_rounds
from c45_polars.learn.gradient.table import BinnedTable
from c45_polars.learn.gradient.weighing import FOLDS
from c45_polars.learn.holdout import member_seed, stratified
from c45_polars.learn.learner import Parameters, by_name
from c45_polars.learn.workers import Workers
from c45_polars.model.profile import are_repeated
from c45_polars.team import Team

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
    """The rows of a validation table come after the training rows, and have `judging` weights."""

    table: BinnedTable
    loss: Loss
    targets: Array  # float32
    weights: Array  # float32, in cases; 0 for the validation table
    directions: Array
    strata: Array  # of the training rows, which folds share out evenly
    evidence: float  # how many cases of two even classes the table is worth
    folds: Array | None = None  # if they are settled
    judging: Array | None = None
    sizes: Array | None = None  # float32: the weights that nodes record, if they are others
    noise: float = 0.0  # as in `Growth`
    most_leaves: int = 48  # that are chosen for a tree

    def cases(self, team: Team) -> Cases:
        """All are in fold 0."""
        table, folds = self.table, np.zeros(self.table.rows, np.uint8)
        cases = cases_for(table.columns, table.bins, self.directions, self.targets, self.weights, folds, team)
        return cases if self.sizes is None else cases._replace(sizes=self.sizes)

    def folded(self, seed: int) -> Array:
        return stratified(self.strata, FOLDS, seed) if self.folds is None else self.folds


@dataclass(frozen=True)
class Boosted:
    base: Array
    trees: Grown
    held_out: tuple[Array, Array] | None  # scores [outputs, rows] that no tree learned from, and weights
    scores: Array | None = None  # of all the rows, if they are at hand


def _or(given: float | None, chosen: float) -> float:
    return chosen if given is None else given


def growth_for(spec: BoostingSpec, problem: Problem) -> Growth:
    """More evidence bears larger trees and longer steps. A tiny table gains too little by short ones."""
    evidence, is_counts = max(1.0, problem.evidence), problem.folds is not None
    rate = max(_RATES[0] * (evidence / _SMALL) ** 0.4, _RATES[0] * math.sqrt(_TINY / evidence))
    least = min(np.clip(math.sqrt(evidence) / 4, *_LEAST_CASES), len(problem.strata) / 10)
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
    problem: Problem
    cases: Cases
    growth: Growth
    base: Array
    seed: int
    workers: Workers

    def _scores(self, base: Array) -> Array:
        return np.repeat(base.astype(np.float32)[:, None], len(self.cases.targets), axis=1)

    def _booster(self, held: int = NONE) -> Booster:
        scores, threads = self._scores(self.base), self.workers.team.size
        return Booster(
            self.cases, self.problem.loss, self.growth, scores, self.seed, held=held, workers=threads
        )

    def _after(self, rounds: int) -> Booster:
        booster, workers = self._booster(), self.workers
        workers.progress.start("Boosting", rounds)
        with booster.helped_by(workers.team):
            for done in range(0, rounds, _STRIDE):
                booster.advance(min(_STRIDE, rounds - done), workers.team)
                workers.progress.advance(_STRIDE)
        return booster

    def for_rounds(self, rounds: int) -> Boosted:
        booster = self._after(rounds)
        return Boosted(self.base, booster.trees(rounds), None, booster.scores)

    def until_judged(self, held: int, rows: Array, weights: Array, most: int) -> Boosted:
        """One booster, whose trees are kept."""
        booster = self._booster(held)
        with booster.helped_by(self.workers.team):
            verdict = best_rounds(
                [Trial(booster, rows, weights)], self.problem.loss, self.growth.rate, most, self.workers
            )
        some = sampled_rows(len(rows))
        held_out = verdict.scores[0][:, some], weights[some]
        return Boosted(self.base, booster.trees(verdict.rounds), held_out)

    def by_folds(self, most: int) -> Boosted:
        """A booster for each fold finds the rounds, and then one learns from all the rows."""
        cases, loss, trials = self.cases, self.problem.loss, []
        for fold in range(FOLDS):
            scores, seed = self._scores(self.base), member_seed(self.seed, fold)
            booster = Booster(cases, loss, self.growth, scores, seed, held=fold, recording=False)
            rows = np.flatnonzero(cases.folds == fold)
            trials.append(Trial(booster, rows, cases.weights[rows]))
        verdict = best_rounds(trials, loss, self.growth.rate, most, self.workers)
        scores, weights = np.hstack(verdict.scores), np.concatenate([trial.weights for trial in trials])
        rows = np.concatenate([trial.rows for trial in trials])
        shift = loss.correction(scores, cases.targets[rows], weights)
        del trials, booster
        some, rounds = sampled_rows(len(weights)), min(most, round(_MORE_ROUNDS * verdict.rounds))
        final = self._after(rounds)
        own = final.scores[:, rows[some]]
        held_out = np.where(are_repeated(own), own, scores[:, some]) + shift[:, None], weights[some]
        return Boosted(self.base + shift, final.trees(rounds), held_out)


def boosted(problem: Problem, spec: BoostingSpec, seed: int, workers: Workers) -> Boosted:
    table, loss, learned, growth = problem.table, problem.loss, len(problem.strata), growth_for(spec, problem)
    most = _most_rounds(spec, growth, loss.outputs)
    expect_interpreting(learned * len(table.columns) * loss.outputs * _INTERPRETED_CELL * min(1, most / 500))
    cases = problem.cases(workers.team)
    fit = _Fit(problem, cases, growth, loss.start(problem.targets, problem.weights), seed, workers)
    if problem.judging is not None:
        return fit.until_judged(NONE, np.arange(learned, table.rows), problem.judging, most)
    if spec.n_estimators is not None:
        return fit.for_rounds(most)
    if problem.folds is not None or problem.evidence < _PLENTY:
        cases.folds[:] = problem.folded(seed)
        return fit.by_folds(most)
    share = min(_HELD_SHARE, _MOST_HELD / problem.evidence)
    rows = np.flatnonzero(np.random.default_rng(seed).random(learned, np.float32) < share)
    cases.folds[rows] = 1
    found = fit.until_judged(1, rows, problem.weights[rows], most)
    if spec.max_leaves is None and len(found.trees.sizes) / loss.outputs * growth.rate < _SHORT_FIT:
        leaves, rate = max(_LEAST_LEAVES, growth.leaves // 4), _or(spec.learning_rate, growth.rate / 2)
        gentler = replace(fit, growth=replace(growth, leaves=leaves, rate=rate))
        return gentler.until_judged(1, rows, problem.weights[rows], most)
    return found
