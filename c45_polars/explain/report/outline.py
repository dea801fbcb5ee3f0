"""A tree as nested lists, which fit a narrow screen."""

import heapq
from dataclasses import dataclass, field

import numpy as np

from c45_kernels.layout import LEAF
from c45_polars.explain.picture.groups import heaviest_branches
from c45_polars.explain.rates import answers_of, rates_of
from c45_polars.model.model import Model
from c45_polars.model.tree import Tree
from c45_polars.model.words import branch_text

_MOST_LINES = 600
_MOST_BRANCHES = 300  # of one test
_MOST_DEPTH = 12  # each level is indented further


@dataclass
class Branch:
    condition: str
    answer: float  # the model's own
    rate: float  # in training
    share: float
    rule: int | None  # a leaf's number
    hidden: int = 0  # leaves below it that are left out
    children: list["Branch"] = field(default_factory=list)


def _shown(tree: Tree) -> set[int]:
    """The nodes that get a line: the branches of the heaviest tests that fit."""
    shown, waiting = {0}, [(0.0, 0, 0)]
    while waiting:
        _, node, depth = heapq.heappop(waiting)
        children = heaviest_branches(tree, node, _MOST_BRANCHES)
        if len(shown) + len(children) <= _MOST_LINES and depth < _MOST_DEPTH:
            shown |= children
            for child in children:
                heapq.heappush(waiting, (-tree.weight[child], child, depth + 1))
    return shown


def outline(model: Model, tree: Tree, interest: int) -> Branch:
    answers, rates = answers_of(model, interest), rates_of(model, tree, interest)
    leaves = (tree.kind == LEAF).astype(np.int64)
    for node in range(len(leaves) - 1, 0, -1):
        leaves[tree.parent[node]] += leaves[node]
    shown = _shown(tree)

    def branch(node: int, text: str, first_leaf: int) -> Branch:
        if tree.kind[node] == LEAF:
            return Branch(text, answers[node], rates.rate[node], rates.share[node], first_leaf)
        own = Branch(text, answers[node], rates.rate[node], rates.share[node], None)
        for child in tree.branches(node):
            if child in shown:
                condition = tree.condition(child)
                text = branch_text(model.attributes[condition.attribute], condition)
                own.children.append(branch(child, text, first_leaf))
            else:
                own.hidden += int(leaves[child])
            first_leaf += int(leaves[child])
        return own

    return branch(0, "All cases", 1)
