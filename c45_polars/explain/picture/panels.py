"""Each kind of member as a part of the picture."""

from dataclasses import dataclass, field

import numpy as np

from c45_polars.explain.card_layout import UNKNOWN_NOTE
from c45_polars.explain.card_view import card_view
from c45_polars.explain.numbers import whole
from c45_polars.explain.picture.colours import Shading
from c45_polars.explain.picture.diagram import Diagram
from c45_polars.explain.picture.groups import Group, rule_groups, tree_groups
from c45_polars.explain.picture.table import (
    Table,
    number_columns,
    points_columns,
    rate_columns,
    size_columns,
    text_column,
)
from c45_polars.model.model import Member, Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree

_MOST_RULES = 30  # of a rule set, unless all is asked for
_MOST_CLASSES = 5  # with points on a card
_ALL_POINTS, _MOST_POINTS = 420, 190  # the widths of all of a card's points, and of one class's


@dataclass(frozen=True)
class Panel:
    drawing: Diagram | Table
    above: str = ""  # how to read it
    below: list[str] = field(default_factory=list)  # what it leaves out
    scale: list[tuple[str, str]] = field(default_factory=list)  # a card's totals and their probabilities


def groups_of(model: Model, member: Member, max_depth: int | None, interest: int | None) -> list[Group]:
    if isinstance(member, Tree):
        return tree_groups(model, member, max_depth, interest)
    rows = list(range(member.size))
    if isinstance(member, RuleSet) and max_depth is not None:
        rows = sorted(np.argsort(-member.weight[:-1], kind="stable")[:_MOST_RULES].tolist())
    return rule_groups(model, member, rows, interest)


def _tree_panel(model: Model, tree: Tree, groups: list[Group], shading: Shading | None) -> Panel:
    below = []
    if hidden := sum(group.hidden for group in groups):
        below.append(
            f"{whole(hidden)} of the {whole(tree.size)} leaves are not shown. "
            'A "+" says how many are hidden below a group.'
        )
    if (diagram := Diagram.if_legible(groups, shading)) is not None:
        return Panel(diagram, below=below)
    if shading is not None and isinstance(model.task, Regression):
        own = number_columns(groups, shading, "Predicts" if model.leaves_answer else "Step")
        return Panel(Table(groups, ("Leaf", "Group"), [*own, *size_columns(groups)]), below=below)
    labels = text_column(
        "Predicts", groups, lambda g: g.label if g.number or not shading else "", figures=False
    )
    columns = [labels, *rate_columns(groups, shading), *size_columns(groups)]
    return Panel(Table(groups, ("Leaf", "Group"), columns), below=below)


def _rules_panel(rules: RuleSet, groups: list[Group], shading: Shading | None) -> Panel:
    columns, below = [text_column("Predicts", groups, lambda group: group.label, figures=False)], []
    if rules.ordered:
        above = "The first rule that a case meets decides, and the case is counted there."
    else:
        above = "Every rule that a case meets casts its vote, so a case may be counted in several."
        votes = [*(f"{vote:.2f}" for vote in rules.confidence[:-1]), ""]
        columns.append(text_column("Vote", groups, lambda group: votes[group.row]))
    if rules.reweighted:
        below.append("This trial's real cases were not saved. rules(X) counts them on a table.")
    else:
        columns += [*rate_columns(groups, shading), *size_columns(groups)]
    if (shown := len(groups) - 1) < rules.size:
        below.append(f"These are the {shown} largest of {whole(rules.size)} rules. The others are not shown.")
    return Panel(Table(groups, ("Rule", "If"), columns), above, below)


def _card_panel(
    model: Model, card: Scorecard, groups: list[Group], shading: Shading | None, interest: int | None
) -> Panel:
    view = card_view(model, card, interest, _MOST_CLASSES)
    columns = points_columns(view, min(_MOST_POINTS, _ALL_POINTS / len(view.headings)))
    if shading is not None and isinstance(model.task, Regression):
        columns += number_columns(groups, shading, None)
    elif shading is not None:
        columns += rate_columns(groups, shading, with_bar=False)
    table = Table(groups, ("Rule", "If"), [*columns, *size_columns(groups)])
    return Panel(
        table, f"{view.how} {UNKNOWN_NOTE}", [" ".join(view.notes)] if view.notes else [], view.scale
    )


def panel_of(
    model: Model, member: Member, groups: list[Group], shading: Shading | None, interest: int | None
) -> Panel:
    if isinstance(member, Tree):
        return _tree_panel(model, member, groups, shading)
    if isinstance(member, RuleSet):
        return _rules_panel(member, groups, shading)
    return _card_panel(model, member, groups, shading, interest)
