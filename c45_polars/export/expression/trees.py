"""Trees as native expressions.

Polars works out every branch for every row, so the aim is few operations. A test's answer is the sum of its
branches' answers, each times the share of the row that takes it. The shares add up to 1, so one leaf's answer
can be the starting point, and then needs no test. Many leaves under one test are looked up in a table.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from c45_kernels.layout import LEAF, MULTIWAY
from c45_polars.export.expression.values import Steps, Values, field_of, number, total
from c45_polars.model.regions import Span, branch_regions, empty_region
from c45_polars.model.tree import Tree

_LEVELS_IN_A_STEP = 16  # Polars cannot take an expression of any depth
_LEAST_LOOKED_UP = 4  # leaves, from which a table is quicker than a test for each


@dataclass(frozen=True)
class _Answer:
    """One output's value at a node: a constant, plus what depends on the row."""

    constant: float
    varying: pl.Expr | None = None

    def less(self, start: float) -> pl.Expr:
        if self.varying is None:
            return number(self.constant - start)
        return self.varying if self.constant == start else self.varying + (self.constant - start)


@dataclass(frozen=True)
class _Branch:
    span: Span
    share: pl.Expr
    answers: list[_Answer]  # for each class


def _looked_up(attribute: int, leaves: list[tuple[Span, float]]) -> pl.Expr:
    """Each leaf's amount for its categories, and 0 for any other."""
    amounts = {code: amount for span, amount in leaves for code in span.among or ()}
    if_unknown = sum(span.if_unknown * amount for span, amount in leaves)
    codes = field_of(attribute).fill_null(0)
    return codes.replace_strict(amounts | {0: if_unknown}, default=0.0, return_dtype=pl.Float64)


def _combined(attribute: int, branches: list[_Branch], place: int, is_multiway: bool) -> _Answer:
    """A test's answer for the class at this `place`."""
    answers = [branch.answers[place] for branch in branches]
    # An empty branch comes last. As the starting point, it needs no list of its categories.
    start = next((own for own in answers[::-1] if own.varying is None), answers[0]).constant
    terms, leaves = [], []
    for branch, answer in zip(branches, answers, strict=True):
        if answer.varying is not None:
            terms.append(branch.share * answer.less(start))
        elif answer.constant != start:
            leaves.append((branch, answer.constant - start))
    if is_multiway and sum(branch.span.among is not None for branch, _ in leaves) >= _LEAST_LOOKED_UP:
        terms.append(_looked_up(attribute, [(branch.span, amount) for branch, amount in leaves]))
    else:
        terms += [branch.share * amount for branch, amount in leaves]
    return _Answer(start, total(terms) if terms else None)


class _TreeWriter:
    def __init__(self, values: Values, tree: Tree, classes: int) -> None:
        self._values, self._tree, self._classes = values, tree, classes
        self._outputs = tree.outputs.dense()[:, :classes]
        self.answers: dict[int, list[_Answer]] = {}  # of the tests whose parents are not written yet
        self.heights = np.zeros(len(tree.kind), np.int64)
        for node in range(len(tree.kind) - 1, 0, -1):
            self.heights[tree.parent[node]] = max(self.heights[tree.parent[node]], self.heights[node] + 1)

    def _own_answers(self, node: int) -> list[_Answer]:
        return list(map(_Answer, self._outputs[node].tolist()))

    def take(self, node: int) -> list[_Answer]:
        return self._own_answers(node) if self._tree.kind[node] == LEAF else self.answers.pop(node)

    def write(self, node: int) -> None:
        tree, attribute = self._tree, int(self._tree.attribute[node])
        parts = [(region[attribute], self.take(child)) for child, region in branch_regions(tree, node, {})]
        empty = empty_region(self._values.model, tree, node, {})
        if empty is not None:
            parts.append((empty[attribute], self._own_answers(node)))
        branches = [_Branch(span, self._values.share(attribute, span), answers) for span, answers in parts]
        is_multiway = tree.kind[node] == MULTIWAY
        self.answers[node] = [_combined(attribute, branches, c, is_multiway) for c in range(self._classes)]


def _name_answers(writers: list[_TreeWriter], steps: Steps) -> None:
    """Work out in a step of their own the answers that are about to nest too deeply."""
    waiting = [
        (answers, place, answer.varying)
        for writer in writers
        for node, answers in writer.answers.items()
        if writer.heights[node] % _LEVELS_IN_A_STEP == 0
        for place, answer in enumerate(answers)
        if answer.varying is not None
    ]
    names = steps.add([varying for _, _, varying in waiting])
    for (answers, place, _), name in zip(waiting, names, strict=True):
        answers[place] = _Answer(answers[place].constant, name)


def tree_values(values: Values, trees: list[Tree], classes: int, steps: Steps) -> list[list[pl.Expr]]:
    """For each tree, its values for the first `classes` outputs. It is written from the leaves up."""
    writers = [_TreeWriter(values, tree, classes) for tree in trees]
    for height in range(1, max(writer.heights[0] for writer in writers) + 1):
        for writer in writers:
            for node in np.flatnonzero(writer.heights == height).tolist():
                writer.write(node)
        if height % _LEVELS_IN_A_STEP == 0:
            _name_answers(writers, steps)
    return [[answer.less(0.0) for answer in writer.take(0)] for writer in writers]
