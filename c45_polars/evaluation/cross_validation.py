"""Estimating a learner's errors from the training table alone."""

import warnings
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
from c45_polars.evaluation.predictions import Predictions, all_labels, predictions_of
from c45_polars.model.model import Model
from c45_polars.model.predictor import Predictor
from c45_polars.model.reader import BatchReader
from c45_polars.progress import Progress, wanted
from c45_polars.team import Team, thread_count


def _fitted_copy(
    estimator: Any, rows: Source, labels: pl.Series, weights: Array | None, threads: int
) -> BatchReader:
    # The ignored columns are gone already.
    copy = clone(estimator).set_params(ignore=None, progress=False, n_jobs=threads).fit(rows, labels, weights)
    classes = estimator.model_.classes
    if classes.cutoff is not None and len(copy.classes_) == 2:  # a fold may lack the rare class
        copy = copy.with_cutoff(classes.labels[classes.cutoff.label], classes.cutoff.probability)
    # A rare category may well be missing from a fold.
    return BatchReader(Predictor(copy.model_), "unknown", threads, type(copy).__name__)


def cross_validate(
    estimator: Any, source: Source, target: str, weight: str | None, folds: int, by: str | None = None
) -> Figures:
    """`estimator` has been fitted to all of `source`. Each fold fits a copy, to only its attributes."""
    model: Model = estimator.model_
    parameters, names = estimator.get_params(), model.columns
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
        labels = all_labels(model, [actual], target)
        classes = actual.rank("dense").to_numpy()

        counts_divided = by is None and are_counts(weights) and not parameters.get("normalize_weights")
        if groups is not None:
            held_out, stratified = folds_of_groups(groups, grouping[0], weights, folds, seed), False
        elif counts_divided:
            held_out, stratified = folds_of_counts(classes, weights, folds, seed), True
        else:
            held_out, stratified = folds_of_rows(classes, weights, folds, seed)
        shares = are_shares(weights, len(weights))
        threads = thread_count(parameters["n_jobs"], len(frame) * len(names))

        def rows_at(rows: Array) -> Source:
            return replace(source, table=frame[rows], names=names)

        def try_fold(fold: Fold) -> tuple[Predictions, int]:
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
            predictions = predictions_of(
                batch, actual.gather(fold.rows), fold.weights, labels, with_scores=True
            )
            return predictions, reader.model.size

        with closing(Progress(wanted(parameters["progress"]))) as progress, Team(threads) as team:
            progress.start("Cross-validating", folds)
            results, sizes = zip(*team.map(try_fold, held_out), strict=True)

    rates = [result.error_rate() for result in results]
    return all_figures(reduce(add, results), model, model.classes.of_interest) | {
        "folds": folds,
        "by": by,
        "in_time_order": groups is not None and is_dated(groups.dtype),
        "stratified": stratified,
        "counts_divided": counts_divided,
        "fold_error_rates": rates,
        "error_rate_sd": float(np.std(rates, ddof=1)),
        "mean_size": float(np.mean(sizes)),
    }
