"""Numeric trees, as a plain sum of CASEs. They never blend, so a null simply falls to an ELSE."""

from collections.abc import Callable

from c45_kernels.layout import LEAF, Array
from c45_polars.export.sql.answers import Answer, class_columns
from c45_polars.export.sql.layout import Line, Lines, chained, indented, lines, stacked
from c45_polars.export.sql.links import ZERO, linked
from c45_polars.export.sql.pools import Tests
from c45_polars.export.sql.steps import Steps
from c45_polars.model.tree import Tree

Value = Callable[[int], str]  # what a leaf gives


def _sides(tree: Tree, node: int) -> tuple[int, int]:
    """The child that only known values reach, and the one that unknown values take."""
    first, second = tree.children(node)
    return (second, first) if tree.outcome[first] == tree.sides[node] else (first, second)


def _doubles(steps: Steps, values: Array) -> Value:
    return lambda node: steps.dialect.double(float(values[node]))


def _flat(tests: Tests, tree: Tree, value: Value, node: int, met: list[str]) -> Lines:
    """A WHEN for each leaf, for a subtree that is too deep to nest. An earlier WHEN takes the other side."""
    found, waiting = [], [(node, met)]
    while waiting:
        node, met = waiting.pop()
        if tree.kind[node] == LEAF:
            found.append(Line(f"WHEN {chained(met, 'AND')} THEN {value(node)}"))
        else:
            tested, other = _sides(tree, node)
            waiting += [(other, met), (tested, [*met, tests.of(tree, tested)[0]])]
    return found


def _case(steps: Steps, tests: Tests, tree: Tree, value: Value, node: int, depth: int) -> Lines:
    """The WHENs and the ELSE of a test. The tests under its ELSE join the same CASE."""
    found: Lines = []
    while tree.kind[node] != LEAF:
        tested, node = _sides(tree, node)
        test, remark = tests.of(tree, tested)
        when = f"WHEN {test} THEN"
        if tree.kind[tested] == LEAF:
            found.append(Line(f"{when} {value(tested)}", remark))
        elif depth < steps.dialect.nesting:
            found += [
                Line(f"{when} CASE", remark),
                *indented(_case(steps, tests, tree, value, tested, depth + 1)),
                Line("END"),
            ]
        else:
            found += _flat(tests, tree, value, tested, [test])
    return [*found, Line(f"ELSE {value(node)}")]


def _written(steps: Steps, tests: Tests, tree: Tree, value: Value, remark: str = "") -> Lines:
    if tree.kind[0] == LEAF:
        return [Line(value(0), remark)]
    return [Line("CASE", remark), *indented(_case(steps, tests, tree, value, 0, 1)), Line("END")]


def _only_tree(steps: Steps, tree: Tree, rule: bool) -> Answer:
    """Its leaves state the predictions themselves."""
    tests = Tests(steps)
    items = {"c45_number": _written(steps, tests, tree, _doubles(steps, steps.model.numbers_at(tree)))}
    if rule:
        leaves = (node for node, _ in tree.depth_first() if tree.kind[node] == LEAF)
        numbers = {node: str(number) for number, node in enumerate(leaves, 1)}
        items["c45_rule"] = _written(steps, tests, tree, numbers.__getitem__, "the leaf's number")
    steps.add("c45_tree", "The tree gives the value of a row's leaf. An unknown value meets no WHEN.", items)
    return Answer(["c45_number"], "s.c45_rule" if rule else None)


def sum_answer(steps: Steps, rule: bool) -> Answer:
    if steps.model.leaves_answer:
        return _only_tree(steps, steps.model.trees[0], rule)
    outputs = len(steps.model.combination.base)
    names = ["c45_sum"] if outputs == 1 else class_columns(steps, "c45_sum")
    terms: list[list[Lines]] = [[] for _ in names]
    farthest, tests = [0.0] * outputs, Tests(steps)
    for number, tree in enumerate(steps.model.trees, 1):
        value = _doubles(steps, tree.amounts.values)
        terms[tree.amounts.output].append(_written(steps, tests, tree, value, f"tree {number}"))
        farthest[tree.amounts.output] += float(abs(tree.amounts.values).max())
    items = {name: stacked(own or [lines(ZERO)], "+") for name, own in zip(names, terms, strict=True)}
    comment = "Each tree gives the value of a row's leaf. An unknown value meets no WHEN."
    return linked(steps, steps.add("c45_trees", comment, items), max(farthest))
