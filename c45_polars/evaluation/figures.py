"""From predictions to figures, under the keys that `--json` prints."""

import warnings
from typing import Any

import numpy as np

from c45_kernels.layout import Array
from c45_polars.evaluation.bands import auc_interval
from c45_polars.evaluation.predictions import Predictions, log_losses
from c45_polars.model.model import Model

Figures = dict[str, Any]


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _total_cost(confusion: Array, labels: list[Any], model: Model) -> float:
    """An error on a label that the model never saw costs 1."""
    costs = 1 - np.eye(len(labels))
    places = [labels.index(label) for label in model.classes.labels]
    costs[np.ix_(places, places)] = model.classes.costs
    return float((confusion * costs).sum())


def error_figures(predictions: Predictions) -> Figures:
    return {
        "cases": predictions.cases,
        "errors": predictions.errors(),
        "error_rate": predictions.error_rate(),
    }


def _loss_figures(predictions: Predictions, model: Model, class_cases: Array) -> Figures:
    """The baseline gives every case the classes' shares in training."""
    log_loss, brier = (predictions.losses / predictions.cases).tolist()
    if len(model.classes) <= 2:  # the two classes' errors are the same, and by custom count once
        brier /= 2
    prior = dict(zip(model.classes.labels, model.classes.given_prior, strict=True))
    baseline = log_losses(np.array([prior.get(label, 0.0) for label in predictions.labels]))
    return {
        "log_loss": log_loss,
        "baseline_log_loss": float(np.average(baseline, weights=class_cases)),
        "brier": brier,
    }


def all_figures(predictions: Predictions, model: Model, interest: int) -> Figures:
    """The predictions must have scores. KS, Gini and AUC's interval are those of the class `interest`."""
    from sklearn import metrics  # slow to load, and a plain fit does without it

    actual, predicted, weights = predictions.guesses["actual", "predicted", "weight"]
    common: dict[str, Any] = {"labels": np.arange(len(predictions.labels)), "sample_weight": weights}
    with warnings.catch_warnings(action="ignore"):  # a figure that is undefined comes out as NaN
        confusion = metrics.confusion_matrix(actual, predicted, **common)
        kappa = metrics.cohen_kappa_score(actual, predicted, **common)
        precision, recall, _, _ = metrics.precision_recall_fscore_support(
            actual, predicted, zero_division=np.nan, **common
        )
        auc = [
            metrics.roc_auc_score(scores["actual"], scores["log_odds"], sample_weight=scores["weight"])
            for scores in predictions.scores
        ]
        own = predictions.scores_of(model.classes.labels[interest])
        false_rate, true_rate, _ = metrics.roc_curve(
            own["actual"], own["log_odds"], sample_weight=own["weight"]
        )

    own_auc = _defined(auc[predictions.labels.index(model.classes.labels[interest])])
    auc_low, auc_high = auc_interval(own) or (None, None)
    figures = error_figures(predictions) | {
        "baseline_error_rate": predictions.error_rate("baseline"),
        "kappa": _defined(kappa),
        "classes": [
            {
                "label": label,
                "cases": float(confusion[place].sum()),
                "precision": _defined(precision[place]),
                "recall": _defined(recall[place]),
                "auc": _defined(auc[place]),
            }
            for place, label in enumerate(predictions.labels)
        ],
        "confusion": confusion.tolist(),
        **_loss_figures(predictions, model, confusion.sum(axis=1)),
        "pos_label": model.classes.labels[interest],
        "gini": None if own_auc is None else 2 * own_auc - 1,
        "auc_low": auc_low,
        "auc_high": auc_high,
        "ks": _defined(np.abs(true_rate - false_rate).max()),
    }
    if model.classes.costs is not None:
        figures["total_cost"] = _total_cost(confusion, predictions.labels, model)
    return figures
