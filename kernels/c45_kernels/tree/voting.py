"""Applying a grown tree to rows of the training table, straight from their codes."""

from typing import NamedTuple

from c45_kernels.compiler import inlined, kernel
from c45_kernels.instructions import lowest_bit, prefetch, without_lowest_bit
from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, NONE, Array, Record, int64, uint64

_IN_STEP = 64  # rows that go down a tree together


class CodedTree(NamedTuple):
    nodes: Array  # NODE, in the order of a finished tree
    first_children: Array  # [nodes + 1]
    groupings: Array


class Judges(NamedTuple):
    """The rows that have cases which a tree left out."""

    rows: Array  # uint32
    shares: Array  # float64: of each row's cases
    at: Array  # uint32: the node that it reaches without blending


@inlined
def _group_of(code: int, node: Record, groupings: Array) -> int:
    low, size = node.first_grouped, int64(node.grouped)
    while size > 1:
        half = size >> 1
        low += half * int64(groupings[low + half, 0] <= code)
        size -= half
    return int64(groupings[low, 1] if groupings[low, 0] == code else node.rest)


@inlined
def _follow(nodes: Array, first_children: Array, groupings: Array, index: int, code: int) -> int:
    """The child that `code` leads to; `index` itself if that branch is empty; NONE to blend."""
    node, child, end = nodes[uint64(index)], first_children[uint64(index)], first_children[uint64(index + 1)]
    if not code:
        return int64(NONE if nodes[child].outcome else child)
    if node.kind == CUT:
        return int64(end - 2) + int64(code > node.cut)
    if node.kind == KNOWN:
        return int64(end - 1)
    outcome = _group_of(code, node, groupings) if node.kind == GROUPS else code
    size = end - child
    while size > 1:
        half = size >> 1
        child += half * int64(nodes[child + half].outcome <= outcome)
        size -= half
    return int64(child if outcome and nodes[child].outcome == outcome else index)


@inlined
def _descend(
    nodes: Array, first_children: Array, groupings: Array, codes: Array, rows: Array, at: Array
) -> None:
    """Take a few rows as far as they go without blending, in step, so that their memory accesses overlap."""
    moving = uint64(0)  # a bit for each row
    for i in range(len(rows)):
        at[i] = 0
        moving |= uint64(1) << uint64(i)
    while moving:
        waiting, moving = moving, uint64(0)
        while waiting:
            i, waiting = lowest_bit(waiting), without_lowest_bit(waiting)
            index = int64(at[i])
            node = nodes[uint64(index)]
            if node.kind != LEAF:
                code = int64(codes[uint64(node.attribute), rows[i]])
                child = _follow(nodes, first_children, groupings, index, code)
                if child > index:
                    at[i] = child
                    moving |= uint64(1) << uint64(i)
                    prefetch(nodes, child)


@inlined
def _blend(
    nodes: Array, first_children: Array, groupings: Array, codes: Array, row: int, index: int, visits: Array
) -> int:
    """Write the nodes that answer for a row from `index` down to `visits[0]`. Returns their count.

    `visits` is VISIT [2, nodes], and its second row is a stack.
    """
    found, stack = visits[0], visits[1]
    share, count, waiting = 1.0, 0, 0
    while True:
        node, child = nodes[uint64(index)], index
        if node.kind != LEAF:
            child = _follow(nodes, first_children, groupings, index, int64(codes[node.attribute, row]))
        if child == NONE:
            for other in range(first_children[index], first_children[index + 1]):
                stack[waiting].node = other
                stack[waiting].weight = share * nodes[other].weight / node.weight
                waiting += 1
        elif child == index:
            found[count].node, found[count].weight = index, share
            count += 1
        else:
            index = child
            continue
        if waiting == 0:
            return count
        waiting -= 1
        index, share = int64(stack[waiting].node), stack[waiting].weight


@kernel
def send_down(
    tree: CodedTree, codes: Array, labels: Array, weights: Array, judges: Judges, visits: Array, counts: Array
) -> None:
    """Write `judges.at`, and add their `weights` to the `counts` [nodes, classes] of all nodes on the way.

    `labels` and `weights` have an element for each judge.
    """
    nodes, first_children, groupings = tree.nodes, tree.first_children, tree.groupings
    rows, at, found = judges.rows, judges.at, visits[0]
    for i in range(len(rows)):
        if i % _IN_STEP == 0:
            _descend(nodes, first_children, groupings, codes, rows[i : i + _IN_STEP], at[i : i + _IN_STEP])
        for j in range(_blend(nodes, first_children, groupings, codes, rows[i], int64(at[i]), visits)):
            counts[found[j].node, labels[i]] += found[j].weight * weights[i]
    for child in range(len(nodes) - 1, 0, -1):
        for c in range(counts.shape[1]):
            counts[nodes[child].parent, c] += counts[child, c]


@kernel
def add_agreements(nodes: Array, answers: Array, counts: Array, agreements: Array) -> None:
    """Credit each test's attribute with how far the cases in `counts` bear out the steps to its children.

    That is the covariance of those steps with the cases' classes, times the cases' weight. If the attribute
    says nothing of the class, it is 0 on average, whichever branches the cases take.
    `answers` is [nodes, strengths * classes], and `agreements` is [attributes, strengths].
    """
    classes = counts.shape[1]
    for child in range(1, len(nodes)):
        parent, weight, parent_weight = nodes[child].parent, 0.0, 0.0
        for c in range(classes):
            weight += counts[child, c]
            parent_weight += counts[parent, c]
        if weight == 0 or weight == parent_weight:
            continue
        for c in range(classes):
            excess = counts[child, c] - weight / parent_weight * counts[parent, c]
            for strength in range(agreements.shape[1]):
                column = strength * classes + c
                step = answers[child, column] - answers[parent, column]
                agreements[nodes[parent].attribute, strength] += excess * step


@kernel
def add_answers(
    tree: CodedTree,
    answers: Array,
    codes: Array,
    judges: Judges,
    visits: Array,
    votes: Array,
    unjudged: Array,
) -> None:
    """Add the `answers` of the nodes that each judge reaches, times its share, to its row of `votes`.

    `unjudged` is the share of each row's cases that no tree has left out yet.
    """
    nodes, first_children, groupings = tree.nodes, tree.first_children, tree.groupings
    rows, shares, at, found = judges.rows, judges.shares, judges.at, visits[0]
    for i in range(len(rows)):
        row = rows[i]
        unjudged[row] *= 1 - shares[i]
        for j in range(_blend(nodes, first_children, groupings, codes, row, int64(at[i]), visits)):
            index, share = uint64(found[j].node), shares[i] * found[j].weight
            for c in range(answers.shape[1]):
                votes[row, c] += share * answers[index, c]
