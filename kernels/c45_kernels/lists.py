"""Handing a node's sorted lists down to its children, so that nothing is sorted twice."""

import numpy as np

from c45_kernels.buffers import Division, Scratch
from c45_kernels.compiler import inner
from c45_kernels.layout import NONE, Array


@inner
def divide_list(
    entries: Array, start: int, end: int, division: Division, first: int, last: int, scratch: Scratch
) -> None:
    """Write the lists of branches `first` to `last`, from `entries[start:end]`, at each branch's target.

    A child numbers its own cases from 0: those with a known value, then those that were spread.
    """
    branches, position = division.branches, division.position
    source, parent = entries[start:end], scratch.spare[: end - start]
    for i in range(len(parent)):
        parent[i] = source[i]

    if first == 1 and last == 3 and branches[1].count + branches[2].count == len(parent):
        # Two children side by side, by far the commonest case. Bit 0 and bit 1 of `new_value` say
        # whether the value has changed since the last entry that went left and right.
        lefts = np.uint32(branches[1].count)
        left, right, new_value = 0, np.int64(lefts), 0
        for entry in parent:
            place = position[entry >> 1]
            side = np.int64(place >= lefts)
            new_value |= (entry & 1) * 3
            source[np.uint64(left + ((right - left) & -side))] = ((place - (lefts & -side)) << 1) | (
                (new_value >> side) & 1
            )
            new_value &= 2 - side
            left += 1 - side
            right += side
        return

    cursors = scratch.cursors  # for each branch: where its next entry goes, and its last value
    for b in range(first, last):
        cursors[b, 0], cursors[b, 1] = branches[b].target, 0
    value = 0
    for entry in parent:
        value += entry & 1
        own = np.int64(division.branch_of_case[entry >> 1])
        case = position[entry >> 1] - branches[own].start
        for b in range(max(own, first), min(own + 1, last) if own else last):
            if cursors[b, 0] != NONE:
                entries[cursors[b, 0]] = (case + (0 if own else branches[b].count)) << 1 | (
                    value != cursors[b, 1]
                )
                cursors[b, 0] += 1
                cursors[b, 1] = value
