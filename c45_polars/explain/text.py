"""The model as indented text."""

from collections.abc import Iterator

import numpy as np

from c45_kernels.layout import LEAF
from c45_polars.explain.card import card_lines
from c45_polars.explain.numbers import counted, percent, signed
from c45_polars.explain.rates import rates_of, verdict_texts
from c45_polars.model.combination import Link
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.tree import Tree
from c45_polars.model.words import branch_text, cases_text, condition_text, plain, value_text, weight_text

_MOST_BASES = 12


def _tree_lines(model: Model, tree: Tree) -> Iterator[str]:
    labels = model.labels_of(tree)
    right = model.cases_of(tree, labels)
    for node, depth in tree.depth_first():
        verdict = ""
        if tree.kind[node] == LEAF and model.adds_amounts:
            verdict = f"{signed(tree.amounts.values[node])} ({weight_text(tree.weight[node])})"
        elif tree.kind[node] == LEAF:
            weight, label = tree.weight[node], labels[node]
            verdict = f"{value_text(model.classes.labels[label])} {cases_text(weight, weight - right[node])}"
        if node:
            condition = tree.condition(node)
            test = branch_text(model.attributes[condition.attribute], condition)
            yield "|   " * (depth - 1) + test + (f": {verdict}" if verdict else "")
        elif verdict:
            yield verdict


def _rule_lines(model: Model, rules: RuleSet) -> Iterator[str]:
    labels, confidences = model.verdicts(rules)
    right = rules.counts.of_class(labels)
    for index, (label, confidence) in enumerate(zip(labels, confidences, strict=True)):
        weight = rules.weight[index]
        verdict = f"{value_text(model.classes.labels[label])} {cases_text(weight, weight - right[index])}"
        if index == rules.size:
            yield f"Default: {verdict}"
            return
        lift = confidence / model.classes.prior[label]
        yield f"Rule {index + 1}: {verdict}, confidence {confidence:.1%}, lift {lift:.1f}"
        for condition in rules.conditions[index]:
            yield "    " + condition_text(model.attributes[condition.attribute], condition)


def _tree_rate_lines(model: Model, tree: Tree, interest: int) -> Iterator[str]:
    verdicts, rates = verdict_texts(model, tree), rates_of(model, tree, interest)
    for node, depth in tree.depth_first():
        verdict = f" -> {verdicts[node]}" if tree.kind[node] == LEAF else ""
        if node:
            condition = tree.condition(node)
            test = branch_text(model.attributes[condition.attribute], condition)
            yield "|   " * (depth - 1) + f"{test}: {rates.text(node)}{verdict}"
        else:
            cases = counted(tree.weight[0], "case", "cases")
            yield f"All cases: {percent(rates.overall)} {rates.label}, {cases}{verdict}"


def _rule_rate_lines(model: Model, rules: RuleSet, interest: int) -> Iterator[str]:
    labels, rates = model.labels_of(rules), rates_of(model, rules, interest)
    cases = counted(model.classes.weights.sum(), "case", "cases")
    yield f"All cases: {percent(rates.overall)} {rates.label}, {cases}"
    for row, conditions in enumerate([*rules.conditions, ()]):
        name = "Default" if row == rules.size else f"Rule {row + 1}"
        yield f"{name}: {rates.text(row)} -> {value_text(model.classes.labels[labels[row]])}"
        for condition in conditions:
            yield "    " + condition_text(model.attributes[condition.attribute], condition)


def kind_text(model: Model) -> str:
    """Such as "a tree of 12 leaves"."""
    first, count = model.members[0], len(model.members)
    if isinstance(first, Tree):
        one, many, size = "a tree", "trees", counted(model.size, "leaf", "leaves")
    else:
        one, many, size = "a scorecard", "scorecards", counted(model.size, "rule", "rules")
    if isinstance(first, RuleSet):
        one, many = ("an ordered list", "ordered lists") if first.ordered else ("a voting set", "voting sets")
    if model.training.ensemble and count > 1:
        return f"a {model.training.ensemble} of {count:,} trees with {size} in all"
    return f"{one} of {size}" if count == 1 else f"{count:,} {many} of {size} in all"


def size_text(model: Model) -> str:
    one, many = ("leaf", "leaves") if isinstance(model.members[0], Tree) else ("rule", "rules")
    trials = f" in {len(model.members)} {model.training.member_word}s" if len(model.members) > 1 else ""
    return f"{model.size:,} {one if model.size == 1 else many}{trials}"


def sum_text(model: Model) -> str:
    """How to get an answer from numeric trees."""
    classes, combination = model.classes, model.combination
    if combination.link is Link.LOGIT:
        event = value_text(classes.labels[combination.event])
        base = signed(combination.base[0])
        return f"The log odds of {event} are {base}, plus the value of a case's leaf in each tree"
    bases = ", ".join(
        f"{value_text(classes.labels[c])}: {signed(combination.base[c])}"
        for c in classes.sorted_order[:_MOST_BASES]
    )
    if len(classes) > _MOST_BASES:
        bases += ", ..."
    return (
        f"Each class starts from its base ({bases}), and adds the value of a case's leaf in each of its "
        "trees. Probabilities are in proportion to e to the power of those sums"
    )


def member_title(model: Model, number: int, of: int | None = None) -> str:
    """Such as "Tree 3", with the class that it is for if the trees take turns."""
    title, member = f"{model.training.member_word.title()} {number}", model.members[number - 1]
    if of is not None:
        title += f" of {of}"
    if model.adds_amounts and len(model.combination.base) > 1:
        title += f", for {value_text(model.classes.labels[model.labels_of(member)[0]])}"
    return title


def remarks(model: Model) -> Iterator[str]:
    training = model.training
    if model.adds_amounts:
        yield sum_text(model)
    if training.winnowed:
        names = ", ".join(map(plain, training.winnowed))
        yield f"Winnowing dropped {len(training.winnowed)} of {len(model.attributes)} attributes: {names}"
    if training.stopped:
        yield f"Boosting stopped early: {plain(training.stopped)}"
    if training.oob_score is not None:
        figures = [percent(1 - training.oob_score)]
        if training.oob_auc is not None:
            figures.append(f"AUC {training.oob_auc:.3f}")
        if training.oob_log_loss is not None:
            figures.append(f"log loss {training.oob_log_loss:.3f}")
        yield f"Out-of-bag errors: {', '.join(figures)}, by the trees that left each case out"
    if model.classes.cutoff is not None:
        label, least = (
            value_text(model.classes.labels[model.classes.cutoff.label]),
            100 * model.classes.cutoff.probability,
        )
        yield f"Cutoff: the prediction is {label} from a probability of {least:.10g}% up"


def left_out(model: Model) -> Iterator[str]:
    if model.training.identifiers:
        what = "an identifier" if len(model.training.identifiers) == 1 else "identifiers"
        yield f"Left out as {what}: {', '.join(map(plain, model.training.identifiers))}"


def text_lines(model: Model, interest: int | None = None) -> Iterator[str]:
    """In C4.5's form, or with the rates of a class of `interest`."""
    model = model.unweighted()
    for remark in remarks(model):
        yield from (remark, "")
    for trial, member in enumerate(model.members):
        if trial > 0:
            yield ""
        if len(model.members) > 1:
            yield member_title(model, trial + 1)
        if isinstance(member, Tree):
            yield from (
                _tree_lines(model, member)
                if interest is None or np.isnan(model.cases_of(member, interest)[0])
                else _tree_rate_lines(model, member, interest)
            )
        elif isinstance(member, RuleSet):
            yield from (
                _rule_lines(model, member) if interest is None else _rule_rate_lines(model, member, interest)
            )
        else:
            yield from card_lines(model, member, interest)
