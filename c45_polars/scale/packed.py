"""Subtrees in the compact form in which they are kept, sent, taken apart and put together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from c45_kernels.layout import ABOVE_ALL, CUT, KNOWN, LEAF, NODE, NONE, Array
from c45_kernels.scale.large_nodes import estimate_leaves
from c45_kernels.tree.nodes import breadth_first
from c45_polars.learn.tree.draft import Draft
from c45_polars.model.tree import Tree
from c45_polars.model.weights import ClassWeights, Shares
from c45_polars.scale.keys import CUT_KEYS

_BLOCK_CELLS = 2**15  # class weights that are held with their zeros at a time


@dataclass(frozen=True)
class Packed:
    """The arrays are those of `Tree`, in the same order. It takes about half the room of one."""

    kind: Array
    attribute: Array
    parent: Array
    outcome: Array
    groups: Array
    cuts: Array  # CUT_KEYS, one for each CUT
    counts: sparse.csr_array  # [nodes, classes]
    errors: float  # the estimate for all of it

    @property
    def is_leaf(self) -> bool:
        return bool(self.kind[0] == LEAF)

    @property
    def root_counts(self) -> Array:
        return np.asarray(self.counts[:1].toarray()[0])

    def tested(self) -> list[int]:
        """The attributes that it tests."""
        return np.flatnonzero(np.bincount(self.attribute[self.kind != LEAF])).tolist()

    def without_counts(self) -> "Packed":
        return replace(self, counts=sparse.csr_array(self.counts.shape))

    def nodes(self) -> Array:
        """NODE, linked, for the kernels. They index `cuts`, and the rows of `groupings`."""
        nodes = np.zeros(len(self.kind), NODE)
        for field in ("kind", "attribute", "parent", "outcome"):
            nodes[field] = getattr(self, field)
        nodes["threshold"] = np.cumsum(self.kind == CUT) - 1
        nodes["cut"][self.kind == KNOWN] = ABOVE_ALL
        nodes["grouped"] = np.bincount(self.groups[:, 0], minlength=len(nodes))
        nodes["first_grouped"] = np.cumsum(nodes["grouped"]) - nodes["grouped"]
        np.maximum.at(nodes["rest"], self.groups[:, 0], self.groups[:, 2] + 1)
        nodes[0].sibling = NONE
        breadth_first(nodes, np.arange(len(nodes)), np.empty(len(nodes), np.int64))
        return nodes

    @property
    def groupings(self) -> Array:
        return self.groups[:, 1:].astype(np.int32, order="C")

    def draft(self) -> Draft:
        """With a weight for every node and class."""
        return Draft(self.nodes(), self.counts.toarray(), self.groupings, self.cuts)

    def tree(self, thresholds: Array, smoothing: Array) -> Tree:
        """The finished form, with these values for its cuts."""
        threshold = np.full(len(self.kind), None, object)
        threshold[self.kind == CUT] = thresholds
        counts = ClassWeights.from_sparse(self.counts)
        outputs = Shares(counts, smoothing)
        return Tree(
            self.kind, self.attribute, threshold, self.parent, self.outcome, self.groups, counts, outputs
        )


def _blocks(nodes: Array, classes: int) -> Iterator[Array]:
    size = _BLOCK_CELLS // classes + 1
    return (nodes[start : start + size] for start in range(0, len(nodes), size))


def pack(draft: Draft) -> Packed:
    """The nodes that the root leads to. The thresholds of `draft` are CUT_KEYS."""
    # Arranging each node's place in the counts spares a copy of them.
    arranged = replace(draft, weights=np.arange(len(draft.nodes))[:, None]).arranged()
    blocks = _blocks(arranged.counts[:, 0], draft.counts.shape[1])
    nodes, (grouped, groupings) = arranged.nodes, arranged.used_groupings()
    return Packed(
        kind=nodes["kind"].astype(np.int8),
        attribute=np.where(nodes["kind"] == LEAF, NONE, nodes["attribute"]),
        parent=nodes["parent"].copy(),
        outcome=nodes["outcome"].copy(),
        groups=np.column_stack([np.repeat(grouped, nodes["grouped"][grouped]), groupings]),
        cuts=draft.thresholds[nodes["threshold"][nodes["kind"] == CUT]],
        counts=sparse.vstack([sparse.csr_array(draft.counts[block]) for block in blocks], "csr"),
        errors=float(nodes[0].errors),
    )


def lone_node(counts: Array, settings: Array) -> Draft:
    """A leaf with these class weights."""
    nodes = np.zeros(1, NODE)
    nodes[0].parent = nodes[0].first_child = nodes[0].sibling = NONE
    nodes[0].weight, nodes[0].errors = counts.sum(), estimate_leaves(counts[None], settings)
    return Draft(nodes, counts[None], np.zeros((0, 2), np.int32), np.zeros(0, CUT_KEYS))


def leaf(counts: Array, settings: Array) -> Packed:
    return pack(lone_node(counts, settings))


def errors_with(tree: Packed, added: sparse.csr_array, settings: Array) -> float:
    """The estimated errors of the leaves, if they had the `added` class weights too."""
    blocks = _blocks(np.flatnonzero(tree.kind == LEAF), added.shape[1])
    return sum(estimate_leaves((tree.counts[own] + added[own]).toarray(), settings) for own in blocks)


def _stretches(starts: Array, sizes: Array) -> Array:
    """The indices of these stretches, one after another."""
    return np.asarray(np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum()))


def _led_to(root: int, parent: Array, outcome: Array) -> Array:
    """The nodes whose parents lead to `root`, in the order of `Tree`."""
    children = np.lexsort([outcome, parent]).astype(np.int32)
    starts = np.cumsum(np.bincount(parent + 1, minlength=len(parent) + 1), dtype=np.int32)
    levels = [np.array([root], np.int32)]
    while len(level := levels[-1]):
        levels.append(children[_stretches(starts[level], starts[level + 1] - starts[level])])
    return np.concatenate(levels)


def _from_root(tree: Packed, root: int) -> Packed:
    """The subtree at `root`, of nodes in any order."""
    found = _led_to(root, tree.parent, tree.outcome)
    new = np.full(len(tree.kind) + 1, NONE, np.int32)  # the extra element maps NONE to itself
    new[found] = np.arange(len(found), dtype=np.int32)
    groups = np.column_stack([new[tree.groups[:, 0]], tree.groups[:, 1:]])
    groups = groups[groups[:, 0] != NONE]
    is_cut = tree.kind == CUT
    return replace(
        tree,
        kind=tree.kind[found],
        attribute=tree.attribute[found],
        parent=new[tree.parent[found]],
        outcome=tree.outcome[found],
        groups=groups[np.argsort(groups[:, 0], kind="stable")],
        cuts=tree.cuts[np.cumsum(is_cut, dtype=np.int32)[found[is_cut[found]]] - 1],
        counts=tree.counts[found],
    )


def with_branches(tree: Packed, outcomes: Array) -> Packed:
    """The root with only these of its branches."""
    parent = tree.parent.copy()
    children = np.flatnonzero(parent == 0)
    parent[children[~np.isin(tree.outcome[children], outcomes)]] = NONE
    return _from_root(replace(tree, parent=parent), 0)


def branch(tree: Packed, outcome: int) -> Packed | None:
    """The subtree down one of the root's branches, unless that is empty."""
    found = np.flatnonzero((tree.parent == 0) & (tree.outcome == outcome))
    return _from_root(tree, int(found[0])) if len(found) else None


def _side_by_side(test: Packed, outcomes: Sequence[int | None], subtrees: Sequence[Packed]) -> Packed:
    """As `joined`, but with the nodes of one subtree after those of another."""
    parts = [test, *subtrees]
    starts = np.cumsum([0, *(len(part.kind) for part in parts)]).tolist()
    whole = Packed(
        kind=np.concatenate([part.kind for part in parts]),
        attribute=np.concatenate([part.attribute for part in parts]),
        parent=np.concatenate([part.parent for part in parts]),
        outcome=np.concatenate([part.outcome for part in parts]),
        groups=np.concatenate([part.groups + np.array([starts[i], 0, 0]) for i, part in enumerate(parts)]),
        # Without a dtype, joining unpickled records with others gives plain voids.
        cuts=np.concatenate([part.cuts for part in parts], dtype=CUT_KEYS),
        counts=sparse.vstack([part.counts for part in parts], "csr"),
        errors=sum(subtree.errors for subtree in subtrees),
    )
    for number, outcome in enumerate(outcomes, 1):
        start = starts[number]
        parent = whole.parent[start : starts[number + 1]]
        parent += start
        if outcome is None:
            parent[parent == start] = 0  # the bundle's branches move to the test
            parent[0] = NONE
        else:
            parent[0], whole.outcome[start] = 0, outcome
    return whole


def joined(test: Draft, outcomes: Sequence[int | None], subtrees: list[Packed]) -> Packed:
    """A lone `test` with a subtree for each outcome. One without an outcome is a bundle of branches.

    It empties `subtrees`, to free them as early as it can.
    """
    counts = np.asarray(sum(subtree.root_counts for subtree in subtrees))
    whole = _side_by_side(pack(replace(test, weights=counts[None])), outcomes, subtrees)
    subtrees.clear()
    return _from_root(whole, 0)


def places_by_attribute(attributes: Array) -> Iterator[tuple[int, Array]]:
    """Each of these attributes once, with the places where it occurs."""
    places = np.argsort(attributes, kind="stable")
    distinct, starts = np.unique(attributes[places], return_index=True)
    return zip(distinct.tolist(), np.split(places, starts[1:]), strict=False)


def cuts_by_attribute(nodes: Array) -> Iterator[tuple[int, Array]]:
    """Each attribute that is cut, with the nodes that cut it."""
    cuts = np.flatnonzero(nodes["kind"] == CUT)
    return ((column, cuts[own]) for column, own in places_by_attribute(nodes["attribute"][cuts]))
