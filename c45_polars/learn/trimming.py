"""The pruning methods that need only class weights at the nodes, not the cases themselves."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from c45_kernels.buffers import Cases
from c45_kernels.layout import CUT, GROUPS, LEAF, TIE, Array
from c45_polars.learn.draft import Draft
from c45_polars.learn.engine import Engine
from c45_polars.learn.recall import recall
from c45_polars.model.tree import first_highest


def cheapest(draft: Draft, as_leaf: Array, of_test: Array) -> Array:
    """Bottom up, mark the nodes that cost no more as a leaf than their test and their cheapest subtrees do."""
    parent, leaf, cost = draft.nodes["parent"], draft.nodes["kind"] == LEAF, of_test.astype(np.float64)
    for level in draft.levels[::-1]:
        leaf[level] |= as_leaf[level] <= cost[level] + TIE
        if level.start:
            np.add.at(cost, parent[level], np.where(leaf[level], as_leaf[level], cost[level]))
    return np.asarray(leaf)


def prune_pessimistically(draft: Draft) -> Draft:
    weight = draft.counts.sum(axis=1)
    errors = weight - draft.counts.max(axis=1)
    corrected = draft.summed_up((errors + 0.5) * (draft.nodes["kind"] == LEAF))
    spread = np.sqrt(np.maximum(0, corrected * (weight - corrected) / weight))
    return draft.cut_back(errors + 0.5 <= corrected + spread + TIE)


def prune_on_held_out(engine: Engine, draft: Draft, held: Cases) -> Draft:
    """Reduced-error pruning."""
    weights = np.zeros(len(engine.table.labels))
    weights[held.rows] = held.weights

    def reached(rows: Array, visits: Iterator[Array]) -> list[tuple[Array, Array, Array]]:
        return [
            (
                found["node"].copy(),
                engine.table.labels[rows[found["row"]]],
                weights[rows[found["row"]]] * found["weight"],
            )
            for found in visits
        ]

    stopped = np.zeros_like(draft.counts)  # at a leaf, or at a test whose branch for the case is empty
    for block in recall(engine, draft.coded(), held.rows, reached):
        for nodes, classes, shares in block:
            np.add.at(stopped, (nodes, classes), shares)
    labelled = (np.arange(len(stopped)), first_highest(draft.counts))
    passed = draft.summed_up(stopped)
    return draft.cut_back(
        cheapest(draft, passed.sum(axis=1) - passed[labelled], stopped.sum(axis=1) - stopped[labelled])
    )


def prior_weight(classes: int) -> float:
    """What a class weighs in a leaf before any case arrives, under `pruning="probability"`."""
    return 1 / classes


def prune_for_probabilities(engine: Engine, draft: Draft) -> Draft:
    """Keep the tests that shorten the description of the tree and the cases' classes together."""
    counts, nodes, prior = draft.counts, draft.nodes, prior_weight(engine.class_count)
    weight = counts.sum(axis=1)
    rows, classes = np.nonzero(counts)
    likelihood = np.bincount(rows, gammaln(counts[rows, classes] + prior) - gammaln(prior)) - gammaln(
        weight + 1
    )

    kind, branches = nodes["kind"], np.bincount(nodes["parent"][1:], minlength=len(nodes))
    values = engine.table.value_counts[np.where(kind == LEAF, 0, nodes["attribute"])]
    choice = np.log2(np.minimum(values, weight).clip(1))  # one value among those that can be at the node
    grouping = np.maximum(choice, (nodes["members"] - 1) * np.log2(branches.clip(1)))
    of_test = (
        math.log2(len(engine.table.attributes))
        + branches
        + np.select([kind == CUT, kind == GROUPS], [choice, grouping])
    )
    return draft.cut_back(cheapest(draft, -likelihood / math.log(2), of_test))
