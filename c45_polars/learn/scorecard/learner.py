"""The learners of scorecards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.examples import TableOptions
from c45_polars.data.lowering import CodedTable
from c45_polars.data.number_examples import NumberExamples
from c45_polars.data.trends import check_directions, check_slopes, check_telltales, directions_of, slopes_of
from c45_polars.learn.classes import classification_of
from c45_polars.learn.gradient.guide import ClassGuiding
from c45_polars.learn.gradient.weighing import weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import ClassLearner, Parameters, RowsLearner, by_name, model_of, require_given
from c45_polars.learn.numbers import (
    NumberLearner,
    Standard,
    common_fields,
    engine_arrays,
    evidence_of,
    regression_of,
)
from c45_polars.learn.rows import Part, Rows
from c45_polars.learn.scorecard.amounts import aim_at_numbers, card_of_amounts
from c45_polars.learn.scorecard.basis import basis_of
from c45_polars.learn.scorecard.points import aim_at_classes, card_of_points
from c45_polars.learn.scorecard.search import CardSpec
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Model, Training
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification

MOST_RULES = 200  # the work grows with the square of this, and nobody could add more by hand


def _spec_from(parameters: Parameters) -> CardSpec:
    if (most := parameters["max_rules"]) is None or most > MOST_RULES:
        raise ValueError(f"max_rules must be from 0 to {MOST_RULES} for a scorecard, not {most!r}")
    require_given(parameters, "min_cases")
    return by_name(CardSpec, parameters)


def _reweighted(card: Scorecard, factors: Array, interest: int, scale: float) -> Scorecard:
    """As if the cases of each class had weighed its factor times as much, which moves only the base."""
    relative = factors / (factors[1 - interest] if len(factors) == 2 else factors.min())
    points = card.points.copy()
    points[-1] += np.round(np.log(relative) / scale).astype(np.int64)
    return replace(card.with_counts_scaled(factors), points=points)


@dataclass(frozen=True, kw_only=True)
class ScorecardLearner(ClassLearner, RowsLearner[ClassExamples]):
    product = "scorecard"

    spec: CardSpec
    pos_label: Any = None
    scale: Sequence[float] | None = None

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        options = by_name(TableOptions, parameters, class_weights_last=True)
        return by_name(cls, parameters, options=options, spec=_spec_from(parameters))

    def _combination(self, task: Classification) -> Combination:
        if self.scale is None:
            return Combination.of_points(len(task))
        if len(task) != 2:
            raise ValueError(f"scale needs two classes, but the target {task.target!r} has {len(task):,}")
        return Combination.of_scale(task.of_interest, *self.scale)

    def learn_from(self, rows: Rows[Part[ClassExamples]], workers: Workers) -> Model:
        examples, seed = rows.examples, drawn_seed(self.random_state)
        task, directions = classification_of(examples, self.options), directions_of(self.options, examples)
        task = replace(task, of_interest=task.interest(self.pos_label))
        interest, combination = task.of_interest, self._combination(task)

        def check(some: ClassExamples, table: CodedTable) -> None:
            check_telltales(some, table.codes, table.value_counts, is_sample=len(some.labels) < rows.count)
            check_directions(some, table.codes, directions)

        aim = partial(aim_at_classes, ClassGuiding(examples.totals, True, seed))
        basis = basis_of(rows, aim, len(task), self.options.cuts or {}, check, workers.team)
        card = card_of_points(basis, self.spec, directions, interest, combination, seed, workers)
        if examples.later_factors is not None:
            card = _reweighted(card, examples.later_factors, interest, combination.scale)
        training = Training(anchor=None if self.scale is None else float(self.scale[0]))
        return model_of(rows, basis.table.attributes, task, [card], combination, training)


@dataclass(frozen=True, kw_only=True)
class NumberCardLearner(NumberLearner):
    product = "scorecard"

    spec: CardSpec

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        if parameters["loss"] == "quantile":
            raise ValueError("a scorecard cannot take the loss 'quantile': use a tree or gradient boosting")
        return by_name(cls, parameters, spec=_spec_from(parameters), **common_fields(parameters))

    def learn_from(self, rows: Rows[Part[NumberExamples]], workers: Workers) -> Model:
        task, seed = regression_of(rows, self.loss), drawn_seed(self.random_state)
        given, directions = weighed(rows, seed, workers.team), slopes_of(self.options, rows.examples)
        spec, standard = self.spec if task.spread else replace(self.spec, max_rules=0), Standard(task)
        evidence = evidence_of(given, standard, True, seed)

        def check(some: NumberExamples, table: CodedTable) -> None:
            targets, weights, _ = engine_arrays(standard, evidence.case_weight, some)
            check_slopes(some, targets, weights, table.codes, directions)

        aim, ranges = partial(aim_at_numbers, standard, evidence), len(evidence.guiding.ends) + 1
        basis = basis_of(given.rows, aim, ranges, self.options.cuts or {}, check, workers.team)
        card = card_of_amounts(basis, standard, spec, directions, seed, workers)
        return model_of(
            rows, basis.table.attributes, task, [card], Combination(self.loss.link, np.zeros(1)), Training()
        )
