"""Dividing a node's cases among the branches of its test."""

import numpy as np

from c45_kernels.buffers import Cases, Division
from c45_kernels.compiler import inner
from c45_kernels.layout import CUT, GROUPS, KNOWN, NONE, Array, Record


@inner
def _branch_for(outcome: int, count: int, branches: Array, branch_of_outcome: Array) -> tuple[int, int]:
    """The branch of an outcome, opened if need be, and the new number of branches."""
    if branch_of_outcome[outcome]:
        return np.int64(branch_of_outcome[outcome]), count  # type: ignore[return-value]
    branch_of_outcome[outcome] = count
    branch = branches[count]
    branch.outcome, branch.child, branch.count, branch.weight = outcome, NONE, 0, 0.0
    return count, count + 1


@inner
def divide(
    codes: Array,
    nodes: Array,
    node: Record,
    members: Array,
    null_branch: bool,
    rows: Array,
    weights: Array,
    division: Division,
) -> int:
    """Fill `division` for these cases under `node`'s test. Returns the number of branches, with branch 0.

    Every child of the node gets a branch, even if no case goes there. Cases keep their order:

        branch of each case   2 0 1 2 1 0
        in `division.rows`    1 1 2 2 0 0
    """
    column = codes[node.attribute]
    branches, branch_of_outcome = division.branches, division.branch_of_outcome
    branch_of_case, position = division.branch_of_case, division.position
    branches[0].count, branches[0].weight = 0, 0.0
    count = np.int64(1)
    if node.kind in (CUT, KNOWN):  # few branches: their sums stay in registers
        for outcome in range(1, 4 if null_branch else 3):
            _, count = _branch_for(outcome % 3, count, branches, branch_of_outcome)
        unknown = 3 if null_branch else 0
        cut = node.cut
        knowns = aboves = 0
        unknown_weight = below_weight = above_weight = 0.0
        for i in range(len(rows)):
            position[i] = column[rows[i]]  # a loop of its own, so that many loads are under way at once
        for i in range(len(rows)):
            is_known, is_above = position[i] > 0, position[i] > cut
            known_part, above_part = weights[i] * is_known, weights[i] * is_above
            branch_of_case[i] = is_known + is_above + unknown * (1 - is_known)
            position[i] = (
                is_above * aboves + (is_known - is_above) * (knowns - aboves) + (1 - is_known) * (i - knowns)
            )
            knowns += is_known
            aboves += is_above
            unknown_weight += weights[i] - known_part
            below_weight += known_part - above_part
            above_weight += above_part
        branches[unknown].count, branches[unknown].weight = len(rows) - knowns, unknown_weight
        branches[1].count, branches[1].weight = knowns - aboves, below_weight
        branches[2].count, branches[2].weight = aboves, above_weight
    else:
        grouped = node.kind == GROUPS
        listed = members[node.first_member : node.first_member + (node.members if grouped else 0)]
        for member in range(len(listed)):
            division.outcome_of_code[listed[member, 0]] = listed[member, 1]
        for i in range(len(rows)):
            position[i] = column[rows[i]]
        for i in range(len(rows)):
            outcome = np.int64(position[i])
            if grouped and outcome:
                outcome = division.outcome_of_code[outcome] or node.rest
            b = np.int64(branch_of_outcome[outcome])
            if b == 0 and (outcome or null_branch):
                b, count = _branch_for(outcome, count, branches, branch_of_outcome)
            branch_of_case[i], position[i] = b, branches[b].count
            branches[b].count += 1
            branches[b].weight += weights[i]
        for member in range(len(listed)):
            division.outcome_of_code[listed[member, 0]] = 0

    child = node.first_child
    while child != NONE:
        b, count = _branch_for(np.int64(nodes[child].outcome), count, branches, branch_of_outcome)
        branches[b].child = child
        child = nodes[child].sibling
    start = 0
    for b in range(1, count):
        branch_of_outcome[branches[b].outcome] = 0
        branches[b].start = start
        start += branches[b].count
    branches[0].start = start
    for i in range(len(rows)):
        place = np.uint32(position[i] + branches[branch_of_case[i]].start)
        position[i] = place
        division.rows[place], division.weights[place] = rows[i], weights[i]
    return count


@inner
def copy_cases(
    rows: Array, weights: Array, start: int, end: int, share: float, cases: Cases, target: int
) -> int:
    """Copy cases `start` to `end`, with a share of their weight, to `target` on the stack. Returns their end."""
    from_rows, from_weights = rows[start:end], weights[start:end]
    to_rows, to_weights = cases.rows[target:], cases.weights[target:]
    for i in range(len(from_rows)):
        to_rows[i] = from_rows[i]
    for i in range(len(from_rows)):
        to_weights[i] = from_weights[i] * share
    return target + len(from_rows)


@inner
def count_branch(labels: Array, division: Division, b: int, share: float) -> None:
    """Write branch `b`'s class weights to `division.counts`, with its share of `division.spread`.

    Call it for branch 0 first, if any cases are spread: that fills `division.spread`.
    """
    branch = division.branches[b]
    counts = division.counts if b else division.spread
    for c in range(len(counts)):
        counts[c] = division.spread[c] * share if b and division.branches[0].count else 0.0
    for i in range(np.uint32(branch.start), np.uint32(branch.start + branch.count)):
        counts[labels[division.rows[i]]] += division.weights[i]


@inner
def weight_and_errors(counts: Array) -> tuple[float, float]:
    weight = heaviest = 0.0
    for count in counts:
        weight += count
        heaviest = max(heaviest, count)
    return weight, weight - heaviest
