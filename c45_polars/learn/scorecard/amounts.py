"""A card for a number: its rules, and then amounts or factors of a few digits."""

import math
from dataclasses import replace

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.lowering import CodedTable
from c45_polars.data.number_examples import NumberExamples
from c45_polars.data.trends import check_slopes
from c45_polars.learn.gradient.bins import number_guide
from c45_polars.learn.gradient.number_losses import engine_loss
from c45_polars.learn.numbers import Standard, weighted_sum
from c45_polars.learn.scorecard.binning import BinnedCases, binned, plain_targets
from c45_polars.learn.scorecard.card import Finding, Placed
from c45_polars.learn.scorecard.search import CardSpec
from c45_polars.learn.scorecard.smoothing import with_smoothed_numbers
from c45_polars.learn.workers import Workers
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.weights import TargetSums

_DIGITS = 3  # of an amount, or of a factor below 1. One from 1 up has one more.
_BASE_DIGITS = 5  # of a rate, so that the predicted total stays the actual one


def _decimals(value: float, digits: int) -> int:
    """The decimal places that leave it this many digits."""
    return digits - 1 - math.floor(math.log10(abs(value) or 1))


def _stated(weights: Array, task: Regression) -> Array:
    """The rules' weights on the link's scale, as those of round amounts or factors."""
    if not task.loss.power:
        return np.array([round(own, _decimals(own, _DIGITS)) for own in weights.tolist()])
    return np.log([round(own, _decimals(own, _DIGITS + (own >= 1))) for own in np.exp(weights).tolist()])


def _base(sums: Array, examples: NumberExamples, task: Regression) -> float:
    """With which the predicted total is the actual one, given each case's sum over its rules."""
    if task.loss.power:
        rate = (
            task.baseline * task.exposed / weighted_sum(np.exp(sums) * examples.exposures, examples.weights)
        )
        return math.log(round(rate, _decimals(rate, _BASE_DIGITS)) if task.spread else rate)
    base = task.mean - weighted_sum(sums, examples.weights) / task.cases
    return round(base, _decimals(task.spread, _DIGITS + 1)) if task.spread else base


def _sums(met: Array, examples: NumberExamples, task: Regression) -> TargetSums:
    def summed(values: Array) -> Array:
        return np.asarray(np.einsum("cr,c->r", met, values))

    weights = np.ascontiguousarray(examples.weights)
    weight, total = summed(weights), summed(weights * examples.values)
    if task.exposure is not None:
        return TargetSums(weight, total, exposure=summed(weights * examples.exposures))
    variance = (
        summed(weights * (examples.values - task.mean) ** 2) / weight - (total / weight - task.mean) ** 2
    )
    return TargetSums(weight, total, spread=np.sqrt(variance.clip(0)))


def _finished(placed: Placed, examples: NumberExamples, standard: Standard) -> Scorecard:
    stated = _stated(standard.unit * placed.fit.log_odds[0, 1:], standard.task)
    base = _base(np.einsum("cr,r->c", placed.met[:, 1:], stated), examples, standard.task)
    scoring, sums = (np.flatnonzero(stated) + 1).tolist(), _sums(placed.met, examples, standard.task)
    return placed.card(scoring, np.append(base, stated)[:, None], sums.of)


def _with_dispersion(cases: BinnedCases, dispersion: float) -> BinnedCases:
    return replace(cases, targets=cases.targets._replace(numbers=cases.targets.numbers / [1, dispersion]))


def card_of_amounts(
    table: CodedTable,
    examples: NumberExamples,
    standard: Standard,
    case_weight: float,
    spec: CardSpec,
    directions: Array,
    seed: int,
    workers: Workers,
) -> Scorecard:
    """`case_weight` is the weight that is as much evidence as one plain case."""
    loss, weights = standard.task.loss, examples.weights / case_weight
    numbers, precisions = (
        standard.targets(examples.values, examples.exposures),
        standard.precisions(examples.exposures),
    )
    guide = number_guide(numbers, (weights * precisions).astype(np.float32), True, seed)
    check_slopes(examples, numbers, guide.weights, table.codes, directions)
    bins, columns = binned(table, guide, workers.team)
    targets = plain_targets(guide.labels.astype(np.uint16))._replace(
        power=loss.power, numbers=np.column_stack([numbers, precisions]).astype(np.float64)
    )
    finding = Finding.of(
        table, BinnedCases(bins, targets, weights), columns, guide.label_count, seed, workers
    )
    smoothed, dispersion = with_smoothed_numbers(finding.searched, columns, engine_loss(loss), seed, workers)
    cases = _with_dispersion(finding.cases, dispersion)
    finding = replace(finding, cases=cases, scored=cases).smoothed_as(_with_dispersion(smoothed, dispersion))
    return _finished(finding.placed(spec, directions, 2), examples, standard)
