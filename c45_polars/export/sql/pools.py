"""Very many categories, as the numbers of the pools that a model's trees tell apart.

Each test would otherwise list thousands of them, and an engine would take minutes to plan the query.
"""

from collections import defaultdict

import numpy as np

from c45_kernels.layout import GROUPS, Array
from c45_polars.export.sql.layout import enclosed, filled, indented, lines
from c45_polars.export.sql.steps import Items, Steps
from c45_polars.model.condition import Op
from c45_polars.model.regions import narrowed
from c45_polars.model.tree import Tree

_MOST_LISTED = 255  # categories of a column whose tests name them


def _pools(listed: list[Array], categories: int) -> Array:
    """For each code, a number that it shares with those that are in just the same lists."""
    pool_of_code = np.zeros(categories + 1, np.int64)
    for codes in listed:
        pool_of_code *= 2
        pool_of_code[codes] += 1
        pool_of_code = np.unique(pool_of_code, return_inverse=True)[1]
    return pool_of_code


class Tests:
    """The branches of numeric trees, as conditions. Making it adds a step for any pools."""

    def __init__(self, steps: Steps) -> None:
        self._steps, listed = steps, defaultdict(list)
        for tree in steps.model.trees:
            for node in np.flatnonzero(tree.kind == GROUPS).tolist():
                if steps.model.attributes[tree.attribute[node]].category_count > _MOST_LISTED:
                    listed[int(tree.attribute[node]), tree.amounts.output].append(tree.groups_at(node)[:, 0])
        self._pools: dict[tuple[int, int], tuple[str, Array]] = {}
        items: Items = {}
        for (attribute, output), own in listed.items():
            column, name = steps.columns[attribute], f"c45_pool{len(items) + 1}"
            pool_of_code, whens = _pools(own, column.attribute.category_count), []
            if len(own) * pool_of_code.max() > sum(map(len, own)) - len(
                pool_of_code
            ):  # it would be no shorter
                continue
            for pool in range(1, pool_of_code.max() + 1):
                forms = [
                    form
                    for code in np.flatnonzero(pool_of_code == pool).tolist()
                    for form in column.categories[code]
                ]
                whens += enclosed(f"WHEN {column.name} IN (", filled(forms), f") THEN {pool}")
            items[name] = [
                *lines("CASE"),
                *indented([*whens, *lines(f"WHEN {column.name} IS NOT NULL THEN 0")]),
                *lines("END"),
            ]
            self._pools[attribute, output] = name, pool_of_code
        if items:
            steps.add("c45_pools", "Categories that the trees treat alike share a number.", items)

    def of(self, tree: Tree, node: int) -> tuple[str, str]:
        """What leads from its parent to a node that only known values reach, and a remark on that."""
        condition = tree.condition(node)
        if not condition.codes or (key := (condition.attribute, tree.amounts.output)) not in self._pools:
            region = narrowed({}, condition)
            return self._steps.holds(region), self._steps.remark(region)
        name, pool_of_code = self._pools[key]
        pools, is_in = np.unique(pool_of_code[list(condition.codes)]), condition.op == Op.IN
        return f"{name} {'IN' if is_in else 'NOT IN'} ({', '.join(map(str, pools))})", ""
