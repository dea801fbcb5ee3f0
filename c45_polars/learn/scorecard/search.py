"""The search for the next rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from c45_kernels.layout import TIE, Array
from c45_kernels.scorecard.conditions import PARENT
from c45_kernels.scorecard.likelihood import add_overlaps
from c45_polars.learn.scorecard.binning import BinnedCases
from c45_polars.learn.scorecard.conditions import BinCondition, ConditionFinder, summed
from c45_polars.learn.scorecard.regression import Fit, Regression
from c45_polars.team import Team

_BEAM = (6, 3)  # rules of one condition, and of more, that are narrowed further
_OFFERS = 8  # that one parent makes
_SHORTLIST = 30  # rules that are scored again, allowing for those in the model
_INTERACTION = 0.5  # log likelihood that each further condition must gain, besides its own price
_WIDE_RULE = 0.02  # for covering everything: of a rule and its opposite, state the exception
_PER_OUTPUT = 0.25  # log likelihood that a rule must gain for each further free weight

Rule = tuple[BinCondition, ...]  # in order, so that equal rules are equal tuples


@dataclass(frozen=True, kw_only=True)
class CardSpec:
    """Every choice that shapes a scorecard."""

    max_rules: int = 24
    max_conditions: int = 3
    min_cases: float = 20  # that each rule covers


def price_of(rule: Rule) -> float:
    return sum(condition.price for condition in rule) + _INTERACTION * (len(rule) - 1)


def sign_of(rule: Rule) -> int:
    return next((condition.sign for condition in rule if condition.sign), 0)


def covered(cases: BinnedCases, rule: Rule, among: Array) -> Array:
    for condition in rule:
        among = cases.meeting(condition.attribute, condition.mask, among)
    return among


@dataclass(frozen=True)
class Offer:
    rule: Rule
    worth: float  # the log likelihood that it would gain, less its price
    log_odds: Array | None = None  # [outputs, rules + 1]: about what all the weights would be with it


def _best_first(offers: Sequence[Offer]) -> list[Offer]:
    distinct = {offer.rule: offer for offer in offers}
    return sorted(distinct.values(), key=lambda offer: (-round(offer.worth, 6), len(offer.rule), offer.rule))


def _best_for_length(offers: Sequence[Offer]) -> list[Offer]:
    """A longer rule must be worth more, or two plain effects would be taken for their interaction."""

    def for_length(offer: Offer) -> float:
        return round(min(offer.worth, offer.worth / math.sqrt(len(offer.rule))), 6)

    return sorted(_best_first(offers), key=for_length, reverse=True)


def _narrowed(rule: Rule, condition: BinCondition) -> Rule:
    """Without the conditions that the new one implies."""
    kept = [c for c in rule if c.attribute != condition.attribute or (condition.mask > c.mask).any()]
    return tuple(sorted([*kept, condition]))


def _are_restatements(overlaps: Array, fit: Fit) -> Array:
    """Which new rules cover the same cases as one in the model, or just the others.

    `overlaps` [new rules, rules] is the first output's curvature over the cases that meet both.
    """
    everything = fit.residuals[:, 0, 1].sum()
    new, old = overlaps[:, :1], np.append(everything, fit.hessian[0, 0, 1:])
    differing = (new + old - 2 * overlaps) / everything  # the share that meets one but not the other
    return np.asarray(((differing < TIE) | (differing > 1 - TIE)).any(axis=1))


class Search:
    def __init__(self, cases: BinnedCases, attributes: Array, spec: CardSpec, team: Team) -> None:
        self.cases, self.attributes, self.spec, self.team = cases, attributes, spec, team
        self.everyone, self.columns = cases.all(), np.arange(len(attributes))

    def cover(self, rule: Rule) -> Array:
        return covered(self.cases, rule, self.everyone)

    def _narrowings(
        self, finder: ConditionFinder, ridge: float, model: Sequence[Rule], rule: Rule
    ) -> list[Offer]:
        """The best rules that have one more condition than this one."""
        parent = np.array([(sign_of(rule), rule in model, self.spec.min_cases, ridge)], PARENT)
        offers = []
        for worth, condition in finder.best(parent, self.cover(rule), self.columns, _OFFERS):
            narrowed = _narrowed(rule, condition)
            offers.append(Offer(narrowed, worth + condition.price - price_of(narrowed)))
        return offers

    def _rescored(self, regression: Regression, fit: Fit, offers: Sequence[Offer]) -> list[Offer]:
        """With what each would gain if all the weights were fitted again."""
        outputs, rules = fit.log_odds.shape
        slopes, overlaps = np.zeros((len(offers), outputs)), np.zeros((len(offers), outputs, rules))

        def overlap(index: int) -> None:
            cases = self.cover(offers[index].rule)
            add_overlaps(regression.met, fit.residuals, cases, slopes[index], overlaps[index])

        self.team.map(overlap, range(len(offers)))
        absorbed = np.einsum("ors,nos->nor", fit.covariance, overlaps)  # by the other rules' weights
        slopes -= np.einsum("nor,or->no", absorbed, fit.gradient)
        curvatures = overlaps[:, :, 0] - np.einsum("nor,nor->no", absorbed, overlaps)
        steps = slopes / (curvatures.clip(0) + regression.ridge) * fit.coupling
        gains = (steps * slopes).sum(axis=1) / 2
        gains -= _WIDE_RULE * overlaps[:, 0, 0] / fit.hessian[0, 0, 0]
        gains[_are_restatements(overlaps[:, 0], fit)] = 0
        rescored = []
        for offer, gain, step, shift in zip(offers, gains, steps, absorbed, strict=True):
            if sign_of(offer.rule) * step[0] >= 0 and gain > TIE:
                log_odds = np.column_stack([fit.log_odds - shift * step[:, None], step])
                rescored.append(Offer(offer.rule, gain - cost_of(offer.rule, outputs), log_odds))
        return rescored

    def best_rule(
        self,
        regression: Regression,
        fit: Fit,
        model: Sequence[Rule],
        parents: Sequence[Rule],
        beam: bool,
    ) -> Offer | None:
        """The best of the rules that narrow `parents` by a condition or, with `beam`, by several."""
        finder = ConditionFinder(self.cases, self.attributes, fit.residuals, summed(fit.residuals), self.team)
        narrowings = partial(self._narrowings, finder, regression.ridge, model)
        offers: list[Offer] = []
        tried: set[Rule] = set()
        for depth in range(self.spec.max_conditions if beam else 1):
            parents = [rule for rule in parents if len(rule) < self.spec.max_conditions and rule not in tried]
            tried.update(parents)
            found = _best_first([offer for own in self.team.map(narrowings, parents) for offer in own])
            offers += found
            parents = [offer.rule for offer in found[: _BEAM[min(depth, len(_BEAM) - 1)]]]
        new = [offer for offer in offers if offer.rule not in model]
        order = _best_for_length if beam else _best_first
        return next(iter(order(self._rescored(regression, fit, order(new)[:_SHORTLIST]))), None)


def cost_of(rule: Rule, outputs: int) -> float:
    """The log likelihood that it must gain."""
    return price_of(rule) + _PER_OUTPUT * max(0, outputs - 2)
