"""Searching, class by class, for the rules of least description length."""

from collections.abc import Callable
from functools import partial

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.rules.covers import Covers
from c45_kernels.rules.description_length import TOTALS, Subset, toggle
from c45_polars.learn.rules.bitsets import Bitsets, of_class
from c45_polars.learn.rules.candidates import Candidates

_EXHAUSTIVE = 10  # up to this many rules, every subset is tried
_STARTS = 11  # with more, the search climbs from random subsets of 0%, 10%, ... 100% of them
_ONE_AT_A_TIME = 300  # with more rules, a step also takes the moves that are nearly as good as the best
_NEARLY = 0.5
_LEAST_SAVING = 1e-6  # bits


class _Search:
    def __init__(self, bitsets: Bitsets, covers: Covers, bits: Array, label: int, others: Array) -> None:
        totals = np.zeros(1, TOTALS)
        totals[0].cases, totals[0].of_class = bitsets.totals.sum(), bitsets.totals[label]
        times = np.zeros((bitsets.words, len(bits).bit_length()), np.uint64)
        met = np.zeros((2, bitsets.words), np.uint64)
        met[0] = ~met[0]  # no case meets a rule yet
        self.subset = Subset(
            totals, np.zeros(len(bits), np.bool_), times, met, bits, others, bitsets.kernel_weights
        )
        self.covers, self.team = covers, bitsets.workers.team

    def toggle(self, rules: Array, least_saving: float = -np.inf) -> Array:
        self.team.check()
        savings = np.empty(len(rules))
        toggle(self.covers, self.subset, rules, least_saving, savings)
        return savings

    def try_all(self) -> tuple[float, Array]:
        """In Gray code, each subset is one move from the last."""
        steps = np.arange(2 ** len(self.subset.chosen))
        saved = np.cumsum([0, *self.toggle(np.log2(steps[1:] & -steps[1:]).astype(np.int64))])
        subsets = steps ^ (steps >> 1)
        best = subsets[saved >= saved.max() - _LEAST_SAVING].min()
        return 0.0, (best >> np.arange(len(self.subset.chosen))) & 1 > 0

    def climb(self, start: Array) -> tuple[float, Array]:
        climb(self.toggle, len(self.subset.chosen), start)
        return self.subset.totals[0].length, self.subset.chosen


def climb(toggle: Callable[[Array, float], Array], count: int, start: Array) -> None:
    """From the rules `start`, add or drop the rule that saves most, until none saves anything."""
    every = np.arange(count)
    toggle(start, -np.inf)
    while (savings := toggle(every, np.inf).round(7)).max(initial=0) > _LEAST_SAVING:
        least = max(savings.max() * _NEARLY, _LEAST_SAVING)
        good = np.flatnonzero(savings >= least)
        moves = good[np.argsort(-savings[good], kind="stable")]
        toggle(moves[:1] if count <= _ONE_AT_A_TIME else moves, least * _NEARLY)


def _climb_from(new_search: Callable[[], _Search], start: Array) -> tuple[float, Array]:
    return new_search().climb(start)


def select_rules(bitsets: Bitsets, candidates: Candidates, random_state: int | None) -> Array:
    """The chosen candidates."""
    workers, rng = bitsets.workers, np.random.default_rng(random_state)
    chosen = np.zeros(len(candidates.labels), np.bool_)
    workers.progress.start("Selecting rules", len(chosen))
    for label in np.unique(candidates.labels).tolist():
        own = np.flatnonzero(candidates.labels == label)
        covers = candidates.covers._replace(
            starts=candidates.covers.starts[own], ends=candidates.covers.ends[own]
        )
        others = ~bitsets.build([of_class(label)])[0][0]
        search = partial(_Search, bitsets, covers, candidates.bits[own], label, others)
        if len(own) <= _EXHAUSTIVE:
            found = [search().try_all()]
        else:
            subsets = [
                rng.permutation(len(own))[: round(share * len(own))] for share in np.linspace(0, 1, _STARTS)
            ]
            found = workers.team.map(partial(_climb_from, search), subsets)
        chosen[own] = min(found, key=lambda result: round(result[0], 6))[1]
        workers.progress.advance(len(own))
    return np.flatnonzero(chosen)
