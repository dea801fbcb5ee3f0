"""Searching for a small tree: two-way tests by gain, best first, with other tests tried near the root."""

import heapq
import math
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, NODE, Array, Record
from c45_kernels.tree.buffers import Cases
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.growing import score_root
from c45_polars.learn.tree.knapsack import Choice, Split, cheapest_within
from c45_polars.learn.tree.measures import Measure, bits_under, shares_of
from c45_polars.learn.tree.post_pruning import bits_of_test
from c45_polars.learn.tree.setup import Setup, set_up
from c45_polars.learn.tree.thresholds import set_thresholds

_OVERGROWTH = 1.5  # times the budget: a weak test may lead to a strong one
_TESTS_TRIED = 3  # at each node of the top levels
_TOP_LEVELS = 2
# Trying other tests takes several times as long, and gains little with more leaves or more data than this.
_MOST_LEAVES_FOR_TRYING = 32
_MOST_CELLS_FOR_TRYING = 2_000_000  # cases times attributes
_MOST_GROUPS = 16  # more categories are pooled first, which keeps grouping quick
_LEAST_BRANCH = 10  # cases, for a probability worth stating,
_LEAST_BRANCH_SHARE = 0.01  # or this share of a small table
_DIGITS = 6  # of bits that are compared, so that the order of a sum decides nothing


@dataclass(frozen=True)
class _Place:
    """A node, with what is needed to grow it."""

    choice: Choice
    cases: Cases
    depth: int
    room: int  # the most leaves that it can have
    bounds: tuple[float, float]  # on the probability of class 1, from monotonic tests above
    prices: Array  # of the attributes; one that is tested above has been paid for


@dataclass(frozen=True)
class _Step:
    """A test that a node could take."""

    worth: float
    place: _Place
    split: Split
    children: list[_Place]


def _for_searching(setup: Setup, weight: float) -> Setup:
    spec = replace(setup.spec, criterion="gain", most_groups=min(setup.spec.most_groups, _MOST_GROUPS))
    if spec.categorical_split == "multiway" and not spec.always_multiway:
        spec = replace(spec, categorical_split="subset")
    if spec.for_probabilities:  # the measure charges for cuts and groupings itself
        least = max(spec.min_cases, min(_LEAST_BRANCH, _LEAST_BRANCH_SHARE * weight))
        spec = replace(spec, threshold_penalty=False, charge_groupings=False, min_cases=least)
    return set_up(setup.table, spec, setup.workers)


def _within(counts: Array, low: Array | float, high: Array | float) -> Array:
    """The class shares, with the second of two kept within bounds."""
    shares = shares_of(counts)
    if shares.shape[-1] == 2:
        shares[..., 1] = shares[..., 1].clip(low, high)
        shares[..., 0] = 1 - shares[..., 1]
    return shares


class _Search:
    def __init__(self, measure: Measure, weight: float, eagerness: float) -> None:
        self.measure, self.setup, self.eagerness = measure, _for_searching(measure.setup, weight), eagerness
        self.table, self.spec = self.setup.table, self.setup.spec
        self.value_counts = self.table.value_counts
        self.directions = self.spec.directions or (0,) * len(self.value_counts)

    def class_weights(self, cases: Cases) -> Array:
        return np.bincount(self.table.labels.take(cases.rows), cases.weights, self.table.class_count)

    def _divided(self, cases: Cases, column: int, offer: Record, groups: Array) -> dict[int, Cases]:
        """The cases of each outcome that has any, still in the order of their rows."""
        outcomes = codes = self.table.codes[column].take(cases.rows)
        if offer.kind in (CUT, KNOWN):
            outcomes = (codes > 0).astype(np.int8) + (codes > offer.cut)
        elif offer.kind == GROUPS:
            outcome_of = np.full(self.value_counts[column] + 1, offer.rest)
            outcome_of[0], outcome_of[groups[:, 0]] = 0, groups[:, 1]
            outcomes = outcome_of[codes]
        weights = np.bincount(outcomes, cases.weights)
        present = np.flatnonzero(weights).tolist()
        if self.spec.missing == "branch" or not weights[0]:
            return {outcome: cases.only(np.flatnonzero(outcomes == outcome)) for outcome in present}
        parts = {}
        for outcome in present[1:]:
            own = np.flatnonzero((outcomes == outcome) | (outcomes == 0))
            share = np.where(outcomes[own] == 0, weights[outcome] / weights[1:].sum(), 1)
            parts[outcome] = Cases(cases.rows[own], cases.weights[own] * share)
        return parts

    def _worth(self, place: _Place, column: int, gained: float, price: float) -> float:
        """Of a test that gains so many bits."""
        if self.spec.attribute_costs is not None:
            weight = place.choice.counts.sum()
            gained = weight * (2 ** (gained / weight) - 1) / place.prices[column]
        worth = float(gained - price)
        if self.directions[column] and worth > 0:
            worth *= self.eagerness
        return round(worth, _DIGITS)

    def _step(self, place: _Place, column: int, offer: Record, groups: Array, price: float) -> _Step | None:
        """None if the test goes against a monotonic constraint."""
        parts = self._divided(place.cases, column, offer, groups)
        counts = np.array([self.class_weights(part) for part in parts.values()])
        shares, bounds = _within(counts, *place.bounds), [place.bounds] * len(parts)
        if offer.kind == CUT and self.directions[column]:
            lower, higher = (-2, -1)[:: self.directions[column]]  # an unknown branch comes before these
            if round(shares[higher, 1] - shares[lower, 1], 9) <= 0:
                return None
            middle = (shares[lower, 1] + shares[higher, 1]) / 2
            bounds[lower], bounds[higher] = (place.bounds[0], middle), (middle, place.bounds[1])
        gained = offer.gain * place.choice.counts.sum()
        if place.bounds != (0, 1):
            before = bits_under(place.choice.counts, _within(place.choice.counts, *place.bounds))
            gained = min(gained, before - bits_under(counts, shares).sum())

        test, prices = np.zeros(1, NODE), place.prices.copy()
        test["kind"], test["attribute"], test["rest"] = offer.kind, column, offer.rest
        test["cut"], test["above"], prices[column] = offer.cut, offer.above, 1
        choices = list(map(Choice, counts, parts, self.measure.of_leaves(counts, shares)))
        children = [
            _Place(choice, cases, place.depth + 1, place.room - len(parts) + 1, own, prices)
            for choice, cases, own in zip(choices, parts.values(), bounds, strict=True)
        ]
        split = Split(test, groups, price, choices)
        return _Step(self._worth(place, column, gained, price), place, split, children)

    def best_steps(self, place: _Place, wanted: int) -> list[_Step]:
        """The best few tests, each of another attribute."""
        if place.room < 2 or place.depth == self.spec.max_depth:
            return []
        if (grower := score_root(self.setup, place.cases)) is None:
            return []
        offers, weight = grower.tally.offers, place.choice.counts.sum()
        grouped = np.where(offers["kind"] == GROUPS, offers["grouped"], 0)
        prices = np.zeros(len(offers))
        if self.spec.for_probabilities:
            prices = self.measure.price * bits_of_test(
                offers["kind"],
                offers["branches"],
                grouped,
                np.minimum(self.value_counts, weight),
                len(offers),
            )
        columns = np.flatnonzero((offers["kind"] != LEAF) & (offers["branches"] <= place.room)).tolist()
        gains = offers["gain"] * weight
        hopes = {column: self._worth(place, column, gains[column], prices[column]) for column in columns}
        steps: list[_Step] = []
        for column in sorted(columns, key=lambda column: -hopes[column]):
            if len(steps) == wanted and hopes[column] <= steps[-1].worth:  # bounds can only lower a worth
                break
            offer = offers[column]
            groups = grower.tally.groupings[offer.first_grouped :][: grouped[column]]
            if step := self._step(place, column, offer, groups.copy(), prices[column]):
                steps = sorted([*steps, step], key=lambda step: -step.worth)[:wanted]
        return steps

    def grow(self, first: _Step, most: int, least: float, tried: int) -> tuple[list[_Step], float]:
        """Take `first`, then the best steps below it: `most` in all, while they are worth `least`.

        Returns the other steps that the top levels could take, and the lowest worth of those taken.
        """
        serial, others, lowest = count(1), list[_Step](), math.inf
        waiting = [(-first.worth, 0, first)]
        while waiting and most:
            step, most = heapq.heappop(waiting)[2], most - 1
            step.place.choice.splits.append(step.split)
            lowest = min(lowest, step.worth)
            for child in step.children if most else []:
                steps = self.best_steps(child, tried if child.depth < _TOP_LEVELS else 1)
                others += steps[1:]
                if steps and steps[0].worth >= least:
                    heapq.heappush(waiting, (-steps[0].worth, next(serial), steps[0]))
        return others, lowest


def search_widely(measure: Measure, cases: Cases, most: int, eagerness: float = 1.0) -> Draft:
    """The best tree found of at most `most` leaves. Monotonic tests are worth `eagerness` times."""
    weight = float(cases.weights.sum())
    search = _Search(measure, weight, eagerness)
    setup, counts = search.setup, search.class_weights(cases)[None]
    root = Choice(counts[0], 0, measure.of_leaves(counts, shares_of(counts))[0])
    is_small = most <= _MOST_LEAVES_FOR_TRYING and weight * len(setup.prices) <= _MOST_CELLS_FOR_TRYING
    tried = _TESTS_TRIED if is_small and setup.spec.attribute_costs is None else 1

    if steps := search.best_steps(_Place(root, cases, 0, most, (0, 1), setup.prices), tried):
        tests = int(_OVERGROWTH * (most - 1))
        others, lowest = search.grow(steps[0], tests, -math.inf, tried)
        others += steps[1:]
        while others:  # a test that the first tree had no room for is unlikely to find room in another
            step = others.pop()
            others += search.grow(step, tests - step.place.depth, max(lowest, 0), tried)[0]
    draft = cheapest_within(root, most, np.empty(0, object))
    return replace(draft, thresholds=set_thresholds(setup, draft.nodes))
