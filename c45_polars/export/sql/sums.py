"""Numeric trees, as a plain sum of CASEs. They never blend, so a null simply falls to an ELSE."""

from c45_kernels.layout import LEAF
from c45_polars.export.sql.answers import Answer, class_columns
from c45_polars.export.sql.layout import Line, Lines, chained, indented, lines, stacked
from c45_polars.export.sql.links import ZERO, linked
from c45_polars.export.sql.pools import Tests
from c45_polars.export.sql.steps import Steps
from c45_polars.model.tree import Tree


def _sides(tree: Tree, node: int) -> tuple[int, int]:
    """The child that only known values reach, and the one that unknown values take."""
    first, second = tree.children(node)
    return (second, first) if tree.outcome[first] == tree.sides[node] else (first, second)


def _value(steps: Steps, tree: Tree, node: int) -> str:
    return steps.dialect.double(float(tree.amounts.values[node]))


def _flat(steps: Steps, tests: Tests, tree: Tree, node: int, met: list[str]) -> Lines:
    """A WHEN for each leaf, for a subtree that is too deep to nest. An earlier WHEN takes the other side."""
    found, waiting = [], [(node, met)]
    while waiting:
        node, met = waiting.pop()
        if tree.kind[node] == LEAF:
            found.append(Line(f"WHEN {chained(met, 'AND')} THEN {_value(steps, tree, node)}"))
        else:
            tested, other = _sides(tree, node)
            waiting += [(other, met), (tested, [*met, tests.of(tree, tested)[0]])]
    return found


def _case(steps: Steps, tests: Tests, tree: Tree, node: int, depth: int) -> Lines:
    """The WHENs and the ELSE of a test. The tests under its ELSE join the same CASE."""
    found: Lines = []
    while tree.kind[node] != LEAF:
        tested, node = _sides(tree, node)
        test, remark = tests.of(tree, tested)
        when = f"WHEN {test} THEN"
        if tree.kind[tested] == LEAF:
            found.append(Line(f"{when} {_value(steps, tree, tested)}", remark))
        elif depth < steps.dialect.nesting:
            found += [
                Line(f"{when} CASE", remark),
                *indented(_case(steps, tests, tree, tested, depth + 1)),
                Line("END"),
            ]
        else:
            found += _flat(steps, tests, tree, tested, [test])
    return [*found, Line(f"ELSE {_value(steps, tree, node)}")]


def _written(steps: Steps, tests: Tests, tree: Tree, number: int) -> Lines:
    remark = f"tree {number}" if len(steps.model.members) > 1 else ""
    if tree.kind[0] == LEAF:
        return [Line(_value(steps, tree, 0), remark)]
    return [Line("CASE", remark), *indented(_case(steps, tests, tree, 0, 1)), Line("END")]


def sum_answer(steps: Steps) -> Answer:
    outputs = len(steps.model.combination.base)
    names = ["c45_sum"] if outputs == 1 else class_columns(steps, "c45_sum")
    terms: list[list[Lines]] = [[] for _ in names]
    farthest, tests = [0.0] * outputs, Tests(steps)
    for number, tree in enumerate(steps.model.trees, 1):
        terms[tree.amounts.output].append(_written(steps, tests, tree, number))
        farthest[tree.amounts.output] += float(abs(tree.amounts.values).max())
    items = {name: stacked(own or [lines(ZERO)], "+") for name, own in zip(names, terms, strict=True)}
    comment = "Each tree gives the value of a row's leaf. An unknown value meets no WHEN."
    return linked(steps, steps.add("c45_trees", comment, items), max(farthest))
