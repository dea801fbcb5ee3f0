"""The model as a picture: a heading, a legend, and a panel for each member."""

from c45_polars.explain.numbers import counted, percent, whole
from c45_polars.explain.picture.canvas import FAINT, INK, MUTED, STROKE, Canvas
from c45_polars.explain.picture.colours import Shading, class_legend
from c45_polars.explain.picture.groups import Group, check_depth
from c45_polars.explain.picture.lettering import LINE, clipped, width_of
from c45_polars.explain.picture.panels import Panel, groups_of, panel_of
from c45_polars.explain.text import kind_text, member_title, sum_text
from c45_polars.model.model import Model
from c45_polars.model.words import plain, value_text

# Unless all is asked for, trials after the first are drawn only within these limits.
MOST_TRIALS, _MOST_GROUPS = 3, 40
_LEAST_WIDTH, _LEAST_CARD_WIDTH = 560, 760
_TITLE, _SUBTITLE = 16, 13  # sizes of text
_SPACE, _SWATCH, _WIDEST_NAME = 10, 12, 180
_SCALE_HEADING = 80  # its width


def _draw_swatches(canvas: Canvas, swatches: list[tuple[str, str]]) -> None:
    x = 0.0
    for colour, name in swatches:
        text = clipped(name, _WIDEST_NAME)
        width = _SWATCH + _SPACE / 2 + width_of(text)
        if x + width > canvas.width:
            x, canvas.y = 0.0, canvas.y + LINE + 2
        canvas.box(x, canvas.y + 1, _SWATCH, _SWATCH, colour, stroke=STROKE, radius=2)
        canvas.text(x + _SWATCH + _SPACE / 2, canvas.y, text, colour=MUTED)
        x += width + _SPACE
    canvas.y += LINE


def _draw_legend(canvas: Canvas, model: Model, shading: Shading | None) -> None:
    cases = counted(model.classes.weights.sum(), "training case", "training cases")
    if shading is not None:
        overall = percent(shading.overall)
        canvas.paragraph(
            f"A group's rate is the part of its cases that are {shading.label}. "
            f"Its lift compares that with the {overall} of all {cases}."
        )
        swatches = [(shading(0), "lower rate"), (shading(shading.overall), f"{overall}, as in all cases")]
        swatches.append((shading(shading.highest), "higher rate"))
    elif model.card is None:
        whose = "its tree is for" if model.adds_amounts else "it predicts"
        canvas.paragraph(
            f"A group's rate is the part of its cases that are of the class that {whose}. "
            f"Its lift compares that with the class's part of all {cases}."
        )
        swatches = class_legend(model)
    else:
        canvas.paragraph(f"Shares are of all {cases}.")
        return
    canvas.y += _SPACE / 2
    _draw_swatches(canvas, swatches)


def _draw_scale(canvas: Canvas, steps: list[tuple[str, str]]) -> None:
    width, top = (canvas.width - _SCALE_HEADING) / len(steps), canvas.y + _SPACE / 2
    canvas.text(0, top, "Total", bold=True, colour=MUTED)
    canvas.text(0, top + LINE + _SPACE / 2, "Probability", bold=True, colour=MUTED)
    for place, (total, chance) in enumerate(steps):
        x = _SCALE_HEADING + width * place
        canvas.box(x + 1, top - 3, width - 2, LINE + 4, FAINT, radius=3)
        canvas.text(x + width / 2, top, total, "middle", bold=True)
        canvas.text(x + width / 2, top + LINE + _SPACE / 2, chance, "middle")
    canvas.y = top + 2 * LINE + 1.5 * _SPACE


def _draw_panel(canvas: Canvas, panel: Panel) -> None:
    if panel.above:
        canvas.paragraph(panel.above, colour=INK)
        canvas.y += _SPACE
    panel.drawing.draw(canvas)
    canvas.y += _SPACE
    if panel.scale:
        _draw_scale(canvas, panel.scale)
    for note in panel.below:
        canvas.paragraph(note)


def _drawn_groups(model: Model, max_depth: int | None, interest: int | None) -> list[list[Group]]:
    """For each trial that there is room for."""
    if max_depth is None:
        return [groups_of(model, member, None, interest) for member in model.members]
    groups = [groups_of(model, member, max_depth, interest) for member in model.members[:MOST_TRIALS]]
    while len(groups) > 1 and sum(map(len, groups)) > _MOST_GROUPS:
        groups.pop()
    return groups


def svg(model: Model, max_depth: int | None, interest: int | None) -> str:
    """Shaded by the rate of the class of `interest`, or without one, coloured by class."""
    check_depth(max_depth)
    model = model.unweighted()
    if model.adds_amounts and len(model.classes) > 2:  # each tree knows only of its own class
        interest = None
    groups, trials = _drawn_groups(model, max_depth, interest), len(model.members)
    shading = None
    if interest is not None:
        rates = [group.rate for own in groups for group in own if group.cases > 0]
        label = value_text(model.classes.labels[interest])
        shading = Shading(label, float(model.classes.prior[interest]), max(rates, default=0.0))
    panels = [panel_of(model, *own, shading, interest) for own in zip(model.members, groups, strict=False)]

    least = _LEAST_WIDTH if model.card is None else _LEAST_CARD_WIDTH
    canvas = Canvas(max(least, *(panel.drawing.width for panel in panels)))
    subject = plain(model.task.target)
    if shading is not None:
        subject += f" = {shading.label}"
    title = f"{subject}: {kind_text(model)}"
    canvas.paragraph(title, _TITLE, bold=True, colour=INK)
    if model.classes.weights_stuck:
        canvas.paragraph(
            "Cases and rates are weighted by class_weight, so they are not the table's own.", colour=INK
        )
    if model.adds_amounts:
        canvas.paragraph(f"{sum_text(model)}.", colour=INK)
    _draw_legend(canvas, model, shading)
    for trial, panel in enumerate(panels, 1):
        canvas.y += _SPACE
        if trials > 1:
            canvas.paragraph(member_title(model, trial, of=trials), _SUBTITLE, bold=True, colour=INK)
        _draw_panel(canvas, panel)
    if trials > 1:
        note = f"A prediction combines all {whole(trials)} {model.training.member_word}s."
        if len(panels) < trials:
            note += f" Those after {model.training.member_word} {len(panels)} are not shown."
        canvas.paragraph(note, colour=INK)
    return canvas.document(title)
