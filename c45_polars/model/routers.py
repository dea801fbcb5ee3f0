"""A tree laid out for the kernels that send rows down it."""

from collections.abc import Callable, Mapping

import numpy as np

from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, MULTIWAY, NONE, Array
from c45_kernels.model.tree_routing import SHORTCUT, STEP, STOP, Router, Shortcuts
from c45_polars.model.tree import Tree

Comparable = Callable[[Array], Array]  # from an attribute's thresholds to the floats that the kernels compare

_MOST_SLOTS_PER_EDGE = 64  # a test of a few among very many categories gets no table


def _category_edges(tree: Tree) -> Array:
    """[3, edges]: a test, a category, and the child that it leads to, in order of test and category."""
    children = np.arange(1, len(tree.kind))
    ways = children[(tree.outcome[1:] > 0) & (tree.kind[tree.parent[1:]] == MULTIWAY)]
    test, code, outcome = tree.groups.T
    branches = (tree.parent.astype(np.int64) << 32) + tree.outcome  # in order, as the nodes are
    wanted = (test.astype(np.int64) << 32) + outcome
    found = np.searchsorted(branches, wanted).clip(max=len(branches) - 1)
    child = np.where(branches[found] == wanted, found, test)  # the test itself answers for an empty branch
    edges = np.concatenate([[tree.parent[ways], tree.outcome[ways], ways], [test, code, child]], axis=1)
    return np.asarray(edges[:, np.argsort(edges[0], kind="stable")])


def _stops(tree: Tree, edges: Array) -> Array:
    size, parent, outcome = len(tree.kind), tree.parent[1:], tree.outcome[1:]
    children, stops = np.arange(1, size), np.zeros(size, STOP)
    stops["kind"], stops["children"], stops["share"] = (
        tree.kind,
        np.diff(tree.first_child),
        tree.branch_shares,
    )
    stops["if_unknown"] = NONE
    takes_unknown = outcome == tree.sides[parent]
    stops["if_unknown"][parent[takes_unknown]] = children[takes_unknown]
    first_edges = np.searchsorted(edges[0], np.arange(size + 1))
    stops["first_edge"], stops["edges"] = first_edges[:-1], np.diff(first_edges)

    last_group = np.zeros(size, np.int64)
    np.maximum.at(last_group, tree.groups[:, 0], tree.groups[:, 2])
    has_rest = (tree.kind[parent] == GROUPS) | (tree.kind[parent] == KNOWN)
    rests = children[has_rest & (outcome > last_group[parent])]
    stops["otherwise"] = np.arange(size)
    stops["otherwise"][tree.parent[rests]] = rests
    return stops


def router_for(tree: Tree, comparable: Mapping[int, Comparable]) -> Router:
    edges = _category_edges(tree)
    stops, steps = _stops(tree, edges), np.zeros(len(tree.kind), STEP)
    # Stepping starts from the first child for a known value; an unknown branch lies just before it.
    first_known = tree.first_child[:-1] + ((stops["if_unknown"] != NONE) & (tree.sides == 0))
    steps["first_child"] = np.where(tree.kind == LEAF, 0, first_known)
    steps["threshold"] = np.nan
    for column, (attribute, as_floats) in enumerate(comparable.items()):
        if (nodes := tree.nodes_testing.get(attribute)) is not None:
            cuts = nodes[tree.kind[nodes] == CUT]
            steps["column"][nodes] = column
            steps["threshold"][cuts] = as_floats(tree.threshold[cuts])
    return Router(steps, stops, np.ascontiguousarray(edges[1:].T, np.int32))


def shortcuts_for(router: Router) -> Shortcuts:
    stops, steps, (codes, children) = router.stops, router.steps, router.edges.T
    nodes, kind = np.arange(len(stops)), stops["kind"]
    owners = np.repeat(nodes, stops["edges"])
    last_key = np.ones(len(stops), np.int64)
    last_key[owners] = codes + 1  # the codes are in order, so the highest stays
    has_table = last_key <= 1 + _MOST_SLOTS_PER_EDGE * stops["edges"].astype(np.int64)
    last_key[~has_table] = 1
    sizes = np.where((kind == LEAF) & (nodes > 0), 0, last_key + 2)  # no row steps from a leaf, but the root
    first_slot = np.cumsum(sizes) - sizes

    slots = np.repeat(np.where(has_table, stops["otherwise"], nodes), sizes)
    tests, cuts, tabled = np.flatnonzero(sizes), np.flatnonzero(kind == CUT), has_table[owners]
    slots[first_slot[tests]] = np.where(stops["if_unknown"] == NONE, nodes, stops["if_unknown"])[tests]
    slots[first_slot[cuts] + 1] = steps["first_child"][cuts]
    slots[first_slot[cuts] + 2] = steps["first_child"][cuts] + 1
    slots[(first_slot[owners] + 1 + codes)[tabled]] = children[tabled]
    goes_on = (slots != np.repeat(nodes, sizes)) & (kind[slots] != LEAF)

    shortcuts = np.empty(len(stops), SHORTCUT)
    shortcuts["threshold"], shortcuts["column"] = steps["threshold"], steps["column"]
    shortcuts["first_slot"], shortcuts["last_key"] = first_slot, last_key
    return Shortcuts(shortcuts, np.where(goes_on, slots, ~slots).astype(np.int32))
