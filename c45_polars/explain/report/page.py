"""Gathering what the report shows, for its templates."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from c45_polars.explain import numbers
from c45_polars.explain.card_layout import UNKNOWN_NOTE, category_lists
from c45_polars.explain.card_view import card_view
from c45_polars.explain.picture.groups import drawn_nodes
from c45_polars.explain.rates import answers_differ, measure_of
from c45_polars.explain.report import charts
from c45_polars.explain.report.band_charts import effect_charts
from c45_polars.explain.report.cutoffs import cutoff_sheet
from c45_polars.explain.report.findings import Findings, Quality, has_page_of_rules
from c45_polars.explain.report.monitoring import Monitoring
from c45_polars.explain.report.outline import outline
from c45_polars.explain.report.rules import Rules
from c45_polars.explain.svg import svg
from c45_polars.explain.text import kind_text, left_out, predicted_text, remarks
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.task import Classification, Regression
from c45_polars.model.tree import Tree
from c45_polars.model.words import plain, value_text

_MOST_CLASSES, _MOST_CARD_CLASSES = 12, 6  # in a table
_MOST_IMPORTANCES = 8
_MOST_EFFECTS, _MOST_LEADING_EFFECTS = 6, 9
_MOST_DRAWN = 40  # nodes in the picture, so that it fits a sheet of paper
_OPEN_LEVELS = 2  # of the outline of a larger tree
_TOP_SHARE = 0.2  # of the cases: the likeliest, whose yield the summary gives
_RARE = 0.1  # if all but this share are of one class, the errors say little

Context = dict[str, Any]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=numbers.percent,
        whole=numbers.whole,
        times=numbers.times,
        value=value_text,
        quantity=numbers.quantity,
    )
    return environment


def _form(model: Model) -> str:
    """The template says how a reader applies each."""
    member = model.members[0]
    if isinstance(member, RuleSet):
        return "list" if member.ordered else "vote"
    return "tree" if isinstance(member, Tree) else "card"


def _picture_depth(tree: Tree) -> int:
    """As deep as fits."""
    depth = 1
    while depth < _MOST_DRAWN and len(drawn_nodes(tree, depth + 1)) <= _MOST_DRAWN:
        depth += 1
    return depth


def _own_rules(model: Model, quality: Quality | None, interest: int, shaded: int | None) -> Context:
    """The picture, outline and tables of a model of one member."""
    context: Context = dict.fromkeys(("rules", "card", "outline", "top"))
    if not has_page_of_rules(model):
        return context
    if (card := model.card) is not None:
        lists = (
            f"Categories of {text}. Any other counts as unknown." for text in category_lists(model, card)
        )
        context |= {
            "card": card_view(model, card, interest, _MOST_CARD_CLASSES),
            "card_notes": [UNKNOWN_NOTE, *lists],
        }
    for tree in model.trees:
        context |= {
            "picture": svg(model, _picture_depth(tree), shaded),
            "outline": outline(model, tree, interest),
            "open_levels": _MOST_DRAWN if len(tree.kind) <= _MOST_DRAWN else _OPEN_LEVELS,
        }
    rules = Rules(model, interest, quality, context["card"])
    return context | {"rules": rules, "top": rules.top(), "answers_differ": answers_differ(model)}


def _top_yield(gains: pl.DataFrame) -> tuple[float, float] | None:
    """The share of the cases in the highest bands, and their share of the class or the total."""
    bands = gains.drop_nulls("captured").filter(pl.col("cumulative_share") < 1 - 1e-9)
    if bands.is_empty():
        return None
    nearest = int((bands["cumulative_share"] - _TOP_SHARE).abs().arg_min() or 0)
    return bands["cumulative_share"][nearest], bands["captured"][nearest]


def _of_classes(model: Model, task: Classification, quality: Quality | None, interest: int) -> Context:
    context: Context = {
        "label": f"“{value_text(task.labels[interest])}”",
        "commonest": value_text(task.labels[int(task.prior.argmax())]),
        "cutoff": task.cutoff and (value_text(task.labels[task.cutoff.label]), task.cutoff.probability),
        "cutoffs": None,
    }
    if quality is None:
        return context
    figures = quality.figures
    own_class = next(own for own in figures["classes"] if own["label"] == task.labels[interest])
    loss, baseline = figures["log_loss"], figures["baseline_log_loss"]
    if quality.cutoffs is not None and len(quality.cutoffs) > 1 and own_class["cases"]:
        context["cutoffs"] = cutoff_sheet(model, quality.cutoffs)
    return context | {
        "own_class": own_class,
        "classes": sorted(figures["classes"], key=lambda own: -own["cases"])[:_MOST_CLASSES],
        "overall_rate": own_class["cases"] / figures["cases"],
        "is_rare": 1 - task.prior.max() < _RARE,
        "skill": 1 - loss / baseline if baseline else None,
        "gains": charts.gains_chart(quality.gains),
        "calibration": charts.calibration_chart(quality.calibration),
    }


def _of_number(task: Regression, quality: Quality | None) -> Context:
    context: Context = {"predicted": predicted_text(task), "label": None, "cutoffs": None}
    if quality is None:
        return context
    assert quality.residuals is not None
    calibration, quantile, has_zeros = quality.calibration, task.loss.quantile, 1 <= task.loss.power < 2
    return context | {
        "calibration": charts.actual_chart(calibration)
        if quantile is None
        else charts.coverage_chart(calibration, quantile),
        "lift": charts.lift_chart(quality.gains, quality.figures["mean"]),
        "residuals": charts.relative_residual_chart(calibration)
        if has_zeros
        else charts.residual_chart(quality.residuals),
    }


def _importances(model: Model) -> Context:
    shares = model.importances()
    used = [int(column) for column in np.argsort(-shares, kind="stable") if shares[column] > 0]
    return {
        "importances": [(plain(model.inputs[column]), shares[column]) for column in used[:_MOST_IMPORTANCES]],
        "more_importances": len(used[_MOST_IMPORTANCES:]),
    }


def report(model: Model, found: Findings, *, pos_label: Any, title: str | None, learner: str) -> str:
    """With drift but no quality, it is a monitoring report."""
    interest, context, effects = model.task.interest(pos_label), _importances(model), None
    if found.effects is not None:
        most = _MOST_EFFECTS if has_page_of_rules(model) else _MOST_LEADING_EFFECTS
        effects = effect_charts(model, found.effects, interest, most)
    model, quality = model.unweighted(), found.quality
    task, target, is_monitoring = (
        model.task,
        plain(model.task.target),
        quality is None and found.drift is not None,
    )
    context |= {
        "title": title
        if title is not None
        else f"{'Monitoring the model of' if is_monitoring else 'Predicting'} {target}",
        "target": target,
        "task": task,
        "is_number": isinstance(task, Regression),
        "kind": kind_text(model),
        "form": _form(model),
        "measure": measure_of(model, interest),
        "members": len(model.members),
        "member_word": model.training.member_word,
        "is_ensemble": model.training.ensemble is not None,
        "adds_amounts": model.adds_amounts,
        "remarks": [*left_out(model), *remarks(model)],
        "learner": learner,
        "tested_columns": len(model.tested_columns),
        "columns": len(model.columns),
        "quality": quality,
        "top_yield": quality and _top_yield(quality.gains),
        "effects": effects,
        "effects_in_training": found.effects and found.effects.in_training,
        "monitoring": found.drift and Monitoring(model, found.drift, is_monitoring),
        "side": charts.SIDE,
    }
    if not is_monitoring:
        context |= (
            _of_number(task, quality)
            if isinstance(task, Regression)
            else _of_classes(model, task, quality, interest)
        )
        context |= _own_rules(model, quality, interest, task.shown(pos_label))
    return (
        _environment().get_template("monitoring.html" if is_monitoring else "report.html").render(context)
        + "\n"
    )
