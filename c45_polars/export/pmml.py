"""The model as PMML 4.4."""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any
from xml.sax.saxutils import quoteattr

import polars as pl

from c45_kernels.layout import TIE
from c45_polars.data.matching import goes_by_rank
from c45_polars.data.precision import applied, forms
from c45_polars.data.schema import Attribute, is_text, stored, unit_of
from c45_polars.export.unknowns import known_forms, null_forms
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Member, Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import POINTS_TO_DOUBLE, Scorecard
from c45_polars.model.tree import Tree

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
MOST_FOREST_LEAVES = 200_000  # a consumer holds the whole document in memory
_CHOSEN, _HIGHEST = "c45_class", "c45_highest"  # working: the class's number, a scorecard's top total
_INTEGERS = range(-(2**31), 2**31)  # all that JPMML's `integer` holds
_OPERATORS = {
    Op.AT_MOST: "lessOrEqual",
    Op.ABOVE: "greaterThan",
    Op.UNKNOWN: "isMissing",
    Op.KNOWN: "isNotMissing",
}


def _text(value: Any) -> str:
    if isinstance(value, bool | float):
        return str(value).lower().replace("inf", "Infinity")  # pypmml cannot read INF
    if _NOT_XML.search(found := str(value)):
        raise ValueError(f"PMML cannot express the control character in {found!r}")
    return found


def _tag(tag: str, close: bool = True, **fields: Any) -> str:
    attributes = "".join(f" {key}={quoteattr(_text(value))}" for key, value in fields.items())
    return f"<{tag}{attributes}/>" if close else f"<{tag}{attributes}>"


def _data_type(attribute: Attribute) -> str:
    dtype = attribute.dtype
    if is_text(dtype) or dtype == pl.Boolean:
        return "string" if is_text(dtype) else "boolean"
    return "integer" if attribute.categories is not None and dtype.is_integer() else "double"


def _input_type(attribute: Attribute) -> str:
    kind = _data_type(attribute)
    is_wide = kind == "integer" and any(
        int(value) not in _INTEGERS for value in (*attribute.values, *attribute.null_values)
    )
    return "double" if is_wide else kind


def _optype(attribute: Attribute) -> str:
    """pypmml matches the wrong category in a categorical field of doubles, so those are continuous."""
    return (
        "continuous" if attribute.categories is None or _input_type(attribute) == "double" else "categorical"
    )


def _constant(attribute: Attribute, value: Any) -> Any:
    """From a value as it is stored. Consumers cannot be relied on to compare dates, so those are numbers."""
    dtype = attribute.dtype
    if dtype == pl.Decimal or (dtype.is_temporal() and dtype != pl.Date):
        return float(Fraction(value) * unit_of(dtype) / (10**9 if dtype.is_temporal() else 1))
    return value


def _data_field(name: str, optype: str, kind: str, valid: list[Any], missing: list[Any]) -> Iterator[str]:
    yield _tag("DataField", False, name=name, optype=optype, dataType=kind)
    yield from (_tag("Value", value=value) for value in valid)
    yield from (_tag("Value", value=value, property="missing") for value in missing)
    yield "</DataField>"


def _input_field(attribute: Attribute) -> Iterator[str]:
    known = [] if attribute.categories is None else known_forms(attribute)
    valid = [_constant(attribute, form) for form, _ in known]
    missing = [_constant(attribute, form) for form in null_forms(attribute)]
    return _data_field(attribute.name, _optype(attribute), _input_type(attribute), valid, missing)


def _joined(operator: str, parts: list[str]) -> str:
    return (
        parts[0]
        if len(parts) == 1
        else f'<CompoundPredicate booleanOperator="{operator}">{"".join(parts)}</CompoundPredicate>'
    )


def _comparison(attribute: Attribute, operator: str, stored_value: Any) -> str:
    """Consumers spell infinity in different ways, so it is said as what lies beyond the largest double."""
    field, value = attribute.name, _constant(attribute, stored_value)
    if value == -math.inf:
        operator = "lessThan" if operator in ("equal", "lessOrEqual") else "greaterOrEqual"
        value = -sys.float_info.max
    elif value == math.inf and operator in ("equal", "notEqual"):
        operator, value = "greaterThan" if operator == "equal" else "lessOrEqual", sys.float_info.max
    elif value == math.inf:  # every known value is at most that, and none is above
        sides = [_comparison(attribute, side, 0.0) for side in ("lessOrEqual", "greaterThan")]
        return _joined("or" if operator == "lessOrEqual" else "and", sides)
    return _tag("SimplePredicate", field=field, operator=operator, value=value)


def _predicate(model: Model, condition: Condition) -> str:
    attribute, op, codes = model.attributes[condition.attribute], condition.op, condition.codes
    if condition.or_unknown:
        ways = Condition(condition.attribute, Op.UNKNOWN), replace(condition, or_unknown=False)
        return _joined("or", [_predicate(model, way) for way in ways])
    if op in (Op.UNKNOWN, Op.KNOWN):
        return _tag("SimplePredicate", field=attribute.name, operator=_OPERATORS[op])
    if not (codes or attribute.ordered):
        if goes_by_rank(attribute, [condition.threshold]):
            raise ValueError(
                f"PMML cannot express the thresholds of {attribute.name!r}: a double has too few digits"
            )
        return _comparison(attribute, _OPERATORS[op], applied(condition.threshold, attribute.dtype))
    assert attribute.categories is not None
    codes = codes or tuple(range(1, int(condition.threshold) + 1))
    operator, joint = ("equal", "or") if op in (Op.IN, Op.AT_MOST) else ("notEqual", "and")
    return _joined(
        joint,
        [
            _comparison(attribute, operator, form)
            for value in stored(attribute.categories.gather([code - 1 for code in codes]))
            for form in forms(value, attribute.dtype)
        ],
    )


def _unknown_first(tree: Tree) -> Iterator[tuple[int, int]]:
    """Every node with its depth. A consumer would start to blend before it reached a later unknown branch."""
    waiting = [(0, 0)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        children = sorted(tree.children(node), key=lambda child: tree.outcome[child] != 0)
        waiting += [(child, depth + 1) for child in reversed(children)]


def _nodes(model: Model, member: Tree | RuleSet) -> Iterator[str]:
    labels = model.labels_of(member)

    def opened(row: int, predicate: str) -> str:
        shares = (
            _tag(
                "ScoreDistribution",
                value=label,
                recordCount=float(count),
                confidence=float(p),
                probability=float(p),
            )
            for label, count, p in zip(
                model.labels,
                member.counts.dense(row, row + 1)[0],
                member.outputs.dense(row, row + 1)[0],
                strict=True,
            )
        )
        head = _tag(
            "Node", False, id=row, score=model.labels[labels[row]], recordCount=float(member.weight[row])
        )
        return head + predicate + "".join(shares)

    if isinstance(
        member, RuleSet
    ):  # a tree of one level takes the first child that holds, as ordered rules do
        yield opened(member.size, "<True/>")
        for row, rule in enumerate(member.conditions):
            yield (
                opened(row, _joined("and", [_predicate(model, condition) for condition in rule])) + "</Node>"
            )
        yield "</Node>"
        return
    last = -1
    for node, depth in _unknown_first(member):
        yield "</Node>" * (last - depth + 1) + opened(
            node, _predicate(model, member.condition(node)) if node else "<True/>"
        )
        last = depth
    yield "</Node>" * (last + 1)


def _schema(model: Model, with_target: bool = True) -> Iterator[str]:
    yield "<MiningSchema>" + (
        _tag("MiningField", name=model.target, usageType="target") if with_target else ""
    )
    for attribute in model.tested_attributes:
        yield _tag("MiningField", name=attribute.name, invalidValueTreatment="asMissing")
    yield "</MiningSchema>"


def _probability_fields(model: Model) -> Iterator[str]:
    for name, c in zip(model.probability_names, model.sorted_order, strict=True):
        yield _tag("OutputField", name=name, dataType="double", feature="probability", value=model.labels[c])


def _output(model: Model) -> Iterator[str]:
    if model.cutoff is not None:
        yield from _spelled_output(model)
        return
    yield "<Output>" + _tag(
        "OutputField", name="prediction", dataType=_label_type(model), feature="predictedValue"
    )
    yield from (*_probability_fields(model), "</Output>")


def _label_type(model: Model) -> str:
    return (
        "string"
        if model.classes.dtype.is_temporal()
        else _data_type(Attribute("", model.classes.dtype, model.classes))
    )


def _blends(tree: Tree) -> bool:
    """Whether an unknown value can reach a test that has no branch for it."""
    known: dict[int, frozenset[int]] = {0: frozenset()}  # the attributes that a node's rows must have
    for node, _ in tree.depth_first():
        own, tested = known.pop(node), int(tree.attribute[node])
        outcomes = {child: int(tree.outcome[child]) for child in tree.children(node)}
        if outcomes and tested not in own and 0 not in outcomes.values():
            return True
        known |= {child: own | {tested} if outcome else own for child, outcome in outcomes.items()}
    return False


def _tree_model(model: Model, member: Tree | RuleSet, alone: bool) -> Iterator[str]:
    strategy = "weightedConfidence" if isinstance(member, Tree) and _blends(member) else "none"
    yield _tag(
        "TreeModel",
        False,
        functionName="classification",
        missingValueStrategy=strategy,
        noTrueChildStrategy="returnLastPrediction",
    )
    yield from (*_schema(model), *(_output(model) if alone else ()), *_nodes(model, member), "</TreeModel>")


def _apply(function: str, *arguments: str) -> str:
    return f'<Apply function="{function}">{"".join(arguments)}</Apply>'


def _literal(value: float) -> str:
    return f'<Constant dataType="double">{float(value)!r}</Constant>'


def _worked_out(name: str, expression: str, **fields: Any) -> str:
    return (
        _tag("OutputField", False, name=name, feature="transformedValue", **fields)
        + f"{expression}</OutputField>"
    )


def _label_of(model: Model, field: str) -> str:
    """From a class's number. Labels stay in attributes, because pypmml misreads escapes in a Constant."""
    bins = (
        _tag("DiscretizeBin", False, binValue=label)
        + _tag("Interval", closure="closedClosed", leftMargin=number, rightMargin=number)
        + "</DiscretizeBin>"
        for number, label in enumerate(model.labels)
    )
    return (
        _tag("Discretize", False, field=field, dataType=_label_type(model)) + "".join(bins) + "</Discretize>"
    )


def _spelled_output(model: Model) -> Iterator[str]:
    """The prediction is spelled out: whole points often tie, and consumers know no costs or cutoffs."""
    names = dict(zip(model.sorted_order.tolist(), model.probability_names, strict=True))
    scores = [_tag("FieldRef", field=names[c]) for c in range(len(names))]
    if model.cutoff is not None:
        scores[1 - model.cutoff.label] = _literal(model.cutoff.rival_score)
    elif model.costs is not None:
        terms = (
            [_apply("*", scores[actual], _literal(own[actual])) for actual in own.nonzero()[0]]
            for own in model.savings.T
        )
        scores = [_apply("sum", _literal(0.0), *own) for own in terms]
    chosen = _literal(len(scores) - 1)
    for c in reversed(range(len(scores) - 1)):
        bar = _apply("-", _apply("max", *scores[c:]), _literal(TIE))
        chosen = _apply("if", _apply("greaterOrEqual", scores[c], bar), _literal(c), chosen)
    yield from ("<Output>", *_probability_fields(model))
    yield _worked_out(_CHOSEN, chosen, optype="continuous", dataType="double", isFinalResult=False)
    yield _worked_out(
        "prediction", _label_of(model, _CHOSEN), optype="categorical", dataType=_label_type(model)
    )
    yield "</Output>"


def _total_names(model: Model) -> dict[int, str]:
    """The field of each class whose points are added up."""
    if model.card is None or not model.card.size:
        return {}
    return {label: f"c45_{name}" for label, name in zip(model.scored_classes, model.point_names, strict=True)}


def _points_model(model: Model, card: Scorecard, label: int, total: str) -> Iterator[str]:
    """It adds up one class's points, as the field `total`."""
    base = int(card.points[-1, label])
    yield _tag("Scorecard", False, functionName="regression", initialScore=base, useReasonCodes=False)
    yield from _schema(model, with_target=False)
    field = _tag("OutputField", name=total, optype="continuous", dataType="double", feature="predictedValue")
    yield f"<Output>{field}</Output><Characteristics>"
    for number, (rule, points) in enumerate(zip(card.conditions, card.points[:, label], strict=False), 1):
        yield _tag("Characteristic", False, name=f"rule {number}") + _tag(
            "Attribute", False, partialScore=points
        )
        yield _joined("and", [_predicate(model, condition) for condition in rule])
        yield '</Attribute><Attribute partialScore="0"><True/></Attribute></Characteristic>'
    yield "</Characteristics></Scorecard>"


def _card_model(model: Model, card: Scorecard) -> Iterator[str]:
    """A chain: the points of each class that has any, and then the probabilities."""
    totals = _total_names(model)
    per_point = math.log(2) / POINTS_TO_DOUBLE
    # Outside the last segment, JPMML finds a class's probability only if its label is text.
    output = list(_spelled_output(model))
    outer, inner = (output, []) if _label_type(model) == "string" else ([], output)
    yield from ('<MiningModel functionName="classification">', *_schema(model), *outer)
    yield '<Segmentation multipleModelMethod="modelChain">'
    for label, total in totals.items():
        yield from ("<Segment><True/>", *_points_model(model, card, label, total), "</Segment>")
    yield '<Segment><True/><RegressionModel functionName="classification" normalizationMethod="softmax">'
    yield "<MiningSchema>" + _tag("MiningField", name=model.target, usageType="target")
    yield from (*(_tag("MiningField", name=total) for total in totals.values()), "</MiningSchema>", *inner)
    every_total = (
        _tag("FieldRef", field=totals[label]) if label in totals else _literal(base)
        for label, base in enumerate(card.points[-1])
    )
    yield "<LocalTransformations>" + _tag(
        "DerivedField", False, name=_HIGHEST, optype="continuous", dataType="double"
    )
    yield _apply("max", *every_total) + "</DerivedField></LocalTransformations>"
    for label, name in enumerate(model.labels):
        intercept = 0.0 if label in totals else float(card.points[-1, label] * per_point)
        yield _tag("RegressionTable", False, intercept=intercept, targetCategory=name)
        if label in totals:
            yield _tag("NumericPredictor", name=totals[label], coefficient=per_point)
        yield _tag("NumericPredictor", name=_HIGHEST, coefficient=-per_point)  # so that nothing overflows
        yield "</RegressionTable>"
    yield "</RegressionModel></Segment></Segmentation></MiningModel>"


def _member_model(model: Model, member: Member, alone: bool) -> Iterator[str]:
    return _card_model(model, member) if isinstance(member, Scorecard) else _tree_model(model, member, alone)


def pmml(model: Model) -> str:
    if any(isinstance(member, RuleSet) and not member.ordered for member in model.members):
        raise ValueError("PMML cannot express voting rules: its rule sets count labels, not class shares")
    if model.costs is not None and model.cutoff is None and len(model.members) > 1:
        raise ValueError("PMML cannot express misclassification costs on a boosted model or a forest")
    if model.forest and model.size > MOST_FOREST_LEAVES:
        raise ValueError(
            f"the forest has {model.size:,} leaves, and the limit for PMML is {MOST_FOREST_LEAVES:,}"
        )
    fields = model.tested_attributes
    outputs = {"prediction", *model.probability_names}
    if model.card is not None:
        outputs |= {_CHOSEN, _HIGHEST, *_total_names(model).values()}
    if model.cutoff is not None:
        outputs.add(_CHOSEN)
    clashes = {model.target, *(field.name for field in fields)} & outputs
    if clashes:
        raise ValueError(f"PMML cannot express the column {min(clashes)!r}: an output has that name")
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">',
    ]
    lines += ['<Header><Application name="c45-polars"/></Header>', "<DataDictionary>"]
    lines += [line for a in fields for line in _input_field(a)]
    lines += [
        *_data_field(model.target, "categorical", _label_type(model), model.labels, []),
        "</DataDictionary>",
    ]
    if len(model.members) == 1:
        lines += _member_model(model, model.members[0], True)
    else:
        lines += ['<MiningModel functionName="classification">', *_schema(model), *_output(model)]
        lines.append('<Segmentation multipleModelMethod="average">')
        for member in model.members:
            lines += ["<Segment><True/>", *_member_model(model, member, False), "</Segment>"]
        lines.append("</Segmentation></MiningModel>")
    return "\n".join([*lines, "</PMML>\n"])
