"""The model for Graphviz."""

from dataclasses import dataclass, field

from c45_kernels.layout import LEAF
from c45_polars.explain.card_view import rule_summaries
from c45_polars.explain.numbers import counted
from c45_polars.explain.picture.groups import check_depth
from c45_polars.explain.rates import verdict_texts
from c45_polars.explain.tables import listed_part, listed_text
from c45_polars.explain.text import member_title
from c45_polars.model.combination import Link
from c45_polars.model.model import Member, Model
from c45_polars.model.regions import Wording, rule_region
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.words import branch_text, cases_text


@dataclass
class Box:
    conditions: list[str]
    verdict: str
    parent: int  # boxes are listed in reading order; -1 at the top
    depth: int
    hidden: int = 0  # leaves below it that are not shown
    children: list[int] = field(default_factory=list)


def _verdicts(model: Model, member: Member) -> list[str]:
    if isinstance(member, Scorecard):
        return rule_summaries(model, member)
    right = member.weight if model.adds_amounts else model.cases_of(member, model.labels_of(member))
    rows = zip(verdict_texts(model, member), member.weight, right, strict=True)
    return [f"{verdict} {cases_text(weight, weight - own)}" for verdict, weight, own in rows]


def _member_boxes(model: Model, member: Member, title: str, max_depth: int | None, boxes: list[Box]) -> None:
    verdicts = _verdicts(model, member)

    def add(row: int, conditions: list[str], parent: int) -> int:
        boxes.append(Box(conditions, verdicts[row], parent, 0 if parent < 0 else boxes[parent].depth + 1))
        if parent >= 0:
            boxes[parent].children.append(len(boxes) - 1)
        return len(boxes) - 1

    if isinstance(member, Scorecard):
        how = "Apply" if model.combination.link is Link.LOG else "Add"
        top, words = add(member.size, [f"{how} every rule met to the base:"], -1), Wording(model)
        for row, rule in enumerate(member.conditions):
            first, *others = words.of_card_rule(rule)
            add(row, [f"Rule {row + 1}", first, *(f"and {part}" for part in others)], top)
        return
    if isinstance(member, RuleSet):
        how = "the first rule met decides" if member.ordered else "the rules met vote"
        note = ["cases as boosting reweighted them"] if member.reweighted else []
        boxes.append(Box([f"{title}{how}", *note], counted(member.size, "rule", "rules"), -1, 0))
        top, words = len(boxes) - 1, Wording(model)
        for row, rule in enumerate(member.conditions):
            add(row, [f"Rule {row + 1}", *words.parts(rule_region(rule))], top)
        add(member.size, ["If none is met"], top)
        return
    places = {0: add(0, [f"{title}all cases"], -1)}
    for node, depth in member.depth_first():
        if node and max_depth is not None and depth > max_depth:
            boxes[-1].hidden += int(member.kind[node] == LEAF)
        elif node:
            condition = member.condition(node)
            text = branch_text(model.attributes[condition.attribute], condition)
            places[node] = add(node, [text], places[member.parent[node]])


def boxes_of(model: Model, max_depth: int | None) -> list[Box]:
    check_depth(max_depth)
    boxes: list[Box] = []
    for trial, member in enumerate(model.members, 1):
        title = f"{member_title(model, trial)}: " if len(model.members) > 1 else ""
        _member_boxes(model, member, title, max_depth, boxes)
    return boxes


def hidden_text(box: Box) -> list[str]:
    return [f"+ {box.hidden:,} leaves not shown"] if box.hidden else []


def _quoted(lines: list[str]) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + '\\n" + "'.join(escaped) + '"'


def dot(model: Model, max_depth: int | None) -> str:
    lines = ["digraph model {", "rankdir=LR;", "node [shape=box];"]
    if (part := listed_text(model)) is not None:
        lines.append(f"label={_quoted([f'This shows {part}.'])};")
    for index, box in enumerate(boxes_of(listed_part(model).unweighted(), max_depth)):
        style = "dashed" if box.hidden else "solid" if box.children else "bold"
        lines.append(
            f"{index} [label={_quoted([*box.conditions, box.verdict, *hidden_text(box)])}, style={style}];"
        )
        if box.parent >= 0:
            lines.append(f"{box.parent} -> {index};")
    return "\n".join([*lines, "}\n"])
