"""Gradient boosting as slowly and plainly as it can be written: floats, raw values, and every test tried."""

import math

import numpy as np
import polars as pl
from scipy.special import expit, softmax

PRIOR = 20


def _number_tests(values, rows, g, h):
    """(the rows that go first, the toll on its gain, its price)."""
    levels, unknown = np.unique(values[~np.isnan(values)]), rows & np.isnan(values)
    price = 3 * math.log(max(1, len(levels)))
    for level in np.unique(values[rows & ~unknown]):
        yield rows & (values <= level), 0, price
        yield rows & (values <= level) | unknown, 0, price
    yield unknown, 0, price


def _category_tests(values, rows, g, h):
    present, mean, one_case = sorted(set(values[rows])), g[rows].sum() / h[rows].sum(), h[rows].mean()
    price = 6 * (min(len(set(values) - {""}), rows.sum()) - 1)

    def excess(category):
        own = rows & (values == category)
        return (g[own].sum() - mean * h[own].sum()) / (h[own].sum() + PRIOR * one_case)

    order = sorted(present, key=excess)
    for count in range(1, len(order)):
        yield rows & np.isin(values, order[:count]), 2.5 * count * (len(order) - count) / len(order), price


def _best_test(columns, rows, g, h, l2, min_cases):
    def worth(own):
        return (g @ own) ** 2 / (h @ own + l2)

    best, least = (0, None), h[rows].mean() * (min_cases - 0.5)
    whole = worth(rows)
    for values in columns if rows.sum() >= 2 * min_cases else ():
        tests = _number_tests if values.dtype.kind == "f" else _category_tests
        for first, toll, price in tests(values, rows, g, h):
            second = rows & ~first
            gain = worth(first) + worth(second) - whole - toll
            if gain > 0 and min(h @ first, h @ second) >= least:
                best = max(best, (gain**2 / (gain + price), first), key=lambda own: own[0])
    return best


def _tree(columns, g, h, max_leaves, l2, min_cases):
    """Each row's step."""
    leaves, offers = [np.ones(len(g), bool)], []
    while len(leaves) < max_leaves:
        offers += [_best_test(columns, rows, g, h, l2, min_cases) for rows in leaves[len(offers) :]]
        place = max(range(len(leaves)), key=lambda own: offers[own][0])
        if (first := offers.pop(place)[1]) is None:
            break
        leaves += [first, leaves.pop(place) & ~first]
    return sum(rows * -g[rows].sum() / (h[rows].sum() + l2) for rows in leaves)


def plain_probabilities(frame, n_estimators, learning_rate, **tree):
    """Of the training rows. The target is `y`."""
    columns = [
        own.fill_null("").to_numpy().astype(str)
        if own.dtype == pl.String
        else own.cast(pl.Float64).to_numpy()
        for own in frame.drop("y")
    ]
    actual = frame["y"].to_numpy()[:, None] == frame["y"].unique().sort().to_numpy()
    classes, scores = actual.shape[1], np.tile(np.log(actual.mean(axis=0)), (len(frame), 1))
    for _ in range(n_estimators):
        chances = softmax(scores, axis=1)
        for label in [1] if classes == 2 else range(classes):
            p = expit(scores[:, 1] - scores[:, 0]) if classes == 2 else chances[:, label]
            h = p * (1 - p) * (1 if classes == 2 else classes / (classes - 1))
            scores[:, label] += learning_rate * _tree(columns, p - actual[:, label], h, **tree)
    return softmax(scores, axis=1)
