"""Rule sets and scorecards in ONNX. Every rule is tried on every row of a block."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import Array
from c45_polars.export.onnx.graph import DOUBLE, INT32, Graph, Tensor
from c45_polars.model.condition import Condition, Op
from c45_polars.model.routers import Comparable
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard

_EVERYTHING = (-math.inf, math.inf)
_NOTHING = (math.inf, -math.inf)


@dataclass(frozen=True)
class _Check:
    """A known value passes if it is either within the bounds or among the codes, but not both."""

    column: int
    bounds: tuple[float, float]
    codes: tuple[int, ...]
    if_unknown: bool


_ALWAYS = _Check(0, _EVERYTHING, (), True)


def _check(condition: Condition, comparable: Mapping[int, Comparable]) -> _Check:
    op = condition.op
    bounds = _EVERYTHING if op in (Op.KNOWN, Op.NOT_IN) else _NOTHING
    if op in (Op.AT_MOST, Op.ABOVE):
        edge = float(comparable[condition.attribute](np.array([condition.threshold], object))[0])
        if op == Op.AT_MOST:
            bounds = (-math.inf, edge)
        elif edge < math.inf:
            bounds = (math.nextafter(edge, math.inf), math.inf)
    column = list(comparable).index(condition.attribute)
    return _Check(column, bounds, condition.codes, condition.or_unknown or op == Op.UNKNOWN)


def _among_codes(graph: Graph, checks: list[_Check], values: Tensor) -> Tensor:
    """Each check has a range of keys to itself, so that one table serves them all."""
    stride = 1 + max(code for check in checks for code in check.codes)
    offsets = np.array([[place * stride if check.codes else np.nan] for place, check in enumerate(checks)])
    keys = np.array([place * stride + code for place, c in enumerate(checks) for code in c.codes], np.float64)
    listed = graph.op("Add", graph.op("Min", values, float(stride)), offsets)  # a higher code is as 0
    return graph.op("Greater", graph.look_up(listed, keys, np.ones(len(keys), np.int64)), 0)


def _passed(graph: Graph, checks: list[_Check], block: Tensor) -> Tensor:
    """bool [checks, rows]."""
    values = graph.take(block, [check.column for check in checks])
    low, high = np.array([check.bounds for check in checks]).T[:, :, None]
    passed = graph.op("And", graph.op("GreaterOrEqual", values, low), graph.op("LessOrEqual", values, high))
    unknown = graph.op("IsNaN", values)
    if any(check.codes for check in checks):
        passed = graph.op("Xor", passed, _among_codes(graph, checks, graph.op("Where", unknown, 0.0, values)))
    excused = graph.op("And", unknown, np.array([[check.if_unknown] for check in checks]))
    return graph.op("Or", passed, excused)


def _met(
    graph: Graph, rules: RuleSet | Scorecard, comparable: Mapping[int, Comparable], block: Tensor
) -> Tensor:
    """bool [rules + 1, rows]. The last is the default or the base, which every row meets."""
    distinct = dict.fromkeys(condition for rule in rules.conditions for condition in rule)
    places = {condition: place for place, condition in enumerate(distinct, 1)}
    passed = _passed(graph, [_ALWAYS, *(_check(condition, comparable) for condition in distinct)], block)
    table = np.zeros((rules.size + 1, max([1, *map(len, rules.conditions)])), np.int64)
    for row, rule in zip(table, rules.conditions, strict=False):
        row[: len(rule)] = [places[condition] for condition in rule]
    met = graph.take(passed, table[:, 0])
    for following in table.T[1:]:
        met = graph.op("And", met, graph.take(passed, following))
    return met


def _summed(graph: Graph, met: Tensor, table: Array) -> Tensor:
    """double [rows, the table's columns]: the sum of the table's lines for the rules that each row meets."""
    lines = np.ascontiguousarray(table.T, np.float64)
    return graph.op("Transpose", graph.op("MatMul", lines, graph.op("Cast", met, to=DOUBLE)))


def cells_per_row(rules: RuleSet | Scorecard) -> int:
    """The most that one row needs of any tensor here, classes apart."""
    return 1 + max(rules.size, len({condition for rule in rules.conditions for condition in rule}))


def rule_shares(graph: Graph, rules: RuleSet, comparable: Mapping[int, Comparable], block: Tensor) -> Tensor:
    """double [rows, classes]."""
    met, outputs = _met(graph, rules, comparable, block), rules.outputs.dense()
    if rules.ordered:
        return graph.take(outputs, graph.op("ArgMax", graph.op("Cast", met, to=INT32), axis=0, keepdims=0))
    votes = np.append(rules.confidence[:-1], 0.0)[:, None]
    weighted = _summed(graph, met, votes * outputs)
    total = graph.op("ReduceSum", weighted, [1])
    return graph.op("Where", graph.op("Greater", total, 0.0), graph.op("Div", weighted, total), outputs[-1])


def card_totals(graph: Graph, card: Scorecard, comparable: Mapping[int, Comparable], block: Tensor) -> Tensor:
    """double [rows, outputs]."""
    return _summed(graph, _met(graph, card, comparable, block), card.points)
