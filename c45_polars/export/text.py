"""The model as indented text."""

from collections.abc import Iterator

from c45_kernels.layout import LEAF
from c45_polars.export.words import cases_text, condition_text, value_text
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.tree import Tree


def _tree_lines(model: Model, tree: Tree) -> Iterator[str]:
    labels = model.choose(tree.shares)
    for node, depth in tree.depth_first():
        verdict = ""
        if tree.kind[node] == LEAF:
            weight, label = tree.weight[node], labels[node]
            verdict = (
                f"{value_text(model.labels[label])} {cases_text(weight, weight - tree.counts[node, label])}"
            )
        if node:
            condition = tree.condition(node)
            test = condition_text(model.attributes[condition.attribute], condition)
            yield "|   " * (depth - 1) + test + (f": {verdict}" if verdict else "")
        elif verdict:
            yield verdict


def _rule_lines(model: Model, rules: RuleSet) -> Iterator[str]:
    for index, label in enumerate(model.choose(rules.shares)):
        weight = rules.weight[index]
        verdict = (
            f"{value_text(model.labels[label])} {cases_text(weight, weight - rules.counts[index, label])}"
        )
        if index == rules.size:
            yield f"Default: {verdict}"
            return
        yield f"Rule {index + 1}: {verdict}, confidence {rules.confidence[index]:.1%}"
        for condition in rules.conditions[index]:
            yield "    " + condition_text(model.attributes[condition.attribute], condition)


def text_lines(model: Model) -> Iterator[str]:
    for member in model.members:
        yield from _tree_lines(model, member) if isinstance(member, Tree) else _rule_lines(model, member)
