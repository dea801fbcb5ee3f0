"""A scorecard's points, amounts or factors, for a picture or a page."""

from dataclasses import dataclass

from c45_kernels.layout import Array
from c45_polars.explain import card as points
from c45_polars.explain import number_card
from c45_polars.explain.card_layout import count_text
from c45_polars.explain.numbers import counted, percent
from c45_polars.model.model import Model
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.words import value_text


@dataclass(frozen=True)
class CardView:
    how: str  # to apply it
    headings: list[str]
    texts: list[list[str]]  # under each heading: for each rule, and then for the base
    sizes: Array  # [rules + 1, headings]: signed, for bars
    scale: list[tuple[str, str]]  # totals and their probabilities
    notes: list[str]
    is_against: bool = False  # points lower the rate, so they take the colour of a low one


def card_view(model: Model, card: Scorecard, interest: int | None, most_classes: int) -> CardView:
    if isinstance(model.task, Regression):
        heading, steps = number_card.step_name(model).title(), number_card.step_texts(model, card)
        return CardView(number_card.how_to_apply(model), [heading], [steps], card.points, [], [])
    classes = model.classes
    by_need = sorted(classes.scored, key=lambda c: (c != interest, -classes.prior[c]))
    shown = [c for c in classes.scored if c in by_need[:most_classes]]
    names, notes, scale = [value_text(classes.labels[c]) for c in shown], points.decision_notes(model), []
    if len(classes) == 2:
        totals, chances = points.scale(model, card)
        shares = chances[:, shown[0] if interest is None else interest]
        scale = [
            (points.total_text(model, total), percent(own)) for total, own in zip(totals, shares, strict=True)
        ]
        notes.insert(0, points.doubling_text(model))
        names = [f"Points {points.side_of(model)} {names[0]}"]
    elif len(shown) < len(classes):
        notes.append(f"The points of {counted(len(classes) - len(shown), 'class', 'classes')} are not shown.")
    texts = [list(map(points.points_text, card.points[:, c].tolist())) for c in shown]
    how = "Start from the base, and add the points of every rule that the case meets."
    return CardView(
        how, names, texts, card.points[:, shown], scale, notes, points.side_of(model) == "against"
    )


def rule_summaries(model: Model, card: Scorecard) -> list[str]:
    """What each rule gives and its cases, in a few words; and then the base's."""
    if isinstance(model.task, Regression):
        gives = number_card.step_texts(model, card)
    else:
        side, labels = points.side_of(model), model.classes.labels
        gives = [
            ", ".join(
                f"{points.points_text(own[c])} {side} {value_text(labels[c])}" for c in model.classes.scored
            )
            for own in card.points.tolist()
        ]
    return [f"{text} ({count_text(cases)} cases)" for text, cases in zip(gives, card.weight, strict=True)]
