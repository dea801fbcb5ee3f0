"""Winnowing: dropping the attributes that do not help on cases that a tree has not seen."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from c45_kernels.layout import TIE, Array
from c45_kernels.tree.buffers import Cases
from c45_polars.learn.applying import training_probabilities
from c45_polars.learn.holdout import stratified
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.tree.learning import learn_tree
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.workers import Workers
from c45_polars.model.tree import Tree

_CLEAR = 1.5  # standard errors that make a difference clear


def useful_columns(
    table: PreparedTable, spec: TreeSpec, cases: Cases, seed: int, random_state: int | None, workers: Workers
) -> Array:
    """The columns to keep.

    A tree grown on each half is judged on the other, by the probability that it gives to wrong classes.
    (A count or a square would favour hiding any attribute, since blending branches smooths the answer.)
    Attributes go together if trees regrown without them are clearly better, or are not clearly worse and
    hiding them did no clear harm either.
    """
    columns = np.arange(len(table.attributes))
    if len(cases.rows) < 2:
        return columns
    fold = stratified(table.labels[cases.rows], 2, random_state)
    halves = [cases.only(fold == 0), cases.only(fold == 1)]
    judges, spec = halves[::-1], replace(spec, global_pruning=False)
    weights = np.concatenate([judge.weights for judge in judges])

    def grow(on: PreparedTable) -> list[Tree]:
        return [learn_tree(on, spec, half, seed, workers).coded() for half in halves]

    def loss(tree: Tree, judge: Cases, hidden: Collection[int] = ()) -> Array:
        shares = training_probabilities(table, tree, judge.rows, workers.team, hidden)
        return np.asarray(1 - shares[np.arange(len(shares)), table.labels[judge.rows]])

    workers.progress.prefix = "Winnowing: "
    trees = grow(table)
    before = list(map(loss, trees, judges))
    harm, variance = np.zeros(len(columns)), np.zeros(len(columns))
    for tree, judge, usual in zip(trees, judges, before, strict=True):
        for column in tree.tests():
            change = loss(tree, judge, [column]) - usual
            harm[column] += judge.weights @ change
            variance[column] += judge.weights @ change**2

    def worsening(others: list[Tree], hidden: Collection[int] = ()) -> float:
        """Of these trees' losses on the first ones', in standard errors."""
        losses = [loss(tree, judge, hidden) for tree, judge in zip(others, judges, strict=True)]
        change = np.concatenate(losses) - np.concatenate(before)
        return float(weights @ change / (np.sqrt(weights @ change**2) + TIE))

    kept = columns[variance > 0] if variance.any() else columns  # at the least, the untested go
    for standard_errors in (2 * _CLEAR, _CLEAR, 0.0):
        useful = columns[harm > standard_errors * np.sqrt(variance) + TIE]
        if len(useful):
            idle = worsening(trees, hidden=set(np.delete(columns, useful).tolist())) < _CLEAR
            if worsening(grow(table.with_only(useful, workers.team))) < (_CLEAR if idle else -_CLEAR):
                kept = useful
                break
    workers.progress.prefix = ""
    return kept
