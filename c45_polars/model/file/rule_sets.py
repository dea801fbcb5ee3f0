"""A rule set's or a scorecard's part of the model file."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from c45_kernels.layout import TIE, Array
from c45_polars.data.schema import Attribute
from c45_polars.model.condition import Condition, Op, thresholds_of
from c45_polars.model.file import fields
from c45_polars.model.file.fields import Index, JsonNumber, Part, expect, integers
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Bins, CasesBySum, Scorecard, by_column
from c45_polars.model.weights import TargetSums

_MOST_POINTS = 10**9  # far beyond any odds that a float can hold, and no sum of them overflows


class _Condition(Part):
    attribute: Index
    op: Op
    threshold: JsonNumber | None = None
    categories: list[Index] | None = None
    or_unknown: bool = False


_Rules = list[Annotated[list[_Condition], Meta(min_length=1)]]


class SavedRules(Part, tag_field="kind", tag="rules"):
    ordered: bool
    conditions: _Rules
    confidence: list[Annotated[float, Meta(gt=0, le=1)]]
    counts: fields.SavedClassWeights
    outputs: fields.SavedShares
    reweighted: bool = False


class _BySum(Part):
    sums: list[int]
    counts: fields.SavedClassWeights


class _Bins(Part):
    conditions: _Rules
    points: list[int]
    counts: fields.SavedClassWeights


class SavedScorecard(Part, tag_field="kind", tag="scorecard"):
    conditions: _Rules
    points: list[int]
    counts: fields.SavedClassWeights
    by_sum: _BySum | None = None
    shares: list[dict[str, fields.Share]] | None = None
    bins: _Bins | None = None


class SavedNumericCard(Part, tag_field="kind", tag="numeric scorecard"):
    conditions: _Rules
    amounts: list[fields.Amount]
    sums: fields.SavedSums
    shares: list[dict[str, fields.Share]] | None = None


def _write_condition(own: Condition) -> _Condition:
    threshold = fields.to_json_number(own.threshold) if own.op in (Op.AT_MOST, Op.ABOVE) else None
    return _Condition(own.attribute, own.op, threshold, list(own.codes) or None, own.or_unknown)


def _read_condition(saved: _Condition, attributes: list[Attribute]) -> Condition:
    index, op = saved.attribute, saved.op
    expect(0 <= index < len(attributes), "attribute is out of range")
    if op in (Op.UNKNOWN, Op.KNOWN):
        expect(not saved.or_unknown, "or_unknown does not suit its op")
        return Condition(index, op)
    if op in (Op.AT_MOST, Op.ABOVE):
        if saved.threshold is None:
            raise fields.DamagedError("a condition has no threshold")
        return Condition(index, op, fields.from_json_number(saved.threshold), or_unknown=saved.or_unknown)
    codes = integers(saved.categories or [], "categories", 1, attributes[index].category_count + 1)
    expect(len(codes) and (np.diff(codes) > 0).all(), "a condition's categories are out of order")
    return Condition(index, op, codes=tuple(codes.tolist()), or_unknown=saved.or_unknown)


def _write_conditions(member: RuleSet | Scorecard | Bins) -> _Rules:
    return [list(map(_write_condition, rule)) for rule in member.conditions]


def _read_conditions(rules: _Rules, attributes: list[Attribute]) -> list[tuple[Condition, ...]]:
    return [tuple(_read_condition(condition, attributes) for condition in rule) for rule in rules]


def write_rules(rules: RuleSet) -> SavedRules:
    return SavedRules(
        ordered=rules.ordered,
        conditions=_write_conditions(rules),
        confidence=rules.confidence.tolist(),
        counts=fields.write_class_weights(rules.counts),
        outputs=fields.write_shares(rules.outputs, rules.counts),
        reweighted=rules.reweighted,
    )


def read_rules(saved: SavedRules, attributes: list[Attribute], classes: int) -> RuleSet:
    conditions, size = _read_conditions(saved.conditions, attributes), len(saved.conditions) + 1
    expect(not any(c.or_unknown for rule in conditions for c in rule), "or_unknown is only for scorecards")
    confidence = fields.floats(saved.confidence, "confidence", size)
    counts = fields.read_class_weights(saved.counts, size, classes)
    outputs = fields.read_shares(saved.outputs, counts)
    return RuleSet(conditions, saved.ordered, confidence, counts, outputs, saved.reweighted)


def _read_by_sum(saved: _BySum, rules: int, classes: int) -> CasesBySum:
    expect(classes == 2, "by_sum needs two classes")
    counts, most = fields.read_class_weights(saved.counts, len(saved.sums), classes), rules * _MOST_POINTS
    expect(saved.sums and counts.totals.all(), "a sum has no cases")
    return CasesBySum(integers(saved.sums, "sums", -most, most + 1), counts)


def _write_bins(bins: Bins) -> _Bins:
    return _Bins(
        _write_conditions(bins), bins.points.ravel().tolist(), fields.write_class_weights(bins.counts)
    )


def _read_points(points: list[int], rows: int, classes: int) -> Array:
    return integers(points, "points", -_MOST_POINTS, _MOST_POINTS + 1, rows * classes).reshape(rows, classes)


def _read_bins(saved: _Bins, attributes: list[Attribute], classes: int) -> Bins:
    conditions, size = _read_conditions(saved.conditions, attributes), len(saved.conditions)
    for attribute, thresholds in thresholds_of(conditions).items():
        fields.check_thresholds(attributes[attribute], thresholds.tolist())
    counts = fields.read_class_weights(saved.counts, size, classes)
    return Bins(conditions, _read_points(saved.points, size, classes), counts)


def write_scorecard(card: Scorecard) -> SavedScorecard | SavedNumericCard:
    if isinstance(card.seen, TargetSums):
        amounts, sums = card.points[:, 0].tolist(), fields.write_sums(card.seen)
        return SavedNumericCard(_write_conditions(card), amounts, sums, card.shares)
    return SavedScorecard(
        conditions=_write_conditions(card),
        points=card.points.ravel().tolist(),
        counts=fields.write_class_weights(card.counts),
        by_sum=None
        if card.by_sum is None
        else _BySum(card.by_sum.sums.tolist(), fields.write_class_weights(card.by_sum.counts)),
        shares=card.shares,
        bins=None if card.bins is None else _write_bins(card.bins),
    )


def _checked(card: Scorecard, attributes: list[Attribute]) -> Scorecard:
    expect(card.weight.all(), "a rule has no cases")
    expect((card.weight <= card.weight[-1] * (1 + TIE)).all(), "a rule has more cases than the base")
    if card.shares is not None:
        columns = [by_column(rule, attributes).keys() for rule in card.conditions]
        expect([own.keys() for own in card.shares] == columns, "shares do not suit the rules")
    return card


def read_scorecard(saved: SavedScorecard, attributes: list[Attribute], classes: int) -> Scorecard:
    conditions, size = _read_conditions(saved.conditions, attributes), len(saved.conditions) + 1
    points = _read_points(saved.points, size, classes)
    counts = fields.read_class_weights(saved.counts, size, classes)
    by_sum = None if saved.by_sum is None else _read_by_sum(saved.by_sum, len(conditions), classes)
    bins = None if saved.bins is None else _read_bins(saved.bins, attributes, classes)
    return _checked(Scorecard(conditions, points, counts, by_sum, saved.shares, bins), attributes)


def read_numeric_card(saved: SavedNumericCard, attributes: list[Attribute]) -> Scorecard:
    conditions, size = _read_conditions(saved.conditions, attributes), len(saved.conditions) + 1
    amounts, sums = fields.floats(saved.amounts, "amounts", size), fields.read_sums(saved.sums, size)
    return _checked(Scorecard(conditions, amounts[:, None], sums, shares=saved.shares), attributes)
