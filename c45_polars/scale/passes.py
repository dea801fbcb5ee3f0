"""What can be asked of a pile that is too large for memory, and how the shards' replies add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
from scipy import sparse

from c45_kernels.layout import Array
from c45_kernels.scale.large_nodes import BIN, RANGE, Guide, fill_bins, fill_bins_narrow
from c45_polars.model.visitors import visitor_for
from c45_polars.scale.budget import ROUTING_PER_NODE, bin_bytes
from c45_polars.scale.keys import Coding
from c45_polars.scale.packed import Packed
from c45_polars.scale.rounds import Question, Task
from c45_polars.scale.shard import Shard
from c45_polars.scale.spool import LABELS, WEIGHTS

_GREATEST_KEY = 2**64 - 1
_GREATEST_SHIFT = 63  # shifting a key by all of its bits is undefined
_MOST_CELLS, _CELLS_PER_RANGE, _SIFTED_KEYS = 2**16, 1024, 1024  # of a `Guide`


@dataclass
class NodeCases:
    """A node's cases: the number of the pile that holds them in each shard, and their totals."""

    pile: int
    rows: int
    counts: Array  # class weights


@dataclass(frozen=True)
class Bins:
    """Cases by ranges of keys, in order. None is empty."""

    spans: Array  # BIN
    counts: Array  # [bins, classes]

    def __getitem__(self, chosen: Array) -> "Bins":
        rows = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        return Bins(self.spans.take(rows), self.counts.take(rows, axis=0))

    def pooled(self, starts: Array) -> "Bins":
        """With a bin for each run that begins at one of `starts`."""
        spans = np.empty(len(starts), BIN)
        for field, pool in (("rows", np.add), ("low", np.minimum), ("high", np.maximum)):
            spans[field] = pool.reduceat(self.spans[field], starts)
        return Bins(spans, np.add.reduceat(self.counts, starts))


def in_order(tables: Sequence[Bins]) -> tuple[Bins, Array]:
    """All these bins, and the place that each had."""
    spans = np.concatenate([table.spans for table in tables])
    counts = np.concatenate([table.counts for table in tables])
    order = np.argsort(spans["low"], kind="stable")
    return Bins(spans, counts)[order], order


def _piles_and_rows(case_sets: Sequence[NodeCases]) -> tuple[list[int], int]:
    return [cases.pile for cases in case_sets], sum(cases.rows for cases in case_sets)


def _census(pile: int, shard: Shard) -> tuple[int, Array, set[int]]:
    rows, counts = 0, np.zeros(len(shard.plan.target.classes))
    for labels, weights in shard.read(shard.piles[pile], LABELS, WEIGHTS):
        rows += len(labels)
        counts += np.bincount(labels, weights, len(counts))
    return rows, counts, shard.unknown


def census(pile: int) -> Task[tuple[NodeCases, set[int]]]:
    """The pile, and the attributes that have unknown values anywhere."""
    replies = yield Question(partial(_census, pile), pile, rows=0)
    rows, counts, unknown = zip(*replies, strict=True)
    return NodeCases(pile, sum(rows), np.sum(counts, axis=0)), set().union(*unknown)


def _guide(ranges: Array, rows: int) -> Guide:
    low, span = ranges["low"][0], int(ranges["high"][-1] - ranges["low"][0])
    cells = min(_MOST_CELLS, rows, _CELLS_PER_RANGE * len(ranges))
    shift = np.uint64(min(_GREATEST_SHIFT, (span // max(1, cells)).bit_length()))
    starts, ends = (
        np.bincount(
            ((ranges[end] - low) >> shift).astype(np.intp) + after, minlength=(span >> int(shift)) + 2
        ).cumsum(dtype=np.int32)
        for end, after in (("low", 0), ("high", 1))
    )
    return Guide(shift, ends, starts - ends, np.empty(_SIFTED_KEYS, np.uint32))


def _count(pile: int, column: int, ranges: Array, size: int, shard: Shard) -> Bins:
    bins = Bins(np.zeros(size, BIN), np.zeros((size, len(shard.plan.target.classes))))
    bins.spans["low"] = _GREATEST_KEY
    chunks = shard.piles[pile]
    guide = _guide(ranges, sum(chunk.rows for chunk, _ in chunks))
    is_even = all(chunk.is_even and factor == 1 for chunk, factor in chunks)
    for keys, labels, *weights in shard.read(chunks, column, LABELS, *() if is_even else [WEIGHTS]):
        fill, keys = (
            (fill_bins, keys)
            if keys.itemsize == 8
            else (fill_bins_narrow, keys.astype(np.uint32, copy=False))
        )
        fill(keys, labels, weights[0] if weights else np.zeros(0), ranges, guide, bins.spans, bins.counts)
    return bins[bins.spans["rows"] > 0]


def count(
    cases: NodeCases, column: int, lows: Sequence[int], highs: Sequence[int], bins_per_range: int
) -> Task[Bins]:
    """The cases whose keys are in these ranges, with about `bins_per_range` bins of equal width in each."""
    ranges = np.zeros(len(lows), RANGE)
    ranges["low"], ranges["high"] = np.array(lows, np.uint64), np.array(highs, np.uint64)
    spans = ranges["high"] - ranges["low"]
    ranges["shift"] = [min(_GREATEST_SHIFT, (span // bins_per_range).bit_length()) for span in spans.tolist()]
    sizes = (spans >> ranges["shift"]) + 1
    ranges["first"] = np.cumsum(sizes) - sizes
    size = int(sizes.sum())
    call = partial(_count, cases.pile, column, ranges, size)
    replies = yield Question(
        call, cases.pile, cases.rows, min(size, cases.rows) * bin_bytes(len(cases.counts))
    )

    # Pool what the shards have found for the same bin.
    bins, _ = in_order(replies)
    key_ranges = ranges[ranges["low"].searchsorted(bins.spans["low"], "right") - 1]
    places = key_ranges["first"] + ((bins.spans["low"] - key_ranges["low"]) >> key_ranges["shift"])
    return bins.pooled(np.unique(places, return_index=True)[1])


def count_codes(cases: NodeCases, column: int, coding: Coding) -> Task[Bins]:
    """A bin for each category that occurs, and for unknown."""
    return count(cases, column, lows=[0], highs=[coding.top], bins_per_range=coding.top + 1)


def _least_distinct(found: Sequence[Array], most: int) -> Array:
    """The `most` smallest distinct keys."""
    keys = np.sort(np.concatenate(found))
    return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])[:most]


def _distinct(piles: Sequence[int], column: int, low: int, high: int, most: int, shard: Shard) -> Array:
    found, waiting = [np.zeros(0, shard.plan.codings[column].dtype)], 0
    for (keys,) in shard.read(shard.joined(piles), column):
        found.append(keys[(keys >= low) & (keys <= high)])
        waiting += len(found[-1])
        if waiting > most:
            found, waiting = [_least_distinct(found, most)], 0
            if len(found[0]) == most:  # greater keys must wait for the next pass
                high = int(found[0][-1])
    return _least_distinct(found, most)


def count_distinct(case_sets: Sequence[NodeCases], column: int, low: int, high: int, most: int) -> Task[int]:
    """How many keys from `low` to `high` occur. Each pass finds the next `most` of them."""
    piles, rows = _piles_and_rows(case_sets)
    total = 0
    while low <= high:
        call = partial(_distinct, piles, column, low, high, most)
        replies = yield Question(call, piles[0], rows, reply_bytes=8 * min(most, rows))
        found = _least_distinct(replies, most)
        total += len(found)
        if len(found) < most:
            break
        low = int(found[-1]) + 1
    return total


def _greatest(piles: Sequence[int], column: int, limits: Array, shard: Shard) -> Array:
    found = np.zeros_like(limits)
    for (keys,) in shard.read(shard.joined(piles), column):
        keys.sort()
        places = keys.searchsorted(limits.astype(keys.dtype), "right")
        found = np.maximum(found, np.where(places > 0, keys[places - 1], 0))
    return found


def greatest(case_sets: Sequence[NodeCases], column: int, limits: Array) -> Task[Array]:
    """For each limit, the greatest key that occurs and does not exceed it."""
    piles, rows = _piles_and_rows(case_sets)
    call = partial(_greatest, piles, column, limits)
    replies = yield Question(call, piles[0], rows, reply_bytes=limits.nbytes)
    return np.asarray(np.max(replies, axis=0))


def _comparable(coding: Coding, limits: Array, keys: Array) -> Array:
    """Floats that compare with those for the sorted `limits` as the keys do."""
    if coding.floats:
        return coding.values(keys)
    return limits.astype(keys.dtype).searchsorted(keys) if len(limits) else keys


def _count_at_nodes(piles: Sequence[int], subtree: Packed, shard: Shard) -> sparse.csr_array:
    shape = subtree.counts.shape
    tree = subtree.tree(subtree.cuts["limit"], np.zeros(shape[1]))
    readers = {
        column: partial(_comparable, shard.plan.codings[column], np.unique(limits.astype(np.uint64)))
        for column, limits in tree.tests().items()
    }
    visitor = visitor_for(tree, {c: lambda cuts, c=c: readers[c](cuts.astype(np.uint64)) for c in readers})
    pile = shard.joined(piles)
    del tree

    def send(first: int) -> sparse.csr_array:
        """One thread's chunks, from the `first`."""
        counts = sparse.csr_array(shape)
        for labels, weights, *columns in shard.read(
            pile[first :: shard.team.size], LABELS, WEIGHTS, *readers
        ):
            values = np.empty((max(1, len(columns)), len(labels)))
            for row, read, keys in zip(values, readers.values(), columns, strict=False):
                row[:] = read(keys)
                row[keys == 0] = np.nan
            for found in visitor(values):
                cells = found["node"].astype(np.int32), labels[found["row"]]
                counts += sparse.csr_array((weights[found["row"]] * found["weight"], cells), shape)
        return counts

    return reduce(add, shard.team.map(send, range(shard.team.size)))


def count_at_nodes(case_sets: Sequence[NodeCases], tree: Packed) -> Task[sparse.csr_array]:
    """The class weights of the cases that prediction leaves at each node."""
    piles, rows = _piles_and_rows(case_sets)
    call = partial(_count_at_nodes, piles, tree)
    replies = yield Question(call, piles[0], rows, reply_bytes=ROUTING_PER_NODE * len(tree.kind))
    return reduce(add, replies)
