"""Scorecards, with a line for each rule."""

from dataclasses import replace

from c45_polars.export.sql.answers import Answer, class_columns
from c45_polars.export.sql.layout import Line, lines, stacked
from c45_polars.export.sql.links import linked
from c45_polars.export.sql.rules import if_met, rule_flags
from c45_polars.export.sql.steps import Steps
from c45_polars.model.combination import Link
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.words import value_text


def _points_of_one(steps: Steps, card: Scorecard) -> list[str]:
    """With two classes. The other's points are 0."""
    interest = steps.model.classes.of_interest
    *points, base = card.points[:, interest].tolist()
    terms = [
        [if_met(steps, own, points[place], f"rule {place + 1}")] for place, own in enumerate(card.conditions)
    ]
    side = "for" if steps.model.combination.scale > 0 else "against"
    comment = f"The scorecard: points {side} {value_text(steps.model.classes.labels[interest])}."
    steps.add("c45_card", comment, {"c45_points": stacked([[Line(str(base), "base")], *terms], "+")})
    return ["c45_points" if c == interest else "0" for c in range(2)]


def _points_of_each(steps: Steps, card: Scorecard) -> list[str]:
    labels, written = [value_text(label) for label in steps.model.classes.labels], {}
    for place, own in enumerate(card.conditions):
        gains = [f"{points:+d} {labels[c]}" for c, points in enumerate(card.points[place].tolist()) if points]
        written[f"c45_rule{place + 1}"] = if_met(steps, own, 1, ", ".join(gains))
    flags, items = rule_flags(steps, written).values(), {}
    for name, (*points, base) in zip(class_columns(steps, "c45_points"), card.points.T.tolist(), strict=True):
        terms = [lines(f"{flag} * {own}") for flag, own in zip(flags, points, strict=True) if own]
        items[name] = stacked([[Line(str(base), "base")], *terms], "+")
    return steps.add("c45_card", "The scorecard: each class's points.", items)


def _number(steps: Steps, card: Scorecard) -> Answer:
    """With the amounts or the factors that the card prints."""
    double = steps.dialect.double
    if steps.model.combination.link is Link.LOG:
        comment, values, operator, nothing = "times a factor", card.factors, "*", double(1.0)
    else:
        comment, values, operator, nothing = "plus an amount", card.points[:, 0].tolist(), "+", double(0.0)
    terms = [
        [if_met(steps, own, double(values[place]), f"rule {place + 1}", nothing)]
        for place, own in enumerate(card.conditions)
    ]
    items = {"c45_number": stacked([[Line(double(values[-1]), "base")], *terms], operator)}
    return Answer(
        steps.add("c45_card", f"The scorecard: a base, {comment} for each rule that is met.", items)
    )


def card_answer(steps: Steps, card: Scorecard) -> Answer:
    if isinstance(steps.model.task, Regression):
        return _number(steps, card)
    classes = len(steps.model.classes)
    if classes == 1:
        certain = {"c45_p": lines(steps.dialect.double(1.0))}
        return Answer(steps.add("c45_card", "There is only one class.", certain), points=["0"])
    totals = _points_of_one(steps, card) if classes == 2 else _points_of_each(steps, card)
    answer = linked(steps, totals, float(abs(card.points).sum(axis=0).max()))
    return replace(answer, points=[f"s.{totals[c]}" for c in steps.model.classes.scored])
