"""Growing a tree, depth first, from a stack of waiting nodes."""

import math
from typing import NamedTuple

from c45_kernels.board import finish_part, next_part, post, workers_of
from c45_kernels.compiler import inner, kernel, rule, twin
from c45_kernels.draws import child_seed
from c45_kernels.layout import (
    DONE,
    GROUPS,
    LEAF,
    NEEDS_ROOM,
    NONE,
    PAUSED,
    TIE,
    Array,
    Data,
    Record,
    int64,
    record,
    uint32,
)
from c45_kernels.tree.best_offer import choose, choose_by_cost
from c45_kernels.tree.branches import copy_cases, count_branch, count_spread, divide, weight_and_errors
from c45_kernels.tree.buffers import Cases, Division, Scratch, Tally
from c45_kernels.tree.counting import spell_out_classes, tally_classes
from c45_kernels.tree.kept_tables import heir_among, subtract_cases
from c45_kernels.tree.list_division import divide_list
from c45_kernels.tree.offers import score_attributes

# A waiting node. Once it has a test, `branch` is the first whose child is still to be made.
# `again`: the attributes that it drew offered no test, so it is scored again with all of them.
# `slot` is the first of `Tally.kept` that is free for it, unless it has `inherited` its count tables there.
FRAME = record(
    node="i8", start="i8", end="i8", depth="i8", branch="i8", seed="u8", slot="i4", inherited="?", again="?"
)

STATE = record(
    frames="i8",
    nodes="i8",
    grouped="i8",
    step="i8",  # that the threads are sharing
    first_branch="i8",  # the children whose lists are still to be written
    last_branch="i8",
    heir="i8",  # the one that takes the count tables over, or NONE
    needed_cases="i8",  # after NEEDS_ROOM
    needed_nodes="i8",
    needed_grouped="i8",
    settled="f8",  # weight that has reached a leaf
)

# The steps of one node. At a large node, the threads share the attributes in SCORE and HAND_DOWN.
TALLY, SCORE, SPLIT, HAND_DOWN = 1, 2, 4, 8
ALL_STEPS = TALLY | SCORE | SPLIT | HAND_DOWN

_MOST_COPIES = 2  # children are made until they hold this many times their parent's cases


class Growth(NamedTuple):
    """A tree being grown. A child always comes after its parent in `nodes`."""

    state: Array  # STATE [1]
    frames: Array  # FRAME
    nodes: Array  # NODE
    groupings: Array  # int32 [., 2]
    prices: Array  # float64 [2, columns]: (cost + 1)^w of each attribute, and a spare row
    counts: Array  # float64 [nodes, classes]: their class weights; empty if pruning is to count them


class Sharing(NamedTuple):
    """How the threads meet at a node."""

    board: Array
    spans: Array  # int64 [parts, 2]: the first attribute of each part, and the one after its last


@rule
def splittable(weight: float, errors: float, depth: int, settings: Record) -> bool:
    """Whether a node is impure, heavy and shallow enough to be given a test."""
    return errors > TIE and weight >= 2 * settings.min_cases - TIE and depth < settings.max_depth


@inner
def _settle(data: Data, settings: Record, growth: Growth, cases: Cases, tally: Tally) -> bool:
    """Tally the top node. If it must stay a leaf, take it off the stack and return True."""
    state, summary = growth.state[0], tally.summary[0]
    frame = growth.frames[state.frames - 1]
    node = growth.nodes[frame.node]
    summary.start, summary.end = frame.start, frame.end
    summary.skipped_share = 0.0 if frame.again else settings.skipped_share
    summary.seed, summary.offers = frame.seed, len(tally.offers)
    summary.slot, summary.inherited = NONE, False
    if frame.branch:
        return False
    heaviest = tally_classes(
        data.labels, cases.rows[frame.start : frame.end], cases.weights[frame.start : frame.end], tally
    )
    node.weight, node.errors = summary.weight, summary.weight - heaviest
    if len(growth.counts):
        spell_out_classes(tally, growth.counts[frame.node])
    if splittable(node.weight, node.errors, frame.depth, settings):
        worth_keeping = summary.unit_weights and frame.end - frame.start >= summary.least_kept
        if frame.inherited or (worth_keeping and frame.slot < len(tally.kept)):
            summary.slot, summary.inherited = frame.slot, frame.inherited
        return False
    state.frames -= 1
    state.settled += node.weight
    return True


@inner
def _take_offer(settings: Record, growth: Growth, tally: Tally, node: Record) -> bool:
    """Give `node` the best offer as its test, if there is one."""
    offers = tally.offers[: tally.summary[0].offers]
    if settings.costed:
        best = choose_by_cost(offers, growth.prices[0], growth.nodes, node.parent, growth.prices[1])
    else:
        total, count = 0.0, int64(0)
        for offer in offers:
            if offer.kind != LEAF and offer.averaged:
                total += offer.gain
                count += 1
        tally.summary[0].average_gain = total / count if count else math.nan
        best = choose(offers, settings, node.weight, total, count)
    if best == NONE:
        return False
    state, offer = growth.state[0], offers[best]
    node.kind, node.attribute, node.cut, node.above = offer.kind, offer.column, offer.cut, offer.above
    node.first_grouped, node.rest = state.grouped, offer.rest
    node.grouped = offer.grouped if offer.kind == GROUPS else 0
    for entry in range(node.grouped):
        for side in range(2):
            growth.groupings[state.grouped, side] = tally.groupings[offer.first_grouped + entry, side]
        state.grouped += 1
    return True


@inner
def _plan_children(branches: Array, first: int, least: float, room: int) -> tuple[int, int]:
    """Give the branches from `first` on a `target`, counted from 0, until their cases fill `room`.

    One that is empty or lighter than `least` gets NONE. Returns the next branch and the room taken.
    """
    last, size = first, 0
    while last < len(branches) and size < room:
        branch = branches[last]
        branch.target = NONE
        if branch.count and branch.weight >= least:
            branch.target = size
            size += branch.count + branches[0].count
        last += 1
    return last, size


@inner
def _mark_places(branches: Array, branch_of_place: Array) -> None:
    """Write the branch of each place in the divided cases, for `divide_list`."""
    for b in range(len(branches)):
        for place in range(uint32(branches[b].start), uint32(branches[b].start + branches[b].count)):
            branch_of_place[place] = b


@inner
def _split(
    data: Data, settings: Record, growth: Growth, cases: Cases, tally: Tally, division: Division
) -> bool:
    """Replace the top node on the stack by its children. Returns False if they do not fit.

    Cases with an unknown value are copied to every child. Where that would take too much room, the
    node stays on the stack under its first children, and makes the others when those are done.
    """
    state = growth.state[0]
    frame = growth.frames[state.frames - 1]
    parent, start, end, depth, seed = frame.node, frame.start, frame.end, frame.depth, frame.seed
    node, slot = growth.nodes[parent], frame.slot
    state.first_branch = state.last_branch = 0
    state.heir = NONE
    if not frame.branch:
        if not _take_offer(settings, growth, tally, node):
            if tally.summary[0].skipped_share:  # score the node again, with every attribute
                frame.again = True
                return True
            state.frames -= 1
            state.settled += node.weight
            return True
        frame.branch = 1
    count = divide(
        data.codes, growth.nodes, node, growth.groupings, settings.null_branch,
        cases.rows[start:end], cases.weights[start:end], division,
    )  # fmt: skip
    branches = division.branches[:count]
    spread = branches[0]
    known_weight = 0.0
    for b in range(1, count):
        known_weight += branches[b].weight

    # A child too light to be split needs only its class weights, not a copy of the spread cases.
    least = (2 * settings.min_cases - TIE) * known_weight / node.weight if spread.count else 0.0
    first = frame.branch
    last, size = _plan_children(branches, first, least, _MOST_COPIES * (end - start))
    base = start if last == count else end
    state.needed_cases, state.needed_nodes = base + size, state.nodes + count
    if state.needed_cases > len(cases.rows) or state.needed_nodes > len(growth.nodes):
        return False

    frame.branch = last
    if last == count:
        state.frames -= 1
    state.first_branch, state.last_branch = first, last
    if tally.summary[0].slot != NONE:
        state.heir = heir_among(branches, end - start)
    has_lists = data.cells.shape[1] < len(data.attributes) and not settings.drawn
    in_two = count <= 3 and not spread.count
    if has_lists and not in_two:
        _mark_places(branches, division.branch_of_case)

    spread_counted = False
    for b in range(first, last):
        branch = branches[b]
        if not branch.count:
            continue
        child = growth.nodes[state.nodes]
        child.kind, child.parent, child.outcome, child.first_child = LEAF, parent, branch.outcome, NONE
        share = branch.weight / known_weight
        if branch.target == NONE:
            if not spread_counted:
                count_spread(data.labels, division)
                spread_counted = True
            count_branch(data.labels, division, branch, share)
            child.weight, child.errors = weight_and_errors(division.counts)
            state.settled += child.weight
            if len(growth.counts):
                for c in range(len(division.counts)):
                    growth.counts[state.nodes, c] = division.counts[c]
        else:
            branch.target += base
            rows, weights = division.rows, division.weights
            top = copy_cases(
                rows, weights, branch.start, branch.start + branch.count, 1.0, cases, branch.target
            )
            top = copy_cases(rows, weights, spread.start, spread.start + spread.count, share, cases, top)
            waiting = growth.frames[state.frames]
            waiting.node, waiting.start, waiting.end = state.nodes, branch.target, top
            waiting.depth, waiting.branch, waiting.again = depth + 1, 0, False
            waiting.slot, waiting.inherited = slot + (NONE < state.heir < b), b == state.heir
            waiting.seed = child_seed(seed, branch.outcome)
            state.frames += 1
        state.nodes += 1
    return True


@inner
def _hand_down(
    data: Data, state: Record, lists: Array, tally: Tally, division: Division, scratch: Scratch, span: Array
) -> None:
    """Give the children of the node in `tally` their lists, and its heir the count tables."""
    summary, counted = tally.summary[0], data.cells.shape[1]
    if state.heir != NONE:
        heir, slot, last = division.branches[state.heir], tally.kept[summary.slot], min(span[1], counted)
        subtract_cases(data, span[0], last, division.rows[: heir.start], slot)
        after = division.rows[heir.start + heir.count : summary.end - summary.start]
        subtract_cases(data, span[0], last, after, slot)
    for index in range(max(span[0], counted), span[1]):
        entries = lists[data.attributes[index].column]
        divide_list(
            entries, summary.start, summary.end, division, state.first_branch, state.last_branch, scratch
        )


@inner
def _take_parts(
    data: Data,
    settings: Record,
    state: Record,
    cases: Cases,
    lists: Array,
    tally: Tally,
    division: Division,
    scratch: Scratch,
    sharing: Sharing,
    worker: int,
) -> None:
    """Take `state.step` for spans of attributes, while there are any."""
    alone = len(sharing.spans) == 1
    if not alone and worker == 0:
        post(sharing.board, len(sharing.spans) // workers_of(sharing.board))
    while True:
        part = 0 if alone else next_part(sharing.board, worker)
        if part == NONE:
            return
        span = sharing.spans[part]
        if state.step == SCORE:
            score_attributes(data, settings, cases, lists, tally, scratch, span[0], span[1])
        else:
            _hand_down(data, state, lists, tally, division, scratch, span)
        if alone:
            return
        finish_part(sharing.board)


@kernel
def grow(
    data: Data,
    all_settings: Array,
    growth: Growth,
    cases: Cases,
    lists: Array,
    tally: Tally,
    division: Division,
    scratch: Scratch,
    sharing: Sharing,
    worker: int,
    steps: int,
    least: int,
    budget: int,
) -> int:
    """Take `steps` at the top node. Go on while that has over `least` cases, until `budget` have been seen.

    That is for worker 0. Any other helps, with its own `scratch`, until the board is closed.
    `lists` is uint32 [columns, len(cases.rows)], and `growth.frames` is as long as `growth.nodes`.
    Returns DONE, PAUSED or NEEDS_ROOM, after which it can be called again.
    """
    settings, state, summary = all_settings[0], growth.state[0], tally.summary[0]
    if worker:
        _take_parts(data, settings, state, cases, lists, tally, division, scratch, sharing, worker)
        return DONE
    has_lists = data.cells.shape[1] < len(data.attributes) and not settings.drawn
    while state.frames:
        frame = growth.frames[state.frames - 1]
        if frame.end - frame.start <= least:
            return PAUSED
        if steps & TALLY:
            state.needed_grouped = state.grouped + len(tally.groupings)
            if state.needed_grouped > len(growth.groupings):
                return NEEDS_ROOM
            if _settle(data, settings, growth, cases, tally):
                if steps == TALLY:
                    return DONE
                continue
        if steps & SCORE and not frame.branch:
            state.step = SCORE
            _take_parts(data, settings, state, cases, lists, tally, division, scratch, sharing, worker)
        if steps & SPLIT and not _split(data, settings, growth, cases, tally, division):
            return NEEDS_ROOM
        if steps & HAND_DOWN and state.last_branch and (has_lists or state.heir != NONE):
            state.step = HAND_DOWN
            _take_parts(data, settings, state, cases, lists, tally, division, scratch, sharing, worker)
        budget -= summary.end - summary.start
        if budget <= 0:
            return PAUSED
    return DONE


# For a `scratch` with room to group categories. Without that room, the search for groups is not compiled.
grow_with_groups = twin(grow, "grow_with_groups")
