"""Count tables by subtraction. A large node keeps its tables, and its largest child, the *heir*, takes them.

The heir's tables are its parent's less the cases of the other branches, which are often few. That is exact
only while every case weighs 1. A *slot* is int32 [cells], and holds all the panels one after another.
"""

from c45_kernels.compiler import inner
from c45_kernels.layout import NONE, Array, Data, int32, int64, uint32
from c45_kernels.tree.counting import mark_occupied

SLOTS = 8  # a child that comes before an heir needs the next slot, and has at most half of the cases
_LEAST_HEIR = 0.6  # of the cases; the others are counted twice, once to subtract them


@inner
def heir_among(branches: Array, cases: int) -> int:
    """The branch that takes the tables over, or NONE."""
    heir = int64(NONE)
    for b in range(1, len(branches)):
        if branches[b].count >= _LEAST_HEIR * cases and not branches[0].count:
            heir = b
    return heir


@inner
def keep_panel(table: Array, low: int, high: int, panel: Array) -> None:
    for cell in range(uint32(low), uint32(high)):
        panel[cell] = int32(table[cell])


@inner
def restore_panel(panel: Array, low: int, high: int, table: Array, occupied: Array) -> None:
    """Leave `table` and `occupied` as `count_panel` would."""
    for cell in range(uint32(low), uint32(high)):
        table[cell] = panel[cell]
    mark_occupied(table, low, high, occupied)


@inner
def subtract_cases(data: Data, first: int, last: int, rows: Array, slot: Array) -> None:
    """Take `rows` out of the tables of the counted attributes `first` to `last`."""
    attributes, cells = data.attributes, data.cells
    while first < last:
        end = first + 1
        while end < last and attributes[end].first_cell:
            end += 1
        panel = slot[attributes[first].panel :]
        for row in rows:
            for j in range(uint32(first), uint32(end)):
                panel[cells[row, j]] -= 1
        first = end
