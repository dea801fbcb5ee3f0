"""A card for a number: its rules, and then amounts or factors of a few digits."""

import math
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.exact import Exact
from c45_polars.data.number_examples import NumberExamples
from c45_polars.learn.gradient.number_losses import engine_loss
from c45_polars.learn.numbers import Evidence, Standard, weighted_sum
from c45_polars.learn.rows import Part, Rows
from c45_polars.learn.scorecard.basis import Aim, Basis
from c45_polars.learn.scorecard.binning import BinnedCases, plain_targets
from c45_polars.learn.scorecard.card import Finding, Placed
from c45_polars.learn.scorecard.met import Met
from c45_polars.learn.scorecard.search import CardSpec
from c45_polars.learn.scorecard.smoothing import with_smoothed_numbers
from c45_polars.learn.workers import Workers
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.weights import TargetSums

_DIGITS = 3  # of an amount, or of a factor below 1. One from 1 up has one more.
_BASE_DIGITS = 5  # of a rate, so that the predicted total stays the actual one

Aimed = TypeVar("Aimed", Aim, BinnedCases)


def _decimals(value: float, digits: int) -> int:
    """The decimal places that leave it this many digits."""
    return digits - 1 - math.floor(math.log10(abs(value) or 1))


def _stated(weights: Array, task: Regression) -> Array:
    """The rules' weights on the link's scale, as those of round amounts or factors."""
    if not task.loss.power:
        return np.array([round(own, _decimals(own, _DIGITS)) for own in weights.tolist()])
    return np.log([round(own, _decimals(own, _DIGITS + (own >= 1))) for own in np.exp(weights).tolist()])


def _predicted(stated: Array, task: Regression, own: Met) -> Exact:
    """In all, by these weights of the rules and without the base."""
    sums, examples = np.einsum("cr,r->c", own.met[:, 1:], stated), own.examples
    return weighted_sum(np.exp(sums) * examples.exposures if task.loss.power else sums, examples.weights)


def _base(predicted: float, task: Regression) -> float:
    """With which the predicted total is the actual one."""
    if task.loss.power:
        rate = task.baseline * task.exposed / predicted
        return math.log(round(rate, _decimals(rate, _BASE_DIGITS)) if task.spread else rate)
    base = task.mean - predicted / task.cases
    return round(base, _decimals(task.spread, _DIGITS + 1)) if task.spread else base


def _rule_sums(task: Regression, own: Met) -> tuple[Array, ...]:
    """Weights, totals, and then exposures or squares about the mean."""
    examples, weights = own.examples, own.examples.weights
    third, bound = (
        (examples.exposures, task.exposed)
        if task.exposure
        else ((examples.values - task.mean) ** 2, task.cases * task.spread**2)
    )
    bounded = (
        (weights, task.cases),
        (weights * examples.values, task.exposed * (abs(task.mean) + task.spread)),
        (weights * third, bound),
    )
    return tuple(np.einsum("cr,c->r", own.met, own.summable(*pair)) for pair in bounded)


def _sums(cases: Rows[Met], task: Regression) -> TargetSums:
    weight, total, third = cases.summed(partial(_rule_sums, task))
    if task.exposure is not None:
        return TargetSums(weight, total, exposure=third)
    return TargetSums(
        weight, total, spread=np.sqrt((third / weight - (total / weight - task.mean) ** 2).clip(0))
    )


def _finished(placed: Placed, standard: Standard) -> Scorecard:
    task = standard.task
    stated = _stated(standard.unit * placed.fit.log_odds[0, 1:], task)
    base = _base(float(placed.cases.summed(partial(_predicted, stated, task))), task)
    scoring = (np.flatnonzero(stated) + 1).tolist()
    return placed.card(scoring, np.append(base, stated)[:, None], _sums(placed.cases, task).of)


def _with_dispersion(cases: Aimed, dispersion: float) -> Aimed:
    return replace(cases, targets=cases.targets._replace(numbers=cases.targets.numbers / [1, dispersion]))


def aim_at_numbers(standard: Standard, evidence: Evidence, part: Part[NumberExamples]) -> Aim:
    examples = part.examples
    numbers, precisions = (
        standard.targets(examples.values, examples.exposures),
        standard.precisions(examples.exposures),
    )
    weights = examples.weights / evidence.case_weight
    guide = evidence.guiding.guide(part.first, numbers, (weights * precisions).astype(np.float32))
    targets = plain_targets(guide.labels.astype(np.uint16))._replace(
        power=standard.task.loss.power, numbers=np.column_stack([numbers, precisions]).astype(np.float64)
    )
    return Aim(part, guide, targets, weights)


def card_of_amounts(
    basis: Basis, standard: Standard, spec: CardSpec, directions: Array, seed: int, workers: Workers
) -> Scorecard:
    finding, loss, rest = Finding.of(basis, seed, workers), engine_loss(standard.task.loss), basis.rest
    smoothed, dispersion = with_smoothed_numbers(finding.searched, basis.columns, loss, seed, workers)
    if rest is not None:
        rest = replace(rest, rows=rest.rows.mapped(partial(_with_dispersion, dispersion=dispersion)))
    basis = replace(basis, cases=_with_dispersion(basis.cases, dispersion), rest=rest)
    finding = replace(finding, basis=basis, scored=basis.cases).smoothed_as(
        _with_dispersion(smoothed, dispersion)
    )
    return _finished(finding.placed(spec, directions, 2), standard)
