"""What a model made of labelled cases, in a form that adds up over batches and folds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

from c45_kernels.layout import Array
from c45_polars.data.target import check_class_count, class_numbers
from c45_polars.model.model import Model
from c45_polars.model.predictor import Batch

_MOST_SCORES = 250_000  # distinct ones for a class; beyond that they are rounded, to bound the memory
_ROUNDED_DECIMALS = 3  # of log odds, once there are too many
_TIE_DECIMALS = 12  # probabilities that differ only by rounding error must tie
_LEAST_PROBABILITY = 1e-13  # keeps log odds finite, and is below any other rounded probability
_EPSILON = float(np.finfo(np.float64).eps)  # log loss takes no probability as lower, as in scikit-learn


@dataclass(frozen=True)
class Predictions:
    """What happened to the cases, with those that are alike summed. A class is its place in `labels`."""

    labels: list[Any]
    guesses: pl.DataFrame  # actual, predicted, baseline (the most frequent class in training), weight
    scores: list[
        pl.DataFrame
    ]  # for each class, if wanted: actual (is it this one?), log_odds, weight, squares
    losses: Array  # the weighted sums of log loss and of squared error, if there are scores

    @property
    def cases(self) -> float:
        return float(self.guesses["weight"].sum())

    def errors(self, guess: str = "predicted") -> float:
        return float(self.guesses.filter(pl.col(guess) != pl.col("actual"))["weight"].sum())

    def error_rate(self, guess: str = "predicted") -> float:
        return self.errors(guess) / self.cases

    def scores_of(self, label: Any) -> pl.DataFrame:
        return self.scores[self.labels.index(label)]

    def __add__(self, other: "Predictions") -> "Predictions":
        scores = [_few_scores(pl.concat(pair)) for pair in zip(self.scores, other.scores, strict=True)]
        guesses = _summed(pl.concat([self.guesses, other.guesses]))
        return Predictions(self.labels, guesses, scores, self.losses + other.losses)


def _summed(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.group_by(pl.exclude("weight", "squares"), maintain_order=True).sum()


def _few_scores(frame: pl.DataFrame) -> pl.DataFrame:
    frame = _summed(frame)
    if len(frame) <= _MOST_SCORES:
        return frame
    return _summed(frame.with_columns(pl.col("log_odds").round(_ROUNDED_DECIMALS)))


def all_labels(model: Model, parts: Iterable[pl.Series], target: str) -> list[Any]:
    """The model's labels and those in `parts`, sorted."""
    labels = set(model.classes.labels)
    for actual in parts:
        labels.update(actual.unique())
        check_class_count(len(labels), target)
    return sorted(labels)


def log_losses(probabilities: Array) -> Array:
    """From the probabilities given to what happened."""
    return np.asarray(-np.log(probabilities.clip(_EPSILON, 1 - _EPSILON)))


def _losses(by_class: Array, actual: Array, weights: Array) -> Array:
    own = by_class[actual, np.arange(len(actual))]
    squared_errors = (np.einsum("cr,cr->r", by_class, by_class) - 2 * own + 1).clip(0)
    return np.array([(log_losses(own) * weights).sum(), (squared_errors * weights).sum()])


def _scores(by_class: Array, actual: Array, weights: Array, squares: Array) -> list[pl.DataFrame]:
    log_odds = logit(by_class.round(_TIE_DECIMALS).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    sums = pl.DataFrame({"weight": weights, "squares": squares})
    return [
        _few_scores(pl.DataFrame({"actual": actual == place, "log_odds": own}).hstack(sums))
        for place, own in enumerate(log_odds)
    ]


def predictions_of_answers(
    model: Model,
    labels: list[Any],
    actual: Array,
    predicted: Array,
    probabilities: Array | None,
    weights: Array,
    squares: Array,
) -> Predictions:
    """`actual` has places in `labels`. `predicted` and `probabilities` are as a `Batch` gives them."""
    place_of = {label: place for place, label in enumerate(labels)}
    places = np.array([place_of[label] for label in model.classes.labels])
    baseline = int(places[model.classes.given_prior.argmax()])
    guesses = _summed(
        pl.DataFrame(
            {"actual": actual, "predicted": places[predicted], "baseline": baseline, "weight": weights}
        )
    )
    if probabilities is None:
        return Predictions(labels, guesses, [], np.zeros(2))
    by_class = np.zeros((len(labels), len(actual)))
    by_class[places[model.classes.sorted_order]] = probabilities.T
    scores = _scores(by_class, actual, weights, squares)
    return Predictions(labels, guesses, scores, _losses(by_class, actual, weights))


def predictions_of(
    batch: Batch,
    actual: pl.Series,
    weights: Array,
    labels: list[Any],
    *,
    with_scores: bool,
    squares: Array | None = None,
) -> Predictions:
    """Without the `squares` of the cases' weights, the weights are taken as counts."""
    probabilities = batch.probabilities() if with_scores else None
    classes, squares = class_numbers(actual, labels), weights if squares is None else squares
    return predictions_of_answers(
        batch.model, labels, classes, batch.classes(), probabilities, weights, squares
    )
