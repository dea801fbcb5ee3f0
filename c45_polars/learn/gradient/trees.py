"""From the kernels' nodes, which test bins, to a model's trees. All the trees are converted at once."""

from itertools import pairwise

import numpy as np

from c45_kernels.gradient.layout import Grown
from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, NONE, Array
from c45_polars.learn.gradient.bins import Column
from c45_polars.learn.gradient.table import BinnedTable
from c45_polars.model.tree import Tree
from c45_polars.model.weights import Amounts, TargetSums


class _Tests:
    """What each node tests, in the model's terms. Outcome 1 is the kernels' first child, unless `swapped`."""

    def __init__(self, table: BinnedTable, nodes: Array, sets: Array) -> None:
        self.kind, self.attribute = np.full(len(nodes), LEAF, np.int8), np.full(len(nodes), NONE, np.int32)
        self.threshold, self.swapped = np.full(len(nodes), None, object), np.zeros(len(nodes), np.bool_)
        self.groups = [np.zeros((2, 0), np.intp)]  # nodes, and the codes that take outcome 1 there
        self._cuts, self._unknown_first = nodes["cut"], nodes["unknown_first"]
        tested = np.where(nodes["first_child"] == NONE, NONE, nodes["column"])
        order = np.argsort(tested, kind="stable")
        starts = tested[order].searchsorted(np.arange(len(table.columns) + 1))
        for column, (start, stop) in zip(table.columns, pairwise(starts), strict=True):
            if start < stop:
                own = order[start:stop]
                self.attribute[own] = column.attribute
                if table.attributes[column.attribute].is_cut:
                    self._add_cuts(column, own)
                else:
                    self._add_groups(column, own, sets[own])
        is_known = self.kind == KNOWN
        self.swapped[is_known] = ~self._unknown_first[is_known]  # the branch for unknown values comes first
        self.unknown_side = np.where(self._unknown_first != self.swapped, 1, 2).astype(np.int8)
        self.unknown_side[is_known | (self.kind == LEAF)] = 0

    def _add_cuts(self, column: Column, nodes: Array) -> None:
        cuts = self._cuts[nodes]
        self.kind[nodes] = np.where((cuts > 0) & (cuts < column.bins), CUT, KNOWN)
        self.threshold[nodes] = np.array([None, *column.thresholds, None], object)[cuts]

    def _add_groups(self, column: Column, nodes: Array, sets: Array) -> None:
        """The shorter of the two lists of categories is stated."""
        if column.ordered:
            goes_first = np.arange(column.bins + 1) <= self._cuts[nodes, None]
        else:
            goes_first = np.unpackbits(sets, axis=1, count=column.bins + 1, bitorder="little").view(np.bool_)
        goes_first[:, 0] = self._unknown_first[nodes]
        sizes = np.bincount(column.bin_of_code[1:], minlength=column.bins + 1)
        self.swapped[nodes] = 2 * (goes_first @ sizes) > sizes.sum()
        places, codes = np.nonzero((goes_first != self.swapped[nodes, None])[:, column.bin_of_code[1:]])
        self.kind[nodes] = np.where(np.bincount(places, minlength=len(nodes)), GROUPS, KNOWN)
        self.groups.append(np.stack([nodes[places], codes + 1]))


def _breadth_first(roots: Array, first_child: Array, swapped: Array) -> tuple[Array, Array]:
    """The nodes in that order, tree by tree, and each one's parent."""
    levels, parents, level = [], np.full(len(first_child), NONE), roots
    while len(level):
        levels.append(level)
        tests = level[first_child[level] != NONE]
        level = (first_child[tests, None] + (swapped[tests, None] != [False, True])).ravel()
        parents[level] = np.repeat(tests, 2)
    order = np.concatenate(levels)
    return order[np.argsort(roots.searchsorted(order, "right"), kind="stable")], parents


def nodes_of(grown: Grown) -> tuple[Array, Array]:
    """NODE [nodes] of one tree after another, and their sets."""
    used = np.arange(grown.nodes.shape[1]) < grown.sizes[:, None]
    as_bytes = grown.nodes.view(np.uint8).reshape(*used.shape, -1)  # NumPy copies records field by field
    return as_bytes[used].view(grown.nodes.dtype)[:, 0], grown.sets[used]


def trees_of(
    table: BinnedTable, nodes: Array, sets: Array, sizes: Array, outputs: int, seen: TargetSums
) -> list[Tree]:
    """The trees take the outputs in turn. `seen` is of the `nodes`."""
    tests, starts = _Tests(table, nodes, sets), np.append(0, np.cumsum(sizes))
    root = np.repeat(starts[:-1], sizes)
    first_child = np.where(nodes["first_child"] == NONE, NONE, root + nodes["first_child"])
    order, parents = _breadth_first(starts[:-1], first_child, tests.swapped)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    within, parents = np.arange(len(order)) - root, parents[order]
    parent = np.where(within, place[parents] - root, NONE).astype(np.int32)
    outcome = np.where(within, 2 - within % 2 - (tests.kind[parents] == KNOWN), 0).astype(np.int32)

    owners, codes = np.concatenate(tests.groups, axis=1)
    by_node = np.argsort(place[owners], kind="stable")
    owners, groups = place[owners[by_node]], np.ones((len(codes), 3), np.int32)
    groups[:, 0], groups[:, 1] = within[owners], codes[by_node]
    kind, attribute, threshold, unknown_side = (
        part[order] for part in (tests.kind, tests.attribute, tests.threshold, tests.unknown_side)
    )
    value = nodes["value"][order]
    spans = zip(map(slice, starts, starts[1:]), pairwise(owners.searchsorted(starts)), strict=True)
    return [
        Tree(
            kind=kind[own],
            attribute=attribute[own],
            threshold=threshold[own],
            parent=parent[own],
            outcome=outcome[own],
            groups=groups[first:last],
            seen=seen.of(order[own]),
            outputs=Amounts(value[own], number % outputs, outputs),
            unknown_side=unknown_side[own],
        )
        for number, (own, (first, last)) in enumerate(spans)
    ]


def gains_of(table: BinnedTable, nodes: Array) -> Array:
    """What each attribute's tests took off the loss."""
    is_test = nodes["first_child"] != NONE
    attributes = np.array([column.attribute for column in table.columns])[nodes["column"][is_test]]
    return np.bincount(attributes, nodes["gain"][is_test].clip(0), len(table.attributes)).astype(np.float64)
