"""The steps of growing a tree that workers share. Each takes some rows, or some columns."""

from c45_kernels.board import finish_part, next_part, parts_of, post, workers_of
from c45_kernels.compiler import exact, inner
from c45_kernels.gradient.counting import SPARSE, add_rows, divide, list_rows, mark_learned
from c45_kernels.gradient.layout import (
    FIRST,
    ROWS,
    SECOND,
    SOFTMAX,
    SQUARES,
    STRIDE,
    STRIP,
    TRIED,
    Cases,
    Grown,
    Scratch,
    Shared,
)
from c45_kernels.gradient.losses import (
    add_squares,
    add_values,
    derivatives,
    pack,
    round_to_whole,
    softmax_derivatives,
    tally,
    write_norms,
)
from c45_kernels.gradient.search import (
    gather,
    hessian_of,
    keep_better,
    offer_cut,
    offer_set,
    step_of,
    subtract,
    take_digit,
    worth_of,
)
from c45_kernels.layout import NONE, Array, Record, int64
from c45_kernels.vectors import WORD

PACK, DIVIDE, COUNT, SEARCH, ADD = range(5)

_LEAST_PART = 4000  # nanoseconds, roughly, that repay handing a part over
_MOST_PARTS = 16  # for each worker: so that one that falls behind can be helped
_LEAST_RIDGE = 1e-6
_CATEGORY_PRICE = 6.0  # for each category past the first


@exact
def ridge_of(settings: Record, step: Record) -> float:
    return max(_LEAST_RIDGE, settings.ridge * step.hessian_scale)


@inner
def pack_rows(cases: Cases, shared: Shared, scratch: Scratch, worker: int, first: int, last: int) -> None:
    settings, step, g, h = shared.settings[0], shared.step[0], scratch.gradients, scratch.hessians
    for start in range(first, last, STRIP):
        stop = min(start + STRIP, last)
        scores, targets = shared.scores[step.output][start:stop], cases.targets[start:]
        if settings.loss == SOFTMAX:
            highest, inverse = shared.norms[0][start:stop], shared.norms[1][start:stop]
            if step.output == 0:
                write_norms(shared.scores, start, highest, inverse)
            softmax_derivatives(scores, highest, inverse, targets, step.output, len(shared.scores), g, h)
        else:
            derivatives(settings, scores, targets, g, h)
        round_to_whole(
            settings, step, start, cases.weights[start:stop], cases.folds[start:], g, h, scratch.whole
        )
        pack(scratch.whole, shared.packed[start:stop], shared.found[worker])
        if settings.noise:
            add_squares(scratch.whole[0][: stop - start], shared.found[worker])
        words = shared.learned[start // WORD : (stop + WORD - 1) // WORD]
        shared.found[worker, ROWS] += mark_learned(shared.packed[start:], shared.leaves[start:stop], words)


@inner
def count_rows(
    by_row: Array, packed: Array, words: Array, rows: int, first: int, last: int, listed: Array, counts: Array
) -> None:
    """Add the rows that `words` marks, about so many in all, to `counts` [panels, cells].

    `first` and `last` run through the words of one panel after another. `listed` is scratch.
    """
    while first < last:
        panel, word = first // len(words), first % len(words)
        stop = min(len(words), word + last - first)
        end, count = list_rows(words, word, stop, rows * SPARSE < len(words), listed)
        first += end - word
        add_rows(by_row[panel], counts.shape[1] // STRIDE, listed, count, packed, counts[panel])


@inner
def _count(
    cases: Cases, shared: Shared, scratch: Scratch, worker: int, rows: int, first: int, last: int
) -> None:
    step = shared.step[0]
    words = shared.learned if step.parent == NONE else shared.sides[int64(step.smaller > step.larger)]
    count_rows(cases.by_row, shared.packed, words, rows, first, last, scratch.rows, shared.counts[worker])
    for panel in range(first // len(words), (last + len(words) - 1) // len(words)):
        if not shared.touched[worker, panel]:
            shared.touched[worker, panel] = True


@inner
def _fill_histograms(
    cases: Cases, shared: Shared, smaller: Record, larger: Record, bundle: int, cells: Array
) -> None:
    members = cases.bundled[cases.bundle_starts[bundle] : cases.bundle_starts[bundle + 1]]
    size, width = 1, shared.counts.shape[2] // STRIDE
    for index in members:
        size *= cases.columns[index].bins + 1 - cases.columns[index].lowest
    gather(shared.counts, shared.touched, bundle // width, bundle % width, cells[:size])
    for index in members:
        column = cases.columns[index]
        start, stop = column.first_cell, column.first_cell + column.bins + 1
        running = shared.histograms[smaller.slot][start:stop]
        running[0] = 0
        size = take_digit(cells[:size], running[column.lowest :])
        if larger.slot != smaller.slot:
            subtract(running, shared.histograms[larger.slot][start:stop])


@exact
def _search(
    cases: Cases,
    shared: Shared,
    scratch: Scratch,
    worker: int,
    node: Record,
    side: int,
    first: int,
    last: int,
) -> None:
    """In the bundles from `first` to `last`."""
    settings, histogram = shared.settings[0], shared.histograms[node.slot]
    ridge, offers, sets = (
        ridge_of(settings, shared.step[0]),
        shared.offers[worker],
        shared.offered_sets[worker],
    )
    tried = offers[TRIED]
    for index in cases.bundled[cases.bundle_starts[first] : cases.bundle_starts[last]]:
        if not shared.drawn[side, index]:
            continue
        column = cases.columns[index]
        running = histogram[column.first_cell : column.first_cell + column.bins + 1]
        total = running[column.bins]
        one_case = hessian_of(total) / node.rows  # cells hold no count, so this stands in
        least = max(1.0, one_case * (settings.least_cases - 0.5))
        if column.ordered:
            offer_cut(running, node, column.direction, ridge, least, tried)
        else:
            prior = 1 + one_case * settings.prior
            offer_set(
                running,
                node,
                ridge,
                least,
                prior,
                shared.step[0].chance_gain,
                scratch.whole[0],
                scratch.sums,
                tried,
                sets[TRIED],
            )
        price = column.cut_price if column.ordered else _CATEGORY_PRICE * (min(column.bins, node.rows) - 1)
        gain = tried.gain - worth_of(total, ridge, step_of(total, ridge, node.low, node.high))
        if tried.gain == 0 or gain <= 0:
            continue
        # A test that had many ways to choose from gains by chance. A clear gain loses about its price.
        tried.column, tried.gain = index, gain * gain / (gain + max(0.0, price) * shared.step[0].chance_gain)
        keep_better(tried, sets[TRIED], offers[side], sets[side])


@inner
def search_bundles(
    cases: Cases, shared: Shared, nodes: Array, scratch: Scratch, worker: int, first: int, last: int
) -> None:
    smaller, larger = nodes[shared.step[0].smaller], nodes[shared.step[0].larger]
    for bundle in range(first, last):
        _fill_histograms(cases, shared, smaller, larger, bundle, scratch.sums)
    _search(cases, shared, scratch, worker, smaller, int64(0), first, last)
    _search(cases, shared, scratch, worker, larger, int64(1), first, last)


@inner
def add_to_scores(cases: Cases, shared: Shared, scratch: Scratch, worker: int, first: int, last: int) -> None:
    settings, output = shared.settings[0], shared.step[0].output
    for start in range(first, last, STRIP):
        leaves = shared.leaves[start : min(start + STRIP, last)]
        add_values(shared.values, leaves, shared.scores[output][start : start + len(leaves)])
        if settings.weight_scale:
            targets, weights = cases.targets[start:], cases.sizes[start:]
            tally(settings, output, leaves, targets, weights, scratch.sums, shared.tallies[worker])


@inner
def _do_part(
    cases: Cases, shared: Shared, grown: Grown, scratch: Scratch, worker: int, part: int, parts: int
) -> None:
    step, words = shared.step[0], shared.sides.shape[1]
    nodes, items = grown.nodes[step.tree], words
    if step.kind == SEARCH:
        items = len(cases.bundle_starts) - 1
    elif step.kind == COUNT:
        items = words * len(cases.by_row)
    first, last, rows = items * part // parts, items * (part + 1) // parts, len(cases.targets)
    if step.kind == PACK:
        pack_rows(cases, shared, scratch, worker, first * WORD, min(last * WORD, rows))
    elif step.kind == DIVIDE:
        node, members = nodes[step.parent], grown.sets[step.tree, step.parent]
        is_cut, bins = cases.columns[node.column].ordered, cases.by_column[node.column]
        divide(
            node,
            nodes[node.first_child + 1].leaf,
            is_cut,
            members,
            bins,
            shared,
            first,
            last,
            shared.found[worker],
        )
    elif step.kind == COUNT:
        _count(cases, shared, scratch, worker, nodes[step.smaller].rows, first, last)
    elif step.kind == SEARCH:
        search_bundles(cases, shared, nodes, scratch, worker, first, last)
    else:
        add_to_scores(cases, shared, scratch, worker, first * WORD, min(last * WORD, rows))


@inner
def take_parts(cases: Cases, shared: Shared, grown: Grown, scratch: Scratch, worker: int) -> None:
    while True:
        part = next_part(shared.board, worker)
        if part == NONE:
            return
        _do_part(cases, shared, grown, scratch, worker, part, parts_of(shared.board))
        finish_part(shared.board)


@inner
def share(
    cases: Cases, shared: Shared, grown: Grown, scratch: Scratch, kind: int, nanoseconds: int
) -> tuple[int, int, int, int]:
    """Lead a step of about this much work to its end. Returns the sums that the workers have found."""
    shared.step[0].kind, workers = kind, workers_of(shared.board)
    each = min(_MOST_PARTS, nanoseconds // (workers * _LEAST_PART))
    if workers == 1 or each == 0:
        _do_part(cases, shared, grown, scratch, int64(0), int64(0), int64(1))
    else:
        post(shared.board, each)
        take_parts(cases, shared, grown, scratch, int64(0))
    first = second = rows = squares = int64(0)
    for worker in range(workers):
        own = shared.found[worker]
        first, second, rows = first + own[FIRST], second + own[SECOND], rows + own[ROWS]
        squares += own[SQUARES]
        own[FIRST] = own[SECOND] = own[ROWS] = own[SQUARES] = 0
    return first, second, rows, squares
