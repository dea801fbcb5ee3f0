"""A tree's part of the model file."""

from typing import Literal

import numpy as np

from c45_kernels.layout import ABOVE_ALL, CUT, GROUPS, KNOWN, LEAF, MULTIWAY, NONE, Array
from c45_polars.data.schema import Attribute
from c45_polars.model.file import fields
from c45_polars.model.file.fields import Index, JsonNumber, Part, expect, integers
from c45_polars.model.tree import Tree
from c45_polars.model.weights import Amounts, ClassWeights

Test = Literal["leaf", "cut", "each", "groups", "known"]

_TESTS: dict[int, Test] = {LEAF: "leaf", CUT: "cut", MULTIWAY: "each", GROUPS: "groups", KNOWN: "known"}
_KINDS = {name: kind for kind, name in _TESTS.items()}
_ROUNDING = 1e-6  # between sums of the same weights in different orders


class _Groups(Part):
    node: list[Index]
    category: list[Index]
    outcome: list[Index]


class _Shape(Part):
    test: list[Test]
    attribute: list[Index]
    parent: list[Index]
    outcome: list[Index]
    thresholds: list[JsonNumber]
    groups: _Groups


class SavedTree(_Shape, tag_field="kind", tag="tree"):
    counts: fields.SavedClassWeights
    outputs: fields.SavedShares


class SavedNumericTree(_Shape, tag_field="kind", tag="numeric tree"):
    unknown_side: list[Index]
    sums: fields.SavedSums
    amounts: fields.SavedAmounts


def write_tree(tree: Tree) -> SavedTree | SavedNumericTree:
    shape = (
        [_TESTS[kind] for kind in tree.kind.tolist()],
        tree.attribute.tolist(),
        tree.parent.tolist(),
        tree.outcome.tolist(),
        [fields.to_json_number(value) for value in tree.threshold[tree.kind == CUT]],
        _Groups(*tree.groups.T.tolist()),
    )
    if isinstance(tree.outputs, Amounts):
        amounts = fields.SavedAmounts(tree.outputs.output, tree.outputs.values.tolist())
        return SavedNumericTree(*shape, tree.sides.tolist(), fields.write_sums(tree.sums), amounts)
    counts = fields.write_class_weights(tree.counts)
    return SavedTree(*shape, counts, fields.write_shares(tree.outputs, tree.counts))


def _check_shape(kind: Array, attribute: Array, parent: Array, outcome: Array) -> None:
    above, leaf = parent[1:], kind == LEAF
    follows_parent = (above >= 0) & (above < np.arange(1, len(kind)))
    expect(parent[0] == NONE and follows_parent.all(), "a node precedes its parent")
    expect((np.diff((parent << 32) + outcome) > 0).all(), "nodes are out of order")
    childless = np.bincount(above, minlength=len(kind)) == 0
    expect(
        (leaf == childless).all() and (leaf == (attribute == NONE)).all(),
        "a leaf has a test, or a test no branch",
    )
    known = np.bincount(above, outcome[1:] > 0, len(kind))
    expect((known[kind == CUT] == 2).all() and known[~leaf].all(), "a test lacks a branch")


def _read_groups(saved: _Groups, kind: Array, categories: Array) -> Array:
    """`categories` has the number of unordered categories of each node's attribute."""
    node = integers(saved.node, "node", 0, len(kind))
    code = integers(saved.category, "category", 1, ABOVE_ALL, len(node))
    outcome = integers(saved.outcome, "outcome", 1, ABOVE_ALL, len(node))
    expect(np.array_equal(np.unique(node), np.flatnonzero(kind == GROUPS)), "groups do not match their tests")
    expect(
        (code <= categories[node]).all() and (np.diff((node << 32) + code) > 0).all(),
        "a group's categories are wrong",
    )
    return np.column_stack([node, code, outcome])


def _read_shape(
    saved: _Shape, attributes: list[Attribute]
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The first fields of a `Tree`."""
    expect(saved.test, "a tree has no nodes")
    kind, size = np.array([_KINDS[test] for test in saved.test], np.int8), len(saved.test)
    attribute = integers(saved.attribute, "attribute", NONE, len(attributes), size)
    parent = integers(saved.parent, "parent", NONE, size, size)
    outcome = integers(saved.outcome, "outcome", 0, 2**31, size)
    _check_shape(kind, attribute, parent, outcome)

    unordered = [0 if a.ordered else a.category_count for a in attributes]
    categories = np.array([*unordered, 0])[attribute]  # the last is for NONE
    expect(
        categories[(kind == MULTIWAY) | (kind == GROUPS)].all(),
        "a test needs categories that its attribute lacks",
    )
    groups = _read_groups(saved.groups, kind, categories)
    last_outcome = np.select([kind == CUT, kind == MULTIWAY], [2, categories], 1)
    np.maximum.at(last_outcome, groups[:, 0], groups[:, 2] + 1)
    expect((outcome[1:] <= last_outcome[parent[1:]]).all(), "a branch has an outcome that its test lacks")

    expect(len(saved.thresholds) == (kind == CUT).sum(), "thresholds do not match their tests")
    threshold = np.full(size, None, object)
    threshold[kind == CUT] = np.array(list(map(fields.from_json_number, saved.thresholds)), object)
    return kind, attribute, threshold, parent, outcome, groups


def _check_counts(counts: ClassWeights, kind: Array, parent: Array) -> None:
    expect(counts.totals.all(), "a node has no class weights")
    classes, of_child, of_test = counts.shape[1], counts.rows > 0, kind[counts.rows] != LEAF
    children_cells = parent[counts.rows[of_child]] * classes + counts.classes[of_child]
    own_cells = counts.rows[of_test] * classes + counts.classes[of_test]
    cells, places = np.unique(np.concatenate([children_cells, own_cells]), return_inverse=True)
    summed = np.bincount(places[: len(children_cells)], counts.weights[of_child], len(cells))
    own = np.bincount(places[len(children_cells) :], counts.weights[of_test], len(cells))
    expect(np.allclose(summed, own, _ROUNDING, _ROUNDING), "a node's class weights are not its children's")


def read_tree(saved: SavedTree, attributes: list[Attribute], classes: int) -> Tree:
    shape = _read_shape(saved, attributes)
    counts = fields.read_class_weights(saved.counts, len(saved.test), classes)
    tree = Tree(*shape, seen=counts, outputs=fields.read_shares(saved.outputs, counts))
    _check_counts(counts, tree.kind, tree.parent)
    return tree


def read_numeric_tree(saved: SavedNumericTree, attributes: list[Attribute], outputs: int) -> Tree:
    size = len(saved.test)
    tree = Tree(
        *_read_shape(saved, attributes),
        seen=fields.read_sums(saved.sums, size),
        outputs=fields.read_amounts(saved.amounts, size, outputs),
        unknown_side=integers(saved.unknown_side, "unknown_side", 0, 3, size),
    )
    has_sides, parent = (tree.kind == CUT) | (tree.kind == GROUPS), tree.parent[1:]
    outcomes = np.where(has_sides[parent], 1, 0) + np.arange(size - 1) % 2
    expect(size % 2 and (tree.outcome[1:] == outcomes).all(), "a numeric tree's test is not two-way")
    expect(
        MULTIWAY not in tree.kind and (tree.groups[:, 2] == 1).all(), "a numeric tree's test is not two-way"
    )
    expect((np.diff(tree.first_child)[tree.kind != LEAF] == 2).all(), "a numeric tree's test is not two-way")
    expect(((tree.sides > 0) == has_sides).all(), "a test has no side for unknown values")
    return tree
