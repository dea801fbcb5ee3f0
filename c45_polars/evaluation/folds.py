"""Dividing a table's cases among the folds of a cross-validation."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.schema import is_dated

_MOST_DEALT = 10**9  # NumPy draws without replacement only from fewer cases than this


@dataclass(frozen=True)
class Fold:
    """The rows that are held out, and how much of each one's weight."""

    rows: Array
    weights: Array
    too_late: Array | None = None  # a mask of the rows that it may not learn from

    def rest(self, weights: Array) -> Array:
        """What is left of each row's weight to learn from."""
        left = weights.copy()
        left[self.rows] -= self.weights
        if self.too_late is not None:
            left[self.too_late] = 0
        return left


def are_counts(weights: Array) -> bool:
    """Whether the weights are whole numbers, and some row stands for several cases."""
    return bool(weights.max() > 1 and (weights == np.floor(weights)).all())


def folds_of_rows(classes: Array, weights: Array, count: int, seed: int | None) -> tuple[list[Fold], bool]:
    """Folds that hold out whole rows, and whether they are stratified."""
    from sklearn.model_selection import KFold, StratifiedKFold

    if not 2 <= count <= len(classes):
        raise ValueError(f"--cv must be from 2 to the number of rows, {len(classes):,}, not {count}")
    stratified = bool(np.bincount(classes).max() >= count)  # else scikit-learn refuses
    splitter = (StratifiedKFold if stratified else KFold)(count, shuffle=True, random_state=seed)
    return [Fold(rows, weights[rows]) for _, rows in splitter.split(classes, classes)], stratified


def folds_of_counts(classes: Array, weights: Array, count: int, seed: int | None) -> list[Fold]:
    """Stratified folds, drawn as if each case had a row of its own."""
    left, random = weights.astype(np.int64), np.random.default_rng(seed)
    if not 2 <= count <= left.sum():
        raise ValueError(f"--cv must be from 2 to the number of cases, {left.sum():,}, not {count}")
    by_class = [np.flatnonzero(classes == label) for label in np.unique(classes)]
    folds = []
    for to_fill in range(count, 0, -1):
        held, odd = np.zeros_like(left), 0
        for rows in by_class:
            cases = int(left[rows].sum())
            # One class's odd cases carry over to the next, so that the folds are of one size.
            share, odd = divmod(cases + odd, to_fill)
            if cases < _MOST_DEALT:
                held[rows] = random.multivariate_hypergeometric(left[rows], share)
            else:  # among so many, chance alone gives each fold its share
                held[rows] = random.binomial(left[rows], 1 / to_fill)
        left -= held
        folds.append(Fold(np.flatnonzero(held), held[held > 0].astype(np.float64)))
    return folds


def folds_of_groups(values: pl.Series, name: str, weights: Array, count: int, seed: int | None) -> list[Fold]:
    """Each value stays in one fold. Dates are cut into periods, and each fold learns from earlier ones."""
    if values.has_nulls():
        raise ValueError(f"--cv-by needs a value in every row, but {name!r} lacks {values.null_count():,}")
    group = values.rank("dense").to_numpy().astype(np.intp) - 1
    sizes, parts = np.bincount(group, weights), count + is_dated(values.dtype)
    if count < 2 or parts > len(sizes):
        most = len(sizes) - (parts - count)
        raise ValueError(
            f"{name!r} has {len(sizes):,} values, so --cv must be from 2 to {most:,}, not {count}"
        )
    if is_dated(values.dtype):
        # Periods of about equal weight, each with at least one date.
        starts = (sizes.cumsum() - sizes / 2).searchsorted(np.arange(parts) * sizes.sum() / parts)
        starts = np.maximum.accumulate(starts - np.arange(parts)).clip(0, len(sizes) - parts) + np.arange(
            parts
        )
        period = starts.searchsorted(group, "right") - 1
        held = [np.flatnonzero(period == own) for own in range(1, parts)]
        return [Fold(rows, weights[rows], period > own) for own, rows in enumerate(held)]
    fold_of, filled = np.empty(len(sizes), np.intp), np.zeros(count)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    for own in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:  # the largest first, to the lightest
        fold_of[own] = filled.argmin()
        filled[fold_of[own]] += sizes[own]
    return [
        Fold(rows, weights[rows]) for rows in (np.flatnonzero(fold_of[group] == own) for own in range(count))
    ]
