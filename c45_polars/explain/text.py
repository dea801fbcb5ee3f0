"""The model as indented text."""

from collections.abc import Callable, Iterator

import numpy as np

from c45_kernels.layout import LEAF
from c45_polars.explain.card import card_lines
from c45_polars.explain.card_layout import count_text
from c45_polars.explain.number_card import number_card_lines
from c45_polars.explain.numbers import counted, percent, signed
from c45_polars.explain.rates import answers_differ, answers_of, measure_of, rates_of, verdict_texts
from c45_polars.model.combination import Link
from c45_polars.model.model import Model
from c45_polars.model.rules import RuleSet
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree
from c45_polars.model.words import branch_text, cases_text, condition_text, plain, value_text, weight_text

_MOST_BASES = 12


def _own_answers(model: Model, interest: int | None) -> Callable[[int], str]:
    """For a node or rule, the model's probability; but only if the training cases do not show it."""
    if not answers_differ(model):
        return lambda _: ""
    member = model.members[0]
    labels = model.labels_of(member) if interest is None else np.full(len(member.weight), interest)
    answers = answers_of(model, labels)
    return lambda row: f" [{percent(answers[row])} {value_text(model.classes.labels[labels[row]])}]"


def _leaf_texts(model: Model, tree: Tree) -> Callable[[int], str]:
    verdicts = verdict_texts(model, tree)
    if not model.adds_amounts:
        errors, answer = tree.weight - model.cases_of(tree, model.labels_of(tree)), _own_answers(model, None)
        return lambda node: f"{verdicts[node]} {cases_text(tree.weight[node], errors[node])}{answer(node)}"
    if not model.leaves_answer or tree.sums.total is None:
        return lambda node: f"{verdicts[node]} ({weight_text(tree.weight[node])})"
    text, means, sums = measure_of(model, 0).text, rates_of(model, tree, 0).rate, tree.sums

    def of_number(node: int) -> str:
        figures = f"mean {text(means[node])}, spread {text(sums.spreads[node])}"
        if sums.exposure is not None:
            figures = f"exposure {count_text(sums.exposure[node])}, mean {text(means[node])}"
        return f"{verdicts[node]} ({counted(sums.weight[node], 'case', 'cases')}, {figures})"

    return of_number


def _tree_lines(model: Model, tree: Tree) -> Iterator[str]:
    leaf_text = _leaf_texts(model, tree)
    for node, depth in tree.depth_first():
        verdict = leaf_text(node) if tree.kind[node] == LEAF else ""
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
    answer = _own_answers(model, interest)
    for node, depth in tree.depth_first():
        verdict = f" -> {verdicts[node]}{answer(node)}" if tree.kind[node] == LEAF else ""
        if node:
            condition = tree.condition(node)
            test = branch_text(model.attributes[condition.attribute], condition)
            yield "|   " * (depth - 1) + f"{test}: {rates.text(node)}{verdict}"
        else:
            cases = counted(tree.weight[0], "case", "cases")
            yield f"All cases: {percent(rates.overall)} {rates.label}, {cases}{verdict}"


def _rule_rate_lines(model: Model, rules: RuleSet, interest: int) -> Iterator[str]:
    labels, rates = model.labels_of(rules), rates_of(model, rules, interest)
    answer = _own_answers(model, interest)
    cases = counted(model.classes.weights.sum(), "case", "cases")
    yield f"All cases: {percent(rates.overall)} {rates.label}, {cases}"
    for row, conditions in enumerate([*rules.conditions, ()]):
        name = "Default" if row == rules.size else f"Rule {row + 1}"
        yield f"{name}: {rates.text(row)} -> {value_text(model.classes.labels[labels[row]])}{answer(row)}"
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


def predicted_text(task: Regression) -> str:
    """Such as "the mean of price"."""
    target = plain(task.target)
    if task.exposure is not None:
        return f"the expected {target} for one unit of {plain(task.exposure.name)}"
    if task.loss.quantile is None:
        return f"the mean of {target}"
    return (
        f"the median of {target}"
        if task.loss.quantile == 0.5
        else f"the {task.loss.quantile:g} quantile of {target}"
    )


def _number_text(model: Model, task: Regression) -> str:
    if model.leaves_answer:
        return f"A leaf predicts {predicted_text(task)}"
    start = measure_of(model, 0).text(model.combination.answers(np.zeros((1, 1)))[0, 0])
    steps = "multiply by the factor" if task.loss.power else "add the amount"
    return f"For {predicted_text(task)}, start from {start}, and {steps} of a case's leaf in each tree"


def sum_text(model: Model) -> str:
    """How to get an answer from numeric trees."""
    if isinstance(model.task, Regression):
        return _number_text(model, model.task)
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
    if not isinstance(model.task, Regression) and model.classes.cutoff is not None:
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
    is_number = isinstance(model.task, Regression)
    for remark in remarks(model):
        yield from (remark, "")
    if is_number and model.leaves_answer and model.trees[0].sums.total is not None:
        spread = "" if model.exposure else " The spread is their standard deviation."
        yield from (f"In brackets are its training cases.{spread}", "")
    elif not is_number and answers_differ(model) and (model.trees or interest is not None):
        yield from (
            "In square brackets is the model's own probability. The other figures are from training.",
            "",
        )
    for trial, member in enumerate(model.members):
        if trial > 0:
            yield ""
        if len(model.members) > 1:
            yield member_title(model, trial + 1)
        if isinstance(member, Tree):
            yield from (
                _tree_lines(model, member)
                if interest is None or is_number or np.isnan(model.cases_of(member, interest)[0])
                else _tree_rate_lines(model, member, interest)
            )
        elif isinstance(member, RuleSet):
            yield from (
                _rule_lines(model, member) if interest is None else _rule_rate_lines(model, member, interest)
            )
        else:
            yield from number_card_lines(model, member) if is_number else card_lines(model, member, interest)
