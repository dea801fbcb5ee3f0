"""A tree's part of the model file."""

from typing import Any

import numpy as np

from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, MULTIWAY, NONE
from c45_polars.data.schema import Attribute
from c45_polars.model import checks
from c45_polars.model.checks import expect, integers, of_type
from c45_polars.model.tree import Tree

_TESTS = {LEAF: "leaf", CUT: "cut", MULTIWAY: "each", GROUPS: "groups", KNOWN: "known"}
_MEMBER_KEYS = ("node", "category", "outcome")


def write_tree(tree: Tree) -> dict[str, Any]:
    return {
        "kind": "tree",
        "smoothing": tree.smoothing.tolist(),
        "test": [_TESTS[kind] for kind in tree.kind.tolist()],
        "attribute": tree.attribute.tolist(),
        "parent": tree.parent.tolist(),
        "outcome": tree.outcome.tolist(),
        "thresholds": [checks.to_json_number(value) for value in tree.threshold[tree.kind == CUT]],
        "groups": dict(zip(_MEMBER_KEYS, tree.members.T.tolist(), strict=True)),
        "counts": checks.write_counts(tree.counts),
    }


def read_tree(data: Any, attributes: list[Attribute], classes: int) -> Tree:
    kinds = {name: kind for kind, name in _TESTS.items()}
    tests = of_type(data["test"], list, "test")
    expect(tests and set(tests) <= set(kinds), "a tree has no nodes, or an unknown test")
    kind, size = np.array([kinds[test] for test in tests], np.int8), len(tests)
    attribute = integers(data, "attribute", NONE, len(attributes), size)
    parent, outcome = integers(data, "parent", NONE, size, size), integers(data, "outcome", 0, 2**31, size)
    above = parent[1:]
    expect(
        parent[0] == NONE and ((above >= 0) & (above < np.arange(1, size))).all(),
        "a node precedes its parent",
    )
    expect((np.diff((parent << 32) + outcome) > 0).all(), "nodes are out of order")
    children = np.bincount(above, minlength=size)
    leaf = kind == LEAF
    expect(
        (leaf == (children == 0)).all() and (leaf == (attribute == NONE)).all(),
        "a leaf has a test, or a test no branch",
    )

    categories = np.array(
        [len(a.categories) if a.categories is not None and not a.ordered else 0 for a in attributes] + [0]
    )[attribute]
    expect(
        categories[(kind == MULTIWAY) | (kind == GROUPS)].all(),
        "a test needs categories that its attribute lacks",
    )
    node = integers(data["groups"], "node", 0, size)
    code, group = (integers(data["groups"], key, 1, 2**31 - 1, len(node)) for key in _MEMBER_KEYS[1:])
    expect(np.array_equal(np.unique(node), np.flatnonzero(kind == GROUPS)), "groups do not match their tests")
    expect(
        (code <= categories[node]).all() and (np.diff((node << 32) + code) > 0).all(),
        "a group's categories are wrong",
    )
    last = np.select([kind == CUT, kind == MULTIWAY], [2, categories], 1)
    np.maximum.at(last, node, group + 1)
    expect((outcome[1:] <= last[above]).all(), "a branch has an outcome that its test lacks")
    known = np.bincount(above, outcome[1:] > 0, size)
    expect((known[kind == CUT] == 2).all() and known[~leaf].all(), "a test lacks a branch")

    values = [checks.from_json_number(value) for value in of_type(data["thresholds"], list, "thresholds")]
    expect(len(values) == (kind == CUT).sum(), "thresholds do not match their tests")
    threshold = np.full(size, None, object)
    threshold[kind == CUT] = np.array(values, object)
    counts = checks.read_counts(data["counts"], size, classes)
    expect(counts.any(axis=1).all(), "a node has no class weights")
    summed = np.zeros_like(counts)
    np.add.at(summed, above, counts[1:])
    expect(
        np.allclose(summed[~leaf], counts[~leaf], 1e-6, 1e-6), "a node's class weights are not its children's"
    )
    smoothing = checks.weights(data, "smoothing", classes)
    return Tree(
        kind, attribute, threshold, parent, outcome, counts, np.column_stack([node, code, group]), smoothing
    )
