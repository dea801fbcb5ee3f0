"""The cases that a card's rules are found on: all of a table's, or a sample of a long one.

Either way, the rules' weights and counts come from all the cases.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from c45_kernels.gradient.layout import MOST_BINS
from c45_kernels.layout import Array
from c45_kernels.scorecard.likelihood import Targets
from c45_polars.data.columns import recode
from c45_polars.data.exact import Exact
from c45_polars.data.examples import Examples
from c45_polars.data.lowering import CodedTable, lower_columns, warn_of_sampled_identifiers
from c45_polars.data.recoding import codes_among
from c45_polars.data.sampling import quota_for
from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.bins import Binning, Column, in_order
from c45_polars.learn.gradient.coders import Coder
from c45_polars.learn.gradient.guide import Guide
from c45_polars.learn.holdout import chances
from c45_polars.learn.rows import Part, Rows, gathered, joined, piece_of
from c45_polars.learn.scorecard.binning import BinnedCases, binned, sampling_noise
from c45_polars.learn.scorecard.cuts import with_given_cuts
from c45_polars.team import Team

BASIS_ROWS = 2**17


@dataclass(frozen=True)
class Aim:
    """Some rows, with what a card is fitted to."""

    part: Part[Any]
    guide: Guide
    targets: Targets
    weights: Array  # float64, in cases


@dataclass(frozen=True)
class Rest:
    """The whole table, of which a sample has been drawn."""

    rows: Rows[Aim]
    pools: Mapping[int, Binning]  # by column
    noise: float  # the sample's weights add up to the table's, divided by this


@dataclass(frozen=True)
class Basis:
    examples: Any
    table: CodedTable
    columns: list[Column]
    cases: BinnedCases
    label_count: int
    rest: Rest | None = None

    @property
    def share(self) -> float:
        """Of the table's rows."""
        return 1.0 if self.rest is None else len(self.cases.labels) / self.rest.rows.count


Check = Callable[[Any, CodedTable], None]  # warns of what some examples and their codes show
Cuts = Mapping[str, Sequence[Any]]


def _basis(
    aim: Aim, table: CodedTable, labels: int, cuts: Cuts, settled: Mapping[int, list[tuple[Column, Array]]]
) -> Basis:
    table = with_given_cuts(table, cuts)
    bins, columns = binned(table, aim.guide, aim.part.team, settled)
    return Basis(aim.part.examples, table, columns, BinnedCases(bins, aim.targets, aim.weights), labels)


def _census(
    coders: Sequence[Coder], labels: int, aim: Aim
) -> tuple[Array, Exact, tuple[Any, ...], list[list[int]]]:
    """Each label's rows and weight; the tallies for pools, and the outputs that get those."""
    examples, own = aim.part.examples, aim.targets.labels
    tallies = tuple(
        coder.tallies(coder.codes(examples.column(coder.attribute.name)), aim.guide) for coder in coders
    )
    return (
        np.bincount(own, minlength=labels),
        Exact.of(aim.weights, own, labels),
        tallies,
        [list(aim.guide.pooled_by)],
    )


def _drawn(
    rates: Array, pooled: Sequence[tuple[Coder, list[Binning]]], aim: Aim
) -> list[tuple[Examples, list[Array]]]:
    """A row's chance is its weight times its label's rate. With each come its chance, label and bins."""
    part, labels = aim.part, aim.targets.labels
    odds = np.minimum(1, aim.weights * rates[labels])
    rows = np.flatnonzero(chances(part.first, len(part), aim.guide.seed + 3) < odds)
    fields = [odds[rows], labels[rows], aim.weights[rows]]
    for coder, binnings in pooled:
        codes = coder.codes(part.examples.columns[coder.index])
        fields += [own.bins(codes, aim.guide)[rows] for own in binnings]
    return [(piece_of(part.examples, rows), fields)]


def _lowered(sample: Examples, attributes: list[Attribute], team: Team) -> CodedTable:
    """With the whole table's categories."""
    table, _ = lower_columns(replace(sample, keep_identifiers=True), team)
    for codes, own, whole in zip(table.codes, table.attributes, attributes, strict=True):
        if own.categories is not None and whole.categories is not None and len(own.categories):
            recode(codes, codes_among(own.categories, whole.categories))
    return replace(table, attributes=attributes)


def _sampled(
    rows: Rows[Part[Any]], aim: Callable[[Part[Any]], Aim], labels: int, cuts: Cuts, check: Check, team: Team
) -> Basis:
    """Each class or range gets an equal share of the sample, so a rare one is taken whole."""
    attributes, aims = rows.attributes(), rows.mapped(aim)
    coders = [
        Coder(i, own) for i, own in enumerate(attributes) if not own.is_cut and own.category_count > MOST_BINS
    ]
    sizes, weights, tallies, (outputs, *_) = aims.summed(
        partial(_census, coders, labels), [own.attribute.name for own in coders]
    )
    pooled = [(coder, coder.binnings(own, outputs)) for coder, own in zip(coders, tallies, strict=True)]
    quota, totals = quota_for(sizes, BASIS_ROWS), weights.rounded()
    rates = np.divide(quota, totals, out=np.full(labels, np.inf), where=sizes > quota)

    pieces, fields = zip(*aims.summed(partial(_drawn, rates, pooled), rows.examples.names), strict=True)
    sample, (odds, strata, cases, *bins) = joined(pieces), map(np.concatenate, zip(*fields, strict=True))
    del pieces, fields
    noise = sampling_noise(strata, cases, cases / odds, totals)
    sample = replace(sample, weights=sample.weights / odds / noise)
    warn_of_sampled_identifiers(sample, attributes, rows.count)
    table = _lowered(sample, attributes, team)
    check(sample, table)
    settled = {coder.index: [(own.column, bins.pop(0)) for own in binnings] for coder, binnings in pooled}
    further = in_order([binnings for _, binnings in pooled])[len(pooled) :]
    rest = Rest(aims, dict(enumerate(further, len(attributes))), noise)
    return replace(_basis(aim(Part(sample, team=team)), table, labels, cuts, settled), rest=rest)


def basis_of(
    rows: Rows[Part[Any]], aim: Callable[[Part[Any]], Aim], labels: int, cuts: Cuts, check: Check, team: Team
) -> Basis:
    """`labels` is the number of classes, or of ranges of the target."""
    if rows.count > BASIS_ROWS:
        return _sampled(rows, aim, labels, cuts, check, team)
    examples = gathered(rows)
    table, _ = lower_columns(examples, team)
    check(examples, table)
    return _basis(aim(Part(examples, team=team)), table, labels, cuts, {})
