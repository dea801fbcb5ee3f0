"""Sums of many small trees. Each tree's tests are replayed over a strip of rows, 64 at a time."""

from typing import NamedTuple

from c45_kernels.compiler import inner, kernel
from c45_kernels.gradient.binning import write_ranks
from c45_kernels.layout import NONE, Array, record, uint32
from c45_kernels.vectors import WORD, add_to_rows, equal_rows, rows_among, rows_between

MOST_LEAVES = 256  # so that a row's slot fits in a byte
STRIP = 1024  # rows

# A column of bytes, which tells apart all that some of an attribute's tests do.
BYTES = record(
    source="i8",  # its row in `values`
    start="i8",  # its part of `edges`, or of `bin_of_code`
    stop="i8",
    is_cut="?",
)
# The rows in `slot` that fail the test move to `new_slot`.
TEST = record(column="i4", slot="u1", new_slot="u1", low="u1", high="u1", members="i4")
TREE = record(first_test="i8", tests="i8", output="i8")  # a tree has one more slot than tests


class Script(NamedTuple):
    columns: Array  # BYTES
    edges: Array  # float64
    bin_of_code: Array  # uint8
    tests: Array  # TEST
    sets: Array  # uint8 [., SET_BYTES]: for the tests whose `members` is not NONE
    trees: Array  # TREE
    values: Array  # float64: of each tree's slots in turn


@inner
def _write_bytes(script: Script, values: Array, start: int, stop: int, ranks: Array, bins: Array) -> None:
    for index in range(len(script.columns)):
        column, target = script.columns[index], bins[index]
        own = values[column.source][start:stop]
        if column.is_cut:
            write_ranks(
                own, script.edges[column.start : column.stop], ranks[STRIP : STRIP + 2 + len(own) // 4], ranks
            )
            for row in range(len(own)):
                target[row] = ranks[row]
        else:
            bin_of_code = script.bin_of_code[column.start : column.stop]
            for row in range(len(own)):
                target[row] = bin_of_code[uint32(own[row] if own[row] > 0 else 0.0)]


@inner
def _replay(tests: Array, sets: Array, bins: Array, rows: int, slots: Array) -> None:
    for row in range(rows):
        slots[row] = 0
    for test in tests:
        own, slot, further, low, high = (
            bins[test.column],
            test.slot,
            test.new_slot - test.slot,
            test.low,
            test.high,
        )
        if test.members == NONE:
            for at in range(0, rows, WORD):
                add_to_rows(
                    slots, at, equal_rows(slots, at, slot) & ~rows_between(own, at, low, high), further
                )
        else:
            members = sets[test.members]
            for at in range(0, rows, WORD):
                add_to_rows(slots, at, equal_rows(slots, at, slot) & ~rows_among(own, at, members), further)


@kernel
def add_trees(script: Script, values: Array, ranks: Array, bins: Array, slots: Array, sums: Array) -> None:
    """From float64 `values` [attributes, rows], add to `sums` [outputs, rows].

    The scratch is `ranks` (int32 [2 * STRIP]), `bins` (uint8 [columns, STRIP]) and `slots` (uint8 [STRIP]).
    """
    for start in range(0, values.shape[1], STRIP):
        stop = min(start + STRIP, values.shape[1])
        _write_bytes(script, values, start, stop, ranks, bins)
        for index in range(len(script.trees)):
            tree = script.trees[index]
            _replay(
                script.tests[tree.first_test : tree.first_test + tree.tests],
                script.sets,
                bins,
                stop - start,
                slots,
            )
            own, amounts = sums[tree.output][start:stop], script.values[tree.first_test + index :]
            for row in range(len(own)):
                own[row] += amounts[slots[row]]
