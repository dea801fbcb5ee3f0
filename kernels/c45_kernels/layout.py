"""The records, constants and tolerances that the kernels share.

A *code* stands for a value: 0 is unknown, and 1, 2, ... are an attribute's values in order.
An *outcome* names a branch of a test. It is 0 for unknown, and otherwise depends on the kind of test.

A *list* holds a node's cases in the order of one attribute. Each uint32 entry is
`case << 1 | first`, where `first` marks the first entry of each known value. Cases whose value is
unknown come before all others and are not marked:

    value   ?  ?  3  3  5  8  8
    first   0  0  1  0  1  1  0
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of an array of records; kernels change it in place

# Casts. An unsigned index spares Numba's check for a negative one, which would slow a hot loop.
# Interpreted, narrow integers stay narrow and truth values do not add up, so sums start from `int64`.
# A constant argument is cast too, or Numba would compile the callee once more for that very value.
boolean: Callable[[Any], bool] = np.bool_  # type: ignore[assignment]
float32: Callable[[Any], Any] = np.float32
float64: Callable[[Any], Any] = np.float64
int32: Callable[[Any], int] = np.int32  # type: ignore[assignment]
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
uint32: Callable[[Any], int] = np.uint32  # type: ignore[assignment]
uint64: Callable[[Any], int] = np.uint64  # type: ignore[assignment]

TIE = 1e-9  # scores or weights this close are equal, so that the order of a sum decides nothing
EPSILON = 1e-3  # C4.5's margin on the average gain, the split information and the collapse

SCATTER = uint64(0x9E3779B97F4A7C15)  # for hashing: 2^64 over the golden ratio
NONE = -1  # no node, attribute or position
ABOVE_ALL = 2**31 - 1  # a cut that no code exceeds

# Kinds of test, with their outcomes.
LEAF = 0
CUT = 1  # 1 at or below the cut, 2 above it
MULTIWAY = 2  # the category's code
GROUPS = 3  # the category's group
KNOWN = 4  # 1 for any known value

# Ways to test a categorical attribute.
EACH, SUBSETS, ONE_AGAINST_REST = 0, 1, 2

# Why an offer does not qualify.
NO_FAULT, LOW_GAIN, LOW_SPLIT_INFO = 0, 1, 2

# Why a kernel returned.
DONE, PAUSED, NEEDS_ROOM, NEEDS_NODES, CAN_SHARE = 0, 1, 2, 3, 4


def record(**fields: str) -> np.dtype[Any]:
    """A record type whose fields read as attributes, in Numba and in NumPy."""
    hidden = [name for name in fields if hasattr(np.record, name)]
    if hidden:
        raise ValueError(f"NumPy's own attributes would hide the fields {hidden} from an interpreted kernel")
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


SETTINGS = record(
    min_cases="f8",
    by_ratio="?",  # gain ratio, else gain
    penalty="?",  # charge a numeric test for the choice of its cut
    null_branch="?",  # unknown is an outcome; else such cases are spread over the branches
    costed="?",  # choose by attribute cost
    charge_groupings="?",  # a grouping pays for the bits that state it
    prefer_fewer_branches="?",  # among offers that nearly tie
    average_share="f8",  # of the least gain to qualify; the rest is the cost of naming the attribute
    skipped_share="f8",  # of the attributes, which each node passes over
    drawn="i4",  # attributes that each node draws and lists for itself; 0 if all have lists handed down
    persistent_weight="f8",  # a node this heavy goes on drawing until it has an offer
    categorical_split="i4",
    declared_classes="i4",
    max_depth="i4",
    confidence="f8",
    z="f8",
    prune="?",  # else the pruner only counts
    raising="?",
    keep_root="?",  # the root has only some of its branches, so its test is not in question
)

ATTRIBUTE = record(
    column="i4",  # its row in `codes`, in the lists and in the offers
    values="i4",  # how many codes it has besides 0
    ordered="?",  # it is cut like a number
    averaged="?",  # its gain counts in the average
    first_cell="i4",  # counted attributes: where its count table starts within its panel
    panel="i8",  # and where that panel starts, if all are laid end to end
    in_table_order="i4",  # of the nth record: which record is the table's nth attribute
    first_grouped="i8",  # where its offer's groups are written
)

OFFER = record(
    kind="i4",  # LEAF: no offer
    column="i4",
    cut="i4",  # the codes on either side of a cut
    above="i4",
    grouped="i4",
    first_grouped="i8",
    rest="i4",
    branches="i4",
    averaged="?",
    gain="f8",
    split_info="f8",
    worth="f8",  # once the choice is made: what it was judged by,
    fault="i4",  # or why it did not qualify
)

# The fields are in the order that takes least room: a large tree has millions of nodes.
NODE = record(
    kind="i1",
    partial="?",  # pruning: its subtree spreads cases, so stored counts cannot be added to
    attribute="i4",
    cut="i4",
    above="i4",
    first_grouped="i8",  # GROUPS: its (code, outcome) pairs in the groupings array
    grouped="i4",
    threshold="i4",  # CUT: the index of its value, once that is known
    rest="i4",  # GROUPS: the outcome of all other categories
    parent="i4",
    outcome="i4",  # of the parent's test
    first_child="i4",
    sibling="i4",
    weight="f8",
    errors="f8",  # growing: as a leaf. Pruning: the estimate for its subtree
)


class Data(NamedTuple):
    """A lowered training table. Kernels only read it."""

    codes: Array  # int32 [columns, rows]
    labels: Array  # uint16 [rows]: the class
    attributes: Array  # ATTRIBUTE: the counted ones, then the listed ones
    cells: Array  # uint16 [rows, counted]: first_cell + (code << class_bits) + class
    class_bits: int
