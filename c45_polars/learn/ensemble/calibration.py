"""True probabilities from boosted trials, which learned from cases with other weights than their own."""

from dataclasses import replace

import numpy as np

from c45_kernels.layout import LEAF, TIE, Array
from c45_kernels.tree.buffers import Cases
from c45_polars.learn.applying import Visits
from c45_polars.learn.prepared import PreparedTable
from c45_polars.model.model import TreeOrRules
from c45_polars.model.rules import RuleSet
from c45_polars.model.weights import ClassWeights, Shares
from c45_polars.team import Team

_BALANCING_STEPS = 12  # each removes about half of what is left of the bias


def _with_nodes_above(member: TreeOrRules, counts: Array) -> Array:
    """From the class weights at a tree's leaves, those at every node."""
    if isinstance(member, RuleSet):
        return counts
    counts = np.where((member.kind == LEAF)[:, None], counts, 0.0)
    end = len(counts)
    while end > 1:  # a level at a time, from the deepest: these nodes have no child before `end`
        start = member.parent[end - 1] + 1
        np.add.at(counts, member.parent[start:end], counts[start:end].copy())
        end = start
    return counts


def recounted(member: TreeOrRules, visits: Visits, cases: Cases) -> TreeOrRules:
    """With the class weights of the cases as they were given, and their shares as its outputs."""
    at_leaves = visits.class_weights(cases.weights, shared=not isinstance(member, RuleSet))
    counts = ClassWeights.from_dense(_with_nodes_above(member, at_leaves))
    return replace(member, seen=counts, outputs=Shares(counts, member.shares.smoothing))


def calibrated(
    table: PreparedTable, members: list[TreeOrRules], cases: Cases, own_class: Array, team: Team
) -> list[Shares]:
    """Shares for recounted `members`, whose mean gives each case `own_class` as its class's probability.

    A mean of class shares is too timid, because every trial also answers for the cases that only the
    others can tell apart. So take one step of expectation maximisation: a leaf counts each case by how
    much it adds to that case's probability. Then rescale the classes, so that the mean probability of
    each is its share of the cases.
    """
    labels, credits, reaching = table.labels[cases.rows], [], []
    surprise = cases.weights / np.maximum(own_class, TIE)
    for member in members:
        visits = Visits(table, member, cases.rows, team)
        credit = _with_nodes_above(member, member.outputs.dense() * visits.class_weights(surprise))
        credits.append(Shares(ClassWeights.from_dense(credit), member.shares.smoothing))
        reaching.append(visits.class_weights(cases.weights).sum(axis=1) / len(members))

    actual, factors = np.bincount(labels, cases.weights, table.class_count), np.ones(table.class_count)
    for _ in range(_BALANCING_STEPS):
        expected = sum(map(_expected_cases, (own.scaled(factors) for own in credits), reaching))
        factors *= actual / expected
        factors /= np.average(factors, weights=actual)
    return [own.scaled(factors) for own in credits]


def _expected_cases(outputs: Shares, reaching: Array) -> Array:
    """Of each class, if this much weight reaches each node."""
    own, scale = outputs.weights, reaching / outputs.totals
    counted = np.bincount(own.classes, own.weights * scale[own.rows], own.shape[1])
    return np.asarray(counted + outputs.smoothing * scale.sum())
