"""The whole query: its limits, its heading and its result."""

from numbers import Integral
from typing import assert_never

from c45_polars.data.quantities import LARGEST
from c45_polars.export.sql.answers import Answer
from c45_polars.export.sql.cards import card_answer
from c45_polars.export.sql.decision import decision
from c45_polars.export.sql.dialects import DIALECTS
from c45_polars.export.sql.dialects.base import Dialect
from c45_polars.export.sql.layout import Lines, lines
from c45_polars.export.sql.reasons import MOST_COLUMNS, reason_outputs
from c45_polars.export.sql.rules import rules_answer
from c45_polars.export.sql.steps import EXPOSURE, Items, Steps
from c45_polars.export.sql.sums import sum_answer
from c45_polars.export.sql.trees import tree_answer
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification, Regression
from c45_polars.model.tree import Tree
from c45_polars.model.words import listed, plain, value_text

MOST_CLASSES = 100  # choosing among them takes the square of this, and SQLite's max takes 127 arguments
MOST_TERMS = 200_000  # leaves or rules, times classes


def _check(model: Model, dialect: Dialect) -> None:
    classes = model.answer_width
    limits = [
        (classes, MOST_CLASSES, "classes"),
        (model.size * classes, MOST_TERMS, "leaves or rules times classes")
        if model.averages or model.card
        else (model.size, MOST_TERMS, "leaves"),
        (len(model.tested), dialect.most_columns, "tested columns"),
    ]
    for count, limit, what in limits:
        if count > limit:
            raise ValueError(f"the model has {count:,} {what}, and the limit for {dialect.name} is {limit:,}")
    outputs = model.task.probability_names if isinstance(model.task, Classification) else []
    for names in (outputs, [a.name for a in (*model.tested_attributes, model.exposure) if a is not None]):
        seen: dict[bytes, str] = {}
        for name in names:
            if (other := seen.setdefault(dialect.folded(name), name)) != name:
                raise ValueError(f"{dialect.name} takes {other!r} and {name!r} for the same column")


def _check_options(model: Model, dialect: str, unknowns: str, rule: bool) -> None:
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be {' or '.join(map(repr, DIALECTS))}, not {dialect!r}")
    if unknowns not in ("blend", "null"):
        raise ValueError(f"unknowns must be 'blend' or 'null', not {unknowns!r}")
    if rule not in (True, False):
        raise ValueError(f"rule must be True or False, not {rule!r}")
    if rule and model.card is not None:
        raise ValueError(
            "a scorecard has no column `rule`, because its rules add up and no one of them decides"
        )
    if rule and len(model.members) == 1 and not model.leaves_answer:
        raise ValueError("the column `rule` needs one tree or rule set, and this model is a boosted sum")
    if rule and len(model.members) > 1:
        raise ValueError(
            f"the column `rule` needs one tree or rule set, and this model has {len(model.members)}"
        )


def _kind(model: Model) -> str:
    first, count = model.members[0], len(model.members)
    if isinstance(first, Tree):
        kind, parts = "decision tree", "leaf" if model.size == 1 else "leaves"
    else:
        kind, parts = "scorecard", "rule" if model.size == 1 else "rules"
        if isinstance(first, RuleSet):
            kind = "rule list" if first.ordered else "rule set"
    how = "mean" if model.averages else "sum"
    return f"{f'A {kind}' if count == 1 else f'The {how} of {count} {kind}s'} with {model.size:,} {parts}"


def _heading(steps: Steps, answer: Answer) -> Lines:
    model = steps.model
    task, target = model.unweighted().task, plain(model.task.target)
    if isinstance(task, Classification):
        target += f" ({listed([value_text(task.labels[c]) for c in task.sorted_order])})"
    elif task.loss.quantile is not None:
        target = f"the {task.loss.quantile:g} quantile of {target}"
    tested = len(model.tested_columns)
    sentences = [
        f"{_kind(model)}, which predicts {target}.",
        f"It learned from {task.cases:,.0f} cases and tests {tested} of {len(model.inputs)} columns.",
        f"Written by c45-polars for {steps.dialect.name}.",
    ]
    if answer.may_be_null:
        sentences.insert(2, "A row whose way through it needs an unknown value gets nulls.")
    return [line for sentence in sentences for line in steps.comment(sentence)]


def _answer(steps: Steps, blend: bool, rule: bool) -> Answer:
    model = steps.model
    match first := model.members[0]:
        case Tree():
            return tree_answer(steps, model.trees, blend, rule) if model.averages else sum_answer(steps, rule)
        case RuleSet():
            return rules_answer(steps, [own for own in model.members if isinstance(own, RuleSet)], rule)
        case Scorecard():
            return card_answer(steps, first)
        case _:
            assert_never(first)


def _outputs(steps: Steps, answer: Answer) -> tuple[str, Items]:
    """What the result is, in words and as columns."""
    match task := steps.model.task:
        case Regression() if task.exposure is not None:
            exposure, double = f"s.{steps.columns[EXPOSURE].name}", steps.dialect.double
            is_fine = f"{exposure} > {double(1 / LARGEST)} AND {exposure} < {double(LARGEST)}"
            return "The result: the rate times the exposure, or null unless that is above 0.", {
                "prediction": lines(f"CASE WHEN {is_fine} THEN s.{answer.values[0]} * {exposure} END")
            }
        case Regression():
            return "The result.", {"prediction": lines(f"s.{answer.values[0]}")}
        case Classification():
            how, prediction = decision(steps, answer)
            outputs = {"prediction": prediction}
            for c, name in zip(task.sorted_order, task.probability_names, strict=True):
                outputs[steps.dialect.identifier(name)] = lines(f"s.{answer.values[c]}")
            return f"The result. {how}", outputs
        case _:
            assert_never(task)


def _check_card_options(model: Model, points: bool, reasons: int) -> None:
    if points not in (True, False):
        raise ValueError(f"points must be True or False, not {points!r}")
    if isinstance(reasons, bool) or not isinstance(reasons, Integral) or not 0 <= reasons <= MOST_COLUMNS:
        raise ValueError(f"reasons must be a whole number from 0 to {MOST_COLUMNS}, not {reasons!r}")
    if (points or reasons) and model.card is None:
        raise ValueError(f"only a scorecard's query can give {'points' if points else 'reasons'}")
    if points and isinstance(model.task, Regression):
        raise ValueError("a scorecard for a number has no points: its total is the prediction")


def sql(
    model: Model,
    table: str,
    dialect_name: str,
    unknowns: str = "blend",
    rule: bool = False,
    *,
    points: bool = False,
    reasons: int = 0,
) -> str:
    _check_card_options(model, points, reasons)
    _check_options(model, dialect_name, unknowns, rule)
    dialect = DIALECTS[dialect_name]
    _check(model, dialect)
    steps = Steps(model, dialect, table)
    answer = _answer(steps, unknowns == "blend", rule)
    comment, outputs = _outputs(steps, answer)
    if answer.rule is not None:
        outputs[dialect.identifier("rule")] = lines(answer.rule)
    if points:
        for name, total in zip(model.classes.point_names, answer.points, strict=True):
            outputs[dialect.identifier(name)] = lines(total)
    if model.card is not None:
        outputs |= reason_outputs(steps, model.card, reasons)
    query = steps.query(_heading(steps, answer), comment, outputs)
    if (size := len(query.encode())) > dialect.most_bytes:
        raise ValueError(
            f"the query has {size:,} bytes, and the limit for {dialect.name} is {dialect.most_bytes:,}"
        )
    return query
