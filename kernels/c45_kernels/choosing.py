"""The choice among the attributes' offers."""

from c45_kernels.compiler import inner
from c45_kernels.entropy import log2
from c45_kernels.layout import EPSILON, LEAF, NONE, TIE, Array, Record


@inner
def choose(offers: Array, settings: Record, node_weight: float, total: float, count: int) -> int:
    """The column with the best offer, or NONE. `total` is the sum of the `count` gains to be averaged."""
    if count == 0:
        return NONE
    naming = 0.9 * log2(float(count)) / node_weight
    least_gain = settings.average_share * (total / count - EPSILON) + (1 - settings.average_share) * naming
    best, best_worth = NONE, -1.0
    for column in range(len(offers)):
        offer = offers[column]
        if offer.kind == LEAF:
            continue
        worth = offer.gain
        if settings.by_ratio:
            if offer.gain < least_gain - TIE or offer.split_info <= EPSILON:
                continue
            worth /= offer.split_info
        close = settings.frugal and best != NONE and abs(worth - best_worth) <= 0.001 * best_worth
        if (
            offer.branches < offers[best].branches
            if close and offer.branches != offers[best].branches
            else worth > best_worth + TIE
        ):
            best, best_worth = column, worth
    return best


@inner
def choose_by_cost(offers: Array, prices: Array, nodes: Array, parent: int, charged: Array) -> int:
    """The column with the highest (2^gain - 1) / price. What is tested at or above `parent` has price 1."""
    for column in range(len(offers)):
        charged[column] = prices[column]
    while parent != NONE:
        charged[nodes[parent].attribute] = 1.0
        parent = nodes[parent].parent
    best, best_worth = NONE, -1.0
    for column in range(len(offers)):
        if offers[column].kind != LEAF:
            worth = 2.0 ** offers[column].gain - 1
            if worth > best_worth * charged[column] + TIE:
                best, best_worth = column, worth / charged[column]
    return best
