"""Class weights of a node, and count tables for attributes with few values."""

from c45_kernels.compiler import inner
from c45_kernels.instructions import lowest_bit, prefetch, without_lowest_bit
from c45_kernels.layout import Array, int64, uint32, uint64
from c45_kernels.tree.buffers import Scratch, Tally
from c45_kernels.vectors import WORD, equal_rows

_AHEAD = 12  # cases; time enough to fetch a row from memory
_TOUCH_COST = 4  # noting a cell as it is touched costs about as much as looking through this many


@inner
def total(weights: Array) -> float:
    a = b = c = d = 0.0  # four sums, so that no addition waits for the last
    fours = uint32(len(weights) // 4 * 4)
    for i in range(uint32(0), fours, uint32(4)):
        a, b, c, d = a + weights[i], b + weights[i + 1], c + weights[i + 2], d + weights[i + 3]
    for i in range(fours, uint32(len(weights))):
        a += weights[i]
    return (a + b) + (c + d)


@inner
def add_classes(labels: Array, rows: Array, weights: Array, classes: Array, counts: Array) -> None:
    """Write the cases' classes to `classes`, and add their weights to `counts`."""
    for i in range(len(rows)):
        classes[i] = labels[rows[i]]
    if len(counts) == 2:  # the usual case, whose sums stay in registers
        first = second = 0.0
        for i in range(len(rows)):
            first += weights[i] * (1 - classes[i])
            second += weights[i] * classes[i]
        counts[0] += first
        counts[1] += second
    else:
        for i in range(len(rows)):
            counts[classes[i]] += weights[i]


@inner
def tally_classes(labels: Array, rows: Array, weights: Array, tally: Tally) -> float:
    """Fill `tally` with the classes of a node's cases. Returns the heaviest class's weight."""
    totals, local, classes, summary = tally.totals, tally.local, tally.classes, tally.summary[0]
    for c in range(len(totals)):
        totals[c] = 0.0
    add_classes(labels, rows, weights, classes, totals)
    unit_weights = True
    for i in range(len(rows)):
        unit_weights &= weights[i] == 1.0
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
    summary.classes, summary.weight, summary.unit_weights = present, weight, unit_weights
    return heaviest


@inner
def spell_out_classes(tally: Tally, counts: Array) -> None:
    """Write the node's class weights to `counts`, which has a place for the absent classes too."""
    following = tally.summary[0].classes
    for c in range(len(counts) - 1, -1, -1):
        own = int64(tally.local[c])
        counts[c] = tally.totals[own] if own < following else 0.0
        following = own


@inner
def mark_occupied(table: Array, low: int, high: int, occupied: Array) -> None:
    for word in range(low >> 6, (high + 63) >> 6):
        bits = uint64(0)
        for bit in range(64):
            bits |= uint64(table[uint64(word * 64 + bit)] > 0) << uint64(bit)
        occupied[word] = bits


@inner
def count_panel(
    cells: Array, first: int, last: int, low: int, high: int, rows: Array, weights: Array, scratch: Scratch
) -> None:
    """Add the cases to the tables of counted attributes `first` to `last`, in cells `low` to `high`."""
    table, occupied = scratch.table, scratch.occupied
    if _TOUCH_COST * len(rows) * (last - first) < high - low:  # few cases: note the cells as they are touched
        for i in range(len(rows)):
            row, weight = rows[i], weights[i]
            for j in range(uint32(first), uint32(last)):
                cell = cells[row, j]
                table[cell] += weight
                occupied[cell >> 6] |= uint64(1) << uint64(cell & 63)
        return
    fours = uint32(first + (last - first) // 4 * 4)
    for i in range(len(rows)):
        prefetch(cells, int64(rows[min(i + _AHEAD, len(rows) - 1)]) * cells.shape[1] + first)
        row, weight = rows[i], weights[i]
        for j in range(uint32(first), fours, uint32(4)):
            a, b, c, d = cells[row, j], cells[row, j + 1], cells[row, j + 2], cells[row, j + 3]
            table[a], table[b], table[c], table[d] = (
                table[a] + weight,
                table[b] + weight,
                table[c] + weight,
                table[d] + weight,
            )
        for j in range(fours, uint32(last)):
            table[cells[row, j]] += weight
    mark_occupied(table, low, high, occupied)


@inner
def count_table(
    cells: Array, index: int, low: int, high: int, rows: Array, weights: Array, scratch: Scratch
) -> None:
    """As `count_panel`, for the one attribute `index`."""
    table, occupied, column = scratch.table, scratch.occupied, uint32(index)
    own = scratch.owners
    for i in range(len(rows)):
        own[i] = cells[rows[i], column]
    for i in range(len(rows)):
        table[own[i]] += weights[i]
    if len(rows) < high - low:
        for i in range(len(rows)):
            occupied[own[i] >> 6] |= uint64(1) << uint64(own[i] & 63)
        return
    for cell in range(uint32(low), uint32(high)):
        occupied[cell >> 6] |= uint64(table[cell] > 0) << uint64(cell & 63)


@inner
def list_table(low: int, high: int, class_bits: int, local: Array, scratch: Scratch) -> int:
    """Empty the count table in cells `low` to `high` into a list. Returns the list's length.

    A cell stands for all the cases with one value and class, so every test can be scored from lists.
    """
    table, occupied = scratch.table, scratch.occupied
    count = uint64(0)
    previous = low >> class_bits
    words = (high + 63) >> 6
    for first in range(low >> 6, words, WORD):  # a small node leaves most words empty, so skip 64 at a time
        used = ~equal_rows(occupied, first, int64(0))
        if words - first < WORD:
            used &= (uint64(1) << uint64(words - first)) - uint64(1)
        while used:
            word = uint32(first + lowest_bit(used))
            used, bits = without_lowest_bit(used), occupied[word]
            if word == high >> 6:  # the rest of this word is the next table's
                bits &= (uint64(1) << uint64(high & 63)) - uint64(1)
            occupied[word] ^= bits
            while bits:
                cell = uint32(word * 64 + lowest_bit(bits))
                bits = without_lowest_bit(bits)
                value = cell >> class_bits
                scratch.entries[count] = (count << 1) | uint64(value != previous)
                scratch.classes[count] = local[uint32(cell - (value << class_bits))]
                scratch.weights[count] = table[cell]
                scratch.cells[count] = cell
                table[cell] = 0.0
                previous = value
                count += uint64(1)
    return int64(count)
