"""Error-based pruning with subtree raising. It also fills in every node's class weights."""

from typing import NamedTuple

from c45_kernels.compiler import inner, kernel, rule
from c45_kernels.layout import (
    CAN_SHARE,
    DONE,
    LEAF,
    NEEDS_NODES,
    NEEDS_ROOM,
    NONE,
    PAUSED,
    TIE,
    Array,
    Data,
    Record,
    int64,
    record,
)
from c45_kernels.tree.branches import copy_cases, count_branch, count_spread, divide, weight_and_errors
from c45_kernels.tree.buffers import Cases, Division
from c45_kernels.tree.counting import add_classes
from c45_kernels.tree.error_estimates import extra_errors

_LENIENCE = 0.1  # the simpler tree wins unless it is estimated to make this many more errors
_LEAST_STEADY_CONFIDENCE = 1e-3  # from here up, a leaf's estimated errors never fall as it gains cases

KEEP, MAKE_LEAF, RAISE = 0, 1, 2  # what becomes of a subtree

# A node waiting for a step. Its cases are start to end, and a share of those from `spread` to `spread_end`.
FRAME = record(
    node="i8",
    step="i8",
    start="i8",
    end="i8",
    spread="i8",
    spread_end="i8",
    share="f8",
    top="i8",  # the stack of cases is free from here
    largest="i8",  # DECIDE: the child with the most known weight, and where its cases are
    largest_start="i8",
    largest_end="i8",
)
# REENTER: the node has been pruned before, with some of these cases.
# A *trial* asks how a node's largest child would do with all the node's cases. It takes TRY steps.
ENTER, REENTER, DECIDE, TRY, JUDGE = 0, 1, 2, 3, 4

STATE = record(
    frames="i8",
    next_node="i8",
    last_node="i8",
    needed="i8",
    settled="f8",
    least_shared="i8",  # cases of a node whose children may go to other threads
    first_child="i8",  # after CAN_SHARE: the lowest of those children's frames
    # The trial under way.
    as_leaf="f8",  # the node's estimated errors as a leaf,
    as_tree="f8",  # as it is,
    as_branch="f8",  # and as its largest child, so far
    adding="?",  # only the cases that the child does not have yet are sent down
)
_SHARED_PART = 16  # other threads must get this fraction of `least_shared`, to pay for the handing over
_SHARED_TRIAL_PART = 2  # and this in a trial, which does far less for each case


class Pruning(NamedTuple):
    """One thread's work on a shared tree."""

    state: Array  # STATE [1]; nodes `next_node` to `last_node` are this thread's to use for new leaves
    frames: Array  # FRAME
    nodes: Array  # NODE
    counts: Array  # float64 [nodes, classes]; empty if that would take too much memory
    groupings: Array  # int32 [., 2]


@rule
def is_larger(weight: float, outcome: int, other_weight: float, other_outcome: int) -> bool:
    """Which of two branches pruning would rather raise: the heavier, and the later among equals."""
    lead = weight - other_weight
    return lead > TIE or (lead >= -TIE and outcome > other_outcome)


@rule
def beats(simpler: float, other: float) -> bool:
    """Whether a simpler tree with these estimated errors is preferred to another."""
    return simpler <= other + _LENIENCE + TIE


@rule
def pruning_verdict(as_leaf: float, as_tree: float, as_branch: float) -> int:
    """KEEP, MAKE_LEAF or RAISE, from a node's estimated errors as a leaf, as it is, and as its largest child.

    Where no child can be raised, pass `as_leaf` for `as_branch`.
    """
    if beats(as_leaf, as_tree) and beats(as_leaf, as_branch):
        return MAKE_LEAF
    if beats(as_branch, as_tree):
        return RAISE
    return KEEP


@inner
def estimate(counts: Array, settings: Record) -> tuple[float, float]:
    """A leaf's weight and estimated errors."""
    weight, errors = weight_and_errors(counts)
    return weight, errors + extra_errors(weight, errors, settings.confidence, settings.z)


@inner
def _divide(
    data: Data, settings: Record, work: Pruning, cases: Cases, division: Division, frame: Record
) -> int:
    """Gather the frame's cases into one stretch and put them in branch order, those to be spread last.

    Returns the number of branches, or NONE, having changed nothing, if room is short.
    """
    size = frame.end - frame.start + frame.spread_end - frame.spread
    spreading = frame.spread < frame.spread_end
    if spreading and frame.top + size > len(cases.rows):
        work.state[0].needed = frame.top + size
        return NONE
    if spreading:
        top = copy_cases(cases.rows, cases.weights, frame.start, frame.end, 1.0, cases, frame.top)
        top = copy_cases(cases.rows, cases.weights, frame.spread, frame.spread_end, frame.share, cases, top)
        frame.start, frame.end, frame.top, frame.spread = frame.top, top, top, frame.spread_end
    count = divide(
        data.codes, work.nodes, work.nodes[frame.node], work.groupings, settings.null_branch,
        cases.rows[frame.start : frame.end], cases.weights[frame.start : frame.end], division,
    )  # fmt: skip
    copy_cases(division.rows, division.weights, int64(0), size, 1.0, cases, frame.start)
    return count


@inner
def _wait(
    frame: Record, step: int, branch: Record, spread: Record, share: float, start: int, top: int
) -> None:
    """Make `frame` stand for a branch of the node whose cases begin at `start`."""
    frame.node, frame.step, frame.share, frame.top = branch.child, step, share, top
    frame.start, frame.end = start + branch.start, start + branch.start + branch.count
    frame.spread, frame.spread_end = start + spread.start, start + spread.start + spread.count


@inner
def _status_after(state: Record, frames: Array, first_child: int, part: int) -> int:
    """CAN_SHARE if the children that were just put on the stack are worth sharing out; else PAUSED."""
    cases = largest = 0
    for index in range(first_child, state.frames):
        child = frames[index]
        size = child.end - child.start + child.spread_end - child.spread
        cases, largest = cases + size, max(largest, size)
    state.first_child = first_child
    worth_it = cases > state.least_shared and (cases - largest) * part > state.least_shared
    return CAN_SHARE if worth_it else PAUSED


@inner
def _start_trial(settings: Record, work: Pruning, cases: Cases) -> bool:
    """Put the top node's largest child on the stack, with the node's cases. False if room is short.

    Where the child spreads no cases, its leaves' counts still hold, and it needs only the others' cases.
    """
    state, rows, weights = work.state[0], cases.rows, cases.weights
    parent, frame = work.frames[state.frames - 1], work.frames[state.frames]
    largest = work.nodes[parent.largest]
    steady = settings.confidence >= _LEAST_STEADY_CONFIDENCE
    state.adding = steady and not largest.partial and len(work.counts) > 0
    frame.node, frame.step, frame.spread, frame.spread_end = parent.largest, TRY, 0, 0
    frame.start, frame.end, frame.top = parent.start, parent.end, parent.top
    if state.adding:
        state.needed = parent.top + parent.end - parent.start - (parent.largest_end - parent.largest_start)
        if state.needed > len(rows):
            return False
        top = copy_cases(rows, weights, parent.start, parent.largest_start, 1.0, cases, parent.top)
        top = copy_cases(rows, weights, parent.largest_end, parent.spread, 1.0, cases, top)
        top = copy_cases(rows, weights, parent.spread, parent.end, 1 - parent.share, cases, top)
        frame.start, frame.end, frame.top = parent.top, top, top
    state.as_branch = largest.errors if state.adding else 0.0
    state.frames += 1
    return True


@inner
def _try(data: Data, settings: Record, work: Pruning, cases: Cases, division: Division, floor: int) -> int:
    """Take the TRY steps on top of the stack. More cases only raise `as_branch`, so a lost trial stops."""
    state, nodes, branches = work.state[0], work.nodes, division.branches
    while state.frames > floor and work.frames[state.frames - 1].step == TRY:
        place = state.frames - 1
        if not beats(state.as_branch, state.as_tree):
            state.frames = place
            continue
        frame = work.frames[place]
        count = _divide(data, settings, work, cases, division, frame)
        if count == NONE or place + count > len(work.frames):
            return NEEDS_ROOM
        state.frames = place
        start, top, spread = frame.start, frame.top, branches[0]
        known_weight = added = 0.0
        for b in range(1, count):
            if state.adding and branches[b].child != NONE:
                branches[b].weight += nodes[branches[b].child].weight
            known_weight += branches[b].weight
        if spread.count:
            count_spread(data.labels, division)
        for b in range(1, count):
            branch = branches[b]
            if branch.count + spread.count == 0:
                continue
            share = branch.weight / known_weight
            if branch.child != NONE and nodes[branch.child].kind != LEAF:
                _wait(work.frames[state.frames], int64(TRY), branch, spread, share, start, top)
                state.frames += 1
            else:
                count_branch(data.labels, division, branch, share)
                if state.adding and branch.child != NONE:
                    added -= nodes[branch.child].errors
                    for c in range(len(division.counts)):
                        division.counts[c] += work.counts[branch.child, c]
                added += estimate(division.counts, settings)[1]
        state.as_branch += added
        if _status_after(state, work.frames, place, int64(_SHARED_TRIAL_PART)) == CAN_SHARE:
            return CAN_SHARE
    return PAUSED


@inner
def _enter(data: Data, settings: Record, work: Pruning, cases: Cases, division: Division) -> int:
    """Divide the top node's cases, count its leaves and put its other children on the stack."""
    state, nodes, branches = work.state[0], work.nodes, division.branches
    frame, first_child = work.frames[state.frames - 1], state.frames
    node = nodes[frame.node]
    count = _divide(data, settings, work, cases, division, frame)
    if count == NONE or state.frames + count >= len(work.frames):
        return NEEDS_ROOM
    spread = branches[0]
    known_weight, new_leaves, largest = 0.0, 0, 1
    for b in range(1, count):
        branch = branches[b]
        known_weight += branch.weight
        new_leaves += branch.count > 0 and branch.child == NONE
        if is_larger(branch.weight, branch.outcome, branches[largest].weight, branches[largest].outcome):
            largest = b
    if state.next_node + new_leaves > state.last_node:
        state.needed = new_leaves
        return NEEDS_NODES

    step = frame.step if spread.count == 0 else ENTER
    if spread.count:
        count_spread(data.labels, division)
    for b in range(1, count):
        branch = branches[b]
        share = branch.weight / known_weight
        if branch.child == NONE:
            if branch.count == 0:
                continue
            branch.child = state.next_node  # a raised subtree's empty leaf has filled
            state.next_node += 1
            leaf = nodes[branch.child]
            leaf.kind, leaf.outcome, leaf.sibling, leaf.weight = LEAF, branch.outcome, node.first_child, 0.0
            node.first_child = branch.child
        if step == REENTER and abs(branch.weight - nodes[branch.child].weight) < TIE * TIE:
            continue  # it has no new cases, so pruning it again would change nothing
        if nodes[branch.child].kind != LEAF:
            _wait(work.frames[state.frames], step, branch, spread, share, frame.start, frame.top)
            state.frames += 1
            continue
        count_branch(data.labels, division, branch, share)
        leaf = nodes[branch.child]
        if len(work.counts):
            for c in range(len(division.counts)):
                work.counts[branch.child, c] = division.counts[c]
        leaf.weight, leaf.errors = estimate(division.counts, settings)
        leaf.partial = False
        state.settled += leaf.weight
    branch = branches[largest]
    frame.step, frame.largest, frame.share = DECIDE, branch.child, branch.weight / known_weight
    frame.largest_start = frame.start + branch.start
    frame.largest_end = frame.largest_start + branch.count
    frame.spread = frame.spread_end = frame.start + spread.start
    return _status_after(state, work.frames, first_child, int64(_SHARED_PART))


@inner
def _judge(state: Record, frame: Record, nodes: Array) -> None:
    """Keep the top node, make it a leaf, or put its largest child in its place."""
    node, verdict = nodes[frame.node], pruning_verdict(state.as_leaf, state.as_tree, state.as_branch)
    if verdict == RAISE:
        outcome, sibling = node.outcome, node.sibling
        nodes[frame.node] = nodes[frame.largest]
        node.outcome, node.sibling, frame.step = outcome, sibling, REENTER
        return
    if verdict == MAKE_LEAF:
        node.kind, node.errors, node.partial = LEAF, state.as_leaf, False
    state.frames -= 1


@inner
def _decide(data: Data, settings: Record, work: Pruning, cases: Cases, division: Division) -> int:
    """With its children pruned, estimate the top node's errors, and then judge it or start its trial."""
    state, nodes = work.state[0], work.nodes
    frame, counted = work.frames[state.frames - 1], len(work.counts) > 0
    node, counts = nodes[frame.node], work.counts[frame.node] if counted else division.counts
    for c in range(len(counts)):
        counts[c] = 0.0
    if not counted:
        own = slice(frame.start, frame.end)
        add_classes(data.labels, cases.rows[own], cases.weights[own], division.classes, counts)
    node.errors, node.partial = 0.0, frame.spread < frame.end
    child = node.first_child
    while child != NONE:
        for c in range(len(counts) if counted else 0):
            counts[c] += work.counts[child, c]
        node.errors += nodes[child].errors
        node.partial |= nodes[child].partial
        child = nodes[child].sibling
    node.weight, state.as_leaf = estimate(counts, settings)
    state.as_tree, state.as_branch = node.errors, state.as_leaf

    if not settings.prune or (settings.keep_root and frame.node == 0):
        state.frames -= 1
    elif not settings.raising or nodes[frame.largest].kind == LEAF:
        _judge(state, frame, nodes)
    elif state.frames < len(work.frames) and _start_trial(settings, work, cases):
        frame.step = JUDGE
    else:
        return NEEDS_ROOM
    return PAUSED


@kernel
def prune(
    data: Data, all_settings: Array, work: Pruning, cases: Cases, division: Division, floor: int, budget: int
) -> int:
    """Take steps until `floor` frames are left or `budget` cases are seen. Waiting nodes are never leaves.

    Returns DONE, PAUSED, CAN_SHARE, NEEDS_ROOM (for frames, or `needed` cases) or NEEDS_NODES (`needed`).
    """
    settings, state = all_settings[0], work.state[0]
    while state.frames > floor:
        frame, status = work.frames[state.frames - 1], int64(PAUSED)
        budget -= 1 + frame.end - frame.start + frame.spread_end - frame.spread
        if frame.step == JUDGE:
            _judge(state, frame, work.nodes)
        elif frame.step == TRY:
            status = _try(data, settings, work, cases, division, floor)
        elif frame.step == DECIDE:
            status = _decide(data, settings, work, cases, division)
        else:
            status = _enter(data, settings, work, cases, division)
        if status != PAUSED or budget <= 0:
            return status
    return DONE
