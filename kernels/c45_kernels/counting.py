"""Class weights of a node, and count tables for attributes with few values."""

import numpy as np

from c45_kernels.bits import lowest_bit
from c45_kernels.buffers import Scratch, Tally
from c45_kernels.compiler import inner
from c45_kernels.layout import Array


@inner
def tally_classes(labels: Array, rows: Array, weights: Array, tally: Tally) -> float:
    """Fill `tally` with the classes of a node's cases. Returns the heaviest class's weight."""
    totals, local, classes, summary = tally.totals, tally.local, tally.classes, tally.summary[0]
    for c in range(len(totals)):
        totals[c] = 0.0
    whole = True
    for i in range(len(rows)):
        label = labels[rows[i]]
        classes[i] = label
        totals[label] += weights[i]
        whole &= weights[i] == 1.0
    present = 0
    weight = heaviest = 0.0
    for c in range(len(totals)):
        local[c] = present
        if totals[c] > 0:
            weight += totals[c]
            heaviest = max(heaviest, totals[c])
            totals[present] = totals[c]
            present += 1
    if 1 < present < len(totals):
        for i in range(len(rows)):
            classes[i] = local[classes[i]]
    summary.classes, summary.weight, summary.whole = present, weight, whole
    return heaviest


@inner
def count_panel(
    cells: Array, first: int, last: int, low: int, high: int, rows: Array, weights: Array, scratch: Scratch
) -> None:
    """Add the cases to the tables of counted attributes `first` to `last`, which fill cells `low` to `high`."""
    table, occupied = scratch.table, scratch.occupied
    if 4 * len(rows) * (last - first) < high - low:  # few cases: note the cells as they are touched
        for i in range(len(rows)):
            weight = weights[i]
            for cell in cells[rows[i]][first:last]:
                table[cell] += weight
                occupied[cell >> 6] |= np.uint64(1) << np.uint64(cell & 63)
        return
    for i in range(len(rows)):
        weight = weights[i]
        for cell in cells[rows[i]][first:last]:
            table[cell] += weight
    for word in range(low >> 6, (high + 63) >> 6):
        bits = np.uint64(0)
        for bit in range(64):
            bits |= np.uint64(table[np.uint64(word * 64 + bit)] > 0) << np.uint64(bit)
        occupied[word] = bits


@inner
def list_table(low: int, high: int, class_bits: int, local: Array, scratch: Scratch) -> int:
    """Empty the count table in cells `low` to `high` into a list. Returns the list's length.

    A cell stands for all the cases with one value and class, so every test can be scored from lists.
    """
    table, occupied = scratch.table, scratch.occupied
    count = np.uint64(0)
    previous = low >> class_bits
    for word in range(np.uint32(low >> 6), np.uint32((high + 63) >> 6)):
        bits = occupied[word]
        if bits:
            occupied[word] = 0
        while bits:
            cell = np.uint32(word * 64 + lowest_bit(bits))
            bits &= bits - np.uint64(1)
            value = cell >> class_bits
            scratch.entries[count] = (count << 1) | np.uint64(value != previous)
            scratch.classes[count] = local[np.uint32(cell - (value << class_bits))]
            scratch.weights[count] = table[cell]
            scratch.cells[count] = cell
            table[cell] = 0.0
            previous = value
            count += np.uint64(1)
    return np.int64(count)  # type: ignore[return-value]
