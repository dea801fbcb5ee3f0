"""A column's best test at a node. All sums are in packed units, and so is the ridge."""

import numpy as np

from c45_kernels.compiler import exact, exact_inlined, inner
from c45_kernels.gradient.layout import HALF, MOST_BINS, STRIDE
from c45_kernels.layout import Array, Record, boolean, float32, float64, int32, int64, uint64
from c45_kernels.vectors import SET_BYTES

_PLACES = MOST_BINS  # the mask of a key's last byte, which holds a place so that comparing keys finds it
_HESSIAN = 2**HALF - 1
# Sorting m categories by chance, and parting k of them from the rest, gains about this times k (m - k) / m.
_TOLL = 2.5
_SIGN = 31


@exact_inlined
def gradient_of(sums: int) -> float:
    return float64(int32(sums >> HALF))  # type: ignore[no-any-return]


@exact_inlined
def hessian_of(sums: int) -> float:
    return float64(int32(sums & _HESSIAN))  # type: ignore[no-any-return]


@exact_inlined
def step_of(sums: int, ridge: float, low: float, high: float) -> float:
    """Newton's step, within bounds."""
    step = -gradient_of(sums) / (hessian_of(sums) + ridge)
    step = step if step > low else low
    return step if step < high else high


@exact_inlined
def worth_of(sums: int, ridge: float, step: float) -> float:
    """Twice what a step takes off the loss. For Newton's own, it is G² / (H + ridge)."""
    return -step * (2 * gradient_of(sums) + (hessian_of(sums) + ridge) * step)


@inner
def gather(counts: Array, touched: Array, panel: int, bundle: int, cells: Array) -> None:
    """Move the workers' counts of one of a panel's bundles to `cells`."""
    for place in range(len(cells)):
        cells[place] = 0
    for worker in range(len(counts)):
        if touched[worker, panel]:
            own = counts[worker, panel][bundle * STRIDE :]
            for place in range(len(cells)):
                cells[place] += own[place]
                own[place] = 0


@inner
def take_digit(cells: Array, running: Array) -> int:
    """Write the `running` sums over a bundle's first digit, and leave `cells` for the other digits only.

    Returns how many cells those have.
    """
    rest, total = len(cells) // len(running), int64(0)
    if rest == 1:
        for digit in range(len(running)):
            total += cells[digit]
            running[digit] = total
        cells[0] = total
        return 1
    for digit in range(len(running)):
        for place in range(uint64(rest)):
            own = cells[uint64(digit * rest) + place]
            total += own
            cells[place] += own if digit else 0
        running[digit] = total
    return rest


@inner
def subtract(smaller: Array, larger: Array) -> None:
    for place in range(len(smaller)):
        larger[place] -= smaller[place]


@exact_inlined
def _key(worth: float, place: int) -> int:
    """Positive floats are in the order of their bits. Among equals, the first place has the highest key."""
    return int64((np.float64(worth).view(np.int64) | _PLACES) - place)


@exact_inlined
def _pairs(place: int, places: int) -> float:
    return float64(int32(place + 1)) * float64(int32(places - 1 - place))  # type: ignore[no-any-return]


@exact
def _best_place(
    running: Array, less: int, node: Record, direction: int, ridge: float, least: float, toll: float
) -> tuple[float, int]:
    """The children's worth, if the first has `running[place] - less`, and that place. 0 if none will do.

    The worth is less `toll` for each pair of places that are parted.
    """
    total, low, high, best = running[len(running) - 1], node.low, node.high, int64(0)
    if direction == 0 and low == -np.inf and high == np.inf:
        all_g, all_h = gradient_of(total), hessian_of(total)
        for place in range(len(running)):
            g, h = gradient_of(running[place] - less), hessian_of(running[place] - less)
            first, second, other = h + ridge, all_h - h + ridge, all_g - g
            worth = (g * g * second + other * other * first) / (first * second)
            key = _key(worth - toll * _pairs(place, len(running)), place)
            best = max(best, key if (h >= least) & (all_h - h >= least) else 0)
    else:
        for place in range(len(running)):
            own = running[place] - less
            first, second = step_of(own, ridge, low, high), step_of(total - own, ridge, low, high)
            worth = worth_of(own, ridge, first) + worth_of(total - own, ridge, second)
            key = _key(worth - toll * _pairs(place, len(running)), place)
            is_heavy = (hessian_of(own) >= least) & (hessian_of(total - own) >= least)
            best = max(best, key if is_heavy & ((second - first) * direction >= 0) else 0)
    return np.int64(best & ~_PLACES).view(np.float64), _PLACES - (best & _PLACES)


@exact
def offer_cut(
    running: Array, node: Record, direction: int, ridge: float, least: float, offer: Record
) -> None:
    """`offer.gain` is the children's worth. A cut at 0 or at the last bin only parts unknown from known."""
    unknown, last = running[0], len(running) - 1
    worth, cut = _best_place(running, int64(0), node, direction, ridge, least, 0.0)
    unknown_first = boolean(True)
    if unknown:
        other, place = _best_place(running, unknown, node, direction, ridge, least, 0.0)
        if other > worth:
            worth, cut, unknown_first = other, place, boolean(False)
    offer.gain = worth
    if worth == 0:
        return
    offer.first_sums = running[cut] if unknown_first else running[cut] - unknown
    end = cut
    while end < last and running[end + 1] == running[cut]:
        end += 1
    if end == last:
        cut = last
    elif cut:
        cut = (cut + end) // 2  # the middle of the bins that are empty here
    if not unknown:
        unknown_first = boolean(2 * hessian_of(offer.first_sums) >= hessian_of(running[last]))
    offer.cut, offer.unknown_first = cut, unknown_first


@exact
def offer_set(
    running: Array,
    node: Record,
    ridge: float,
    least: float,
    prior: float,
    chance_gain: float,
    keys: Array,
    sums: Array,
    offer: Record,
    members: Array,
) -> None:
    """As `offer_cut`, in the order of the categories' mean gradients. `keys` and `sums` are scratch.

    Unknown is a category too. Those with no cases here go with the heavier child.
    """
    total, present, before = running[len(running) - 1], 0, int64(0)
    mean = gradient_of(total) / (hessian_of(total) + 1)
    cells, in_order = sums[: len(running)], sums[len(running) :]
    for place in range(len(running)):
        own = cells[place] = running[place] - before
        before = running[place]
        excess = float32((gradient_of(own) - mean * hessian_of(own)) / (hessian_of(own) + prior))
        bits = np.float32(excess).view(np.int32)
        keys[uint64(present)] = ((bits ^ ((bits >> _SIGN) & (2**_SIGN - 1))) & ~_PLACES) | place
        present += int64(own != 0)
    offer.gain = 0.0
    if present < 2:
        return
    unsorted, ordered = keys[:present], keys[present:]
    for key in unsorted:  # counting the lower keys takes vector instructions, and so beats a sort
        rank = int32(0)
        for other in range(len(unsorted)):
            rank = int32(rank + int32(unsorted[other] < key))
        ordered[rank] = key & _PLACES
    before = int64(0)
    for rank in range(present):
        before += cells[uint64(ordered[rank])]
        in_order[rank] = before
    offer.gain, last = _best_place(
        in_order[:present], int64(0), node, int64(0), ridge, least, _TOLL * chance_gain / present
    )
    if offer.gain == 0:
        return
    offer.first_sums = in_order[last]
    takes_absent = 2 * hessian_of(in_order[last]) >= hessian_of(total)
    for byte in range(SET_BYTES):
        members[byte] = 255 if takes_absent else 0
    for place in ordered[last + 1 : present] if takes_absent else ordered[: last + 1]:
        members[place >> 3] ^= 1 << int(place & 7)
    offer.unknown_first = members[0] & 1


@inner
def keep_better(offer: Record, members: Array, best: Record, best_members: Array) -> None:
    """Among equals the first column wins, whoever searched it."""
    if offer.gain > best.gain or (offer.gain == best.gain and offer.column < best.column):
        best.column, best.gain, best.first_sums = offer.column, offer.gain, offer.first_sums
        best.cut, best.unknown_first = offer.cut, offer.unknown_first
        for byte in range(SET_BYTES):
            best_members[byte] = members[byte]
