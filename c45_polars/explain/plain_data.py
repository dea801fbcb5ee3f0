"""The model as dictionaries and lists."""

from typing import Any

from c45_kernels.layout import CUT, LEAF
from c45_polars.data.schema import Attribute
from c45_polars.explain.number_card import step_name, steps_of
from c45_polars.model.condition import Condition, Op
from c45_polars.model.model import Member, Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree
from c45_polars.model.weights import TargetSums
from c45_polars.model.words import on_source, threshold_value


def _values(attribute: Attribute, condition: Condition) -> list[Any] | None:
    """The categories that meet a condition; [None] for unknown, and None for any other known value."""
    if attribute.flag is not None:
        attribute, condition = on_source(attribute, condition)
        if condition.op == Op.NOT_IN:
            return None
    if condition.op == Op.NOT_IN:
        others = set(condition.codes)
        return [value for code, value in enumerate(attribute.values, 1) if code not in others]
    if condition.op == Op.IN:
        return [attribute.values[code - 1] for code in condition.codes]
    return [None] if condition.op == Op.UNKNOWN else None


def _number_data(name: str, values: list[float], sums: TargetSums) -> list[dict[str, Any]]:
    """For each node or rule."""
    means = None if sums.total is None else sums.total / sums.exposed
    known = {"weight": sums.weight, "exposure": sums.exposure, "mean": means, "spread": sums.spread}
    columns = {name: values} | {key: own.tolist() for key, own in known.items() if own is not None}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _node_data(model: Model, tree: Tree) -> list[dict[str, Any]]:
    if isinstance(model.task, Regression):
        if model.leaves_answer:
            return _number_data("prediction", model.numbers_at(tree).tolist(), tree.sums)
        return _number_data("value", tree.amounts.values.tolist(), tree.sums)
    labels = [model.classes.labels[label] for label in model.labels_of(tree)]
    if model.adds_amounts:
        columns = zip(labels, tree.amounts.values.tolist(), tree.weight.tolist(), strict=True)
        return [{"label": label, "value": value, "weight": weight} for label, value, weight in columns]
    return [
        {
            "label": label,
            "weight": round(float(weight), 3),  # "counts" has every digit
            "counts": {model.classes.labels[c]: count for c, count in tree.counts.of_row(node).items()},
        }
        for node, (label, weight) in enumerate(zip(labels, tree.weight, strict=True))
    ]


def _tree_data(model: Model, tree: Tree) -> dict[str, Any]:
    nodes = _node_data(model, tree)
    for index, node in enumerate(nodes):
        if tree.kind[index] != LEAF:
            attribute, children = model.attributes[tree.attribute[index]], tree.branches(index)
            node["attribute"] = attribute.source.name
            if tree.kind[index] == CUT:
                node["threshold"] = threshold_value(attribute, tree.threshold[index])
            else:
                node["values"] = [_values(attribute, tree.condition(child)) for child in children]
            if tree.unknown_side is not None:
                node["unknown"] = tree.outcome[children].tolist().index(tree.unknown_side[index])
            node["children"] = [nodes[child] for child in children]
    return nodes[0]


def _condition_data(model: Model, condition: Condition) -> list[Any]:
    attribute, condition = on_source(model.attributes[condition.attribute], condition)
    op = condition.op
    if op in (Op.AT_MOST, Op.ABOVE):
        return [attribute.name, op.value, threshold_value(attribute, condition.threshold)]
    values = [attribute.values[code - 1] for code in condition.codes]
    if len(values) == 1:
        return [attribute.name, "=" if op == Op.IN else "!=", values[0]]
    return [attribute.name, op.value, values or None]


def _rules_data(model: Model, rules: RuleSet) -> dict[str, Any]:
    labels, confidences = model.verdicts(rules)
    listed = [
        {
            "conditions": [_condition_data(model, condition) for condition in conditions],
            "label": model.classes.labels[label],
            "confidence": float(confidence),
            "lift": float(confidence / model.classes.prior[label]),
            "cases": float(cases),
            "errors": float(cases - right),
        }
        for conditions, label, confidence, cases, right in zip(
            rules.conditions, labels, confidences, rules.weight, rules.counts.of_class(labels), strict=False
        )
    ]
    return {"default": model.classes.labels[labels[-1]], "rules": listed}


def _points_data(model: Model, card: Scorecard) -> list[dict[str, Any]]:
    if isinstance(model.task, Regression):
        return _number_data(step_name(model), steps_of(model, card), card.sums)
    return [
        {
            "points": {model.classes.labels[c]: int(card.points[row, c]) for c in model.classes.scored},
            "cases": float(card.weight[row]),
            "counts": {model.classes.labels[c]: count for c, count in card.counts.of_row(row).items()},
        }
        for row in range(card.size + 1)
    ]


def _card_data(model: Model, card: Scorecard) -> dict[str, Any]:
    figures = _points_data(model, card)

    def with_unknown(condition: Condition) -> list[Any]:
        """Its last item is whether an unknown value meets it."""
        return [*_condition_data(model, condition), condition.or_unknown or condition.op == Op.UNKNOWN]

    rules = [
        {"conditions": list(map(with_unknown, rule)), **figures[row]}
        for row, rule in enumerate(card.conditions)
    ]
    return {"base": figures[-1], "rules": rules}


def _member_data(model: Model, member: Member) -> dict[str, Any]:
    if isinstance(member, Tree):
        return _tree_data(model, member)
    return _rules_data(model, member) if isinstance(member, RuleSet) else _card_data(model, member)


def plain_data(model: Model) -> dict[str, Any]:
    if not isinstance(model.members[0], Tree):  # a tree gives weights, by which it blends; the others, cases
        model = model.unweighted()
    members = [_member_data(model, member) for member in model.members]
    data: dict[str, Any] = members[0] if len(members) == 1 else {"trials": members}
    if isinstance(model.task, Regression):
        is_sum = model.adds_amounts and not model.leaves_answer
        return {"base": float(model.combination.base[0]), "trials": members} if is_sum else data
    if model.adds_amounts:
        labels = (model.classes.labels[model.labels_of(own)[0]] for own in model.members)
        data = {"base": dict(zip(labels, model.combination.base.tolist(), strict=False)), "trials": members}
    if model.classes.cutoff is not None:
        data["cutoff"] = {
            "label": model.classes.labels[model.classes.cutoff.label],
            "probability": model.classes.cutoff.probability,
        }
    return data | {
        key: value
        for key, value in (("winnowed", list(model.training.winnowed)), ("stopped", model.training.stopped))
        if value
    }
