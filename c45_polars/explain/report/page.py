"""Gathering what the report shows, for its template."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from c45_polars.explain import card as card_text
from c45_polars.explain import numbers
from c45_polars.explain.picture.groups import drawn_nodes
from c45_polars.explain.rates import is_reweighted
from c45_polars.explain.report.findings import SIDE, Findings, calibration_chart, gains_chart
from c45_polars.explain.report.outline import Branch, outline
from c45_polars.explain.svg import MOST_TRIALS, svg
from c45_polars.explain.tables import listed_part, listed_text, rules_table, top_groups, with_complements
from c45_polars.explain.text import kind_text, left_out, remarks
from c45_polars.model.model import Member, Model
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.tree import Tree
from c45_polars.model.words import plain, value_text

MOST_RULES = 1000  # that are listed; with more, the page would be slow to open
_TOP_GROUPS = 5
_MOST_CLASSES = 12  # in a table
_MOST_IMPORTANCES = 8
_MOST_DRAWN = 40  # nodes in the picture, so that it fits a sheet of paper
_OPEN_LEVELS = 2  # of the outline of a larger tree
_NORMAL_95 = 1.96

Context = dict[str, Any]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(
        percent=numbers.percent, whole=numbers.whole, times=numbers.times, value=value_text
    )
    return environment


def _kind(model: Model) -> Context:
    """What sort of model it is. The template says how a reader applies each."""
    member = model.members[0]
    if isinstance(member, Scorecard):
        form = "card"
    elif isinstance(member, Tree):
        form = "tree"
    else:
        form = "list" if member.ordered else "vote"
    overlapping = len(model.members) > 1 or form in ("card", "vote")
    return {"kind": kind_text(model), "form": form, "overlapping": overlapping}


def _card(model: Model, card: Scorecard, rules: pl.DataFrame, interest: int) -> Context:
    two = len(model.classes) == 2
    shown = model.classes.scored if two else list(model.classes.scored)[:_MOST_CLASSES]
    points, largest = card.points[:, shown], max(1, np.abs(card.points[:-1]).max(initial=0))

    def line(row: int, number: str, conditions: str, style: str) -> Context:
        own = [(card_text.points_text(value), value / largest) for value in points[row].tolist()]
        return {"number": number, "conditions": conditions, "style": style, "points": own}

    lines = [line(card.size, "", "Base", "base")]
    for row, rule in enumerate(card.conditions):
        opens_group = row == 0 or rule[0].attribute != card.conditions[row - 1][0].attribute
        lines.append(line(row, str(row + 1), rules["conditions"][row], "first" if opens_group else ""))
    names = [value_text(model.classes.labels[label]) for label in shown]
    scale, notes = [], card_text.notes(model, card)
    if two:
        totals, chances = card_text.scale(model, card)
        scale = list(
            zip((card_text.total_text(model, own) for own in totals), chances[:, interest], strict=True)
        )
        notes.insert(0, card_text.doubling_text(model))
    elif len(shown) < len(model.classes):
        notes.insert(
            0,
            f"Only {len(shown)} of the {len(model.classes):,} classes are shown.",
        )
    return {
        "headings": [f"Points {card_text.side_of(model)} {names[0]}"] if two else names,
        "lines": lines,
        "scale": scale,
        "notes": notes,
    }


def _highest_rate(branch: Branch) -> float:
    return max([branch.rate, *map(_highest_rate, branch.children)])


def _picture_depth(member: Member) -> int:
    """As deep as fits. Any depth also keeps the picture to the largest rules and the first trials."""
    depth = 1
    if isinstance(member, Tree):
        while depth < _MOST_DRAWN and len(drawn_nodes(member, depth + 1)) <= _MOST_DRAWN:
            depth += 1
    return depth


def _model(model: Model, rules: pl.DataFrame, interest: int, shaded: int | None) -> Context:
    first = model.members[0]
    if isinstance(first, Scorecard):
        return {"card": _card(model, first, rules, interest), "outline": None}
    picture = svg(model, min(map(_picture_depth, model.members[:MOST_TRIALS])), shaded)
    if not isinstance(first, Tree) or model.adds_amounts:
        return {"card": None, "picture": picture, "outline": None}
    root = outline(model, first, interest)
    return {
        "card": None,
        "picture": picture,
        "outline": root,
        "highest_branch_rate": _highest_rate(root) or 1,
        "open_levels": _MOST_DRAWN if len(first.kind) <= _MOST_DRAWN else _OPEN_LEVELS,
    }


def _quality(model: Model, found: Findings | None, interest: int) -> Context:
    if found is None:
        nothing = dict.fromkeys(("top_yield", "gains", "calibration"))
        return nothing | {"measured": False, "overall_rate": model.classes.prior[interest]}
    figures, own_class = found.figures, found.of_class(model.classes.labels[interest])
    return {
        "figures": figures,
        "own_class": own_class,
        "classes": sorted(figures["classes"], key=lambda own: -own["cases"])[:_MOST_CLASSES],
        "overall_rate": own_class["cases"] / figures["cases"],
        "measured": found.basis == "new table",
        "skill": found.skill(),
        "top_yield": found.top_yield(),
        "gains": gains_chart(found.gains),
        "calibration": calibration_chart(found.calibration),
    }


def _departures(groups: pl.DataFrame) -> Context:
    """The segments whose rate is not what it was in training, by the test of two proportions."""
    tested = groups.filter(pl.col("cases") > 0, pl.col("training_cases") > 0)
    rate, cases = pl.col("rate"), pl.col("cases")
    training_rate, training_cases = pl.col("training_rate"), pl.col("training_cases")
    pooled = (rate * cases + training_rate * training_cases) / (cases + training_cases)
    variance = pooled * (1 - pooled) * (1 / cases + 1 / training_cases)
    departed = tested.filter((rate - training_rate) ** 2 > _NORMAL_95**2 * variance.clip(0))
    largest = departed.sort("cases", descending=True, maintain_order=True).head(_TOP_GROUPS)
    return {"tested_segments": len(tested), "departures": len(departed), "departed": largest.to_dicts()}


def _groups(
    model: Model, rules: pl.DataFrame, found: Findings | None, interest: int, overall_rate: float
) -> Context:
    """Each leaf or rule, with its figures on the measured table if there is one."""
    keys, context = ["trial", "rule"], {}
    groups = rules.select(*keys, "conditions", "label", "cases", "share", "rate", training_cases="cases")
    if found is not None and found.basis == "new table":
        measured = found.segments.drop("conditions")
        groups = groups.drop("cases", "share", "rate").join(measured, keys, maintain_order="left")
        context = _departures(groups)
    lift = (pl.col("rate") / overall_rate if overall_rate else pl.lit(None)).alias("lift")
    picked = top_groups(with_complements(model, rules), _TOP_GROUPS, model.classes.prior[interest])
    top_ones = picked.select(keys).join(with_complements(model, groups).with_columns(lift), keys)
    top = top_ones.sort("rate", *keys, descending=True, nulls_last=True).to_dicts()
    groups = groups.with_columns(lift)
    is_large = pl.col("training_cases").fill_null(0).rank("ordinal", descending=True) <= MOST_RULES
    listed = groups.filter(is_large).to_dicts()
    return context | {
        "top": top,
        "highest_top_rate": max((own["rate"] or 0 for own in top), default=0) or 1,
        "rules": listed,
        "rule_count": len(groups),
        "highest_rate": max(own["rate"] or 0 for own in listed) or 1,
    }


def _importances(model: Model) -> Context:
    shares = model.importances()
    used = [int(column) for column in np.argsort(-shares, kind="stable") if shares[column] > 0]
    return {
        "importances": [(plain(model.inputs[column]), shares[column]) for column in used[:_MOST_IMPORTANCES]],
        "more_importances": len(used[_MOST_IMPORTANCES:]),
    }


def report(
    model: Model,
    found: Findings | None,
    *,
    pos_label: Any,
    title: str | None,
    learner: str,
) -> str:
    """Without findings, it shows only what the model itself holds."""
    interest, importances = model.classes.interest(pos_label), _importances(model)
    model = model.unweighted()
    rules, label = (
        rules_table(listed_part(model), interest=interest),
        value_text(model.classes.labels[interest]),
    )
    reweighted = [trial for trial, member in enumerate(model.members, 1) if is_reweighted(member)]
    rules = rules.with_columns(pl.when(~pl.col("trial").is_in(reweighted)).then("cases"))
    quality = _quality(model, found, interest)
    context = {
        "title": f"Predicting {plain(model.task.target)}" if title is None else title,
        "target": plain(model.task.target),
        "label": f"“{label}”",
        "commonest": value_text(model.classes.labels[int(model.classes.prior.argmax())]),
        "cutoff": model.classes.cutoff
        and (value_text(model.classes.labels[model.classes.cutoff.label]), model.classes.cutoff.probability),
        "class_count": len(model.classes),
        "class_weighted": model.classes.weights_stuck or model.classes.given_weights is not None,
        "counts_weighted": model.classes.weights_stuck,
        "training_cases": model.classes.weights.sum(),
        "training_rate": model.classes.prior[interest],
        "adds_amounts": model.adds_amounts,
        "trials": len(model.members),
        "member_word": model.training.member_word,
        "listed_part": listed_text(model),
        "remarks": [*left_out(model), *remarks(model)],
        "learner": learner,
        "tested_columns": len(model.tested_columns),
        "columns": len(model.columns),
        "found": found,
        "side": SIDE,
    }
    context |= _kind(model) | quality | importances
    context |= _model(model, rules, interest, model.classes.shown(pos_label))
    context |= _groups(model, rules, found, interest, quality["overall_rate"])
    return _environment().get_template("report.html").render(context) + "\n"
