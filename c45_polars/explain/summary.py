"""A one-page summary."""

from dataclasses import dataclass, field, replace
from html import escape

import numpy as np
import polars as pl

from c45_polars.explain.card_view import rule_summaries
from c45_polars.explain.groups import top_groups, training_groups, with_complements
from c45_polars.explain.numbers import counted, percent, times, whole
from c45_polars.explain.rates import measure_of
from c45_polars.explain.tables import (
    listed_part,
    listed_text,
    rules_table,
)
from c45_polars.explain.text import kind_text, left_out, predicted_text, remarks
from c45_polars.model.model import Model
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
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


def _class_rows(model: Model, learner: str, interest: int | None) -> list[list[str]]:
    rows = []
    if interest is not None:
        label = value_text(model.classes.labels[interest])
        rows.append(["Rate", f"{percent(model.classes.prior[interest])} of all cases are {label}"])
    rows.append(["Learner", learner])
    if model.classes.weights_stuck:
        rows.append(["Note", "Cases and rates are weighted by class_weight, so they are not the table's own"])
    elif model.classes.given_weights is not None:
        rows.append(["Note", "The answers follow class_weight, but the cases and rates are the table's own"])
    return rows


def _overview(model: Model, learner: str, interest: int | None) -> _Section:
    task = model.task
    data = [counted(task.cases, "case", "cases"), counted(len(model.columns), "attribute", "attributes")]
    if isinstance(task, Regression):
        text, subject = measure_of(model, 0).text, predicted_text(task)
        figures = f"mean {text(task.mean)}, standard deviation {text(task.spread)}"
        if task.exposure is not None:
            figures = f"{text(task.mean)} for one unit, over an exposure of {whole(task.exposed)}"
        own = [["Target", figures], ["Learner", learner]]
    else:
        data.append(counted(len(task), "class", "classes"))
        own, subject = _class_rows(model, learner, interest), plain(task.target)
    rows = [["Predicts", f"{subject}, with {kind_text(model)}"], ["Data", ", ".join(data)], *own]
    told = () if model.leaves_answer and model.adds_amounts else remarks(model)
    return _Section("Model", [*rows, *(["Note", remark] for remark in (*left_out(model), *told))])


def _number_groups(model: Model, rules: pl.DataFrame) -> list[_Section]:
    measure, groups, sections = measure_of(model, 0), training_groups(model, rules, 0), []
    for side in ("highest", "lowest"):
        chosen = top_groups(groups, _SHOWN // 2, measure.overall, side == "lowest")
        rows = [
            [measure.text(mean), percent(share), whole(cases), conditions]
            for mean, share, cases, conditions in chosen.select("rate", "share", "cases", "conditions").rows()
        ]
        title = f"Groups whose mean is most surely {side.removesuffix('est')}, in training"
        sections.append(_Section(title, rows, ["Mean", "Share", "Cases", "Group"]))
    return sections


def _groups(model: Model, rules: pl.DataFrame, interest: int, most: int) -> list[list[str]]:
    overall, rows = float(model.classes.prior[interest]), []
    groups = with_complements(model, training_groups(model, rules, interest))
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
        title = f"Groups whose rate of {label} is most surely high, in training"
        return _Section(title, _groups(model, rules, interest, _SHOWN), headings)
    rows = [
        [value_text(model.classes.labels[c]), *row]
        for c in np.argsort(-model.classes.prior, kind="stable")[:_SHOWN].tolist()
        for row in _groups(model, rules, c, 1)
    ]
    return _Section(
        "Each class's group whose rate is most surely high, in training", rows, ["Class", *headings]
    )


def _class_sections(model: Model, rules: pl.DataFrame, interest: int | None) -> list[_Section]:
    groups = _top_groups(listed_part(model), rules, interest)
    if (part := listed_text(model)) is not None:
        groups = replace(groups, title=f"{groups.title}, among {part}")
    classes = [
        [value_text(model.classes.labels[c]), percent(model.classes.prior[c])]
        for c in np.argsort(-model.classes.prior, kind="stable")[:_SHOWN]
    ]
    return [groups, _Section("Commonest classes", classes)]


def _most_points(model: Model, card: Scorecard, conditions: pl.Series) -> _Section:
    strongest, summaries = (
        np.argsort(-card.strengths, kind="stable")[:_SHOWN].tolist(),
        rule_summaries(model, card),
    )
    rows = [[summaries[row], conditions[row]] for row in [card.size, *strongest]]
    which = "strongest rules" if isinstance(model.task, Regression) else "rules with the most points"
    return _Section(f"The base, and the {which}", rows)


class Summary:
    """Text in a terminal, and tables in a notebook."""

    def __init__(self, model: Model, learner: str, interest: int | None) -> None:
        importances, model = model.importances(), model.unweighted()
        rules, sections = rules_table(listed_part(model)), [_overview(model, learner, interest)]
        if isinstance(model.task, Regression):
            sections += _number_groups(listed_part(model), rules)
        else:
            sections += _class_sections(model, rules, interest)
        attributes = [
            [plain(model.inputs[a]), percent(importances[a])]
            for a in np.argsort(-importances, kind="stable")[:_SHOWN]
            if importances[a]
        ]
        sections.append(_Section("Most important attributes", attributes))
        if model.card is not None:
            sections.append(_most_points(model, model.card, rules["conditions"]))
        self._sections = [section for section in sections if section.rows]

    def __repr__(self) -> str:
        return "\n\n".join(section.text() for section in self._sections)

    def _repr_html_(self) -> str:
        return "".join(section.html() for section in self._sections)
