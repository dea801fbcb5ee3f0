"""How good a model is: on a table, or by cross-validation."""

import warnings
from contextlib import closing
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from c45_kernels.layout import Array
from c45_polars.data.sources import Source
from c45_polars.data.target import MOST_CLASSES, class_numbers, read_cases
from c45_polars.estimators.views import Estimator
from c45_polars.learn.progress import Progress, wanted
from c45_polars.model import prediction
from c45_polars.team import Team, thread_count

Figures = dict[str, Any]


@dataclass(frozen=True)
class Outcomes:
    """What happened to each case. Classes are numbered by their place in `labels`."""

    labels: list[Any]
    actual: Array
    predicted: Array
    baseline: Array  # the most frequent class in training
    probabilities: Array | None
    weights: Array

    def error_rate(self, guesses: Array) -> float:
        return float(np.average(guesses != self.actual, weights=self.weights))


def _outcomes(
    estimator: Estimator, rows: Source, actual: pl.Series, weights: Array, labels: list[Any], scored: bool
) -> Outcomes:
    model, batch, place = (
        estimator._fitted,
        estimator._batch(rows),
        {label: i for i, label in enumerate(labels)},
    )
    own, probabilities = np.array([place[label] for label in model.labels]), None
    if scored:
        probabilities = np.zeros((len(actual), len(labels)))
        probabilities[:, own[model.sorted_order]] = prediction.probabilities(batch)
    numbers = class_numbers(actual, labels)
    baseline = np.full(len(actual), own[model.prior.argmax()])
    return Outcomes(labels, numbers, own[prediction.classes(batch)], baseline, probabilities, weights)


def _summary(outcomes: Outcomes) -> Figures:
    errors = float(outcomes.weights[outcomes.predicted != outcomes.actual].sum())
    return {
        "cases": float(outcomes.weights.sum()),
        "errors": errors,
        "error_rate": outcomes.error_rate(outcomes.predicted),
    }


def _figures(outcomes: Outcomes, estimator: Estimator) -> Figures:
    from sklearn import metrics

    actual, predicted, weights = outcomes.actual, outcomes.predicted, outcomes.weights
    common: dict[str, Any] = {"labels": np.arange(len(outcomes.labels)), "sample_weight": weights}
    assert outcomes.probabilities is not None
    with warnings.catch_warnings(action="ignore"):  # a figure that is undefined comes out as NaN
        confusion = metrics.confusion_matrix(actual, predicted, **common)
        kappa = metrics.cohen_kappa_score(actual, predicted, **common)
        precision, recall, _, _ = metrics.precision_recall_fscore_support(
            actual, predicted, zero_division=np.nan, **common
        )
        auc = [
            metrics.roc_auc_score(actual == c, p.round(12), sample_weight=weights)
            for c, p in enumerate(outcomes.probabilities.T)
        ]

    def defined(value: float) -> float | None:
        return None if np.isnan(value) else float(value)

    figures = _summary(outcomes) | {
        "baseline_error_rate": outcomes.error_rate(outcomes.baseline),
        "kappa": defined(kappa),
        "classes": [
            {
                "label": label,
                "cases": float(row.sum()),
                "precision": defined(p),
                "recall": defined(r),
                "auc": defined(a),
            }
            for label, row, p, r, a in zip(outcomes.labels, confusion, precision, recall, auc, strict=True)
        ],
        "confusion": confusion.tolist(),
    }
    model = estimator._fitted
    if model.costs is not None:
        costs, own = 1 - np.eye(len(confusion)), [outcomes.labels.index(label) for label in model.labels]
        costs[np.ix_(own, own)] = model.costs
        figures["total_cost"] = float((confusion * costs).sum())
    return figures


def _labels(estimator: Estimator, actual: pl.Series) -> list[Any]:
    return sorted({*estimator._fitted.labels, *actual.unique()})


def evaluate(
    estimator: Estimator, source: Source, target: str, weight: str | None, in_full: bool = True
) -> Figures:
    rows, actual, weights = estimator._labelled(source, target, weight)
    labels = _labels(estimator, actual)
    if len(labels) > MOST_CLASSES:
        raise ValueError(f"the target {target!r} has {len(labels):,} classes; the limit is {MOST_CLASSES:,}")
    if new := [label for label in labels if label not in estimator._fitted.labels]:
        warnings.warn(
            f"labels that the model never saw count as errors: {', '.join(map(repr, new[:8]))}", stacklevel=2
        )
    outcomes = _outcomes(estimator, rows, actual, weights, labels, in_full)
    return _figures(outcomes, estimator) if in_full else _summary(outcomes)


def cross_validate(
    estimator: Estimator, source: Source, target: str, weight: str | None, folds: int
) -> Figures:
    """`estimator` has been fitted to all of `source`. Each fold fits a copy."""
    from sklearn.model_selection import KFold, StratifiedKFold

    options = estimator._options()
    names = [attribute.name for attribute in estimator._fitted.attributes]
    with warnings.catch_warnings(action="ignore"):  # the whole table's fit has given the warnings
        columns, actual, weights = read_cases(source, names, target, weight)
        if not 2 <= folds <= len(actual):
            raise ValueError(f"--cv must be from 2 to the number of rows, {len(actual):,}, not {folds}")
        frame, labels = pl.DataFrame(dict(zip(names, columns, strict=True))), _labels(estimator, actual)
        classes = actual.rank("dense").to_numpy()
        stratified = np.bincount(classes).max() >= folds  # else scikit-learn refuses
        splitter = (StratifiedKFold if stratified else KFold)(
            folds, shuffle=True, random_state=options.random_state
        )
        threads = thread_count(options.n_jobs, len(frame) * len(names))

        def fold(parts: tuple[Array, Array]) -> tuple[Outcomes, int]:
            train, test = (replace(source, table=frame[part], names=names) for part in parts)
            own = clone(estimator).set_params(
                ignore=None, unseen="unknown", progress=False, n_jobs=max(1, threads // folds)
            )
            own.fit(train, actual.gather(parts[0]), None if weight is None else weights[parts[0]])
            progress.advance(1)
            return _outcomes(own, test, actual.gather(parts[1]), weights[parts[1]], labels, True), own.size_

        with closing(Progress(wanted(options.progress))) as progress, Team(threads) as team:
            progress.start("Cross-validating", folds)
            results, sizes = zip(*team.map(fold, splitter.split(classes, classes)), strict=True)
    joined = (
        np.concatenate([getattr(result, own.name) for result in results]) for own in fields(Outcomes)[1:]
    )
    rates = [result.error_rate(result.predicted) for result in results]
    return _figures(Outcomes(labels, *joined), estimator) | {
        "folds": folds,
        "stratified": bool(stratified),
        "fold_error_rates": rates,
        "error_rate_sd": float(np.std(rates, ddof=1)),
        "mean_size": float(np.mean(sizes)),
    }
