"""Trees in ONNX, whose own tree operator cannot blend branches.

A loop works through a stack of visits, each a row, a step and a weight. A turn moves a limited number
from the top, and each becomes at most two. So memory follows the depth, however many leaves a row reaches.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from c45_polars.export.onnx.graph import DOUBLE, INT32, Graph, Tensor
from c45_polars.export.onnx.routes import Routes

_NO_EDGE = np.iinfo(np.int32).min
_END = np.iinfo(np.int64).max  # of a slice


class _Visits(NamedTuple):
    row: Tensor
    step: Tensor  # or a destination
    weight: Tensor


def _if_known(graph: Graph, routes: Routes, step: Tensor, value: Tensor) -> Tensor:
    above = graph.op("Greater", value, graph.take(routes.threshold, step))
    side = graph.op("Add", graph.op("Add", step, step), graph.op("Cast", above, to=INT32))
    by_threshold = graph.take(np.column_stack([routes.low, routes.high]).ravel(), side)
    if not len(routes.edge_keys):
        return by_threshold
    key = graph.op("Add", graph.take(routes.first_key, step), value)
    by_edge = graph.op(
        "Cast", graph.look_up(key, routes.edge_keys, routes.edge_destinations, _NO_EDGE), to=INT32
    )
    return graph.op("Where", graph.op("Equal", by_edge, np.array(_NO_EDGE, np.int32)), by_threshold, by_edge)


def _moved(graph: Graph, routes: Routes, visits: _Visits, cells: Tensor, rows: Tensor) -> _Visits:
    """Where the visits go next. `cells` has the block's values, a column after another."""
    column = graph.take(routes.column, visits.step)
    value = graph.op("GatherElements", cells, graph.op("Add", graph.op("Mul", column, rows), visits.row))
    unknown = graph.op("IsNaN", value)
    known = graph.op("Not", unknown)
    onward = visits._replace(step=_if_known(graph, routes, visits.step, value))
    ways = [_Visits(*(graph.keep(part, known) for part in onward))]
    row, step, weight = (graph.keep(part, unknown) for part in visits)
    for side, share in ((routes.left, routes.left_share), (routes.right, routes.right_share)):
        ways.append(_Visits(row, graph.take(side, step), graph.op("Mul", weight, graph.take(share, step))))
    return _Visits(*(graph.join(*parts) for parts in zip(*ways, strict=True)))


def _with_answers(graph: Graph, routes: Routes, ended: _Visits, sums: Tensor) -> Tensor:
    answers = graph.take(routes.answers, graph.op("Sub", np.array(-1, np.int32), ended.step))
    weighted = graph.op("Mul", answers, graph.op("Unsqueeze", ended.weight, [1]))
    rows = graph.op("Expand", graph.op("Unsqueeze", ended.row, [1]), graph.op("Shape", weighted))
    return graph.op("ScatterElements", sums, rows, weighted, axis=0, reduction="add")


def _turn(
    routes: Routes, cells: Tensor, rows: Tensor, at_a_time: int, graph: Graph, state: list[Tensor]
) -> list[Tensor]:
    *stack, sums = state
    top = _Visits(*(graph.op("Slice", part, [-at_a_time], [_END]) for part in stack))
    waiting = [graph.op("Slice", part, [0], [-at_a_time]) for part in stack]
    moved = _moved(graph, routes, top, cells, rows)
    has_ended = graph.op("Less", moved.step, np.array(0, np.int32))
    goes_on = graph.op("Not", has_ended)
    sums = _with_answers(graph, routes, _Visits(*(graph.keep(part, has_ended) for part in moved)), sums)
    stack = [graph.join(old, graph.keep(new, goes_on)) for old, new in zip(waiting, moved, strict=True)]
    return [graph.op("Greater", graph.op("Size", stack[0]), 0), *stack, sums]


def tree_sums(graph: Graph, routes: Routes, block: Tensor, at_a_time: int) -> Tensor:
    """double [rows, outputs]: the sum of the trees' values."""
    rows = graph.length(block, axis=1)
    every_pair = graph.join(graph.tensor([len(routes.roots)]), rows)
    numbers = graph.op("Cast", graph.op("Range", 0, graph.scalar(rows), 1), to=INT32)
    row, step, weight = (
        graph.op("Reshape", graph.op("Expand", part, every_pair), [-1])
        for part in (numbers, graph.tensor(routes.roots[:, None]), graph.tensor(1.0))
    )
    sums = graph.op("Expand", 0.0, graph.join(rows, graph.tensor([routes.answers.shape[1]])))
    turn = partial(
        _turn, routes, graph.op("Reshape", block, [-1]), graph.op("Cast", rows, to=INT32), at_a_time
    )
    return graph.repeated(
        [row, step, weight, sums], [(INT32, 1), (INT32, 1), (DOUBLE, 1), (DOUBLE, 2)], turn
    )[-1]
