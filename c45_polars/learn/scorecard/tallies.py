"""What a finished card records of its training cases, for people to read. Conditions are on codes."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.lowering import CodedTable
from c45_polars.data.schema import Attribute
from c45_polars.data.special import IS_SET
from c45_polars.learn.rows import Rows
from c45_polars.learn.scorecard.cuts import Cuts, meets
from c45_polars.learn.scorecard.met import Met
from c45_polars.model.condition import Condition, Op, thresholds_of
from c45_polars.model.scorecard import Bins, by_column
from c45_polars.model.weights import ClassWeights

Rule = Sequence[Condition]
Probe = dict[int, int]  # a case of a bin, as its attributes' codes. Those not given are unknown.


def _met(table: CodedTable, conditions: Rule) -> Array:
    return reduce(np.logical_and, (meets(own, table.codes[own.attribute]) for own in conditions))


def _class_weights(rules: Sequence[Rule], classes: int, own: Met) -> Array:
    """[rules, classes]; or in all, for one class."""
    weights, labels = own.summable(own.examples.weights, own.examples.weight), own.cases.labels

    def summed(rule: Rule) -> Array:
        met = _met(own.table, rule)
        return (
            np.bincount(labels[met], weights[met], classes)
            if classes > 1
            else np.array([(weights * met).sum()])
        )

    return np.array(own.team.map(summed, rules), np.float64).reshape(len(rules), classes)


def column_shares(
    cases: Rows[Met], attributes: list[Attribute], rules: Sequence[Rule]
) -> list[dict[str, float]]:
    """For each rule, the share of the cases that meet its conditions on each column."""
    parts = [by_column(rule, attributes) for rule in rules]
    weights = cases.summed(partial(_class_weights, [own for part in parts for own in part.values()], 1))
    shares = iter((weights[:, 0] / cases.examples.weight).clip(max=1).tolist())
    return [{name: next(shares) for name in part} for part in parts]


def _ordinary_bins(table: CodedTable, index: int, own: Rule) -> Iterator[tuple[Rule, int]]:
    """The groups of known values that an attribute's conditions tell apart, each with one of its codes."""
    attribute = table.attributes[index]
    if not attribute.is_cut:
        codes, groups = np.arange(1, attribute.category_count + 1), dict[bytes, list[int]]()
        for code, met in zip(codes.tolist(), np.array([meets(c, codes) for c in own]).T, strict=True):
            groups.setdefault(met.tobytes(), []).append(code)
        yield from (([Condition(index, Op.IN, codes=tuple(group))], group[0]) for group in groups.values())
        return
    for low, high in pairwise([0, *sorted(set(thresholds_of([own]).get(index, ()))), 0]):
        ends = [Condition(index, op, end) for op, end in ((Op.ABOVE, low), (Op.AT_MOST, high)) if end]
        yield ends or [Condition(index, Op.KNOWN)], low + 1


def _column_bins(table: CodedTable, name: str, conditions: Rule) -> Iterator[tuple[Rule, Probe]]:
    """Its ordinary values, then each special value, then unknown."""
    index, *flags = (place for place, own in enumerate(table.attributes) if own.source.name == name)
    unset = dict.fromkeys(flags, IS_SET - 1)
    for rule, code in _ordinary_bins(table, index, [own for own in conditions if own.attribute == index]):
        yield rule, unset | {index: code}
    for flag in flags:
        yield [Condition(flag, Op.IN, codes=(IS_SET,))], unset | {flag: IS_SET}
    yield [Condition(flags[0] if flags else index, Op.UNKNOWN)], {}


def bins_of(cuts: Cuts, cases: Rows[Met], conditions: Rule, points: Array) -> Bins:
    """`conditions` has each rule's only one, and `points` a row for each."""
    table, rules, totals = cuts.table, [], []
    for name, own in by_column(conditions, table.attributes).items():
        for rule, probe in _column_bins(table, name, own):
            met = [c in own and meets(c, np.array([probe.get(c.attribute, 0)]))[0] for c in conditions]
            rules.append(rule)
            totals.append(points[met].sum(axis=0))
    counts = cases.summed(partial(_class_weights, rules, points.shape[1]))
    return Bins(
        [tuple(map(cuts.with_value, rule)) for rule in rules],
        np.array(totals),
        ClassWeights.from_dense(counts),
    )
