"""What the text of every scorecard has: its rules in columns, and notes on their categories."""

import textwrap
from collections.abc import Iterator

from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Model
from c45_polars.model.regions import Wording
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.words import listed, plain, value_text

_WIDTH = 100  # of the page, in characters
_LEAST_WIDTH = 40  # of the conditions, however many classes there are
_MOST_CATEGORIES = 100  # listed in a note
UNKNOWN_NOTE = 'An unknown value meets a condition only if the condition says "unknown".'


def room_beside(figures: str) -> int:
    return max(_LEAST_WIDTH, _WIDTH - len(figures) - 2)


def count_text(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 1 else f"{weight:.2g}"


def wrapped(text: str, width: int = _WIDTH, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def right_aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def _condition_lines(parts: list[str], width: int) -> list[str]:
    """On one line if they fit, or else one below another."""
    if len(whole := " and ".join(parts)) <= width:
        return [whole]
    texts = [parts[0], *(f"and {part}" for part in parts[1:])]
    return [line for text in texts for line in wrapped(text, width, "    ")]


def rule_lines(model: Model, card: Scorecard, columns: list[list[str]]) -> Iterator[str]:
    """Each of the `columns` has its heading, then a cell for each rule, and one for the base."""
    numbers = ["Rule", *map(str, range(1, card.size + 1)), "Base"]
    headings, *figures, base = right_aligned([list(row) for row in zip(numbers, *columns, strict=True)])
    words, width, group = Wording(model), room_beside(headings), None
    yield f"{headings}  If"
    yield f"{base}  always"
    for rule, own in zip(card.conditions, figures, strict=True):
        if rule[0].attribute != group:
            group = rule[0].attribute
            yield ""
        first, *rest = _condition_lines(words.of_card_rule(rule), width)
        yield f"{own}  {first}"
        yield from (f"{' ' * len(own)}  {line}" for line in rest)


def _needs_categories(condition: Condition) -> bool:
    """Whether a reader must know all the categories, or their order, to apply it."""
    if condition.op in (Op.IN, Op.NOT_IN):
        return condition.or_unknown == (condition.op == Op.IN)
    return True


def category_lists(model: Model, card: Scorecard) -> Iterator[str]:
    needed = {c.attribute for rule in card.conditions for c in rule if _needs_categories(c)}
    for attribute in (model.attributes[index] for index in sorted(needed)):
        if attribute.flag is not None or not attribute.values:
            continue
        names = [value_text(value, attribute.dtype) for value in attribute.values[:_MOST_CATEGORIES]]
        text = f"{plain(attribute.name)}{', lowest first' if attribute.ordered else ''}: {listed(names)}"
        if (more := attribute.category_count - len(names)) > 0:
            text += f" and {more:,} more, which the model file lists"
        yield text


def category_notes(model: Model, card: Scorecard) -> Iterator[str]:
    if lists := list(category_lists(model, card)):
        yield from ("", "In these columns, any other category counts as unknown:")
    for text in lists:
        yield from wrapped(f"  {text}", indent="    ")
