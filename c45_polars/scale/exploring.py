"""Growing a best-first tree in few passes, and getting the same tree as one split at a time would.

A node's best test does not depend on when it is found. So each pass splits every leaf that could still be
among the best, and the order is worked out afterwards. Some splits turn out not to be needed.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from c45_kernels.gradient.layout import NODE
from c45_kernels.layout import NONE, Array
from c45_kernels.vectors import SET_BYTES

_SPARE = 3  # splits that may be made in vain, for each that is needed
_PROMISING = 0.7  # of that gain


@dataclass(frozen=True)
class Finished:
    nodes: Array
    sets: Array
    leaves: Array  # uint16: for each of the explored tree's leaves, the one that it is part of


class Explored:
    """A tree with all the splits that have been made. Split i has the children 2i + 1 and 2i + 2."""

    def __init__(self, leaves: int, last_gain: float = 0.0) -> None:
        """`last_gain` is that of the weakest split in a tree like this one."""
        self.needed, self._promising = leaves - 1, _PROMISING * last_gain
        size = 2 * (1 + _SPARE) * self.needed + 1
        self.nodes, self.sets = np.zeros(size, NODE), np.zeros((size, SET_BYTES), np.uint8)
        self.splits: list[int] = []

    def order(self) -> list[int]:
        """The nodes that best-first growth would split, if the children yet to be seen gained nothing."""
        known = self.nodes[: 2 * len(self.splits) + 1]
        gains, children = known["gain"].tolist(), known["first_child"].tolist()
        waiting, order = [(-gains[0], 0, 0)], list[int]()
        while waiting and waiting[0][0] < 0 and len(order) < self.needed:
            order.append(node := heapq.heappop(waiting)[2])
            if (child := children[node]) != NONE:
                for side in range(2):  # among equals, the one that would have the lower number
                    heapq.heappush(waiting, (-gains[child + side], 2 * len(order) + side, child + side))
        return order

    def next_splits(self, order: list[int]) -> list[int]:
        """Those in the `order` that are yet to be made, if there is room. The first is sure to stay."""
        children = self.nodes["first_child"][order].tolist()
        waiting = [node for node, child in zip(order, children, strict=True) if child == NONE]
        if waiting:  # the weak ones wait, as better ones will probably turn up
            gains = self.nodes["gain"][waiting]
            self._promising = min(self._promising, _PROMISING * gains.max())
            waiting = [
                node
                for node, gain in zip(waiting, gains, strict=True)
                if gain >= self._promising or node == waiting[0]
            ]
        return waiting[: max(1, _SPARE * self.needed - len(self.splits))]

    def finished(self, order: list[int]) -> Finished:
        sources = np.append(0, self.nodes["first_child"][order, None] + [0, 1])
        nodes, place = self.nodes[sources], np.full(len(self.nodes), NONE)
        place[sources] = np.arange(len(sources))
        nodes["first_child"] = NONE
        nodes["first_child"][place[order]] = 2 * np.arange(len(order)) + 1
        rank, leaves = {node: number for number, node in enumerate(order, 1)}, [0]
        for node, leaf in zip(self.splits, self.nodes["leaf"][self.splits].tolist(), strict=True):
            leaves.append(rank.get(node, leaves[leaf]))
        nodes["leaf"] = np.take(leaves, nodes["leaf"])
        return Finished(nodes, self.sets[sources], np.array(leaves, np.uint16))
