"""Hierarchical shrinkage (Agarwal and others, 2022): a test on few cases moves the answer only a little."""

from dataclasses import replace

import numpy as np

from c45_kernels.layout import Array
from c45_polars.model.tree import Tree
from c45_polars.model.weights import ClassWeights, Shares

_STRENGTHS = (0.0, 4.0, 15.0, 50.0, 200.0)  # in cases
_MOST_CLASSES = 32  # shrinking gives every node a share of every class, so it takes memory for each


def strengths_to_try(classes: int) -> Array:
    return np.array(_STRENGTHS if classes <= _MOST_CLASSES else _STRENGTHS[:1])


def shrunk_shares(parent: Array, counts: Array, strengths: Array) -> Array:
    """[nodes, strengths, classes]: the answers of a tree whose nodes are in breadth-first order.

    From a parent of n cases to its child, the answer moves by n / (n + strength) of the change in shares.
    """
    parent, weight = parent.astype(np.intp), counts @ np.ones(counts.shape[1])
    shares, above = counts / weight[:, None], weight.take(parent)[:, None]
    answers = np.einsum("ns,nc->nsc", above / (above + strengths), shares - shares.take(parent, axis=0))
    answers[0], start = shares[0], 1
    while start < len(parent):
        end = int(parent.searchsorted(start))
        answers[start:end] += answers.take(parent[start:end], axis=0)
        start = end
    return np.asarray(answers)


def shrunk(tree: Tree, strength: float) -> Tree:
    if not strength:
        return tree
    answers = shrunk_shares(tree.parent, replace(tree.counts).dense(), np.array([strength]))[:, 0]
    return replace(tree, outputs=Shares(ClassWeights.from_dense(answers.clip(0)), tree.shares.smoothing))
