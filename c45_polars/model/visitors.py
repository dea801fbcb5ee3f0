"""A model's members laid out for the kernels, which find the nodes or rules that answer for each row."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.model.rule_matching import (
    AMONG,
    BETWEEN,
    CHECK,
    IS_UNKNOWN,
    NOT_AMONG,
    Checklist,
    add_points,
    fire,
)
from c45_kernels.model.tree_routing import VISIT, Router, Shortcuts, descend, visit
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Member
from c45_polars.model.routers import Comparable, router_for, shortcuts_for
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.tree import Tree

# From float64 [tested attributes, rows] to VISIT arrays, each of which the next may overwrite.
Visitor = Callable[[Array], Iterator[Array]]

_VISITS_PER_ROW = 4  # room in one VISIT array


def visitor_for(member: Member, comparable: Mapping[int, Comparable]) -> Visitor:
    """The kernels find an attribute's values at its place in `comparable`."""
    if isinstance(member, Tree):
        router = router_for(member, comparable)
        return partial(_tree_visits, router, shortcuts_for(router))
    if isinstance(member, Scorecard):
        return partial(_card_visits, _checklist(member, comparable))
    return partial(_rule_visits, _checklist(member, comparable))


def totals_for(card: Scorecard, comparable: Mapping[int, Comparable]) -> Callable[[Array], Array]:
    """From float64 [tested attributes, rows] to the rows' points, float64 [rows, outputs]."""
    rules, points = _checklist(card, comparable), np.ascontiguousarray(card.points, np.float64)

    def totals(values: Array) -> Array:
        rows = values.shape[1]
        by_class = np.repeat(points[-1][:, None], rows, axis=1)
        add_points(rules, values, points, np.empty(rows, np.bool_), by_class)
        return by_class.T

    return totals


def _tree_visits(router: Router, shortcuts: Shortcuts, values: Array) -> Iterator[Array]:
    rows = values.shape[1]
    at = np.empty(rows, np.int32)
    descend(shortcuts, values, at, np.empty((2, rows), np.int32))
    stack = np.empty(len(router.steps), VISIT)
    found = np.empty(len(stack) + _VISITS_PER_ROW * rows, VISIT)
    row = 0
    while row < rows:
        row, count = visit(router, values, at, row, stack, found)
        yield found[:count]


def _checklist(rules: RuleSet | Scorecard, comparable: Mapping[int, Comparable]) -> Checklist:
    columns = {attribute: column for column, attribute in enumerate(comparable)}
    edges = {
        attribute: dict(zip(thresholds, comparable[attribute](thresholds), strict=True))
        for attribute, thresholds in rules.tests().items()
    }
    codes: list[int] = []

    def check(condition: Condition) -> tuple[int, int, float, float, int, int, bool]:
        """The fields of a CHECK."""
        kind, low, high, op, first_code = BETWEEN, -math.inf, math.inf, condition.op, len(codes)
        if op == Op.AT_MOST:
            high = edges[condition.attribute][condition.threshold]
        elif op == Op.ABOVE:
            edge = edges[condition.attribute][condition.threshold]
            low = math.nextafter(edge, math.inf) if edge < math.inf else math.nan
        elif op == Op.IN and len(condition.codes) == 1:
            low = high = condition.codes[0]
        elif op != Op.KNOWN:
            kind = {Op.IN: AMONG, Op.NOT_IN: NOT_AMONG, Op.UNKNOWN: IS_UNKNOWN}[op]
            codes.extend(condition.codes)
        column = columns[condition.attribute]
        return kind, column, low, high, first_code, len(codes) - first_code, condition.or_unknown

    checks = np.array([own for rule in rules.conditions for own in sorted(map(check, rule))], CHECK)
    votes = np.ones(rules.size)
    if isinstance(rules, RuleSet) and not rules.ordered:
        votes = rules.confidence[:-1].copy()
    return Checklist(
        starts=np.cumsum([0, *map(len, rules.conditions)]),
        checks=checks,
        codes=np.array(codes, np.float64),
        votes=votes,
        first_only=isinstance(rules, RuleSet) and rules.ordered,
    )


def _fired(rules: Checklist, values: Array, votes: Array) -> Iterator[Array]:
    """A VISIT for each row and rule that it meets. The rules' votes are added to `votes`."""
    rows, rule = values.shape[1], 0
    while rule < len(rules.votes):
        found = np.empty(_VISITS_PER_ROW * rows, VISIT)
        rule, count = fire(rules, values, rule, np.empty(rows, np.bool_), votes, found)
        yield found[:count]


def _whole_visits(rows: Array, rule: int) -> Array:
    found = np.empty(len(rows), VISIT)
    found["row"], found["node"], found["weight"] = rows, rule, 1.0
    return found


def _rule_visits(rules: Checklist, values: Array) -> Iterator[Array]:
    votes = np.zeros(values.shape[1])
    for found in list(_fired(rules, values, votes)):  # all the votes must be in
        found["weight"] /= votes[found["row"]]
        yield found
    yield _whole_visits(np.flatnonzero(votes == 0), len(rules.votes))


def _card_visits(rules: Checklist, values: Array) -> Iterator[Array]:
    """The base, then the rules."""
    rows = values.shape[1]
    yield _whole_visits(np.arange(rows), len(rules.votes))
    yield from _fired(rules, values, np.zeros(rows))
