"""The test that each attribute offers at a node."""

from c45_kernels.compiler import inlined, inner
from c45_kernels.draws import deal, draw, put_back
from c45_kernels.entropy import info, xlogx
from c45_kernels.layout import (
    ABOVE_ALL,
    CUT,
    GROUPS,
    KNOWN,
    LEAF,
    NONE,
    ONE_AGAINST_REST,
    SUBSETS,
    TIE,
    Array,
    Data,
    Record,
    boolean,
    int64,
)
from c45_kernels.tree.buffers import Cases, KnownCases, Scratch, Tally
from c45_kernels.tree.categories import offer_categories
from c45_kernels.tree.counting import count_panel, count_table, list_table
from c45_kernels.tree.cuts import best_cut
from c45_kernels.tree.grouping import offer_groups
from c45_kernels.tree.kept_tables import keep_panel, restore_panel
from c45_kernels.tree.node_lists import sort_cases


@inner
def _offer_null_branch(totals: Array, cases: KnownCases, settings: Record, offer: Record) -> None:
    """Credit `offer` with what being unknown tells, or replace it by the test "is it unknown?" alone."""
    known, known_weight, node_weight = cases.totals, cases.weight, cases.node_weight
    unknown_weight = node_weight - known_weight
    gain = info(totals) - info(known) - xlogx(unknown_weight)
    for c in range(len(known)):
        gain += xlogx(totals[c] - known[c])
    gain /= node_weight
    split_info = (xlogx(node_weight) - xlogx(known_weight) - xlogx(unknown_weight)) / node_weight
    offer.gain += gain
    offer.branches += 1
    if gain <= TIE or min(known_weight, unknown_weight) < settings.min_cases - TIE:
        return
    if offer.kind == LEAF or (settings.by_ratio and gain / split_info > offer.gain / offer.split_info - TIE):
        offer.kind, offer.cut, offer.branches = KNOWN, ABOVE_ALL, 2
        offer.gain, offer.split_info = gain, split_info


@inner
def _table_end(attribute: Record, class_bits: int) -> int:
    """The cell after a counted attribute's table."""
    return attribute.first_cell + ((attribute.values + 1) << class_bits)  # type: ignore[no-any-return]


@inlined
def _leave_out_unknown(
    entries: Array, classes: Array, weights: Array, totals: Array, node_weight: float, known: Array
) -> tuple[int, float]:
    """Write the class weights of a list's known part to `known`. Returns its start and its weight."""
    for c in range(len(known)):
        known[c] = totals[c]
    start, weight = 0, node_weight
    while start < len(entries) and not entries[start] & 1:
        case = entries[start] >> 1
        known[classes[case]] -= weights[case]
        weight -= weights[case]
        start += 1
    return start, weight


@inlined
def _varies(entries: Array) -> bool:
    """Whether the known part of a list has more than one value."""
    place = 1
    while place < len(entries) and not entries[place] & 1:
        place += 1
    return place < len(entries)


@inlined
def _drawn_enough(settings: Record, node_weight: float, dealt: int, varied: int, offered: bool) -> bool:
    """Without an offer, a heavy node tries every attribute, and a light one replaces the constant ones."""
    if offered:
        return bool(dealt >= settings.drawn)
    return bool(varied >= settings.drawn and node_weight < settings.persistent_weight)


@inner
def score_attributes(
    data: Data,
    settings: Record,
    cases: Cases,
    lists: Array,
    tally: Tally,
    scratch: Scratch,
    first: int,
    last: int,
) -> None:
    """Write the offers of `data.attributes[first:last]` at the node in `tally`.

    With `settings.drawn`, attributes are drawn at random in their place, and only those are listed.
    """
    summary = tally.summary[0]
    rows, case_weights = cases.rows[summary.start : summary.end], cases.weights[summary.start : summary.end]
    counted, class_bits = data.cells.shape[1], data.class_bits
    node_weight = summary.weight
    totals = tally.totals[: summary.classes]
    known_totals, category = scratch.known[: summary.classes], scratch.category[: summary.classes]
    dealt, varied, offered = int64(0), int64(0), False
    for turn in range(first, last):
        index = turn
        if settings.drawn:
            if _drawn_enough(settings, node_weight, dealt, varied, offered):
                break
            index = int64(data.attributes[deal(scratch.deck, turn, summary.seed)].in_table_order)
            dealt += 1
        attribute = data.attributes[index]
        offer = tally.offers[turn if settings.drawn else attribute.column]
        offer.column = attribute.column
        if index < counted:
            low = attribute.first_cell
            if settings.drawn:
                count_table(
                    data.cells, index, low, _table_end(attribute, class_bits), rows, case_weights, scratch
                )
            elif index == first or low == 0:  # a new panel: count all its tables in one pass over the cases
                end = index + 1
                while end < min(last, counted) and data.attributes[end].first_cell:
                    end += 1
                high = _table_end(data.attributes[end - 1], class_bits)
                if summary.inherited:
                    panel = tally.kept[summary.slot][attribute.panel :]
                    restore_panel(panel, low, high, scratch.table, scratch.occupied)
                else:
                    count_panel(data.cells, index, end, low, high, rows, case_weights, scratch)
                    if summary.slot != NONE:
                        keep_panel(scratch.table, low, high, tally.kept[summary.slot][attribute.panel :])
            length = list_table(low, _table_end(attribute, class_bits), class_bits, tally.local, scratch)
            entries, classes, weights = scratch.entries[:length], scratch.classes, scratch.weights
            unit_weights = boolean(False)
        else:
            if settings.drawn:
                sort_cases(data.codes[attribute.column], rows, scratch)
                entries = scratch.spare[: len(rows)]
            else:
                entries = lists[attribute.column][summary.start : summary.end]
            classes, weights, unit_weights = tally.classes, case_weights, summary.unit_weights

        if summary.skipped_share and draw(summary.seed, attribute.column) < summary.skipped_share:
            offer.kind = LEAF
            continue

        unknown, weight = _leave_out_unknown(entries, classes, weights, totals, node_weight, known_totals)
        known = KnownCases(
            entries[unknown:], classes, weights, unit_weights, known_totals, weight, node_weight
        )

        offer.kind, offer.averaged, offer.first_grouped = LEAF, attribute.averaged, attribute.first_grouped
        offer.gain = offer.split_info = 0.0
        groupings = tally.groupings[attribute.first_grouped :]
        divisible = len(known.entries) >= 2
        if divisible and attribute.ordered:
            position, gain, left = best_cut(known, settings, summary.hidden_cuts, scratch.cuts)
            if position != NONE:
                sizes = xlogx(left) + xlogx(weight - left) + xlogx(node_weight - weight)
                offer.kind, offer.branches = CUT, 2
                offer.gain, offer.split_info = gain, (xlogx(node_weight) - sizes) / node_weight
                groupings[0, 0], groupings[1, 0] = position - 1, position
        elif divisible:
            several = attribute.values > 2
            binary = several and settings.categorical_split == ONE_AGAINST_REST
            occupied = offer_categories(known, settings, binary, category, groupings, offer)
            if several and settings.categorical_split == SUBSETS and offer.branches > 1:
                offer_groups(known, settings, occupied >= 2, category, scratch.grouping, groupings, offer)
        if unknown and settings.null_branch:
            _offer_null_branch(totals, known, settings, offer)

        # The scorers name values by their position in the list; a test names them by code.
        named = 0
        if offer.kind == CUT:
            named = 2  # the values on either side
        elif offer.kind == GROUPS:
            named = offer.grouped
        for entry in range(named):
            case = known.entries[groupings[entry, 0]] >> 1
            if index < counted:
                groupings[entry, 0] = (scratch.cells[case] - attribute.first_cell) >> class_bits
            else:
                groupings[entry, 0] = data.codes[attribute.column, rows[case]]
        if offer.kind == CUT:
            offer.cut, offer.above = groupings[0, 0], groupings[1, 0]
        if settings.drawn:
            if offer.gain <= TIE:  # no pruning will follow to undo such a test
                offer.kind = LEAF
            offered |= offer.kind != LEAF
            varied += int64(not offered and _varies(known.entries))
    if settings.drawn:
        put_back(scratch.deck, dealt)
        summary.offers = dealt
