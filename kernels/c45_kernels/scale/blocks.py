"""The steps of growing a tree on gradients, when the rows are in blocks and the tree is somewhere else.

A block's `Cases` and `Shared` have only its own rows. The leader's have none.
"""

from c45_kernels.compiler import kernel
from c45_kernels.gradient import growth
from c45_kernels.gradient.counting import divide
from c45_kernels.gradient.layout import Cases, Scratch, Shared
from c45_kernels.gradient.steps import add_to_scores, count_rows, pack_rows, search_bundles
from c45_kernels.layout import NONE, Array, int64

_STRETCH = 2**10  # words, whose rows stay in the cache while one split after another goes through them


@kernel
def pack_block(cases: Cases, shared: Shared, scratch: Scratch) -> None:
    pack_rows(cases, shared, scratch, int64(0), int64(0), len(cases.targets))


@kernel
def divide_block(
    cases: Cases,
    shared: Shared,
    scratch: Scratch,
    splits: Array,
    sets: Array,
    first: int,
    slots: Array,
    counts: Array,
    sizes: Array,
) -> None:
    """Make the `splits` from `first` on, of which number i starts leaf i + 1. Without any, count the root.

    A child is added to `counts` [., panels, cells] at its place in `slots` [splits, 2], unless that is NONE,
    and its rows to `sizes` [splits, 2]. A split's `rows` are about those that one block has.
    """
    by_row, packed, words = cases.by_row, shared.packed, len(shared.learned)
    if not len(splits):
        count_rows(
            by_row,
            packed,
            shared.learned,
            len(packed),
            int64(0),
            words * len(by_row),
            scratch.rows,
            counts[0],
        )
    for start in range(0, words, _STRETCH):
        stop = min(words, start + _STRETCH)
        for index in range(first, len(splits)):
            split = splits[index]
            is_cut, bins = cases.columns[split.column].ordered, cases.by_column[split.column]
            divide(split, index + 1, is_cut, sets[index], bins, shared, start, stop, sizes[index])
            for side in range(2):
                slot, marks = slots[index, side], shared.sides[side]
                for at in range(0, 0 if slot == NONE else words * len(by_row), words):
                    count_rows(
                        by_row, packed, marks, split.rows, at + start, at + stop, scratch.rows, counts[slot]
                    )


@kernel
def add_to_block(cases: Cases, shared: Shared, scratch: Scratch, final_leaves: Array) -> None:
    """Give each row the leaf that its own has come to be, and that leaf's value."""
    leaves = shared.leaves
    for row in range(len(cases.targets)):
        leaves[row] = final_leaves[leaves[row]]
    add_to_scores(cases, shared, scratch, int64(0), int64(0), len(cases.targets))


@kernel
def start_tree(shared: Shared, number: int, nodes: Array) -> None:
    growth.start_tree(shared, number, nodes[0])


@kernel
def settle_scales(shared: Shared, gradients: int, hessians: int, squares: int) -> bool:
    return growth.settle_scales(shared, gradients, hessians, squares)


@kernel
def start_children(shared: Shared, columns: Array, nodes: Array, index: int, first_child: int) -> None:
    growth.start_children(shared, columns, nodes, index, first_child)


@kernel
def search_node(
    cases: Cases, shared: Shared, scratch: Scratch, nodes: Array, sets: Array, index: int
) -> None:
    """From the node's counts, which are in `shared`."""
    shared.step[0].smaller = shared.step[0].larger = index
    for panel in range(shared.touched.shape[1]):
        shared.touched[0, panel] = True
    growth.open_search(cases, shared, nodes, int64(1))
    search_bundles(cases, shared, nodes, scratch, int64(0), int64(0), len(cases.bundle_starts) - 1)
    growth.close_search(cases, shared, nodes, sets, int64(1))


@kernel
def set_values(shared: Shared, nodes: Array) -> None:
    growth.set_values(shared.settings[0], shared.step[0], nodes, shared.values)


@kernel
def record_cases(shared: Shared, nodes: Array) -> None:
    growth.record_cases(shared.settings[0], shared.tallies, nodes)
