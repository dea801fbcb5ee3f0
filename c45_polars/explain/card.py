"""A scorecard for classes, as text that a person can add up by hand."""

from collections.abc import Iterator

import numpy as np

from c45_kernels.layout import Array
from c45_polars.explain.card_layout import (
    UNKNOWN_NOTE,
    category_notes,
    count_text,
    right_aligned,
    room_beside,
    rule_lines,
    wrapped,
)
from c45_polars.explain.evidence import evidence
from c45_polars.explain.numbers import percent, times
from c45_polars.explain.rates import rates_of
from c45_polars.model.model import Model
from c45_polars.model.regions import Wording
from c45_polars.model.scorecard import Bins, Scorecard
from c45_polars.model.words import listed, plain, value_text

_MOST_TOTALS = 12  # columns of the table from total to probability
_STEPS = (5, 10, 20, 40, 50, 100, 200, 500, 1000, 2000)  # between them; the last fits any card
_FARTHEST_TOTAL = 10  # doublings in that table: beyond it, a probability is within 0.1% of 0 or 1
_FARTHEST_CUTOFF = 50  # doublings: no costs in use put the prediction's turn beyond it


def points_text(points: int) -> str:
    return f"{points:+}" if points else "0"


def side_of(model: Model) -> str:
    """How the points bear on the class of interest."""
    return "for" if model.combination.scale > 0 else "against"


def total_text(model: Model, total: int) -> str:
    return points_text(total) if model.training.anchor is None else str(total)


def doubling_text(model: Model) -> str:
    label = value_text(model.classes.labels[model.classes.of_interest])
    side = "of" if model.combination.scale > 0 else "against"
    return f"Every {model.combination.doubling:g} points double the odds {side} {label}."


def _heading(model: Model, card: Scorecard) -> Iterator[str]:
    if len(model.classes) == 2:
        label = value_text(model.classes.labels[model.classes.of_interest])
        yield f"Points {side_of(model)} {plain(model.task.target)} = {label}"
    else:
        yield f"Points for each class of {plain(model.task.target)}"
    if card.bins is not None:
        yield "Start from the base, and for each column add the points of the bin that the case is in."
        return
    yield "Start from the base, and add the points of every rule that the case meets."
    yield UNKNOWN_NOTE


def _figures(model: Model, card: Scorecard, interest: int | None) -> list[list[str]]:
    columns = []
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
    return columns


def _bin_rows(model: Model, bins: Bins, rows: list[int], interest: int) -> Iterator[list[str]]:
    """The cells of one column's bins. With two classes, a line for the column's information value is last."""
    counts, is_two = bins.counts.dense()[rows], len(model.classes) == 2
    cases, events = counts.sum(axis=1), counts[:, interest]
    weights, parts = evidence(events, np.delete(counts, interest, axis=1).sum(axis=1))
    for place, row in enumerate(rows):
        cells = [*map(points_text, bins.points[row, model.classes.scored].tolist()), count_text(cases[place])]
        if is_two:
            cells += (
                [f"{events[place] / cases[place]:.1%}", f"{weights[place]:+.2f}"]
                if cases[place]
                else ["", ""]
            )
        yield [*cells, " and ".join(Wording(model).of_card_rule(bins.conditions[row]))]
    if is_two:
        yield ["", "", "", "", f"(information value {np.nansum(parts):.3f})"]


def _bin_lines(model: Model, card: Scorecard, bins: Bins, interest: int) -> Iterator[str]:
    classes, rows = model.classes, dict[str, list[int]]()
    for name in (model.attributes[rule[0].attribute].source.name for rule in card.conditions):
        rows[name] = []
    for row, rule in enumerate(bins.conditions):
        rows.setdefault(model.attributes[rule[0].attribute].source.name, []).append(row)
    base = [*(total_text(model, own) for own in card.points[-1, classes.scored]), count_text(card.weight[-1])]
    table = [[*(value_text(classes.labels[c]) for c in classes.scored), "Cases", "Bin"], [*base, "base"]]
    if len(classes) == 2:
        table = [
            ["Points", "Cases", "Rate", "WoE", "Bin"],
            [*base, f"{classes.prior[interest]:.1%}", "", "base"],
        ]
    for own in rows.values():
        table += [[""] * len(table[0]), *_bin_rows(model, bins, own, interest)]
    for figures, (*_, text) in zip(right_aligned([row[:-1] for row in table]), table, strict=True):
        first, *rest = wrapped(text, room_beside(figures), "    ") or [""]
        yield f"{figures}  {first}".rstrip()
        yield from (f"{' ' * len(figures)}  {line}" for line in rest)


def _totals_within(model: Model, doublings: int) -> tuple[int, int]:
    """The lowest and highest totals whose odds are within this many doublings of even."""
    own = model.combination
    even, reach = -own.base[model.classes.of_interest] / own.scale, doublings * own.doubling
    return round(even - reach), round(even + reach)


def _shown_totals(model: Model, points: Array) -> Array:
    """Round totals that span all that the rules could add up to."""
    base = points[-1]
    ends = np.array([base + points[:-1].clip(max=0).sum(), base + points[:-1].clip(min=0).sum()])
    low, high = ends.clip(*_totals_within(model, _FARTHEST_TOTAL))
    choices = (np.arange(low // step * step, high + step, step) for step in _STEPS)
    return next(totals for totals in choices if len(totals) <= _MOST_TOTALS)


def _decision(model: Model) -> str:
    low, high = _totals_within(model, _FARTHEST_CUTOFF)
    totals, way = np.arange(low, high + 1), "up"
    if model.combination.scale < 0:
        totals, way = totals[::-1], "down"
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
    rule = (
        f"The prediction is {label} from a total of {total_text(model, totals[chosen.argmax()])} {way}{why}."
    )
    if model.never_predicted:
        return f"{rule} No training case reaches that: set a cutoff."
    return rule


def scale(model: Model, card: Scorecard) -> tuple[Array, Array]:
    """For two classes: round totals, and their probabilities [total, class]."""
    totals = _shown_totals(model, card.points[:, model.classes.of_interest])
    return totals, model.card_probabilities(totals)


def _scale_of_two(model: Model, card: Scorecard) -> Iterator[str]:
    totals, chances = scale(model, card)
    shares = (f"{p:.1%}" for p in chances[:, model.classes.of_interest])
    yield from right_aligned(
        [["Total      ", *(total_text(model, own) for own in totals)], ["Probability", *shares]]
    )
    yield ""
    own, anchor = model.combination, model.training.anchor
    if anchor is None:
        doubling = own.doubling
        yield f"Probability = 1 / (1 + 2^(-total / {doubling})), so {doubling} points double the odds."
    else:
        odds = np.exp(-own.base[model.classes.of_interest] - own.scale * anchor)
        yield f"Probability = 1 / (1 + {odds:.9g} * 2^((total - {anchor:.9g}) / {own.doubling:.9g}))."
        yield doubling_text(model)
    yield from wrapped(_decision(model))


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
    yield from right_aligned(
        [["Points below the highest total", *map(str, gaps)], [f"{'Weight':30}", *weights]]
    )
    yield ""
    yield from _reading_of_several(model)


def card_lines(model: Model, card: Scorecard, interest: int | None = None) -> Iterator[str]:
    shown = model.classes.of_interest if interest is None else interest
    label = value_text(model.classes.labels[shown])
    yield from (*_heading(model, card), "")
    if card.bins is not None:
        yield from (*_bin_lines(model, card, card.bins, shown), "")
        if len(model.classes) == 2:
            yield f"Cases are those in the bin in training, and Rate is their share of {label}."
            yield from (f"WoE is ln(the bin's share of the other cases / its share of {label}).", "")
    else:
        yield from (*rule_lines(model, card, _figures(model, card, interest)), "")
        if interest is not None or len(model.classes) == 2:
            yield f"Cases are those that met the rule in training, and Rate is their share of {label}."
            yield ""
    yield from _scale_of_two(model, card) if len(model.classes) == 2 else _scale_of_several(model)
    yield from category_notes(model, card)
