"""Applying a model that still speaks in codes to the training cases."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

import numpy as np
from scipy import sparse

from c45_kernels.layout import Array
from c45_kernels.model.tree_routing import count_visits
from c45_polars.learn.prepared import PreparedTable
from c45_polars.model.model import TreeOrRules
from c45_polars.model.predictor import adder_for
from c45_polars.model.visitors import visitor_for
from c45_polars.model.weights import Amounts, ClassWeights, Shares
from c45_polars.team import Team

Result = TypeVar("Result")
_BLOCK_CELLS = 2**18
_LEAST_BLOCK = 1024


def apply_in_blocks(
    table: PreparedTable,
    member: TreeOrRules,
    rows: Array,
    team: Team,
    use: Callable[[slice, Iterator[Array]], Result],
    hidden: Collection[int] = (),
    unknown: float = np.nan,
) -> list[Result]:
    """`use(block, visits)` for each block of `rows`. The `hidden` attributes count as unknown."""
    tested, codes = sorted(member.tests()), table.codes
    visitor = visitor_for(member, dict.fromkeys(tested, lambda cuts: cuts.astype(np.float64)))
    size = max(_LEAST_BLOCK, _BLOCK_CELLS // (len(tested) + table.class_count))

    def apply(start: int) -> Result:
        own = rows[start : start + size].astype(np.intp)
        consecutive = own[-1] - own[0] == len(own) - 1
        values = np.empty((max(1, len(tested)), len(own)))
        for place, attribute in enumerate(tested):
            if attribute in hidden:
                values[place] = 0
            elif consecutive:
                values[place] = codes[attribute, own[0] : own[-1] + 1]
            else:
                values[place] = codes[attribute].take(own)
        values[values == 0] = unknown
        return use(slice(start, start + len(own)), visitor(values))

    return team.map(apply, range(0, len(rows), size))


def training_probabilities(
    table: PreparedTable, member: TreeOrRules, rows: Array, team: Team, hidden: Collection[int] = ()
) -> Array:
    """The class probabilities of these training rows."""
    add, result = adder_for(member.outputs), np.zeros((len(rows), table.class_count))

    def fill(block: slice, visits: Iterator[Array]) -> None:
        for found in visits:
            add(found, result[block])

    apply_in_blocks(table, member, rows, team, fill, hidden)
    return result


class Visits:
    """Which nodes or rules answer for some cases, and with what share of the answer."""

    def __init__(self, table: PreparedTable, member: TreeOrRules, rows: Array, team: Team) -> None:
        def kept(block: slice, visits: Iterator[Array]) -> list[tuple[slice, Array]]:
            return [(block, found.copy()) for found in visits]

        self._blocks = [part for parts in apply_in_blocks(table, member, rows, team, kept) for part in parts]
        self._labels, self._shape = table.labels[rows], member.counts.shape

    def class_weights(self, weights: Array, shared: bool = True) -> Array:
        """[nodes, classes]: the cases at each. Unless `shared`, a case counts in full at all its nodes."""
        counts, weights = (
            np.zeros(self._shape),
            np.array(weights),
        )  # a copy is of the one type that is compiled
        for block, found in self._blocks:
            count_visits(found, self._labels[block], weights[block], shared, counts)
        return counts

    def passing_weights(self, weights: Array, parent: Array, classes: int) -> ClassWeights:
        """The cases that pass through each node of a tree, without a table of all its nodes and classes."""
        cases = np.concatenate([block.start + found["row"] for block, found in self._blocks])
        visits, nodes = np.concatenate([found for _, found in self._blocks]), len(parent)
        entries = visits["weight"] * weights[cases], (visits["node"], self._labels[cases])
        counts = sparse.csr_array(entries, (nodes, classes))
        above = sparse.csr_array((np.ones(nodes - 1), (parent[1:], np.arange(1, nodes))), (nodes, nodes))
        while above.nnz:  # it leads 1 level up, then 2, 4 and so on
            counts, above = counts + above @ counts, above @ above
        return ClassWeights.from_sparse(counts)

    def probabilities(self, outputs: Shares | Amounts) -> Array:
        """[cases, classes], if the nodes give these outputs."""
        add, result = adder_for(outputs), np.zeros((len(self._labels), self._shape[1]))
        for block, found in self._blocks:
            add(found, result[block])
        return result
