"""Which rules a scorecard has: added one by one, then dropped and exchanged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from c45_kernels.layout import Array
from c45_polars.learn.scorecard.regression import Fit, Regression, base_log_odds
from c45_polars.learn.scorecard.search import Offer, Rule, Search, cost_of, sign_of
from c45_polars.progress import Progress

_RIDGE = 10.0  # draws each weight towards 0, as strongly as 40 cases of even odds would
_LEAST_SHARE = 0.001  # of all that the card explains; a rule that adds less is not worth reading
_TOLERANCE = 0.05  # log likelihood that is not worth another Newton step
_LEAST_IMPROVEMENT = 0.1  # for which a rule is exchanged
_SLIVER = 0.15  # of a rule's cases; a condition that decides for fewer may well follow noise
_LEAST_FOR_SLIVER = 3.0  # log likelihood that such a condition must gain, besides its price
_FAR_OFF = 10.0  # times what a rule had to gain: if it gains this much, its estimate was no guide


@dataclass(frozen=True)
class Card:
    """Rules with their weights fitted. Rule i is column i + 1 of the regression, after the base."""

    rules: list[Rule]
    regression: Regression
    fit: Fit

    def costs(self) -> Array:
        return np.array([cost_of(rule, len(self.fit.log_odds)) for rule in self.rules])

    @property
    def objective(self) -> float:
        return self.fit.loss + float(self.costs().sum())

    def worths(self) -> Array:
        return np.asarray(self.fit.losses_without()[1:] - self.costs()).round(6)

    def plus(self, offer: Offer, cases: Array) -> "Card":
        assert offer.log_odds is not None
        old = self.regression
        met = np.zeros((len(old.met), len(self.rules) + 2), np.uint8)
        met[:, :-1], met[cases, -1] = old.met, 1
        regression = replace(old, met=met, signs=np.append(old.signs, sign_of(offer.rule)))
        return Card([*self.rules, offer.rule], regression, regression.fitted(offer.log_odds, _TOLERANCE))

    def with_rule(self, index: int, rule: Rule, cases: Array) -> "Card":
        """In place of one that covers much the same cases."""
        met, signs, rules = self.regression.met.copy(), self.regression.signs.copy(), list(self.rules)
        met[:, index + 1] = 0
        met[cases, index + 1], signs[index + 1], rules[index] = 1, sign_of(rule), rule
        regression = replace(self.regression, met=met, signs=signs)
        return Card(rules, regression, regression.fitted(self.fit.log_odds, _TOLERANCE))

    def minus(self, index: int) -> "Card":
        old, column = self.regression, index + 1
        regression = replace(old, met=np.delete(old.met, column, axis=1), signs=np.delete(old.signs, column))
        fit = regression.fitted(self.fit.log_odds_without(column), _TOLERANCE)
        return Card(self.rules[:index] + self.rules[index + 1 :], regression, fit)


def _base_alone(search: Search, classes: int) -> Card:
    cases = search.cases
    start = base_log_odds(cases, classes)
    regression = Regression(
        cases, np.ones((len(cases.labels), 1), np.uint8), np.zeros(1), _RIDGE, search.team
    )
    return Card([], regression, regression.fitted(start[:, None], _TOLERANCE))


def _without_weakest(card: Card, least: float) -> Card | None:
    """Without the rule that is worth least, if that is under `least`.

    Worths are estimated from the curvature, which vanishes where a rule parts many cases without error.
    So each is checked against the loss that dropping the rule really brings.
    """
    worths, costs = card.worths(), card.costs()
    for index in np.argsort(worths, kind="stable")[: np.count_nonzero(worths < least)]:
        smaller = card.minus(int(index))
        if smaller.fit.loss - card.fit.loss < _FAR_OFF * (least + costs[index]):
            return smaller
    return None


def _cut_back(card: Card, most: int) -> Card:
    """Drop the rule that is worth least, while there are too many or it does not pay its way."""
    while len(card.rules) > most:
        card = card.minus(int(card.worths().argmin()))
    while smaller := _without_weakest(card, 0):
        card = smaller
    return card


def _grown(card: Card, search: Search, progress: Progress, beam: bool = True) -> Card:
    """Add the best rule while that helps. Once the card is full, it takes the place of the least useful."""
    most = search.spec.max_rules
    for _ in range(most):
        offer = search.best_rule(card.regression, card.fit, card.rules, [()], beam)
        if offer is None or offer.worth <= 0:
            break
        larger = _cut_back(card.plus(offer, search.cover(offer.rule)), most)
        if larger.objective > card.objective - _LEAST_IMPROVEMENT:
            break
        card = larger
        progress.advance(1)
    return card


def _exchanged(card: Card, search: Search, progress: Progress) -> Card:
    """Give each rule in turn the best condition in place of one of its own, or one more."""
    for rule in card.rules:
        rest = card.minus(card.rules.index(rule))
        parents = [rule, *combinations(rule, len(rule) - 1)]
        offer = search.best_rule(rest.regression, rest.fit, rest.rules, parents, beam=False)
        if offer is not None and offer.rule != rule:
            other = rest.plus(offer, search.cover(offer.rule))
            if other.objective < card.objective - _LEAST_IMPROVEMENT:
                card = other
        progress.advance(1)
    return card


def _improved(card: Card, search: Search, progress: Progress) -> Card:
    card = _exchanged(_grown(card, search, progress), search, progress)
    return _grown(_cut_back(card, search.spec.max_rules), search, progress)


def _simpler_rules(rule: Rule, attributes: Array) -> Iterator[Rule]:
    """Without one condition, or with a cut reduced to whether the value is known."""
    for place, condition in enumerate(rule):
        before, after = rule[:place], rule[place + 1 :]
        if before or after:
            yield before + after
        if attributes[condition.attribute]["ordered"]:
            mask = np.zeros_like(condition.mask)
            mask[0] = condition.mask[0]  # the bin of unknown values
            mask[1 : attributes[condition.attribute]["bins"] + 1] = not mask[0]
            if (mask != condition.mask).any():
                yield tuple(sorted([*before, replace(condition, allowed=mask.tobytes(), sign=0), *after]))


def _simplified(card: Card, index: int, search: Search) -> Card | None:
    """With a simpler form of one rule, if that covers and explains nearly the same."""
    size = card.regression.met[:, index + 1].sum()
    for rule in _simpler_rules(card.rules[index], search.attributes):
        cases = search.cover(rule)
        if rule not in card.rules and abs(len(cases) / size - 1) <= _SLIVER:
            other = card.with_rule(index, rule, cases)
            if other.objective < card.objective + _LEAST_FOR_SLIVER:
                return other
    return None


def _without_slivers(card: Card, search: Search) -> Card:
    index = 0
    while index < len(card.rules):
        simpler = _simplified(card, index, search)
        if simpler is None:
            index += 1
        else:
            card = simpler
    return card


def select_rules(search: Search, classes: int, smoothed: bool, sampled: bool, progress: Progress) -> Card:
    """With `smoothed` targets, a second search starts from single conditions, and the better card wins.

    A sample is noisier than the table, so there the conditions that only trim a sliver are dropped.
    """
    base = _base_alone(search, classes)
    progress.start("Finding rules", (5 if smoothed else 2) * search.spec.max_rules)
    card = _improved(base, search, progress)
    if smoothed and card.rules and search.spec.max_conditions > 1:
        other = _improved(_grown(base, search, progress, beam=False), search, progress)
        if other.objective < card.objective - _LEAST_IMPROVEMENT:
            card = other
    if sampled:
        card = _without_slivers(card, search)
    while smaller := _without_weakest(card, _LEAST_SHARE * (base.objective - card.objective)):
        card = smaller
    return card
