"""Groups as the rows of a table: rules, a scorecard, or a tree too broad for a diagram."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from c45_kernels.layout import Array
from c45_polars.explain.card_view import CardView
from c45_polars.explain.numbers import counted, percent, times, whole
from c45_polars.explain.picture.canvas import FAINT, INK, MUTED, PAGE, STROKE, Canvas
from c45_polars.explain.picture.colours import ABOVE, BELOW, Shading
from c45_polars.explain.picture.groups import Group
from c45_polars.explain.picture.lettering import LINE, clipped, width_of, wrapped_conditions

_PAD, _GAP, _INDENT = 4, 14, 16
_LEAST_TEXT = 260  # the room for the conditions, however deep the tree
_WIDEST_CELL = 130
_BAND = "#f4f6f8"  # behind a class's points, to tie each bar to its figure
_RATE, _BAR, _POINTS = 52, 64, 32  # the widths of a shaded rate, its bar, and a figure of points


@dataclass(frozen=True)
class Column:
    heading: str
    width: float
    draw: Callable[[Canvas, Group, float, float], None]  # given the cell's left and top
    right_aligned: bool = False


def text_column(
    heading: str, groups: list[Group], text_of: Callable[[Group], str], figures: bool = True
) -> Column:
    texts = {group.row: clipped(text_of(group), _WIDEST_CELL) for group in groups}
    width = max(width_of(heading, bold=True), *map(width_of, texts.values()))

    def draw(canvas: Canvas, group: Group, x: float, y: float) -> None:
        if text := texts[group.row]:
            colour = MUTED if group.children else INK
            canvas.text(x + width if figures else x, y, text, "end" if figures else "start", colour=colour)

    return Column(heading, width, draw, figures)


def size_columns(groups: list[Group]) -> list[Column]:
    return [
        text_column("Share", groups, lambda group: percent(group.share)),
        text_column("Cases", groups, lambda group: whole(group.cases)),
    ]


def _shaded_column(
    heading: str,
    groups: list[Group],
    text_of: Callable[[Group], str],
    shading: Shading | None,
    with_bar: bool,
) -> Column:
    """Of the figure that each group is `shown` by. Without `shading`, the bar has all the classes."""
    room = max(_RATE, *(width_of(text_of(group), bold=True) + 2 * _PAD for group in groups))

    def draw(canvas: Canvas, group: Group, x: float, y: float) -> None:
        if shading is not None:
            canvas.box(x, y - 2, room, LINE + 3, shading(group.shown), stroke=FAINT, radius=4)
        canvas.text(x + room - _PAD, y, text_of(group), "end", bold=not group.children)
        if not with_bar or not group.cases > 0:
            return
        if shading is None:
            canvas.mix(x + room + _PAD, y + 2, _BAR, LINE - 5, group.mix)
        elif group.shown > (start := min(0, shading.lowest)):
            length = _BAR * (group.shown - start) / (shading.highest - start)
            canvas.box(x + room + _PAD, y + 3, length, LINE - 7, FAINT if group.children else STROKE)

    return Column(heading, max(width_of(heading, bold=True), room + (_PAD + _BAR if with_bar else 0)), draw)


def rate_columns(groups: list[Group], shading: Shading | None, with_bar: bool = True) -> list[Column]:
    """Without `shading`, the rate is that of each group's own label."""
    has_answers = not math.isnan(groups[0].answer)
    heading = "Chance" if has_answers else "Rate"
    columns = [_shaded_column(heading, groups, lambda group: percent(group.shown), shading, with_bar)]
    if has_answers:
        columns.append(text_column("In training", groups, lambda group: percent(group.rate)))
    return [*columns, text_column("Lift", groups, lambda group: times(group.lift))]


def number_columns(groups: list[Group], shading: Shading, answer_heading: str | None) -> list[Column]:
    """What the groups answer, if they do, and what is known of them in training."""
    text = shading.measure.text
    if answer_heading is None:
        columns = [_shaded_column("Mean", groups, lambda group: text(group.rate), shading, with_bar=False)]
    else:
        columns = [
            _shaded_column(
                answer_heading, groups, lambda group: group.label, shading, not math.isnan(groups[0].rate)
            )
        ]
        if not math.isnan(groups[0].rate):
            columns.append(text_column("Mean", groups, lambda group: text(group.rate)))
    if not math.isnan(groups[0].spread):
        columns.append(text_column("Spread", groups, lambda group: text(group.spread)))
    if not math.isnan(groups[0].exposure):
        columns.append(text_column("Exposure", groups, lambda group: whole(group.exposure)))
    return columns


def points_columns(view: CardView, width: float) -> list[Column]:
    """Signed bars on one scale."""
    low, high = float(view.sizes[:-1].min(initial=0)), float(view.sizes[:-1].max(initial=0))
    room = max(_POINTS, *(width_of(text, bold=True) for own in view.texts for text in own))
    width = max(width, room + 4 * _PAD)
    scale = (width - room - 2 * _PAD) / (high - low or 1)

    def draw(texts: list[str], sizes: Array, canvas: Canvas, group: Group, x: float, y: float) -> None:
        own = float(sizes[group.row])
        canvas.box(x - _PAD, y - _PAD, width + 2 * _PAD, canvas.y - y + _PAD - 1, _BAND)
        canvas.text(x + room, y, texts[group.row], "end", bold=True, colour=INK if own else STROKE)
        if group.number is not None:  # the base's bar would dwarf the rules, and tell no cases apart
            axis = x + room + 2 * _PAD - low * scale
            if own:
                colour = ABOVE if (own > 0) != view.is_against else BELOW
                canvas.box(axis + min(own, 0) * scale, y + 1, abs(own) * scale, LINE - 3, colour)
            canvas.line((axis, y - _PAD), (axis, canvas.y))

    return [
        Column(clipped(heading, width, bold=True), width, partial(draw, texts, sizes))
        for heading, texts, sizes in zip(view.headings, view.texts, view.sizes.T, strict=True)
    ]


def _text(group: Group) -> str:
    return f"{group.text}  (+ {counted(group.hidden, 'leaf', 'leaves')})" if group.hidden else group.text


class Table:
    def __init__(self, groups: list[Group], headings: tuple[str, str], columns: list[Column]) -> None:
        """`headings` are those of the numbers and the conditions."""
        self._groups, self._headings, self._columns = groups, headings, columns
        numbers = max(width_of(str(group.number or "")) for group in groups)
        self._numbers = max(numbers, width_of(headings[0], bold=True))
        self._figures = sum(column.width + _GAP for column in columns)
        fixed, deepest = self._numbers + _GAP + self._figures, _INDENT * max(g.depth for g in groups)
        longest = max(_INDENT * group.depth + width_of(_text(group)) for group in groups)
        self.width = max(min(PAGE, fixed + longest + _GAP), fixed + deepest + _LEAST_TEXT)

    def _lefts(self, canvas: Canvas) -> list[float]:
        lefts = [canvas.width - self._figures + _GAP]
        for column in self._columns[:-1]:
            lefts.append(lefts[-1] + column.width + _GAP)
        return lefts

    def _draw_headings(self, canvas: Canvas) -> None:
        write = partial(canvas.text, bold=True, colour=MUTED)
        write(self._numbers, canvas.y, self._headings[0], "end")
        write(self._numbers + _GAP, canvas.y, self._headings[1])
        for column, x in zip(self._columns, self._lefts(canvas), strict=True):
            if column.right_aligned:
                write(x + column.width, canvas.y, column.heading, "end")
            else:
                write(x, canvas.y, column.heading)
        canvas.y += LINE + _PAD
        canvas.line((0, canvas.y), (canvas.width, canvas.y))

    def draw(self, canvas: Canvas) -> None:
        self._draw_headings(canvas)
        lefts, stems = self._lefts(canvas), dict[int, float]()  # where the line down from each level starts
        for group in self._groups:
            x, y = self._numbers + _GAP + _INDENT * group.depth, canvas.y + _PAD + 1
            lines = wrapped_conditions(_text(group), canvas.width - self._figures - x + 1)
            canvas.y += LINE * len(lines) + 2 * _PAD
            canvas.line((0, canvas.y), (canvas.width, canvas.y), colour=FAINT, thickness=0.6)
            if group.depth:
                stem, middle = x - _INDENT + _PAD, y + LINE / 2 - 1
                canvas.line((stem, stems[group.depth - 1]), (stem, middle), (x - _PAD, middle))
                stems[group.depth - 1] = middle
            stems[group.depth] = y + LINE * len(lines)
            with canvas.group(group.full_text, group.number):
                if group.number is not None:
                    canvas.text(self._numbers, y, str(group.number), "end", bold=True)
                for row, line in enumerate(lines):
                    canvas.text(x, y + LINE * row, line)
                for column, left in zip(self._columns, lefts, strict=True):
                    column.draw(canvas, group, left, y)
