"""A one-page summary."""

from dataclasses import dataclass, field, replace
from html import escape

import numpy as np
import polars as pl

from c45_polars.explain.card import points_summary
from c45_polars.explain.numbers import counted, percent, times, whole
from c45_polars.explain.tables import (
    listed_part,
    listed_text,
    rules_table,
    top_groups,
    with_complements,
    with_rates,
)
from c45_polars.explain.text import kind_text, left_out, remarks
from c45_polars.model.model import Model
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.words import aligned, plain, value_text

_SHOWN = 8  # classes, attributes and rules


@dataclass(frozen=True)
class _Section:
    title: str
    rows: list[list[str]]
    headings: list[str] = field(default_factory=list)

    def text(self) -> str:
        rows = [self.headings, *self.rows] if self.headings else self.rows
        return f"{self.title}\n{aligned([['', *row] for row in rows])}"

    def html(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            own = "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)
            return f"<tr>{own}</tr>" if cells else ""

        rows = "".join(line("td", row) for row in self.rows)
        return f"<h4>{escape(self.title)}</h4><table>{line('th', self.headings)}{rows}</table>"


def _overview(model: Model, learner: str, interest: int | None) -> _Section:
    data = [
        counted(model.classes.weights.sum(), "case", "cases"),
        counted(len(model.columns), "attribute", "attributes"),
        counted(len(model.classes), "class", "classes"),
    ]
    rows = [["Predicts", f"{plain(model.task.target)}, with {kind_text(model)}"], ["Data", ", ".join(data)]]
    if interest is not None:
        label = value_text(model.classes.labels[interest])
        rows.append(["Rate", f"{percent(model.classes.prior[interest])} of all cases are {label}"])
    rows.append(["Learner", learner])
    if model.classes.weights_stuck:
        rows.append(["Note", "Cases and rates are weighted by class_weight, so they are not the table's own"])
    elif model.classes.given_weights is not None:
        rows.append(["Note", "The answers follow class_weight, but the cases and rates are the table's own"])
    return _Section("Model", [*rows, *(["Note", remark] for remark in (*left_out(model), *remarks(model)))])


def _groups(model: Model, rules: pl.DataFrame, interest: int, most: int) -> list[list[str]]:
    overall, rows = float(model.classes.prior[interest]), []
    groups = with_complements(model, with_rates(model, rules, interest))
    for group in top_groups(groups, most, overall).iter_rows(named=True):
        figures = [percent(group["rate"]), times(group["rate"] / overall), percent(group["share"])]
        trial = [str(group["trial"])] if len(model.members) > 1 else []
        rows.append([*figures, whole(group["cases"]), *trial, group["conditions"]])
    return rows


def _top_groups(model: Model, rules: pl.DataFrame, interest: int | None) -> _Section:
    headings = [
        "Rate",
        "Lift",
        "Share",
        "Cases",
        *([model.training.member_word.title()] if len(model.members) > 1 else []),
        "Group",
    ]
    if interest is not None:
        label = value_text(model.classes.labels[interest])
        title = f"Sizeable groups with the highest rate of {label}, in training"
        return _Section(title, _groups(model, rules, interest, _SHOWN), headings)
    rows = [
        [value_text(model.classes.labels[c]), *row]
        for c in np.argsort(-model.classes.prior, kind="stable")[:_SHOWN].tolist()
        for row in _groups(model, rules, c, 1)
    ]
    return _Section(
        "Each class's sizeable group with the highest rate, in training", rows, ["Class", *headings]
    )


def _most_points(model: Model, card: Scorecard, conditions: pl.Series) -> _Section:
    strongest = np.argsort(-np.ptp(card.points[:-1], axis=1), kind="stable")[:_SHOWN].tolist()
    rows = [[points_summary(model, card, row), conditions[row]] for row in [card.size, *strongest]]
    return _Section("The base, and the rules with the most points", rows)


class Summary:
    """Text in a terminal, and tables in a notebook."""

    def __init__(self, model: Model, learner: str, interest: int | None) -> None:
        importances, model = model.importances(), model.unweighted()
        listed = listed_part(model)
        rules = rules_table(listed)
        groups = _top_groups(listed, rules, interest)
        if (part := listed_text(model)) is not None:
            groups = replace(groups, title=f"{groups.title}, among {part}")
        classes = [
            [value_text(model.classes.labels[c]), percent(model.classes.prior[c])]
            for c in np.argsort(-model.classes.prior, kind="stable")[:_SHOWN]
        ]
        attributes = [
            [plain(model.inputs[a]), percent(importances[a])]
            for a in np.argsort(-importances, kind="stable")[:_SHOWN]
            if importances[a]
        ]
        sections = [
            _overview(model, learner, interest),
            groups,
            _Section("Commonest classes", classes),
            _Section("Most important attributes", attributes),
        ]
        if model.card is not None:
            sections.append(_most_points(model, model.card, rules["conditions"]))
        self._sections = [section for section in sections if section.rows]

    def __repr__(self) -> str:
        return "\n\n".join(section.text() for section in self._sections)

    def _repr_html_(self) -> str:
        return "".join(section.html() for section in self._sections)
