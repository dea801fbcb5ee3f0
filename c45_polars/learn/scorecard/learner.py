"""The learners of scorecards."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.examples import TableOptions
from c45_polars.data.lowering import lower, lower_columns
from c45_polars.data.number_examples import NumberExamples
from c45_polars.data.trends import check_directions, directions_of, slopes_of
from c45_polars.learn.classes import classification_of
from c45_polars.learn.gradient.weighing import weighed
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import ClassLearner, Parameters, by_name, model_of, require_given
from c45_polars.learn.numbers import NumberLearner, Standard, case_weight, common_fields, regression_of
from c45_polars.learn.scorecard.amounts import card_of_amounts
from c45_polars.learn.scorecard.cuts import with_given_cuts
from c45_polars.learn.scorecard.points import card_of_points
from c45_polars.learn.scorecard.search import CardSpec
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
class ScorecardLearner(ClassLearner):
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

    def learn(self, examples: ClassExamples) -> Model:
        task, directions = classification_of(examples, self.options), directions_of(self.options, examples)
        task = replace(task, of_interest=task.interest(self.pos_label))
        interest, combination = task.of_interest, self._combination(task)
        with self.working(examples) as workers:
            table, seed = lower(examples, workers.team)[0], drawn_seed(self.random_state)
            check_directions(examples, table.codes, directions)
            table = with_given_cuts(table, self.options.cuts or {})
            card = card_of_points(table, self.spec, directions, interest, combination, seed, workers)
        if examples.later_factors is not None:
            card = _reweighted(card, examples.later_factors, interest, combination.scale)
        training = Training(anchor=None if self.scale is None else float(self.scale[0]))
        return model_of(examples, table.attributes, task, [card], combination, training)


@dataclass(frozen=True, kw_only=True)
class NumberCardLearner(NumberLearner):
    product = "scorecard"

    spec: CardSpec

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        if parameters["loss"] == "quantile":
            raise ValueError("a scorecard cannot take the loss 'quantile': use a tree or gradient boosting")
        return by_name(cls, parameters, spec=_spec_from(parameters), **common_fields(parameters))

    def learn(self, examples: NumberExamples) -> Model:
        task, seed = regression_of(examples, self.loss), drawn_seed(self.random_state)
        given, directions = weighed(examples, seed), slopes_of(self.options, examples)
        spec = self.spec if task.spread else replace(self.spec, max_rules=0)
        with self.working(given.examples) as workers:
            table = with_given_cuts(lower_columns(given.examples, workers.team)[0], self.options.cuts or {})
            card = card_of_amounts(
                table, given.examples, Standard(task), case_weight(given), spec, directions, seed, workers
            )
        return model_of(
            examples, table.attributes, task, [card], Combination(self.loss.link, np.zeros(1)), Training()
        )
