"""A lowered table laid out for the kernels. It never changes, so any number of trees can read it at once."""

from dataclasses import dataclass, fields

import numpy as np

from c45_kernels.data.encoding import fill_cells, list_cases
from c45_kernels.layout import ATTRIBUTE, Array, Data
from c45_kernels.tree.buffers import Cases
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.lowering import Table, lower
from c45_polars.team import Team

_CELLS_IN_A_WORD = 64  # of the bitset that marks a panel's occupied cells
# A counting sort visits every value of the column. With more than these, the cases are compared instead.
_VALUES_PER_ROW, _FEW_VALUES = 2, 10_000


@dataclass(frozen=True)
class Tuning:
    """Where the engine changes method. None of these changes a tree."""

    panel_cells: int = 2**15  # count tables that are filled together; at most 2^16
    rows_per_value: int = 8  # a number with fewer rows for each distinct value is listed, not counted
    counts_per_cell: int = 4  # at a node with fewer, keeping its tables costs more than subtraction saves
    shares: int = 64  # a node with more than this fraction of the cases is worked on by all threads
    least_shared: int = 250_000  # cases times attributes
    least_pruned_apart: int = 15_000  # cases
    dense_classes: int = 16  # with more, a large tree's class weights are not kept in a full table
    dense_counts: int = 2**22  # nodes times classes, from which a tree is that large
    step: int = 5_000_000  # cases times attributes that a kernel sees before it pauses


TUNING = Tuning()


def _write_list(codes: Array, values: int, rows: Array, entries: Array) -> None:
    if values <= _VALUES_PER_ROW * len(rows) + _FEW_VALUES:
        list_cases(codes, rows, np.zeros(values + 2, np.uint32), entries)
        return
    keys = codes.take(rows).astype(np.int64) << 32 | np.arange(0, 2 * len(rows), 2)
    keys.sort()
    in_order, entries[:] = keys >> 32, keys  # an entry is a key's lower half
    entries[0] |= in_order[0] > 0
    entries[1:] |= in_order[1:] != in_order[:-1]


class SortedLists:
    """Gives each tree lists of its own, which it will rearrange as it grows.

    Lowering has already sorted the numbers with many values. Those lists are copied for each tree, unless
    there is to be `one_tree`: that gets the originals, and any later one sorts its lists again.
    """

    def __init__(self, table: Table, presorted: Array | None = None, one_tree: bool = False) -> None:
        self._table, self._one_tree = table, one_tree
        self._presorted = [] if presorted is None else [presorted]

    def _originals(self) -> Array | None:
        try:
            return self._presorted.pop() if self._one_tree else self._presorted[0]
        except IndexError:
            return None

    def of(self, rows: Array, columns: Array, team: Team) -> Array:
        """uint32 [all columns, rows], filled in for these columns. `rows` are in order."""
        table, originals = self._table, self._originals()
        if len(rows) < len(table.labels):
            originals = None
        if originals is not None and self._one_tree:
            lists = originals
        else:
            lists = np.empty((len(table.codes), len(rows)), np.uint32)

        def fill(column: int) -> None:
            ranked = table.ranks[column]
            if originals is None or ranked is None or not ranked.listed:
                _write_list(table.codes[column], table.value_counts[column], rows, lists[column])
            elif lists is not originals:
                lists[column] = originals[column]

        team.map(fill, columns)
        return lists


@dataclass(frozen=True, eq=False)
class PreparedTable(Table):
    """An attribute with few values is *counted* into a table at each node. The others are *listed*."""

    data: Data
    lists: SortedLists
    listed: Array  # columns
    panel_cells: int  # that its largest panel takes
    counted_cells: int  # that all its panels take
    most_branches: int
    tuning: Tuning

    @property
    def class_count(self) -> int:
        return len(self.classes)

    def all_cases(self) -> Cases:
        return Cases(np.arange(len(self.labels), dtype=np.uint32), self.weights)

    def with_only(self, columns: Array, team: Team) -> "PreparedTable":
        """A table whose trees test only these columns. It shares the codes and lists."""
        return prepare(self, team, self.lists, columns)


def _panels(sizes: list[int], most_cells: int) -> tuple[list[int], int]:
    """Pack count tables into panels. Returns where each starts within its own, and the longest panel."""
    starts, end, longest = [], 0, 1
    for size in sizes:
        starts.append(end if end + size <= most_cells else 0)
        end = starts[-1] + size
        longest = max(longest, end)
    return starts, longest + -longest % _CELLS_IN_A_WORD


def prepare(
    table: Table, team: Team, lists: SortedLists | None = None, columns: Array | None = None
) -> PreparedTable:
    rows, values = len(table.labels), table.value_counts
    columns = np.arange(len(values)) if columns is None else columns
    is_cut = np.array([attribute.is_cut for attribute in table.attributes])
    class_bits = (len(table.classes) - 1).bit_length()
    table_sizes = (values + 1) << class_bits
    few_values = ~is_cut | (values * TUNING.rows_per_value <= rows)
    countable = (few_values & (table_sizes <= TUNING.panel_cells))[columns]
    counted, listed = columns[countable], columns[~countable]

    order, attributes = np.concatenate([counted, listed]), np.zeros(len(columns), ATTRIBUTE)
    attributes["column"], attributes["values"], attributes["ordered"] = order, values[order], is_cut[order]
    attributes["in_table_order"] = order.argsort()
    attributes["first_cell"][: len(counted)], panel_cells = _panels(
        table_sizes[counted].tolist(), TUNING.panel_cells
    )
    table_starts = np.cumsum(table_sizes[counted]) - table_sizes[counted]
    attributes["panel"][: len(counted)] = table_starts - attributes["first_cell"][: len(counted)]
    cells, strip = np.empty((rows, len(counted)), np.uint16), -(-rows // team.size)

    def fill(start: int) -> None:
        fill_cells(table.codes, table.labels, attributes, class_bits, cells[start : start + strip], start)

    team.map(fill, range(0, rows, strip))
    return PreparedTable(
        **{own.name: getattr(table, own.name) for own in fields(Table)},
        data=Data(table.codes, table.labels, attributes, cells, class_bits),
        lists=lists or SortedLists(table),
        listed=listed,
        panel_cells=panel_cells,
        counted_cells=int(table_sizes[counted].sum()),
        most_branches=int(values[~is_cut].max(initial=0)) + 4,  # a cut has four, with both kinds of unknown
        tuning=TUNING,
    )


def prepared_from(examples: ClassExamples, team: Team, *, one_tree: bool) -> PreparedTable:
    table, presorted = lower(examples, team)
    return prepare(table, team, SortedLists(table, presorted, one_tree))
