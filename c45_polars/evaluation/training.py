"""A model's figures on its training cases, from what the model itself holds."""

from functools import reduce
from operator import add
from typing import Any

import numpy as np

from c45_kernels.layout import LEAF, Array
from c45_polars.evaluation.measuring import evaluation_of
from c45_polars.evaluation.predictions import Predictions, predictions_of_answers
from c45_polars.evaluation.result import Evaluation
from c45_polars.evaluation.segments import divides_cases, training_cases
from c45_polars.model.model import Model
from c45_polars.model.scorecard import CasesBySum, Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree
from c45_polars.model.weights import Amounts, ClassWeights, Shares

_CELLS_AT_A_TIME = 2**22  # of nodes times classes


def _predictions(
    model: Model, counts: ClassWeights, answering: Array, answers: Shares | Amounts
) -> Predictions:
    """Each class's cases in each `answering` row of `counts` stand as one weighted case."""
    entries, labels = (
        np.flatnonzero(answering[counts.rows] & (counts.weights > 0)),
        sorted(model.classes.labels),
    )
    places, step = np.argsort(model.classes.sorted_order), _CELLS_AT_A_TIME // len(labels)

    def part(start: int) -> Predictions:
        own = entries[start : start + step]
        rows, weights, actual = counts.rows[own], counts.weights[own], places[counts.classes[own]]
        probabilities = answers.dense(rows[0], rows[-1] + 1)[rows - rows[0]]
        predicted, in_order = (
            model.classes.choose(probabilities),
            probabilities[:, model.classes.sorted_order],
        )
        return predictions_of_answers(model, labels, actual, predicted, in_order, weights, weights)

    return reduce(add, map(part, range(0, len(entries), step)))


def _card_predictions(model: Model, card: Scorecard, by_sum: CasesBySum) -> Predictions:
    totals = card.points[-1, model.classes.of_interest] + by_sum.sums
    answers = Shares(ClassWeights.from_dense(model.card_probabilities(totals)), np.zeros(2))
    return _predictions(model, by_sum.counts, np.ones(len(totals), np.bool_), answers)


def training_evaluation(model: Model, pos_label: Any = None) -> Evaluation | None:
    """None if the model does not hold enough to say.

    A tree's case with an unknown value counts in part at each leaf that it reached, as in the printed tree.
    """
    if isinstance(model.task, Regression):
        return None
    model = model.unweighted()
    interest, member = model.classes.interest(pos_label), model.members[0]
    if isinstance(member, Scorecard) and member.by_sum is not None:
        predictions = _card_predictions(model, member, member.by_sum)
    elif (
        len(model.members) == 1
        and model.averages
        and not isinstance(member, Scorecard)
        and divides_cases(member)
    ):
        answering = member.kind == LEAF if isinstance(member, Tree) else np.ones(len(member.weight), np.bool_)
        predictions = _predictions(model, member.counts, answering, member.outputs)
    else:
        return None
    return evaluation_of(model, interest, predictions, [training_cases(model, member, interest)])
