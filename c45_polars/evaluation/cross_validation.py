"""Estimating a learner's errors from the training table alone."""

import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from c45_kernels.layout import Array
from c45_polars.data.schema import is_dated, require_columns
from c45_polars.data.sources import Source
from c45_polars.data.target import are_shares, read_cases, with_declared_weights
from c45_polars.evaluation.figures import Figures, all_figures
from c45_polars.evaluation.folds import Fold, are_counts, folds_of_counts, folds_of_groups, folds_of_rows
from c45_polars.evaluation.number_figures import number_figures
from c45_polars.evaluation.number_measuring import observed_in
from c45_polars.evaluation.outcomes import Outcomes
from c45_polars.evaluation.predictions import Predictions, all_labels, predictions_of
from c45_polars.model.model import Model
from c45_polars.model.predictor import Batch, Predictor
from c45_polars.model.reader import BatchReader, as_learned
from c45_polars.model.task import Regression
from c45_polars.progress import Progress, wanted
from c45_polars.team import Team, thread_count

_RANGES = 10  # of a number, that every fold has its share of


def _fitted_copy(
    estimator: Any, rows: Source, labels: pl.Series, weights: Array | None, threads: int
) -> BatchReader:
    # The ignored columns are gone already.
    copy = clone(estimator).set_params(ignore=None, progress=False, n_jobs=threads).fit(rows, labels, weights)
    task = estimator.model_.task
    # A fold may lack the rare class.
    if not isinstance(task, Regression) and task.cutoff and len(copy.classes_) == 2:
        copy = copy.with_cutoff(task.labels[task.cutoff.label], task.cutoff.probability)
    # A rare category may well be missing from a fold.
    return BatchReader(Predictor(copy.model_), "unknown", threads, type(copy).__name__)


class _OfClasses:
    """How the folds' predictions are gathered and judged."""

    def __init__(self, model: Model, actual: pl.Series, target: str) -> None:
        self._model, self._labels = model, all_labels(model, [actual], target)
        self.strata = actual.rank("dense").to_numpy()

    def result(self, batch: Batch, actual: pl.Series, weights: Array) -> Predictions:
        return predictions_of(batch, actual, weights, self._labels, with_scores=True)

    def figures(self, results: Sequence[Predictions]) -> Figures:
        rates = [result.error_rate() for result in results]
        figures = all_figures(reduce(add, results), self._model, self._model.classes.of_interest)
        return figures | {"fold_error_rates": rates, "error_rate_sd": float(np.std(rates, ddof=1))}


class _OfNumber:
    def __init__(self, model: Model, actual: pl.Series, target: str) -> None:
        self._task, self._target = model.number, target
        self.strata = (actual.rank("min").to_numpy().astype(np.int64) - 1) * _RANGES // len(actual)

    def result(self, batch: Batch, actual: pl.Series, weights: Array) -> Outcomes:
        return Outcomes.of(
            self._task, observed_in(batch, as_learned(actual, self._task, self._target), weights)
        )

    def figures(self, results: Sequence[Outcomes]) -> Figures:
        errors = [result.rmse for result in results]
        figures = number_figures(reduce(add, results), self._task)
        return figures | {"fold_rmses": errors, "rmse_sd": float(np.std(errors, ddof=1))}


def cross_validate(
    estimator: Any, source: Source, target: str, weight: str | None, folds: int, by: str | None = None
) -> Figures:
    """`estimator` has been fitted to all of `source`. Each fold fits a copy, to only its attributes."""
    model: Model = estimator.model_
    parameters, names = estimator.get_params(), model.columns
    names += [] if model.exposure is None else [model.exposure.name]
    grouping = [] if by is None else [by]
    require_columns(grouping, source.names, "in --cv-by,")
    seed = parameters.get("random_state", 0)
    with warnings.catch_warnings(action="ignore"):  # the whole table's fit has given the warnings
        source, fitting_weight = with_declared_weights(source, target, weight, parameters["ignore"])
        columns, actual, weights = read_cases(source, [*names, *grouping], target, fitting_weight)
        groups = columns.pop() if grouping else None
        declared = np.ones(len(actual))
        # A file's own weights guide the fit, but errors are counted without them.
        if fitting_weight != weight:
            declared, weights = weights, declared
        frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
        judge = (_OfNumber if isinstance(model.task, Regression) else _OfClasses)(model, actual, target)

        counts_divided = by is None and are_counts(weights) and not parameters.get("normalize_weights")
        if groups is not None:
            held_out, stratified = folds_of_groups(groups, grouping[0], weights, folds, seed), False
        elif counts_divided:
            held_out, stratified = folds_of_counts(judge.strata, weights, folds, seed), True
        else:
            held_out, stratified = folds_of_rows(judge.strata, weights, folds, seed)
        shares = are_shares(float(weights.sum()), len(weights))
        threads = thread_count(parameters["n_jobs"], len(frame) * len(names))

        def rows_at(rows: Array) -> Source:
            return replace(source, table=frame[rows], names=names)

        def try_fold(fold: Fold) -> tuple[Any, int]:
            left = fold.rest(weights) * declared
            if shares:  # a fit knows shares by their sum
                left /= left.sum()
            kept = np.flatnonzero(left)
            kept_weights = None if fitting_weight is None else left[kept]
            reader = _fitted_copy(
                estimator, rows_at(kept), actual.gather(kept), kept_weights, max(1, threads // folds)
            )
            progress.advance(1)
            batch = reader.batch(rows_at(fold.rows))
            return judge.result(batch, actual.gather(fold.rows), fold.weights), reader.model.size

        with closing(Progress(wanted(parameters["progress"]))) as progress, Team(threads) as team:
            progress.start("Cross-validating", folds)
            results, sizes = zip(*team.map(try_fold, held_out), strict=True)

    return judge.figures(results) | {
        "folds": folds,
        "by": by,
        "in_time_order": groups is not None and is_dated(groups.dtype),
        "stratified": stratified,
        "counts_divided": counts_divided,
        "mean_size": float(np.mean(sizes)),
    }
