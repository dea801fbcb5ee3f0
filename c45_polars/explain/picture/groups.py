"""What a picture says of each node or rule, before it is laid out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from c45_kernels.layout import LEAF, Array
from c45_polars.explain.picture.colours import class_colours
from c45_polars.explain.rates import (
    all_cases,
    answers_differ,
    answers_of,
    rates_of,
    real_cases,
    verdict_texts,
)
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Member, Model
from c45_polars.model.regions import Wording, rule_region
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree
from c45_polars.model.words import branch_outcome_text, outcome_text, plain, value_text

_MOST_CATEGORIES = 6  # named in a condition; a longer list is cut to one fewer, and a count
_MOST_BRANCHES = 24  # of one test, unless all is asked for


@dataclass
class Group:
    """The cases at a node, or those of a rule."""

    row: int  # in its member
    label: str  # that it predicts
    rated: str  # the class that its rate is of
    colour: str  # of its label; empty for a number
    cases: float
    share: float
    rate: float  # in training: of the class of interest, or else of its label; or the mean of a number
    answer: float  # the model's own, unless that is the rate; or a step in a sum for a number; else NaN
    lift: float
    mix: dict[str, float]  # the classes' shares, by colour
    spread: float = math.nan
    exposure: float = math.nan
    text: str = ""  # its conditions
    full_text: str = ""  # with every category
    number: int | None = None  # as in `rules()`
    attribute: str = ""  # a branch's text in two parts
    outcome: str = ""
    depth: int = 0
    hidden: int = 0  # leaves below it that are not drawn
    children: list["Group"] = field(default_factory=list)

    @property
    def shown(self) -> float:
        """The figure that it is shaded by."""
        return self.rate if math.isnan(self.answer) else self.answer


def check_depth(max_depth: int | None) -> None:
    if not (max_depth is None or (isinstance(max_depth, int) and max_depth >= 0)):
        raise ValueError(f"max_depth must be a whole number, 0 or more, or None, not {max_depth!r}")


class _NumberCounter:
    """Makes the groups of a member that is for a number."""

    def __init__(self, model: Model, member: Tree | Scorecard) -> None:
        self._sums, self._rates, self._verdicts = (
            member.sums,
            rates_of(model, member, 0),
            verdict_texts(model, member),
        )
        self._answers = np.full(len(member.weight), np.nan)
        if isinstance(member, Tree):
            self._answers = answers_of(model, 0) if model.leaves_answer else member.amounts.values

    def group(self, row: int, text: str, full_text: str | None = None) -> Group:
        sums, rates = self._sums, self._rates
        return Group(
            row=row,
            label=self._verdicts[row],
            rated="",
            colour="",
            cases=float(rates.cases[row]),
            share=float(rates.share[row]),
            rate=float(rates.rate[row]),
            answer=float(self._answers[row]),
            lift=float(rates.lift[row]),
            mix={},
            spread=math.nan if sums.spread is None else float(sums.spread[row]),
            exposure=math.nan if sums.exposure is None else float(sums.exposure[row]),
            text=text,
            full_text=full_text or text,
        )


class _ClassCounter:
    """Makes the groups of a member that is for classes."""

    def __init__(self, model: Model, member: Member, interest: int | None) -> None:
        self._model, self._member = model, member
        self._labels, self._colours = model.labels_of(member), class_colours(model)
        self._cases, self._all = real_cases(member), all_cases(model, member)
        self._verdicts, self._own = verdict_texts(model, member), model.cases_of(member, self._labels)
        self._counted = counted = self._labels if interest is None else np.full(len(self._labels), interest)
        with np.errstate(invalid="ignore", divide="ignore"):
            self._rate: Array = model.cases_of(member, counted) / self._cases
        self._lift: Array = self._rate / model.classes.prior[counted]
        self._answers = answers_of(model, counted) if answers_differ(model) else np.full(len(counted), np.nan)

    def group(self, row: int, text: str, full_text: str | None = None) -> Group:
        label, cases, mix = self._labels[row], float(self._cases[row]), dict[str, float]()
        if self._model.adds_amounts:  # it knows only of its own class
            counts = {int(label): float(self._own[row])}
        else:
            counts = self._member.counts.of_row(row) if cases > 0 else {}
        for c in sorted(counts, key=self._model.classes.labels.__getitem__):
            mix[self._colours[c]] = mix.get(self._colours[c], 0.0) + float(counts[c] / cases)
        return Group(
            row=row,
            label=self._verdicts[row],
            rated=value_text(self._model.classes.labels[self._counted[row]]),
            colour=self._colours[label],
            cases=cases,
            share=cases / self._all,
            rate=float(self._rate[row]),
            answer=float(self._answers[row]),
            lift=float(self._lift[row]),
            mix=mix,
            text=text,
            full_text=full_text or text,
        )


def _counter(model: Model, member: Member, interest: int | None) -> _NumberCounter | _ClassCounter:
    if isinstance(model.task, Regression) and not isinstance(member, RuleSet):
        return _NumberCounter(model, member)
    return _ClassCounter(model, member, interest)


def _outcomes(model: Model, condition: Condition) -> tuple[str, str]:
    """Cut short, and in full."""
    attribute = model.attributes[condition.attribute]
    full = branch_outcome_text(attribute, condition)
    if len(condition.codes) <= _MOST_CATEGORIES:
        return full, full
    named = condition.codes[: _MOST_CATEGORIES - 1]
    start = outcome_text(attribute, Condition(condition.attribute, condition.op, codes=named))
    end = " or unknown" if condition.or_unknown else ""
    return f"{start.removesuffix('}')} and {len(condition.codes) - len(named):,} more}}{end}", full


def heaviest_branches(tree: Tree, node: int, most: int) -> set[int]:
    return set(sorted(tree.children(node), key=lambda child: -tree.weight[child])[:most])


def drawn_nodes(tree: Tree, max_depth: int | None) -> set[int]:
    if max_depth is None:
        return set(range(len(tree.kind)))
    drawn, level = {0}, {0}
    for _ in range(min(max_depth, len(tree.kind))):
        level = {child for node in level for child in heaviest_branches(tree, node, _MOST_BRANCHES)}
        drawn |= level
    return drawn


def tree_groups(model: Model, tree: Tree, max_depth: int | None, interest: int | None) -> list[Group]:
    """In reading order, from the root."""
    counter, leaves, wanted = _counter(model, tree, interest), 0, drawn_nodes(tree, max_depth)
    last = counter.group(0, "All cases")
    drawn, hidden_under = {0: last}, dict[int, Group]()
    for node, depth in tree.depth_first():
        is_leaf = bool(tree.kind[node] == LEAF)
        leaves += is_leaf
        if node not in wanted:
            parent = tree.parent[node]
            hidden_under[node] = drawn[parent] if parent in drawn else hidden_under[parent]
            hidden_under[node].hidden += is_leaf
            continue
        if node:
            condition = tree.condition(node)
            name, (short, full) = (
                plain(model.attributes[condition.attribute].source.name),
                _outcomes(model, condition),
            )
            last = drawn[node] = counter.group(node, f"{name} {short}", f"{name} {full}")
            last.attribute, last.outcome, last.depth = name, short.removeprefix("= "), depth
            drawn[tree.parent[node]].children.append(last)
        last.number = leaves if is_leaf else None
    return list(drawn.values())


def _shortened(model: Model, rule: Iterable[Condition], parts: list[str]) -> Iterable[str]:
    for (index, span), part in zip(rule_region(rule).items(), parts, strict=True):
        op, codes = (Op.NOT_IN, span.not_among) if span.among is None else (Op.IN, span.among)
        if len(codes) <= _MOST_CATEGORIES:
            yield part
        else:
            short, full = _outcomes(model, Condition(index, op, codes=tuple(sorted(codes))))
            yield part.replace(full, short)


def rule_groups(
    model: Model, member: RuleSet | Scorecard, rows: Iterable[int], interest: int | None
) -> list[Group]:
    """Those rules, with a rule set's default last or a scorecard's base first."""
    counter, words, groups = _counter(model, member, interest), Wording(model), []
    is_card = isinstance(member, Scorecard)
    for row in rows:
        rule = member.conditions[row]
        parts = words.of_card_rule(rule) if is_card else words.parts(rule_region(rule))
        text = " and ".join(_shortened(model, rule, parts)) or "always"
        groups.append(counter.group(row, text, " and ".join(parts)))
    if is_card:
        groups.insert(0, counter.group(member.size, "Base: every case starts here"))
    else:
        groups.append(counter.group(member.size, "If no rule is met"))
    for group in groups:
        group.number = None if is_card and group.row == member.size else group.row + 1
    return groups
