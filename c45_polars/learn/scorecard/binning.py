"""The cases that rules are searched on: equal ones as one, and no more than the search needs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import SCATTER, Array
from c45_kernels.scorecard.bins import hash_cases, keep_allowed
from c45_kernels.scorecard.likelihood import CLASSES, Targets
from c45_polars.data.lowering import CodedTable
from c45_polars.data.sampling import quota_for
from c45_polars.learn.gradient.bins import (
    Binning,
    Column,
    category_binnings,
    category_tallies,
    in_order,
    ordered_column,
)
from c45_polars.learn.gradient.guide import Guide
from c45_polars.team import Team

_QUANTILES = 64  # of a number that has more values than this
_LEAST_SAMPLE = 24_000  # distinct cases; a table with no more than this is searched whole
_SAMPLED_SHARE = 0.05  # of a longer table
_MOST_RESIDUALS = 4_000_000  # cases times classes
_FINE_BITS = np.uint64(44)  # of a float64, below its first two or three digits
_HASHED_TOGETHER = 2**14  # cases, whose hashes stay in the cache


@dataclass(frozen=True)
class BinnedCases:
    bins: Array  # uint8 [columns, cases]
    targets: Targets
    weights: Array

    @property
    def labels(self) -> Array:
        return self.targets.labels

    @property
    def are_numbers(self) -> bool:
        return self.targets.power != CLASSES

    def targets_of(self, chosen: Array | slice) -> Targets:
        own = self.targets
        return own._replace(
            labels=own.labels[chosen],
            rows=own.rows[chosen] if own.trust else own.rows,
            numbers=own.numbers[chosen] if self.are_numbers else own.numbers,
        )

    def meeting(self, attribute: int, allowed: Array, cases: Array) -> Array:
        """Those of `cases` whose bin is allowed."""
        kept, allowed = np.empty(len(cases), np.uint32), allowed.copy()  # a read-only one would compile anew
        return kept[: keep_allowed(self.bins[attribute], allowed, cases, kept)]

    def all(self) -> Array:
        return np.arange(len(self.labels), dtype=np.uint32)


def plain_targets(labels: Array) -> Targets:
    return Targets(labels, 0.0, np.zeros((0, 1)), np.zeros(0, np.uint32), CLASSES, np.zeros((0, 2)))


def binned(
    table: CodedTable, guide: Guide, team: Team, settled: Mapping[int, list[tuple[Column, Array]]]
) -> tuple[Array, list[Column]]:
    """All the cases' bins, and what they stand for. Some attributes may have theirs `settled`."""

    def bin_attribute(index: int) -> list[tuple[Column, Array]]:
        codes, count = table.codes[index], int(table.value_counts[index])
        if index in settled:
            return settled[index]
        if table.attributes[index].is_cut:
            binnings = [Binning(ordered_column(index, guide.tallies(codes, count + 1), _QUANTILES))]
        else:
            tallies = category_tallies(index, codes, count, guide)
            binnings = category_binnings(index, count, tallies, list(guide.pooled_by))
        return [(own.column, own.bins(codes, guide)) for own in binnings]

    columns, bins = zip(*in_order(team.map(bin_attribute, range(len(table.codes)))), strict=True)
    return np.stack(bins), list(columns)


@dataclass(frozen=True)
class Distinct:
    """The distinct cases, in an order that follows from their contents, so that row order has no bearing."""

    cases: BinnedCases  # all of them
    order: Array  # of their rows
    starts: Array  # of each distinct case in that order
    weights: Array
    hashes: Array

    def chosen(self, which: Array | slice, weights: Array) -> BinnedCases:
        rows = self.order[self.starts[which]]
        return BinnedCases(self.cases.bins.take(rows, axis=1), self.cases.targets_of(rows), weights)

    def of_each_row(self) -> Array:
        places = np.empty(len(self.order), np.uint32)
        places[self.order] = np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(places)))
        return places


def distinct_cases(cases: BinnedCases, seed: int, team: Team) -> Distinct:
    hashes = cases.labels.astype(np.uint64) * np.uint64(2**40) + np.uint64(seed)
    bits = cases.targets.numbers.view(np.uint64).T if cases.are_numbers else ()
    for own in bits:
        hashes = (hashes ^ (own >> _FINE_BITS)) * np.uint64(SCATTER)
    team.map(
        lambda start: hash_cases(cases.bins, start, hashes[start : start + _HASHED_TOGETHER]),
        range(0, len(hashes), _HASHED_TOGETHER),
    )
    for own in bits:  # in the hash's low end, so that rounding in another unit cannot change the order
        hashes ^= ((hashes ^ own ^ (own >> np.uint64(32))) * np.uint64(SCATTER)) >> _FINE_BITS
    order = np.argsort(hashes)
    hashes = hashes[order]
    starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
    return Distinct(cases, order, starts, np.add.reduceat(cases.weights[order], starts), hashes[starts])


def search_budget(distinct: Distinct, outputs: int, share: float) -> int:
    """The most cases that rules are searched on. The cases are this `share` of the table's rows."""
    return min(
        max(_LEAST_SAMPLE, int(_SAMPLED_SHARE * len(distinct.starts) / share)), _MOST_RESIDUALS // outputs
    )


def sampling_noise(labels: Array, weights: Array, raised: Array, totals: Array) -> float:
    """How many times the variance of the residuals, sampling has made it. `totals` are each label's."""
    noise = 1 + np.bincount(labels, raised * (raised - weights), len(totals)) / np.where(totals, totals, 1)
    shares = totals / totals.sum()
    return float(np.average(noise, weights=shares * (1 - shares) ** 2 + np.finfo(np.float32).tiny))


def sampled(distinct: Distinct, classes: int, budget: int) -> BinnedCases:
    """A priority sample of each class or range, with weights scaled down to the evidence that it holds."""
    labels, weights = distinct.cases.labels[distinct.order[distinct.starts]], distinct.weights
    sizes, totals = np.bincount(labels, minlength=classes), np.bincount(labels, weights, classes)
    quota, bars = quota_for(sizes, budget), np.zeros(classes)
    priorities = weights / ((distinct.hashes + 1.0) / 2**64)
    for label in np.flatnonzero(sizes > quota):
        bars[label] = np.partition(priorities[labels == label], -quota - 1)[-quota - 1]
    kept = priorities > bars[labels]
    raised = np.maximum(weights[kept], bars[labels[kept]])
    return distinct.chosen(kept, raised / sampling_noise(labels[kept], weights[kept], raised, totals))
