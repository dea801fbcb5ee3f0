"""A scorecard as text that a person can add up by hand."""

import textwrap
from collections.abc import Iterator

import numpy as np

from c45_kernels.layout import Array
from c45_polars.explain.numbers import percent, times
from c45_polars.explain.rates import rates_of
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Model
from c45_polars.model.regions import Wording
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.words import listed, plain, value_text

_WIDTH = 100  # of the page, in characters
_LEAST_WIDTH = 40  # of the conditions, however many classes there are
_MOST_TOTALS = 12  # columns of the table from total to probability
_STEPS = (5, 10, 20, 40)  # between them; the last fits any card
_FARTHEST_TOTAL = 200  # in that table: beyond it, a probability is within 0.1% of 0 or 1
_FARTHEST_CUTOFF = 1000  # no costs in use put the prediction's turn beyond odds of 2^50
_MOST_CATEGORIES = 100  # listed in a note
UNKNOWN_NOTE = 'An unknown value meets a condition only if the condition says "unknown".'


def points_text(points: int) -> str:
    return f"{points:+}" if points else "0"


def count_text(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 1 else f"{weight:.2g}"


def points_summary(model: Model, card: Scorecard, row: int) -> str:
    """One rule's points and cases, in a few words."""
    points = (
        f"{points_text(card.points[row, c])} for {value_text(model.classes.labels[c])}"
        for c in model.classes.scored
    )
    return f"{', '.join(points)} ({count_text(card.weight[row])} cases)"


def _wrapped(text: str, width: int = _WIDTH, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _right_aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def _heading(model: Model) -> Iterator[str]:
    if len(model.classes) == 2:
        label = value_text(model.classes.labels[model.classes.of_interest])
        yield f"Points for {plain(model.task.target)} = {label}"
    else:
        yield f"Points for each class of {plain(model.task.target)}"
    yield "Start from the base, and add the points of every rule that the case meets."
    yield UNKNOWN_NOTE


def _figures(model: Model, card: Scorecard, interest: int | None) -> list[str]:
    """A line of headings, then one for each rule and one for the base."""
    columns = [["Rule", *map(str, range(1, card.size + 1)), "Base"]]
    for label in model.classes.scored:
        heading = "Points" if len(model.classes) == 2 else value_text(model.classes.labels[label])
        columns.append([heading, *map(points_text, card.points[:, label].tolist())])
    columns.append(["Cases", *map(count_text, card.weight)])
    if interest is not None:
        rates = rates_of(model, card, interest)
        columns.append(["Share", *map(percent, rates.share)])
        columns.append(["Rate", *map(percent, rates.rate)])
        columns.append(["Lift", *map(times, rates.lift)])
    elif len(model.classes) == 2:
        columns.append(
            [
                "Rate",
                *(f"{rate:.1%}" for rate in card.counts.of_class(model.classes.of_interest) / card.weight),
            ]
        )
    return _right_aligned([list(row) for row in zip(*columns, strict=True)])


def _condition_lines(parts: list[str], width: int) -> list[str]:
    """On one line if they fit, or else one below another."""
    if len(whole := " and ".join(parts)) <= width:
        return [whole]
    texts = [parts[0], *(f"and {part}" for part in parts[1:])]
    return [line for text in texts for line in _wrapped(text, width, "    ")]


def _rule_lines(model: Model, card: Scorecard, interest: int | None) -> Iterator[str]:
    headings, *figures, base = _figures(model, card, interest)
    words, width, group = Wording(model), max(_LEAST_WIDTH, _WIDTH - len(headings) - 2), None
    yield f"{headings}  If"
    yield f"{base}  always"
    for rule, own in zip(card.conditions, figures, strict=True):
        if rule[0].attribute != group:
            group = rule[0].attribute
            yield ""
        first, *rest = _condition_lines(words.of_card_rule(rule), width)
        yield f"{own}  {first}"
        yield from (f"{' ' * len(own)}  {line}" for line in rest)


def _shown_totals(points: Array) -> Array:
    """Round totals that span all that the rules could add up to."""
    base = points[-1]
    ends = np.array([base + points[:-1].clip(max=0).sum(), base + points[:-1].clip(min=0).sum()])
    low, high = ends.clip(-_FARTHEST_TOTAL, _FARTHEST_TOTAL)
    choices = (np.arange(low // step * step, high + step, step) for step in _STEPS)
    return next(totals for totals in choices if len(totals) <= _MOST_TOTALS)


def _decision(model: Model) -> str:
    totals = np.arange(-_FARTHEST_CUTOFF, _FARTHEST_CUTOFF + 1)
    chosen = model.classes.choose(model.card_probabilities(totals)) == model.classes.of_interest
    label, why = value_text(model.classes.labels[model.classes.of_interest]), ""
    if chosen.all() or not chosen.any():
        return f"The prediction is {'always' if chosen.all() else 'never'} {label}."
    if chosen[0]:
        return "The prediction is the class of least expected cost."
    if model.classes.cutoff is not None:
        why = ", given the cutoff"
    elif model.classes.costs is not None:
        why = ", given the costs"
    rule = f"The prediction is {label} from a total of {points_text(totals[chosen.argmax()])} up{why}."
    if model.never_predicted:
        return f"{rule} No training case reaches that: set a cutoff."
    return rule


def scale(model: Model, card: Scorecard) -> tuple[Array, Array]:
    """For two classes: round totals, and their probabilities [total, class]."""
    totals = _shown_totals(card.points[:, model.classes.of_interest])
    return totals, model.card_probabilities(totals)


def _scale_of_two(model: Model, card: Scorecard) -> Iterator[str]:
    totals, chances = scale(model, card)
    shares = (f"{p:.1%}" for p in chances[:, model.classes.of_interest])
    yield from _right_aligned([["Total      ", *map(points_text, totals)], ["Probability", *shares]])
    yield ""
    yield (
        f"Probability = 1 / (1 + 2^(-total / {model.combination.doubling})), "
        f"so {model.combination.doubling} points double the odds."
    )
    yield from _wrapped(_decision(model))


def _reading_of_several(model: Model) -> Iterator[str]:
    yield f"A class's weight halves with every {model.combination.doubling} points that it is behind."
    yield "Its probability is its weight divided by the sum of all the weights."
    best = "with the highest total" if model.classes.costs is None else "of least expected cost"
    yield f"The prediction is the class {best}."
    if model.never_predicted:
        names = listed([value_text(model.classes.labels[c]) for c in model.never_predicted])
        yield f"These classes never have the highest total: {names}."


def decision_notes(model: Model) -> list[str]:
    """How totals become a prediction."""
    return [_decision(model)] if len(model.classes) == 2 else list(_reading_of_several(model))


def _scale_of_several(model: Model) -> Iterator[str]:
    gaps = [0, 5, 10, 15, 20, 30, 40, 60, 80, 100, 140]
    weights = (f"{2 ** (-gap / model.combination.doubling):.2f}" for gap in gaps)
    yield from _right_aligned(
        [["Points below the highest total", *map(str, gaps)], [f"{'Weight':30}", *weights]]
    )
    yield ""
    yield from _reading_of_several(model)


def _needs_categories(condition: Condition) -> bool:
    """Whether a reader must know all the categories, or their order, to apply it."""
    if condition.op in (Op.IN, Op.NOT_IN):
        return condition.or_unknown == (condition.op == Op.IN)
    return True


def _category_lists(model: Model, card: Scorecard) -> Iterator[str]:
    needed = {c.attribute for rule in card.conditions for c in rule if _needs_categories(c)}
    for attribute in (model.attributes[index] for index in sorted(needed) if model.attributes[index].values):
        names = [value_text(value, attribute.dtype) for value in attribute.values[:_MOST_CATEGORIES]]
        text = f"{plain(attribute.name)}{', lowest first' if attribute.ordered else ''}: {listed(names)}"
        if (more := attribute.category_count - len(names)) > 0:
            text += f" and {more:,} more, which the model file lists"
        yield text


def _category_notes(model: Model, card: Scorecard) -> Iterator[str]:
    if lists := list(_category_lists(model, card)):
        yield from ("", "In these columns, any other category counts as unknown:")
    for text in lists:
        yield from _wrapped(f"  {text}", indent="    ")


def notes(model: Model, card: Scorecard) -> list[str]:
    """What a reader needs besides the rules and the `scale`, in sentences."""
    lists = (f"Categories of {text}. Any other counts as unknown." for text in _category_lists(model, card))
    return [*decision_notes(model), UNKNOWN_NOTE, *lists]


def card_lines(model: Model, card: Scorecard, interest: int | None = None) -> Iterator[str]:
    yield from (*_heading(model), "", *_rule_lines(model, card, interest), "")
    if interest is not None or len(model.classes) == 2:
        label = value_text(model.classes.labels[model.classes.of_interest if interest is None else interest])
        yield from (f"Cases are those that met the rule in training, and Rate is their share of {label}.", "")
    yield from _scale_of_two(model, card) if len(model.classes) == 2 else _scale_of_several(model)
    yield from _category_notes(model, card)
