"""From the number of a row's leaf or rule to its probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

from c45_kernels.layout import Array
from c45_polars.export.sql.layout import Line, chained, enclosed, lines, stacked
from c45_polars.export.sql.steps import Steps

SHARES = "c45_shares"

Shares = dict[int, Array]  # one member's probabilities, by the consecutive numbers of its leaves or rules


@dataclass(frozen=True)
class Answer:
    """Expressions on the last step."""

    values: list[str]  # for each of the model's classes, in its order; or the one number
    rule: str | None = None
    may_be_null: bool = False
    points: Sequence[str] = ()  # a scorecard's totals


def class_columns(steps: Steps, stem: str) -> list[str]:
    """A name for each class, with the label in it if all are plain words."""
    labels = [str(label).lower() for label in steps.model.classes.labels]
    plain = all(label.isascii() and label.isalnum() and len(label) <= 30 for label in labels)
    if not plain or len(set(labels)) < len(labels):
        labels = [str(place + 1) for place in steps.model.classes.sorted_order.argsort()]
    return [f"{stem}_{label}" for label in labels]


def write_shares(steps: Steps, what: str, shares: list[Shares]) -> None:
    """The table of all the members' shares, unless the query has it already."""
    if steps.has(SHARES):
        return
    names, order = class_columns(steps, "p"), steps.model.classes.sorted_order
    rows = [
        [str(number), *map(steps.dialect.double, own[order].tolist())]
        for member in shares
        for number, own in member.items()
    ]
    steps.constants(SHARES, f"The probabilities at each {what}.", ["id", *(names[c] for c in order)], rows)


def looked_up(steps: Steps, what: str, numbers: list[str], shares: list[Shares]) -> list[str]:
    """The mean of the `shares` of each member's leaf or rule, whose numbers are in these columns."""
    if steps.dialect.rereads_steps and len(numbers) > 1:
        return _from_lists(steps, what, numbers, shares)
    write_shares(steps, what, shares)
    return _from_table(steps, what, numbers)


def _from_lists(steps: Steps, what: str, numbers: list[str], shares: list[Shares]) -> list[str]:
    """With no joins, which would mention the whole table once for each member."""
    dialect, items = steps.dialect, {}
    for c, name in enumerate(class_columns(steps, "c45_p")):
        terms = [
            dialect.chosen(f"{number} - {min(own) - 1}", [dialect.double(float(p[c])) for p in own.values()])
            for number, own in zip(numbers, shares, strict=True)
        ]
        items[name] = enclosed("(", stacked(terms, "+"), f") / {len(numbers)}")
    comment = (
        f"The mean over the {steps.model.training.member_word}s. Each list has a probability for each {what}."
    )
    return steps.add("c45_found", comment, items)


def _from_table(steps: Steps, what: str, numbers: list[str]) -> list[str]:
    names = class_columns(steps, "p")
    sums: list[str] = []
    at_once = steps.dialect.most_joins
    for start in range(0, len(numbers), at_once):
        own = dict(enumerate(numbers[start : start + at_once], start + 1))
        joins = [Line(f"LEFT JOIN {SHARES} AS m{i} ON m{i}.id = s.{number}") for i, number in own.items()]
        is_last, totals = start + at_once >= len(numbers), []
        for c, name in enumerate(names):
            total = chained([*sums[c : c + 1], *(f"m{i}.{name}" for i in own)], "+")
            totals.append(lines(f"({total}) / {len(numbers)}" if is_last and len(numbers) > 1 else total))
        stem = "c45_p" if is_last else f"c45_sum{max(own)}"
        comment = f"Each row gets the probabilities of its {what}."
        if len(numbers) > 1:
            members = f"{steps.model.training.member_word}s"
            comment = (
                f"The mean over the {members}."
                if is_last
                else f"The sum over the first {max(own)} {members}."
            )
        items = dict(zip(class_columns(steps, stem), totals, strict=True))
        sums = steps.add("c45_found" if is_last else f"{stem}_found", comment, items, joins)
    return sums
