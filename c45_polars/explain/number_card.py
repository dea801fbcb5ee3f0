"""A scorecard for a number, as text that a person can work out by hand."""

from collections.abc import Iterator

from c45_polars.explain.card_layout import UNKNOWN_NOTE, category_notes, count_text, rule_lines, wrapped
from c45_polars.explain.numbers import exactly
from c45_polars.explain.rates import measure_of, rates_of
from c45_polars.model.model import Model
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.words import plain


def step_name(model: Model) -> str:
    return "factor" if model.number.loss.power else "amount"


def steps_of(model: Model, card: Scorecard) -> list[float]:
    """The rules' amounts or factors, and then the base."""
    return card.factors if model.number.loss.power else card.points[:, 0].tolist()


def step_texts(model: Model, card: Scorecard) -> list[str]:
    *steps, base = steps_of(model, card)
    if model.number.loss.power:
        return [*(f"\N{MULTIPLICATION SIGN}{exactly(step)}" for step in steps), exactly(base)]
    return [*(exactly(step, "+") for step in steps), exactly(base)]


def how_to_apply(model: Model) -> str:
    if not model.number.loss.power:
        return "Start from the base, and add the amount of every rule that the case meets."
    last = "" if model.exposure is None else f" Then multiply by its {plain(model.exposure.name)}."
    return f"Start from the base, and multiply by the factor of every rule that the case meets.{last}"


def number_card_lines(model: Model, card: Scorecard) -> Iterator[str]:
    target, sums, text = plain(model.task.target), card.sums, measure_of(model, 0).text
    columns = [[step_name(model).title(), *step_texts(model, card)], ["Cases", *map(count_text, sums.weight)]]
    means = ["Mean", *map(text, rates_of(model, card, 0).rate)]
    if model.exposure is None:
        columns += [means, ["Spread", *map(text, sums.spreads)]]
        title, figures = f"Expected {target}", f"with the mean and standard deviation of their {target}"
    else:
        unit = plain(model.exposure.name)
        columns += [["Exposure", *map(count_text, sums.exposed)], means]
        title, figures = (
            f"Expected {target} for one unit of {unit}",
            f"with their {unit} and their {target} for one unit",
        )
    yield from (title, *wrapped(how_to_apply(model)), UNKNOWN_NOTE, "", *rule_lines(model, card, columns), "")
    yield from wrapped(f"Cases are those that met the rule in training, {figures}.")
    yield from category_notes(model, card)
