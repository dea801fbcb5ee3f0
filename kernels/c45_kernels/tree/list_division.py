"""Handing a node's sorted lists down to its children, so that nothing is sorted twice."""

from c45_kernels.compiler import inlined, inner
from c45_kernels.instructions import bit_count
from c45_kernels.layout import NONE, Array, int64, uint32, uint64
from c45_kernels.tree.buffers import Division, Scratch
from c45_kernels.tree.list_vectors import LANES, ORDERS, masks_of, move_entries

_ALL = 2**LANES - 1
_NEXT, _LAST_VALUE = 0, 1  # a branch's cursor: where its next entry goes, and the value of its last


@inlined
def _divide_in_two(entries: Array, left_count: int, spare: Array) -> None:
    """Rearrange a list whose cases are numbered by place into the lists of two children, side by side.

    Eight entries go at a time. A `first` mark that the other side takes must pass to this side's next entry.
    An addition does that, as its carry runs through the other side's bits.
    """
    first_right = 2 * left_count
    left = right = int64(0)
    new_left = new_right = int64(0)  # 1 if the value has changed since the last entry went there
    eights = len(entries) - len(entries) % LANES
    for start in range(0, eights, LANES):
        masks = masks_of(entries, start, first_right)
        lefts, rights, marks = masks & _ALL, ~masks & _ALL, masks >> LANES
        to_left, to_right = rights + (marks & rights) + new_left, lefts + (marks & lefts) + new_right
        move_entries(entries, start, rights, to_right | marks, first_right, ORDERS, spare, right)
        move_entries(entries, start, lefts, to_left | marks, int64(0), ORDERS, entries, left)
        new_left, new_right = to_left >> LANES, to_right >> LANES
        left += bit_count(uint64(lefts))
        right += bit_count(uint64(rights))
    for i in range(eights, len(entries)):  # each is written to both, which spares the processor a guess
        entry = int64(entries[i])
        goes_left = int64(entry < first_right)
        entries[uint64(left)] = entry | new_left
        spare[uint64(right)] = uint32((entry | new_right) - first_right)
        new_left, new_right = (entry | new_left) & (1 - goes_left), (entry | new_right) & goes_left
        left += goes_left
        right += 1 - goes_left
    rest = entries[left:]
    for i in range(len(rest)):
        rest[i] = spare[i]


@inner
def divide_list(
    entries: Array, start: int, end: int, division: Division, first: int, last: int, scratch: Scratch
) -> None:
    """Write the lists of branches `first` to `last`, from `entries[start:end]`, at each branch's target.

    A child numbers its own cases from 0: those with a known value, then those that were spread.
    """
    branches, position = division.branches, division.position
    parent, spare = entries[start:end], scratch.spare
    in_two = first == 1 and last == 3 and branches[1].count + branches[2].count == len(parent)
    placed = parent if in_two else spare  # otherwise the parent may need its list again
    for i in range(len(parent)):
        placed[i] = (position[parent[i] >> 1] << 1) | (parent[i] & 1)

    if in_two:  # by far the commonest case
        _divide_in_two(parent, branches[1].count, spare)
        return

    for i in range(len(parent)):
        scratch.owners[i] = division.branch_of_case[spare[i] >> 1]
    cursors = scratch.cursors
    for b in range(first, last):
        cursors[b, _NEXT], cursors[b, _LAST_VALUE] = branches[b].target, 0
    value = 0
    for i in range(len(parent)):
        value += spare[i] & 1
        own = int64(scratch.owners[i])
        case = (spare[i] >> 1) - branches[own].start
        # A case goes to its own branch, or if it is spread, to all of them.
        low, high = (max(own, first), min(own + 1, last)) if own else (first, last)
        for b in range(low, high):
            if cursors[b, _NEXT] != NONE:
                number = case if own else case + branches[b].count
                entries[cursors[b, _NEXT]] = (number << 1) | (value != cursors[b, _LAST_VALUE])
                cursors[b, _NEXT] += 1
                cursors[b, _LAST_VALUE] = value
