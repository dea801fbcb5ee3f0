"""Turning a column of 64-bit keys into codes."""

from c45_kernels.compiler import kernel
from c45_kernels.instructions import distance, multiply_add, pick, prefetch
from c45_kernels.layout import NONE, SCATTER, Array, int32, int64, uint32, uint64
from c45_kernels.radix import sort_by_digit

SORTED_BITS = 8  # in one pass; with more, the places being written would leave the cache

_KEY, _CODE, _REST = 0, 1, 2  # the columns of a hash table; only a view has a rest of its key
_HASH_SHIFT = 40  # a slot comes from a product's top bits, which are the best mixed
_LONGEST_INLINE = 12  # bytes of text that an Arrow view holds itself
_LENGTH_MASK = 2**32 - 1
_WHOLE_LIMIT = 2**30  # larger numbers are left to the other methods
_AHEAD = 24  # rows; time enough to fetch one from memory
_STRIP = 256  # rows whose cells stay in the cache together


@kernel
def number_distinct(keys: Array, known: Array, slots: Array, first_rows: Array, codes: Array) -> int:
    """Number the distinct keys from 1 as they appear. Returns their count, or NONE if too many.

    `known` is a mask, or empty if all are known. `slots` is a zeroed int64 [2^k, 2] hash table, larger
    than `first_rows`, which receives the row where each key appears first. Writes `codes`.
    """
    count = 0
    last_slot = len(slots) - 1
    for row in range(len(keys)):
        if len(known) and not known[row]:
            codes[row] = 0
            continue
        key = keys[row]
        folded = key ^ (key >> 32)  # floats differ mostly in their upper half
        slot = int64(multiply_add(folded, SCATTER, 0) >> uint64(_HASH_SHIFT)) & last_slot
        while slots[slot, _KEY] != key and slots[slot, _CODE]:
            slot = (slot + 1) & last_slot
        if not slots[slot, _CODE]:
            if count == len(first_rows):
                return NONE
            first_rows[count] = row
            count += 1
            slots[slot, _KEY] = key
            slots[slot, _CODE] = count
        codes[row] = slots[slot, _CODE]
    return count


@kernel
def rank_whole_numbers(values: Array, known: Array, ranks: Array, levels: Array, codes: Array) -> int:
    """Rank float64 `values` without a sort, if they are whole and span less than `ranks`; else return NONE.

    Writes `codes`, and the distinct values in order to `levels`. Returns their count. `ranks` is scratch.
    """
    low, high, whole = _WHOLE_LIMIT, -_WHOLE_LIMIT, True
    for row in range(len(values)):
        if len(known) == 0 or known[row]:
            number = int32(values[row] if abs(values[row]) < _WHOLE_LIMIT else 0.0)
            low, high, codes[row] = min(low, number), max(high, number), number
            whole &= number == values[row]
    if not whole or not 0 <= high - low < len(ranks) - 1:
        return NONE
    for place in range(high - low + 2):
        ranks[place] = 0
    for row in range(len(values)):
        codes[row] = codes[row] - low + 1 if len(known) == 0 or known[row] else 0
    for row in range(len(values)):
        ranks[uint32(codes[row])] = 1
    count = ranks[0] = 0
    for place in range(1, high - low + 2):
        if ranks[place]:
            levels[count] = low + place - 1
            count += 1
            ranks[place] = count
    if count <= high - low:  # with no gaps, the codes are the ranks already
        for row in range(len(values)):
            codes[row] = ranks[uint32(codes[row])]
    return count


@kernel
def number_views(
    words: Array, buffers: int, known: Array, slots: Array, first_rows: Array, count: int, codes: Array
) -> int:
    """As `number_distinct`, for one chunk of Arrow views, after `count` others have been found.

    A view is two int64 `words`. It starts with its text's length, and then holds the text or, for a long one,
    which of the chunk's buffers does. `buffers` is how many the earlier chunks have. `slots` has 4 columns.
    """
    last_slot = len(slots) - 1
    for row in range(len(codes)):
        if len(known) and not known[row]:
            codes[row] = 0
            continue
        first, second = words[2 * row], words[2 * row + 1]
        second += pick(first & _LENGTH_MASK > _LONGEST_INLINE, buffers, int64(0))
        mixed = multiply_add(first ^ (first >> 32), SCATTER, second ^ (second >> 32))
        slot = uint64(int64(multiply_add(mixed, SCATTER, 0) >> uint64(_HASH_SHIFT)) & last_slot)
        while ((slots[slot, _KEY] ^ first) | (slots[slot, _REST] ^ second)) and slots[slot, _CODE]:
            slot = uint64(int64(slot + uint64(1)) & last_slot)
        if not slots[slot, _CODE]:
            if count == len(first_rows):
                return NONE
            first_rows[count] = row
            count += 1
            slots[slot, _KEY], slots[slot, _REST], slots[slot, _CODE] = first, second, count
        codes[row] = slots[slot, _CODE]
    return count


@kernel
def renumber(codes: Array, new_codes: Array) -> None:
    """Replace each code by `new_codes[code]`."""
    for row in range(len(codes)):
        codes[row] = new_codes[uint32(codes[row])]


@kernel
def pack_keys(keys: Array, known: Array, row_bits: int, packed: Array) -> tuple[int, bool]:
    """Write each known key's leading bits and its row as one uint64, so that a plain sort orders rows.

    Returns how many were written, and whether the leading bits are all that tells the keys apart.
    """
    low, high, differing = 2**63 - 1, -(2**63), 0
    for row in range(len(keys)):
        if len(known) == 0 or known[row]:
            low = min(low, keys[row])
            high = max(high, keys[row])
            differing |= keys[row]
    dropped = uint64(0)
    while (distance(low, high) >> dropped) >> uint64(64 - row_bits):
        dropped += uint64(1)
    count = 0
    for row in range(len(keys)):
        packed[uint64(count)] = (distance(low, keys[row]) >> dropped << uint64(row_bits)) | uint64(row)
        count += len(known) == 0 or known[row]
    return count, bool(uint64(differing) >> dropped << dropped == uint64(differing))


@kernel
def sort_packed(packed: Array, row_bits: int, buckets: Array, spare: Array) -> bool:
    """Sort the result of `pack_keys`, viewed as int64. Returns whether it has ended up in `spare`.

    NumPy's sort takes several times as long on some processors. `buckets` is uint32 [2^SORTED_BITS].
    """
    used = int64(0)
    for i in range(len(packed)):
        used |= packed[i]
    in_spare = False
    for shift in range(row_bits, 64, SORTED_BITS):
        if (used >> shift) & (len(buckets) - 1):  # else this digit is 0 in every key
            sort_by_digit(packed, int64(0), shift, buckets, spare)
            packed, spare, in_spare = spare, packed, not in_spare
    return in_spare


@kernel
def rank_sorted(keys: Array, key_shift: int, rows: Array, row_mask: int, codes: Array, entries: Array) -> int:
    """From sorted uint64 `keys` and their `rows`, write the codes and the list. Returns the top code."""
    code = 0
    for i in range(len(keys)):
        first = i == 0 or (keys[i] ^ keys[i - 1]) >> uint64(key_shift) != 0
        code += first
        prefetch(codes, int64(rows[min(i + _AHEAD, len(rows) - 1)] & uint64(row_mask)))
        row = uint32(rows[i] & uint64(row_mask))
        codes[row] = code
        entries[i] = (row << 1) | first
    return code


@kernel
def list_cases(codes: Array, rows: Array, starts: Array, entries: Array) -> None:
    """Write the list of the cases `rows` by a counting sort. `starts` is zeroed: top code + 2."""
    for row in rows:
        starts[codes[row] + 1] += 1
    for code in range(1, len(starts)):
        starts[code] += starts[code - 1]
    for case in range(len(rows)):
        code = uint32(codes[rows[case]])
        entries[starts[code]] = case << 1
        starts[code] += 1
    for code in range(len(starts) - 1):  # each start has moved on to the next code's
        if starts[code] < len(rows):
            entries[starts[code]] |= 1


@kernel
def fill_cells(
    codes: Array, labels: Array, attributes: Array, class_bits: int, cells: Array, start: int
) -> None:
    """Write `cells`, the rows from `start` on of `Data.cells`."""
    for low in range(0, len(cells), _STRIP):
        strip = cells[low : low + _STRIP]
        classes = labels[start + low :]
        for j in range(cells.shape[1]):
            column = codes[attributes[j].column][start + low :]
            first = attributes[j].first_cell
            for i in range(len(strip)):
                strip[i, j] = first + (column[i] << class_bits) + classes[i]
