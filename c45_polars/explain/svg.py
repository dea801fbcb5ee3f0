"""The model as a picture: a heading, a legend, and a panel for each member."""

from c45_polars.explain.numbers import counted, percent, whole
from c45_polars.explain.picture.canvas import FAINT, INK, MUTED, STROKE, Canvas
from c45_polars.explain.picture.colours import Shading, class_legend
from c45_polars.explain.picture.groups import Group, check_depth
from c45_polars.explain.picture.lettering import LINE, clipped, width_of
from c45_polars.explain.picture.panels import Panel, groups_of, panel_of
from c45_polars.explain.rates import answers_differ, has_answers, measure_of
from c45_polars.explain.text import kind_text, member_title, sum_text
from c45_polars.model.model import Model
from c45_polars.model.task import Regression
from c45_polars.model.words import plain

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


def _number_legend(model: Model, shading: Shading, cases: str) -> tuple[str, list[tuple[str, str]]]:
    if model.adds_amounts and not model.leaves_answer:
        swatches = [(shading(shading.lowest), "lowers it"), (shading(shading.highest), "raises it")]
        return f"Shares are of all {cases}.", swatches
    figures = "A group's mean and spread (standard deviation) are those of its training cases."
    if model.exposure is not None:
        figures = (
            f"A group's mean is that of its training cases, for one unit of {plain(model.exposure.name)}."
        )
    middle = (shading(shading.middle), f"{shading.measure.text(shading.middle)}, as in all cases")
    swatches = [(shading(shading.lowest), "lower"), middle, (shading(shading.highest), "higher")]
    return f"{figures} Shares are of all {cases}.", swatches


def _class_legend(model: Model, shading: Shading | None, cases: str) -> tuple[str, list[tuple[str, str]]]:
    if shading is not None:
        overall, which = percent(shading.middle), shading.measure.label
        lift = f"the {overall} of all {cases}"
        swatches = [(shading(0), "lower"), (shading(shading.middle), f"{overall}, as in all cases")]
        swatches.append((shading(shading.highest), "higher"))
    elif model.card is None:
        which = f"of the class that {'its tree is for' if model.adds_amounts else 'it predicts'}"
        lift, swatches = f"the class's part of all {cases}", class_legend(model)
    else:
        return f"Shares are of all {cases}.", []
    rate = f"A group's rate is the part of its training cases that are {which}"
    if answers_differ(model):
        rate = f"The first figure is the model's own chance that a case is {which}. "
        rate += "The rate in training follows it"
    elif has_answers(model):
        rate += ", and is the chance that the model gives"
    return f"{rate}. The lift compares that rate with {lift}.", swatches


def _draw_legend(canvas: Canvas, model: Model, shading: Shading | None) -> None:
    cases = counted(model.task.cases, "training case", "training cases")
    if shading is not None and isinstance(model.task, Regression):
        text, swatches = _number_legend(model, shading, cases)
    else:
        text, swatches = _class_legend(model, shading, cases)
    canvas.paragraph(text)
    if swatches:
        canvas.y += _SPACE / 2
        _draw_swatches(canvas, swatches)


def _shading(model: Model, groups: list[list[Group]], interest: int) -> Shading:
    measure, shown = (
        measure_of(model, interest),
        [group.shown for own in groups for group in own if group.cases > 0],
    )
    if not isinstance(model.task, Regression):
        return Shading(measure, measure.overall, 0.0, max(shown, default=0.0))
    middle = model.task.baseline if model.leaves_answer or model.card else 0.0
    return Shading(measure, middle, min([middle, *shown]), max([middle, *shown]))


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
    if model.adds_amounts and model.answer_width > 2:  # each tree knows only of its own class
        interest = None
    groups, trials = _drawn_groups(model, max_depth, interest), len(model.members)
    shading = None if interest is None else _shading(model, groups, interest)
    panels = [panel_of(model, *own, shading, interest) for own in zip(model.members, groups, strict=False)]

    least = _LEAST_WIDTH if model.card is None else _LEAST_CARD_WIDTH
    canvas = Canvas(max(least, *(panel.drawing.width for panel in panels)))
    subject = plain(model.task.target)
    if shading is not None and not isinstance(model.task, Regression):
        subject += f" = {shading.measure.label}"
    title = f"{subject}: {kind_text(model)}"
    canvas.paragraph(title, _TITLE, bold=True, colour=INK)
    if not isinstance(model.task, Regression) and model.classes.weights_stuck:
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
