"""The learner of scorecards."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.examples import Examples, TableOptions
from c45_polars.data.lowering import lower
from c45_polars.data.trends import check_directions, directions_of
from c45_polars.learn.classes import classification_of
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import Learner, Parameters, by_name, model_of, require_given
from c45_polars.learn.scorecard.card import learn_scorecard
from c45_polars.learn.scorecard.search import CardSpec
from c45_polars.model.combination import POINTS_TO_DOUBLE, Combination
from c45_polars.model.model import Model, Training
from c45_polars.model.scorecard import Scorecard

MOST_RULES = 200  # the work grows with the square of this, and nobody could add more by hand


def _reweighted(card: Scorecard, factors: Array, interest: int) -> Scorecard:
    """As if the cases of each class had weighed its factor times as much, which moves only the base."""
    relative = factors / (factors[1 - interest] if len(factors) == 2 else factors.min())
    points = card.points.copy()
    points[-1] += np.round(POINTS_TO_DOUBLE * np.log2(relative)).astype(np.int64)
    return replace(card.with_counts_scaled(factors), points=points)


@dataclass(frozen=True, kw_only=True)
class ScorecardLearner(Learner):
    spec: CardSpec

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        if (most := parameters["max_rules"]) is None or most > MOST_RULES:
            raise ValueError(f"max_rules must be from 0 to {MOST_RULES} for a scorecard, not {most!r}")
        require_given(parameters, "min_cases")
        options = by_name(TableOptions, parameters, class_weights_last=True)
        return by_name(cls, parameters, options=options, spec=by_name(CardSpec, parameters))

    def learn(self, examples: Examples) -> Model:
        task, directions = classification_of(examples, self.options), directions_of(self.options, examples)
        with self.working(examples) as workers:
            table, seed = lower(examples, workers.team)[0], drawn_seed(self.random_state)
            check_directions(examples, table.codes, directions)
            card = learn_scorecard(table, self.spec, directions, task.of_interest, seed, workers)
        if examples.later_factors is not None:
            card = _reweighted(card, examples.later_factors, task.of_interest)
        return model_of(
            examples, table.attributes, task, [card], Combination.of_points(len(task)), Training()
        )
