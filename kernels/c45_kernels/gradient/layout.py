"""The records and buffers of the gradient kernels."""

from typing import NamedTuple

from c45_kernels.layout import Array, record

MOST_BINS = 255  # besides unknown, so that a bin fits in a byte
HALF = 32  # bits of a packed sum that hold the hessian
STRIDE = 264  # cells from one column's counts to the next. At 256, columns would share a few cache sets.
GROUP = 4  # a panel is a multiple of this wide
WIDEST = 24  # bundles in a panel
STRIP = 1024  # rows whose scratch stays in the nearest cache

LOGISTIC, SOFTMAX, SQUARED, QUANTILE, TWEEDIE = range(5)

COLUMN = record(
    bins="i8",  # besides unknown
    cut_price="f8",  # if it is ordered
    lowest="i8",  # 0 if any case has it, or else 1
    first_cell="i8",  # in a histogram
    ordered="?",
    direction="i8",  # +1 or -1 if a test's value may only rise or fall with it; else 0
    binding="?",  # and that must hold for the whole tree
    output="i8",  # the only one whose trees may test it, or NONE
)

SETTINGS = record(
    loss="i8",
    parameter="f8",  # the quantile, or Tweedie's power
    noise="f8",  # the part of the gradients' variance that is chance; 0 if the loss itself says how much
    rate="f8",
    longest="f8",  # the most that a leaf may add
    ridge="f8",
    prior="f8",  # cases that draw a category towards its node's mean
    least_cases="f8",
    most_depth="i8",
    drawn="i8",  # columns that each node may test
    share="f8",  # of the rows, that each tree learns from
    held="i8",  # the fold that no tree learns from, or NONE
    seed="i8",
    weight_scale="f8",  # makes whole numbers of the weights that nodes record; 0 to record none
)

# A node, and the best test that it has to offer. The first child takes the bins from 1 to `cut`, or those
# in the node's set. Children come in pairs, in the order in which their parents were split.
NODE = record(
    first_child="i8",  # NONE at a leaf
    depth="i8",
    seed="i8",  # it follows from the node's path, so that the order of the splits changes no offer
    leaf="i8",  # while it is a leaf: its number in `leaves`, which a first child inherits,
    slot="i8",  # and in `histograms`, which the larger child inherits
    sums="i8",  # packed
    rows="i8",  # that add to them
    low="f8",  # bounds on its step, -G / (H + ridge), in packed units
    high="f8",
    column="i8",
    cut="i8",
    unknown_first="?",
    first_sums="i8",
    gain="f8",  # 0 if it has no test to offer
    value="f8",
    weight="f8",  # of all the training cases that reach it
    total="f8",  # of those in the tree's class
)

OFFER = record(column="i8", unknown_first="?", cut="i8", first_sums="i8", gain="f8")

OFFERS = 8  # with room to spare, so that no two workers write to one cache line
TRIED = 2

# What the leader tells the helpers.
STEP = record(
    kind="i8",
    tree="i8",  # its place in `Grown`
    output="i8",
    seed="i8",
    gradient_scale="f8",
    hessian_scale="f8",
    chance_gain="f8",  # what a test gains on average where there is nothing to find, in packed units
    parent="i8",  # the node that is being split
    smaller="i8",  # its children; the root has no parent and no larger sibling
    larger="i8",
)

# What a worker has found in its parts of a step.
FOUND_FIELDS = 16  # a cache line or two for each worker
FIRST, SECOND, ROWS, SQUARES = range(4)


class Cases(NamedTuple):
    """Kernels only read it. Rows are padded to whole words in `by_column`."""

    # For counting. Columns of few bins share a byte, a *bundle*, as digits share a number.
    by_row: Array  # uint8 [panels, rows * width]. The counts of a panel of bundles fit in the cache.
    bundled: Array  # int64 [columns]: those of one bundle after another
    bundle_starts: Array  # int64 [bundles + 1]
    by_column: Array  # uint8 [columns, padded rows]: for dividing
    columns: Array  # COLUMN
    targets: Array  # float32 [rows]: the class, or the number
    weights: Array  # float32 [rows]: in the loss
    sizes: Array  # float32 [rows]: the weights that nodes record
    folds: Array  # uint8 [rows]


class Grown(NamedTuple):
    nodes: Array  # NODE [trees, 2 * most leaves - 1]
    sets: Array  # uint8 [trees, nodes, SET_BYTES]
    sizes: Array  # int64 [trees]: nodes


class Shared(NamedTuple):
    """What the workers on one sum of trees have in common."""

    board: Array
    settings: Array  # SETTINGS [1]
    step: Array  # STEP [1]
    scores: Array  # float32 [outputs, rows]
    norms: Array  # float32 [2, rows]: under a softmax, the highest score and 1 / the sum of exp(score - that)
    scales: Array  # float64 [outputs, 2]: of the last tree's gradients and hessians
    packed: Array  # int64 [padded rows]
    learned: Array  # uint64 [words]: the rows that the tree learns from, for which that is not 0
    leaves: Array  # uint16 [padded rows]: each row's leaf
    sides: Array  # uint64 [2, words]: those of `learned` that go to each child
    gains: Array  # float64 [nodes]: of each leaf's offer, close together; 0 at a test
    values: Array  # float32 [leaves]: what each leaf adds
    histograms: Array  # int64 [slots, cells]: for each column, running sums over its bins
    drawn: Array  # bool [2, columns]: those that the smaller and the larger child may test
    offers: Array  # OFFER [workers, OFFERS]: the best so far for each of the two, and one that is being made
    offered_sets: Array  # uint8 [workers, OFFERS, SET_BYTES]
    deck: Array  # int64 [columns]: 0, 1, 2, ...
    counts: Array  # int64 [workers, panels, width * STRIDE]; zero between steps
    touched: Array  # bool [workers, panels]: which of those have been added to
    found: Array  # int64 [workers, FOUND_FIELDS]
    tallies: Array  # int64 [workers, leaves, 2]: weights and totals


class Scratch(NamedTuple):
    """One worker's own."""

    rows: Array  # uint32 [2 * STRIP]
    sums: Array  # int64 [2 * STRIP]
    gradients: Array  # float32 [STRIP]
    hessians: Array  # float32 [STRIP]
    whole: Array  # int32 [2, STRIP]
