"""The whole ONNX model: its inputs, its members a block of rows at a time, and its outputs."""

from collections.abc import Callable
from functools import partial, reduce
from typing import assert_never

import numpy as np
import polars as pl
from onnx import ModelProto, ValueInfoProto, helper

from c45_kernels.layout import TIE, Array
from c45_polars.export.onnx import inputs
from c45_polars.export.onnx.ensemble import ensemble_sums
from c45_polars.export.onnx.graph import DOUBLE, INT32, ML_DOMAIN, Graph, Tensor
from c45_polars.export.onnx.routes import routes_of
from c45_polars.export.onnx.rules import card_totals, cells_per_row, rule_shares
from c45_polars.export.onnx.trees import tree_sums
from c45_polars.model.combination import Combination, Link
from c45_polars.model.model import Member, Model
from c45_polars.model.replay import has_two_ways
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Classification, Regression
from c45_polars.model.tree import Tree

PREDICTION, PROBABILITIES = "prediction", "probabilities"

_OPSETS = {"": 18, ML_DOMAIN: 4}
_IR_VERSION = 9  # the first that has those
_TREE_OPSETS, _TREE_IR_VERSION = _OPSETS | {ML_DOMAIN: 5}, 10  # for the tree operator
_MOST_BYTES = 10**9  # half of what a protocol buffer can hold
_NODE_BYTES = 120  # its step, a fork and an edge
_ENTRY_BYTES = 16  # a category that a test lists, or a rule's condition
_BLOCK_CELLS = 2**19  # in any one tensor of a block of rows
_MOST_VISITS = 2**14  # that one turn of the trees' loop moves; few enough to stay in the cache


def _member_bytes(member: Member, classes: int) -> int:
    if isinstance(member, Tree):
        entries = len(member.groups)
    else:
        entries = sum(1 + len(condition.codes) for rule in member.conditions for condition in rule)
    return len(member.weight) * (_NODE_BYTES + 8 * classes) + entries * _ENTRY_BYTES


def _check(model: Model, names: list[str]) -> None:
    for name in names:
        if name in (PREDICTION, PROBABILITIES):
            raise ValueError(
                f"ONNX cannot have the column {name!r} beside the output of that name: rename it"
            )
        if not name:
            raise ValueError("ONNX cannot express a column with an empty name: rename it")
    size = sum(_member_bytes(member, model.answer_width) for member in model.members)
    if isinstance(model.task, Classification) and model.task.costs is not None:
        size += model.task.costs.nbytes
    if size > _MOST_BYTES:
        parts = sum(len(member.weight) for member in model.members)
        raise ValueError(
            f"{parts:,} nodes or rules with {model.answer_width:,} classes need about {size / 1e6:,.0f} MB, "
            f"and the limit for ONNX is {_MOST_BYTES / 1e6:,.0f} MB"
        )


def _unused_prefix(names: list[str]) -> str:
    prefix = "c45_"
    while any(name.startswith(prefix) for name in names):
        prefix += "_"
    return prefix


def _visits_at_a_time(model: Model) -> int:
    return max(1, min(_MOST_VISITS, _BLOCK_CELLS // model.answer_width))


def _block_rows(model: Model) -> int:
    rows = _visits_at_a_time(model)
    for member in model.members:
        if isinstance(member, Tree):
            rows = min(rows, _visits_at_a_time(model) // len(model.members))
        else:
            rows = min(rows, _BLOCK_CELLS // cells_per_row(member))
    return max(1, rows)


def _sums(model: Model, graph: Graph, block: Tensor) -> Tensor:
    """double [rows, outputs]: of the members' values."""
    comparable = inputs.comparables(model)
    match first := model.members[0]:
        case Tree():
            most_categories = max((a.category_count for a in model.attributes), default=0)
            routes = routes_of(model.trees, comparable, most_categories)
            return tree_sums(graph, routes, block, _visits_at_a_time(model))
        case RuleSet():
            rule_sets = [member for member in model.members if isinstance(member, RuleSet)]
            parts = [rule_shares(graph, rules, comparable, block) for rules in rule_sets]
            return reduce(partial(graph.op, "Add"), parts)
        case Scorecard():
            return card_totals(graph, first, comparable, block)
        case _:
            assert_never(first)


def _softmax(graph: Graph, totals: Tensor) -> Tensor:
    odds = graph.op("Exp", graph.op("Sub", totals, graph.op("ReduceMax", totals, [1])))
    return graph.op("Div", odds, graph.op("ReduceSum", odds, [1]))


def _answers(graph: Graph, combination: Combination, sums: Tensor) -> Tensor:
    """As `Combination.answers`."""
    totals = graph.op("Add", graph.op("Div", sums, float(combination.divisor)), combination.base)
    match combination.link:
        case Link.IDENTITY:
            return totals
        case Link.LOG:
            return graph.op("Exp", totals)
        case Link.LOGIT:  # the other class's log odds are 0
            return _softmax(graph, graph.op("Mul", totals, np.eye(2)[combination.event]))
        case Link.SOFTMAX:
            return _softmax(graph, totals)
        case _:
            assert_never(combination.link)


def _block_answers(model: Model, graph: Graph, block: Tensor) -> Tensor:
    return _answers(graph, model.combination, _sums(model, graph, block))


def _in_blocks(
    graph: Graph, values: Tensor, most_rows: int, classes: int, shares: Callable[[Graph, Tensor], Tensor]
) -> Tensor:
    """`shares` of every row. A loop's results must have one shape, so the last block's are padded."""
    rows = graph.length(values, axis=1)
    size = graph.op("Max", graph.op("Min", rows, [most_rows]), [1])
    blocks = graph.op("Div", graph.op("Add", rows, graph.op("Sub", size, [1])), size)

    def one_block(body: Graph, turn: Tensor) -> Tensor:
        start = body.op("Mul", turn, size)
        block = body.op("Slice", values, start, body.op("Add", start, size), [1])
        padding = body.join(
            body.tensor([0, 0]), body.op("Sub", size, body.length(block, 1)), body.tensor([0])
        )
        return body.op("Pad", shares(body, block), padding)

    stacked = graph.stacked(graph.scalar(blocks), (DOUBLE, 2), one_block)
    return graph.op("Slice", graph.op("Reshape", stacked, [-1, classes]), [0], rows, [0])


def _chosen(graph: Graph, model: Model, shares: Tensor) -> Tensor:
    """As `Classification.choose`."""
    scores = shares
    if model.classes.cutoff is not None:
        scores = graph.op(
            "Where",
            np.arange(2) == model.classes.cutoff.label,
            shares,
            float(model.classes.cutoff.rival_score),
        )
    elif model.classes.costs is not None:
        scores = graph.op("MatMul", shares, -model.classes.scaled_costs)
    ties = graph.op("GreaterOrEqual", scores, graph.op("Sub", graph.op("ReduceMax", scores, [1]), TIE))
    return graph.op("ArgMax", graph.op("Cast", ties, to=INT32), axis=1, keepdims=0)


def _labels(classes: pl.Series) -> Array:
    """Booleans, int64 or doubles if they are such, and otherwise text."""
    if classes.dtype == pl.Boolean:
        return classes.to_numpy()
    if classes.dtype.is_float():
        return classes.cast(pl.Float64).to_numpy()
    if classes.dtype.is_integer() and not (whole := classes.cast(pl.Int64, strict=False)).has_nulls():
        return whole.to_numpy()
    return np.array([str(label) for label in classes], object)


def _outputs(graph: Graph, model: Model, answers: Tensor) -> list[ValueInfoProto]:
    match task := model.task:
        case Regression():
            exposures = 1.0 if task.exposure is None else inputs.exposures(graph, task.exposure)
            graph.op("Mul", graph.op("Reshape", answers, [-1]), exposures, output=PREDICTION)
            return [helper.make_tensor_value_info(PREDICTION, DOUBLE, [inputs.ROWS])]
        case Classification():
            labels, columns = _labels(task.values), ", ".join(task.probability_names)
            graph.op("Gather", labels, _chosen(graph, model, answers), output=PREDICTION)
            graph.op("Gather", answers, task.sorted_order.astype(np.int64), axis=1, output=PROBABILITIES)
            label_type = helper.np_dtype_to_tensor_dtype(labels.dtype)
            return [
                helper.make_tensor_value_info(PREDICTION, label_type, [inputs.ROWS]),
                helper.make_tensor_value_info(PROBABILITIES, DOUBLE, [inputs.ROWS, len(labels)], columns),
            ]
        case _:
            assert_never(task)


def document(model: Model) -> ModelProto:
    attributes = inputs.input_attributes(model)
    names = [attribute.name for attribute in attributes]
    _check(model, names)
    graph = Graph(_unused_prefix(names))
    values = inputs.values(graph, model)
    opsets, ir_version = _OPSETS, _IR_VERSION
    if has_two_ways(model):
        opsets, ir_version = _TREE_OPSETS, _TREE_IR_VERSION
        answers = _answers(
            graph, model.combination, ensemble_sums(graph, model, inputs.comparables(model), values)
        )
    else:
        answers = _in_blocks(
            graph, values, _block_rows(model), model.answer_width, partial(_block_answers, model)
        )
    outputs = _outputs(graph, model, answers)
    declared = [inputs.declared(attribute) for attribute in attributes]
    return helper.make_model(
        helper.make_graph(graph.nodes, "c45", declared, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in opsets.items()],
        ir_version=ir_version,
        producer_name="c45-polars",
    )
