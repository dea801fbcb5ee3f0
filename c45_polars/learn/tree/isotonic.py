"""Making a two-class tree's answers monotonic.

Under a cut of a monotonic attribute, no answer on one side may exceed any on the other. Comparing only the
leaves that one row could reach would not do: unknown values blend leaves, in other proportions on each side.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from c45_kernels.layout import CUT, LEAF, TIE, Array
from c45_polars.learn.tree.draft import Draft


def _meeting_point(rates: Array, weights: Array, lower: Array, higher: Array) -> float:
    """The rate at which what the `lower` leaves lose by stopping there is what the `higher` ones gain."""
    leaves = np.concatenate([lower, higher])
    order = np.argsort(rates[leaves], kind="stable")
    rate, weight, is_lower = rates[leaves][order], weights[leaves][order], order < len(lower)
    # Between two neighbouring rates, the pool is the higher leaves up to there and the lower ones beyond.
    joining = np.where(is_lower, -weight, weight)
    pooled = weight[is_lower].sum() + np.cumsum(joining)
    summed = (weight * rate)[is_lower].sum() + np.cumsum(joining * rate)
    return float(np.interp(0, np.maximum.accumulate(pooled * rate - summed), rate))


def isotonic(draft: Draft, shares: Array, directions: Sequence[int]) -> Array:
    """The class shares of each node that obey `directions` and are nearest to the leaves' `shares`."""
    nodes, rates, weights = draft.nodes, shares[:, 1].copy(), draft.counts.sum(axis=1)
    first_child, is_leaf = nodes["parent"].searchsorted(np.arange(len(nodes) + 1)), nodes["kind"] == LEAF
    below = {leaf: np.array([leaf]) for leaf in np.flatnonzero(is_leaf).tolist()}
    for node in np.flatnonzero(~is_leaf)[::-1].tolist():
        sides = [below.pop(child) for child in range(first_child[node], first_child[node + 1])]
        below[node], direction = np.concatenate(sides), directions[nodes["attribute"][node]]
        if direction and nodes["kind"][node] == CUT:
            lower, higher = sides[-2:][::direction]  # an unknown branch comes before these
            if rates[lower].max() > rates[higher].min():
                point = _meeting_point(rates, weights, lower, higher)
                rates[lower], rates[higher] = rates[lower].clip(max=point), rates[higher].clip(min=point)
    # An inner node answers for an empty branch. The mean of its leaves is within all their bounds.
    means = draft.summed_up(rates * weights * is_leaf) / draft.summed_up(weights * is_leaf)
    rates = np.where(is_leaf, rates, means).clip(0, 1)
    return np.column_stack([1 - rates, rates])


def _without_idle_cut(draft: Draft, rates: Array) -> Draft:
    """Join any two equal leaves that are neighbours on one attribute, the second a level deeper."""
    nodes, parent = draft.nodes, draft.nodes["parent"]
    first_child = parent.searchsorted(np.arange(len(nodes) + 1))
    is_leaf, is_plain_cut = nodes["kind"] == LEAF, (nodes["kind"] == CUT) & (np.diff(first_child) == 2)
    inner = np.flatnonzero(is_plain_cut[1:] & is_plain_cut[parent[1:]]) + 1
    outer, side = parent[inner], 2 - nodes["outcome"][inner]
    leaf, neighbour = first_child[outer] + side, first_child[inner] + side
    idle = (nodes["attribute"][inner] == nodes["attribute"][outer]) & is_leaf[leaf] & is_leaf[neighbour]
    idle &= abs(rates[leaf] - rates[neighbour]) <= TIE
    if not idle.any():
        return draft
    inner, outer, nodes, counts = inner[idle], outer[idle], nodes.copy(), draft.counts.copy()
    counts[neighbour[idle]] += counts[leaf[idle]]
    for name in ("cut", "above", "threshold", "first_child"):
        nodes[name][outer] = nodes[name][inner]
    return replace(draft, nodes=nodes, weights=counts).arranged()


def merged(draft: Draft, rates: Array) -> Draft:
    """Without some of the tests that only part leaves of equal `rates`. Repeat it until none goes."""
    is_leaf, parent = draft.nodes["kind"] == LEAF, draft.nodes["parent"]
    differs = np.append(False, abs(rates[1:] - rates[parent[1:]]) > TIE)
    level = (draft.summed_up(differs) == differs) & ~is_leaf
    return draft.cut_back(level) if level.any() else _without_idle_cut(draft, rates)
