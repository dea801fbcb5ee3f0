"""Winnowing: dropping the attributes that do not help on cases that a tree has not seen."""

from collections.abc import Iterable

import numpy as np

from c45_kernels.buffers import Cases
from c45_kernels.layout import TIE, Array
from c45_polars.learn.engine import Engine
from c45_polars.learn.recall import recalled_shares, stratified
from c45_polars.learn.tree import learn_tree
from c45_polars.model.tree import Tree

_CLEAR = 2.0  # standard errors by which hiding an attribute must hurt, for it to be kept at once
_BETTER = 1.5  # and by which trees must improve, for an attribute that was tested to go


def winnow(engine: Engine, cases: Cases) -> list[int]:
    """Leave the engine with the useful attributes only, and return the others.

    A tree grown on each half is judged on the other, by the squared error of its probabilities.
    """
    fold = stratified(engine.table.labels[cases.rows], 2, engine.options.random_state)
    halves = [Cases(cases.rows[fold == half], cases.weights[fold == half]) for half in (0, 1)]
    columns = np.arange(len(engine.table.attributes))
    if len(cases.rows) < 2:
        return []
    weights = np.concatenate([half.weights for half in halves[::-1]])

    def grow() -> list[Tree]:
        return [learn_tree(engine, half).coded() for half in halves]

    def loss(tree: Tree, held: Cases, hidden: Iterable[int] = ()) -> Array:
        shares = recalled_shares(engine, tree, held.rows, hidden)
        shares[np.arange(len(shares)), engine.table.labels[held.rows]] -= 1
        return np.asarray((shares**2).sum(axis=1))

    engine.progress.prefix = "Winnowing: "
    judged = list(zip(grow(), halves[::-1], strict=True))
    before = [loss(tree, held) for tree, held in judged]
    harm, variance = np.zeros(len(columns)), np.zeros(len(columns))
    for (tree, held), usual in zip(judged, before, strict=True):
        for column in tree.tests():
            change = loss(tree, held, [column]) - usual
            harm[column] += held.weights @ change
            variance[column] += held.weights @ change**2

    kept = columns
    for standard_errors in (_CLEAR, 0.0):  # the fewest attributes with which regrown trees are better
        useful = columns[harm > standard_errors * np.sqrt(variance) + TIE]
        if len(useful):
            engine.use_only(useful)
            change = np.concatenate(
                [loss(t, held) for t, held in zip(grow(), halves[::-1], strict=True)]
            ) - np.concatenate(before)
            if weights @ change <= -_BETTER * np.sqrt(weights @ change**2) + TIE:
                kept = useful
                break
    else:  # only those go that neither tree tests
        kept = columns[variance > 0] if variance.any() else columns
    engine.use_only(kept)
    engine.progress.prefix = ""
    return [int(column) for column in np.setdiff1d(columns, kept)]
