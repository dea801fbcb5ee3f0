"""All that a path or rule asks of each attribute, with redundant conditions merged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from c45_kernels.layout import CUT, KNOWN, LEAF
from c45_polars.data.schema import Attribute, Number
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Model
from c45_polars.model.tree import Tree
from c45_polars.model.words import condition_text, plain, threshold_text, unknown_text


@dataclass(frozen=True, slots=True)
class Span:
    """The values of one attribute that pass."""

    above: Number | None = None
    at_most: Number | None = None
    among: frozenset[int] | None = None
    not_among: frozenset[int] = frozenset()
    known: bool = True  # else no known value passes
    if_unknown: float = 1.0  # how much of a row passes if its value is unknown

    def narrowed(self, condition: Condition, if_unknown: float) -> "Span":
        span, op, cut = (
            replace(self, if_unknown=self.if_unknown * if_unknown),
            condition.op,
            condition.threshold,
        )
        if op == Op.AT_MOST:
            return replace(span, at_most=cut if self.at_most is None else min(cut, self.at_most))
        if op == Op.ABOVE:
            return replace(span, above=cut if self.above is None else max(cut, self.above))
        if op in (Op.KNOWN, Op.UNKNOWN):
            return replace(span, known=self.known and op == Op.KNOWN)
        codes = frozenset(condition.codes)
        if self.among is not None:
            return replace(span, among=self.among & codes if op == Op.IN else self.among - codes)
        if op == Op.IN:
            return replace(span, among=codes - self.not_among, not_among=frozenset())
        return replace(span, not_among=self.not_among | codes)

    @property
    def admits_known(self) -> bool:
        return self.known and self.among != frozenset()


Region = dict[int, Span]  # by attribute, in the order of their first tests


def narrowed(region: Region, condition: Condition, if_unknown: float | None = None) -> Region:
    if if_unknown is None:
        if_unknown = float(condition.op == Op.UNKNOWN or condition.or_unknown)
    return region | {
        condition.attribute: region.get(condition.attribute, Span()).narrowed(condition, if_unknown)
    }


def rule_region(conditions: Iterable[Condition]) -> Region:
    region: Region = {}
    for condition in conditions:
        region = narrowed(region, condition)
    return region


def branch_regions(tree: Tree, node: int, region: Region) -> Iterator[tuple[int, Region]]:
    """Each child of a test, and its part of the test's `region`."""
    children = tree.branches(node)
    blending, total = tree.blends(node), tree.weight[children].sum()
    for child in children:
        yield (
            child,
            narrowed(region, tree.condition(child), float(tree.weight[child] / total) if blending else None),
        )


def empty_region(model: Model, tree: Tree, node: int, region: Region) -> Region | None:
    """The part of a test's `region` whose category has no branch, if there is any."""
    if tree.kind[node] in (LEAF, CUT, KNOWN):
        return None
    attribute = int(tree.attribute[node])
    region = narrowed(region, Condition(attribute, Op.KNOWN))
    conditions = [tree.condition(child) for child in tree.children(node)]
    taken = tuple(code for condition in conditions if condition.op == Op.IN for code in condition.codes)
    region = narrowed(region, Condition(attribute, Op.NOT_IN, codes=taken))
    for condition in conditions:
        if condition.op == Op.NOT_IN:
            region = narrowed(region, replace(condition, op=Op.IN))
    span = region[attribute]
    return (
        region
        if span.admits_known and len(span.not_among) < len(model.attributes[attribute].values)
        else None
    )


def _span_text(attribute: Attribute, index: int, span: Span) -> str:
    if not span.known:
        return condition_text(attribute, Condition(index, Op.UNKNOWN))
    if span.above is not None and span.at_most is not None:
        low, high = (threshold_text(attribute, edge) for edge in (span.above, span.at_most))
        return f"{low} < {plain(attribute.name)} <= {high}"
    if span.above is not None:
        condition = Condition(index, Op.ABOVE, span.above)
    elif span.at_most is not None:
        condition = Condition(index, Op.AT_MOST, span.at_most)
    elif span.among is not None:
        condition = Condition(index, Op.IN, codes=tuple(sorted(span.among)))
    else:
        condition = Condition(
            index, Op.NOT_IN if span.not_among else Op.KNOWN, codes=tuple(sorted(span.not_among))
        )
    return condition_text(attribute, condition)


class Wording:
    """Regions in words. Paths share most of their spans, so each is worded once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._texts: dict[tuple[int, Span], str] = {}

    def parts(self, region: Region) -> list[str]:
        for index, span in region.items():
            if (index, span) not in self._texts:
                self._texts[index, span] = _span_text(self._model.attributes[index], index, span)
        return [self._texts[key] for key in region.items()]

    def with_unknowns(self, region: Region) -> list[str]:
        """As `parts`, but saying which of them an unknown value meets. Nothing in the region may blend."""
        parts = self.parts(region)
        for place, (index, span) in enumerate(region.items()):
            if span.known and span.if_unknown:
                either = f"{parts[place]} or {unknown_text(self._model.attributes[index])}"
                parts[place] = either if len(parts) == 1 else f"({either})"
        return parts

    def of_card_rule(self, rule: Iterable[Condition]) -> list[str]:
        return self.with_unknowns(rule_region(rule))

    def __call__(self, region: Region) -> str:
        parts = self.parts(region) if self._model.averages else self.with_unknowns(region)
        return " and ".join(parts) or "always"
