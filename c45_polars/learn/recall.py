"""Sending training cases through a model that still speaks in codes."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from c45_kernels.buffers import Cases
from c45_kernels.layout import Array
from c45_kernels.routing import add_shares
from c45_polars.learn.engine import Engine
from c45_polars.model.model import Member
from c45_polars.model.tree import Tree

Result = TypeVar("Result")
_BLOCK_CELLS = 2**18


def recall(
    engine: Engine,
    member: Member,
    rows: Array,
    use: Callable[[Array, Iterator[Array]], Result],
    hidden: Iterable[int] = (),
    unknown: float = np.nan,
) -> list[Result]:
    """`use(rows, visits)` for each block of `rows`. The `hidden` attributes count as unknown."""
    tested, codes = sorted(member.tests()), engine.table.codes
    visitor = member.visitor(dict.fromkeys(tested, lambda cuts: cuts.astype(np.float64)))
    size = max(1024, _BLOCK_CELLS // (len(tested) + engine.class_count))

    def block(start: int) -> Result:
        own = rows[start : start + size].astype(np.intp)
        consecutive = own[-1] - own[0] == len(own) - 1
        values = np.empty((max(1, len(tested)), len(own)))
        for place, attribute in enumerate(tested):
            values[place] = (
                0
                if attribute in hidden
                else codes[attribute, own[0] : own[-1] + 1]
                if consecutive
                else codes[attribute].take(own)
            )
        values[values == 0] = unknown
        return use(own, visitor(values))

    return engine.team.map(block, range(0, len(rows), size))


def recalled_shares(engine: Engine, member: Member, rows: Array, hidden: Iterable[int] = ()) -> Array:
    """The class probabilities of these training rows."""

    def summed(own: Array, visits: Iterator[Array]) -> Array:
        result = np.zeros((len(own), engine.class_count))
        for found in visits:
            add_shares(found, member.shares, 1.0, result)
        return result

    return np.concatenate(recall(engine, member, rows, summed, hidden))


def reached(engine: Engine, member: Member, cases: Cases) -> Array:
    """The class weights of the cases that stop at each node, or meet each rule."""
    weights, counts = np.zeros(len(engine.table.labels)), np.zeros_like(member.counts)
    weights[cases.rows] = cases.weights

    def listed(rows: Array, visits: Iterator[Array]) -> list[tuple[Array, Array]]:
        return [(found.copy(), rows[found["row"]]) for found in visits]

    for block in recall(engine, member, cases.rows, listed):
        for found, rows in block:
            shares = found["weight"] if isinstance(member, Tree) else 1.0
            np.add.at(counts, (found["node"], engine.table.labels[rows]), weights[rows] * shares)
    return counts
