"""A set of rules: ordered, so that the first one met decides, or voting."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from c45_kernels.firing import AMONG, BETWEEN, CHECK, IS_UNKNOWN, NOT_AMONG, Checklist, fire
from c45_kernels.layout import Array
from c45_kernels.routing import VISIT
from c45_polars.model.condition import Comparable, Condition, Op, Visitor

_LEAD = 1e-6  # how far a rule's label is put ahead of any class that outweighs it


@dataclass(frozen=True, eq=False)
class RuleSet:
    """`labels`, `counts` and `confidence` have one more row than there are rules: the default's."""

    conditions: list[tuple[Condition, ...]]
    labels: Array
    counts: Array  # the training cases that each rule classifies (ordered) or covers (voting)
    confidence: Array
    ordered: bool
    smoothing: Array  # added to each class's weight

    @cached_property
    def weight(self) -> Array:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def shares(self) -> Array:
        counts, own = self.counts + self.smoothing, (np.arange(len(self.labels)), self.labels)
        label_weight = counts[own]
        counts[own] = 0
        counts[own] = np.maximum(label_weight, counts.max(axis=1) * (1 + _LEAD))
        counts[own] += counts[own] == 0
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    @property
    def size(self) -> int:
        return len(self.conditions)

    def tests(self) -> dict[int, Array]:
        """Each tested attribute's thresholds."""
        found: dict[int, list[object]] = {}
        for rule in self.conditions:
            for condition in rule:
                own = found.setdefault(condition.attribute, [])
                own += [condition.threshold] if condition.op in (Op.AT_MOST, Op.ABOVE) else []
        return {attribute: np.array(thresholds, object) for attribute, thresholds in found.items()}

    def importances(self, attributes: int) -> Array:
        """The cases of the rules that test each attribute."""
        total = np.zeros(attributes)
        for rule, weight in zip(self.conditions, self.weight, strict=False):
            total[list({condition.attribute for condition in rule})] += weight
        return total

    def visitor(self, comparable: Mapping[int, Comparable]) -> Visitor:
        columns = {attribute: column for column, attribute in enumerate(comparable)}
        edges = {
            attribute: dict(zip(thresholds, comparable[attribute](thresholds), strict=True))
            for attribute, thresholds in self.tests().items()
        }
        codes: list[int] = []

        def check(condition: Condition) -> tuple[int, int, float, float, int, int]:
            kind, low, high, op = BETWEEN, -math.inf, math.inf, condition.op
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
            return (
                kind,
                columns[condition.attribute],
                low,
                high,
                len(codes) - len(condition.codes),
                len(condition.codes),
            )

        checks = np.array([own for rule in self.conditions for own in sorted(map(check, rule))], CHECK)
        starts = np.cumsum([0, *map(len, self.conditions)])
        votes = np.ones(self.size) if self.ordered else self.confidence[:-1].copy()
        return _RuleVisitor(Checklist(starts, checks, np.array(codes, np.float64), votes, self.ordered))


@dataclass(frozen=True)
class _RuleVisitor:
    rules: Checklist

    def __call__(self, values: Array) -> Iterator[Array]:
        rows, default = values.shape[1], len(self.rules.votes)
        totals, parts, rule = np.zeros(rows), [], 0
        while rule < default:
            found = np.empty(4 * rows, VISIT)
            rule, count = fire(self.rules, values, rule, np.empty(rows, np.bool_), totals, found)
            parts.append(found[:count])
        for found in parts:
            found["weight"] /= totals[found["row"]]
            yield found
        unmet = np.empty(int((totals == 0).sum()), VISIT)
        unmet["row"], unmet["node"], unmet["weight"] = np.flatnonzero(totals == 0), default, 1.0
        yield unmet
