"""A model as a native expression, which needs nothing but Polars to run."""

from typing import assert_never

import polars as pl

from c45_kernels.layout import TIE, Array
from c45_polars.export.expression.trees import tree_values
from c45_polars.export.expression.values import Steps, Values, number, times_exposure, total
from c45_polars.model.combination import Combination, Link
from c45_polars.model.model import Model
from c45_polars.model.regions import rule_region
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification
from c45_polars.model.tree import Tree

MOST_ENSEMBLE_LEAVES = 50_000  # a native expression works out every branch for every row


def _rules_met(values: Values, member: RuleSet | Scorecard, steps: Steps) -> list[pl.Expr]:
    return steps.add([values.holds(rule_region(rule)) for rule in member.conditions])


def _sum_where_met(met: list[pl.Expr], amounts: Array) -> pl.Expr:
    pairs = zip(met, amounts.tolist(), strict=False)
    return total([own.cast(pl.Float64) * amount for own, amount in pairs if amount])


def _rule_probabilities(values: Values, rules: RuleSet, classes: int, steps: Steps) -> list[pl.Expr]:
    outputs = rules.outputs.dense().T[:classes]
    if not rules.size:
        return [number(own[-1]) for own in outputs]
    met = _rules_met(values, rules, steps)
    if rules.ordered:
        numbers = [pl.when(own).then(row) for row, own in enumerate(met)]
        (first,) = steps.add([pl.coalesce(*numbers, rules.size)])
        return [first.replace_strict(dict(enumerate(own.tolist()))) for own in outputs]
    (votes,) = steps.add([_sum_where_met(met, rules.confidence)])
    return [(_sum_where_met(met, own * rules.confidence) / votes).fill_nan(own[-1]) for own in outputs]


def _member_values(values: Values, outputs: int, steps: Steps) -> list[list[pl.Expr]]:
    """For each member, its values for the first `outputs` outputs."""
    model = values.model
    match first := model.members[0]:
        case Tree():
            return tree_values(values, model.trees, outputs, steps)
        case RuleSet():
            rule_sets = [member for member in model.members if isinstance(member, RuleSet)]
            return [_rule_probabilities(values, rules, outputs, steps) for rules in rule_sets]
        case Scorecard():
            met = _rules_met(values, first, steps)
            return [[_sum_where_met(met, points) + float(points[-1]) for points in first.points.T]]
        case _:
            assert_never(first)


def _linked(combination: Combination, totals: list[pl.Expr], steps: Steps) -> list[pl.Expr]:
    match combination.link:
        case Link.IDENTITY:
            return totals
        case Link.LOG:
            return [totals[0].exp()]
        case Link.LOGIT:
            both = [1 / (1 + totals[0].exp()), 1 / (1 + (-totals[0]).exp())]
            return steps.add(both if combination.event == 1 else both[::-1])
        case Link.SOFTMAX:
            (highest,) = steps.add([pl.max_horizontal(totals)])
            odds = steps.add([(own - highest).exp() for own in totals])
            return steps.add([own / total(odds) for own in odds])
        case _:
            assert_never(combination.link)


def _answers(values: Values, steps: Steps) -> list[pl.Expr]:
    """As `Combination.answers`. In a mean of probabilities, the last class gets what the others leave."""
    model, combination = values.model, values.model.combination
    outputs = len(combination.base) - 1 if model.averages else len(combination.base)
    sums = [total(parts) for parts in zip(*_member_values(values, outputs, steps), strict=True)]
    if model.averages:  # rounding must not take a probability below 0 or above 1
        means = steps.add([(own / combination.divisor).clip(0, 1) for own in sums])
        return [*means, *steps.add([(1 - total(means)).clip(0, 1)])]
    pairs = zip(combination.base.tolist(), sums, strict=True)
    return _linked(combination, steps.add([base + combination.scale * own for base, own in pairs]), steps)


def _scores(model: Model, probabilities: list[pl.Expr]) -> list[pl.Expr]:
    """As `Classification.scores`, but for a constant."""
    if model.classes.cutoff is not None:
        scores = list(probabilities)
        scores[1 - model.classes.cutoff.label] = number(model.classes.cutoff.rival_score)
        return scores
    if model.classes.costs is None:
        return probabilities
    return [
        total([probabilities[a] * float(own[a]) for a in own.nonzero()[0]]) for own in model.classes.savings.T
    ]


def _of_classes(model: Model, probabilities: list[pl.Expr], proba: bool, steps: Steps) -> pl.Expr:
    classes = model.classes
    if proba:
        in_order = [probabilities[c] for c in classes.sorted_order]
        return pl.struct(map(pl.Expr.alias, in_order, classes.probability_names))
    scores = _scores(model, probabilities)
    (bar,) = steps.add([pl.max_horizontal(scores) - TIE])
    best = pl.coalesce(pl.when(score >= bar).then(c) for c, score in enumerate(scores))
    return best.replace_strict(list(range(len(scores))), classes.values, return_dtype=classes.values.dtype)


def native_expression(model: Model, proba: bool) -> pl.Expr:
    if model.training.ensemble and model.size > MOST_ENSEMBLE_LEAVES:
        raise ValueError(
            f"the {model.training.ensemble} has {model.size:,} leaves, and the limit for a native expression "
            f"is {MOST_ENSEMBLE_LEAVES:,}: use to_polars(native=False)"
        )
    values = Values(model)
    steps = Steps(values.row())
    answers = _answers(values, steps)
    if proba or isinstance(model.task, Classification):
        return steps.last(_of_classes(model, answers, proba, steps), "prediction")
    return times_exposure(steps.last(answers[0], "prediction"), model)
