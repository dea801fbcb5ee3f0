"""Exact Shapley values of a tree, where a set of attributes is worth the answer with all others unknown.

Along a leaf's path, let `blind` be the part of a row that passes an attribute's tests if the value is
unknown, and `seen` (0 or 1) the part that passes as it is. If each attribute is known with probability t,
the leaf gets the product of their factors, blind + t (seen - blind). An attribute's Shapley value is the
integral, over t from 0 to 1, of the leaves' answers times that product times its own slope, which is
(seen - blind) / factor. That is a polynomial, so Gauss-Legendre quadrature is exact.

Each branch changes one attribute's factor and slope. So one walk does it all: products go down, and sums of
answers come up, to be credited with the change in slope. Many rows walk together, in vector instructions.
"""

import math
from typing import NamedTuple

from c45_kernels.compiler import inner, kernel
from c45_kernels.layout import LEAF, NONE, Array, int64, record
from c45_kernels.model.tree_routing import Router, follow

LANES = 64  # rows that walk together

FRAME = record(
    node="i8",
    branch="i8",  # the next to take. After the children comes the empty branch, for which the node answers.
    blind="f8",  # of the node's attribute, before this test
    blind_after="f8",  # and after it, in the branch being walked
    child="i8",  # of that branch
)


class Game(NamedTuple):
    router: Router
    answers: Array  # float64 [nodes]
    points: Array  # float64: the values of t
    weights: Array  # float64: theirs in the integral
    averages: (
        bool  # an attribute that is left out is averaged over the training cases, and unknown is a value
    )


class Walk(NamedTuple):
    """Scratch. There is a level for each node on the longest path, and one more."""

    frames: Array  # FRAME [levels]
    products: Array  # float64 [levels, points, LANES]
    sums: Array  # float64 [levels, points, LANES]: of answers times products, over the leaves below
    goes: Array  # int64 [levels, LANES]: the row's branch, or NONE if its value is unknown or failed earlier
    blind: Array  # float64 [columns]
    seen: Array  # bool [columns, LANES]: the value is known, and has passed every test so far


@inner
def _enter(game: Game, walk: Walk, level: int, node: int, values: Array, first: int, rows: int) -> None:
    """Start on a test."""
    frame, column = walk.frames[level], game.router.steps[node].column
    frame.node, frame.branch, frame.blind = node, 0, walk.blind[column]
    goes, seen, own = walk.goes[level], walk.seen[column], values[column, first:]
    for row in range(rows):
        goes[row] = follow(game.router, node, own[row]) if seen[row] else NONE
    for point in range(len(game.points)):
        sums = walk.sums[level, point]
        for row in range(rows):
            sums[row] = 0.0


@inner
def _branch(game: Game, node: int, branch: int) -> tuple[int, float]:
    """The node that a branch leads to, and its part of a row whose value is left out."""
    router = game.router
    stop = router.stops[node]
    if branch == stop.children:
        return node, 0.0
    first = int64(router.steps[node].first_child)
    if stop.if_unknown == NONE:
        return first + branch, router.stops[first + branch].share
    child = min(first, int64(stop.if_unknown)) + branch
    if game.averages:
        return child, router.stops[child].share
    return child, 1.0 if branch == 0 else 0.0


@inner
def _is_taken(goes: Array, child: int, rows: int) -> bool:
    takers = 0
    for row in range(rows):
        takers += goes[row] == child
    return takers > 0


@inner
def _go_down(game: Game, walk: Walk, level: int, share: float, rows: int) -> None:
    """Work out the products in the frame's branch."""
    frame, goes = walk.frames[level], walk.goes[level]
    child, before, after = frame.child, frame.blind, frame.blind_after
    for point in range(len(game.points)):
        t = game.points[point]
        factor = before + t * (1 - before)
        if_passed, if_failed = (after + t * (1 - after)) / factor, after * (1 - t) / factor
        above, below = walk.products[level, point], walk.products[level + 1, point]
        for row in range(rows):
            if goes[row] == NONE:
                change = share
            elif goes[row] == child:
                change = if_passed
            else:
                change = if_failed
            below[row] = above[row] * change


@inner
def _come_up(game: Game, walk: Walk, level: int, found: Array, scale: float, credit: Array) -> None:
    """Credit the frame's attribute with its branch, whose sums are `found` times `scale`."""
    frame, goes = walk.frames[level], walk.goes[level]
    child, before, after = frame.child, frame.blind, frame.blind_after
    for point in range(len(game.points)):
        t, weight = game.points[point], game.weights[point]
        slope = (1 - before) / (before + t * (1 - before))
        if_passed = weight * ((1 - after) / (after + t * (1 - after)) - slope)
        if_failed = weight * (-1 / (1 - t) - slope)
        below, above = found[point], walk.sums[level, point]
        for row in range(len(credit)):
            if goes[row] == NONE:
                change = 0.0
            elif goes[row] == child:
                change = if_passed
            else:
                change = if_failed
            own = below[row] * scale
            credit[row] += own * change
            above[row] += own


@inner
def _walk(game: Game, walk: Walk, values: Array, first: int, rows: int, credits: Array) -> None:
    router, level = game.router, int64(0)
    _enter(game, walk, level, int64(0), values, first, rows)
    while True:
        frame, goes = walk.frames[level], walk.goes[level]
        column = router.steps[frame.node].column
        seen = walk.seen[column]
        if frame.branch > router.stops[frame.node].children:
            if level == 0:
                return
            walk.blind[column] = frame.blind
            for row in range(rows):
                seen[row] = goes[row] != NONE
            level -= 1
            credit = credits[router.steps[walk.frames[level].node].column, first : first + rows]
            _come_up(game, walk, level, walk.sums[level + 1], 1.0, credit)
            continue
        child, share = _branch(game, frame.node, frame.branch)
        frame.branch += 1
        if share == 0 and not _is_taken(goes, child, rows):
            continue
        frame.child, frame.blind_after = child, frame.blind * share
        _go_down(game, walk, level, share, rows)
        if child == frame.node or router.stops[child].kind == LEAF:
            credit = credits[column, first : first + rows]
            _come_up(game, walk, level, walk.products[level + 1], game.answers[child], credit)
            continue
        walk.blind[column] = frame.blind_after
        for row in range(rows):
            seen[row] = goes[row] == child
        level += 1
        _enter(game, walk, level, child, values, first, rows)


@kernel
def add_shapley_values(game: Game, walk: Walk, values: Array, credits: Array) -> None:
    """`values` and `credits` are float64 [columns, rows], with NaN for unknown. The root must be a test."""
    for point in range(len(game.points)):
        for row in range(LANES):
            walk.products[0, point, row] = 1.0
    for first in range(0, values.shape[1], LANES):
        rows = min(LANES, values.shape[1] - first)
        for column in range(len(values)):
            walk.blind[column] = 1.0
            for row in range(rows):
                walk.seen[column, row] = game.averages or not math.isnan(values[column, first + row])
        _walk(game, walk, values, first, rows, credits)
