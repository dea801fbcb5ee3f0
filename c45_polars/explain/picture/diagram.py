"""A tree from the top down, with subtrees packed as closely as their outlines allow."""

import math
from dataclasses import dataclass, field

from c45_polars.explain.numbers import counted, percent, times, whole
from c45_polars.explain.picture.canvas import FAINT, INK, MUTED, STROKE, Canvas
from c45_polars.explain.picture.colours import Shading, tint
from c45_polars.explain.picture.groups import Group
from c45_polars.explain.picture.lettering import LINE, clipped, width_of, wrapped

_WIDEST = 1080  # scaled to a column of 900 pixels, its text is still 10 high
_MOST_NODES = 64  # more could only fit by being very tall
_MOST_LINES = 5  # of a branch's label
_TEXT = 124  # the widest line of a label
_LABEL = 76  # the room for a class's name beside a rate
_PAD, _GAP, _STEM, _MIX = 5, 8, 9, 5
_SMALL, _LARGE = 11, 13  # sizes of text
_THICKEST = 7  # a branch that all the cases take
_BRANCH = "#b4bec8"
_PUREST = 0.35  # the tint of a node of one class


@dataclass
class _Node:
    group: Group
    level: int
    branch: list[str]  # lines above the box
    test: list[str]  # and below it
    lines: list[tuple[str, int, bool]]  # inside it: text, size and whether bold
    width: float  # of the box
    children: list["_Node"] = field(default_factory=list)
    x: float = 0.0  # of its middle; from its parent's, until the tree is placed

    @property
    def reach(self) -> float:
        """Half the width of all that belongs to it."""
        labels = [*map(width_of, self.branch), *(width_of(line, bold=True) for line in self.test)]
        return max([self.width, *labels]) / 2


def _number_figures(group: Group, shading: Shading) -> list[str]:
    text = shading.measure.text
    figures = [
        ("mean", group.rate, text),
        ("spread", group.spread, text),
        ("exposure", group.exposure, whole),
    ]
    return [group.label, *(f"{name} {write(own)}" for name, own, write in figures if not math.isnan(own))]


def _class_figures(group: Group, shading: Shading | None) -> list[str]:
    """The first is the model's own probability, where there is one."""
    label = group.rated if shading is None else shading.measure.label
    training = [] if math.isnan(group.answer) else [f"{percent(group.rate)} in training"]
    return [
        f"{percent(group.shown)} {clipped(label, _LABEL, bold=True)}",
        *training,
        f"lift {times(group.lift)}",
    ]


def _lines(group: Group, shading: Shading | None) -> list[tuple[str, int, bool]]:
    is_number = shading is not None and not group.colour
    first, *others = (
        _number_figures(group, shading) if shading and is_number else _class_figures(group, shading)
    )
    others.append(f"{counted(group.cases, 'case', 'cases')} ({percent(group.share)})")
    lines = [(first, _LARGE, True), *((text, _SMALL, False) for text in others)]
    if group.hidden:
        lines.append((f"+ {counted(group.hidden, 'leaf', 'leaves')}", _SMALL, True))
    elif group.number is not None:
        verdict = f"Leaf {group.number}"
        if not is_number:
            verdict += f" \N{RIGHTWARDS ARROW} {group.label}"
        lines.append((clipped(verdict, _TEXT, bold=True), _SMALL, True))
    return lines


def _pack(node: _Node) -> list[tuple[float, float]]:
    """Place its children. Returns how far left and right of it each level of its subtree reaches."""
    outline: list[tuple[float, float]] = []
    for child in node.children:
        own = _pack(child)
        child.x = max(
            (right - left + _GAP for (_, right), (left, _) in zip(outline, own, strict=False)), default=0
        )
        for level, (left, right) in enumerate(own):
            if level < len(outline):
                outline[level] = (outline[level][0], right + child.x)
            else:
                outline.append((left + child.x, right + child.x))
    middle = node.children[-1].x / 2 if node.children else 0.0
    for child in node.children:
        child.x -= middle
    return [(-node.reach, node.reach), *((left - middle, right - middle) for left, right in outline)]


class Diagram:
    def __init__(self, groups: list[Group], shading: Shading | None) -> None:
        self._shading = shading
        self._nodes: list[_Node] = []
        root = self._node(groups[0])
        outline = _pack(root)
        root.x = -min(left for left, _ in outline)
        self.width = root.x + max(right for _, right in outline)
        for node in self._nodes:
            for child in node.children:
                child.x += node.x

    @classmethod
    def if_legible(cls, groups: list[Group], shading: Shading | None) -> "Diagram | None":
        if len(groups) > _MOST_NODES:
            return None
        diagram = cls(groups, shading)
        lines = max(len(label) for node in diagram._nodes for label in (node.branch, node.test))
        return diagram if diagram.width <= _WIDEST and lines <= _MOST_LINES else None

    def _node(self, group: Group) -> _Node:
        lines = _lines(group, self._shading)
        node = _Node(
            group,
            group.depth,
            branch=wrapped(group.outcome or group.text, _TEXT),
            test=wrapped(group.children[0].attribute, _TEXT + 2 * _GAP, bold=True) if group.children else [],
            lines=lines,
            width=max(width_of(*line) for line in lines) + _PAD,
        )
        self._nodes.append(node)
        node.children = [self._node(child) for child in group.children]
        return node

    def _height(self, node: _Node) -> float:
        return 2 * _PAD + sum(size + 2 for _, size, _ in node.lines) + (0 if self._shading else _MIX + 2)

    def _draw_box(self, canvas: Canvas, node: _Node, x: float, top: float) -> None:
        group, left, height = node.group, x - node.width / 2, self._height(node)
        purity = group.rate if group.cases else 0.0
        fill = self._shading(group.shown) if self._shading else tint(group.colour, _PUREST * purity)
        stroke = STROKE if node.children else INK
        with canvas.group(group.full_text, group.number):
            canvas.box(
                left, top, node.width, height, fill, stroke=stroke, radius=5, dashed=bool(group.hidden)
            )
            y = top + _PAD
            for text, size, bold in node.lines:
                canvas.text(x, y, text, "middle", size=size, bold=bold)
                y += size + 2
            if not self._shading:
                canvas.box(left + _PAD, y + 2, node.width - 2 * _PAD, _MIX, FAINT)
                canvas.mix(left + _PAD, y + 2, node.width - 2 * _PAD, _MIX, group.mix)

    def _draw_level(self, canvas: Canvas, nodes: list[_Node], left: float) -> None:
        """From the fork above these nodes, at `canvas.y`, to the fork below them."""
        top = canvas.y + _STEM + LINE * max(len(node.branch) for node in nodes) + 2
        ends = [top + self._height(n) + 3 + LINE * len(n.test) for n in nodes]
        fork = max((end + _STEM for end, n in zip(ends, nodes, strict=True) if n.children), default=max(ends))
        fork = max(fork, *ends)
        for node, end in zip(nodes, ends, strict=True):
            x, above = left + node.x, top - 2 - LINE * len(node.branch)
            if node.level:
                canvas.line((x, canvas.y), (x, above - 1), colour=_BRANCH, thickness=_thickness(node))
            for row, text in enumerate(node.branch):
                canvas.text(x, above + LINE * row, text, "middle", colour=INK if node.level else MUTED)
            self._draw_box(canvas, node, x, top)
            for row, text in enumerate(node.test, -len(node.test)):
                canvas.text(x, end + LINE * row, text, "middle", bold=True)
            for child in node.children:
                corners = (x, end), (x, fork), (left + child.x, fork), (left + child.x, fork + 4)
                canvas.line(*corners, colour=_BRANCH, thickness=_thickness(child))
        canvas.y = fork

    def draw(self, canvas: Canvas) -> None:
        left = (canvas.width - self.width) / 2
        for level in range(1 + max(node.level for node in self._nodes)):
            self._draw_level(canvas, [node for node in self._nodes if node.level == level], left)


def _thickness(node: _Node) -> float:
    return 1 + (_THICKEST - 1) * node.group.share
