"""From a memory limit to the sizes of things."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c45_kernels.gradient.layout import STRIDE
from c45_polars.data.columns import NUMPY_TYPES
from c45_polars.data.schema import Attribute
from c45_polars.data.stream import Stream
from c45_polars.learn.gradient.cases import Layout

AMPLE = 4 * 10**9  # sizes the batches of a fit that has no limit
_LEAST_LIMIT = 10**6
_LEAST_ROWS_IN_MEMORY = 100
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)

# Bytes. The engine's were measured; they cover its lists, stacks of cases and nodes.
# Pruning has a weight for each node and class, and a noisy table grows up to two nodes for each row.
_ENGINE_PER_CELL, _ENGINE_PER_ROW, _ENGINE_PER_CLASS = 16, 200, 16
_SPREADING = 1.5  # unknown values multiply the cases and the nodes
ROUTING_PER_NODE = 250  # while cases are counted at the nodes of a subtree
_BATCH_PER_CELL = 128
_BIN_COPIES = 8  # while a table of bins is pooled and scored
_BIN_OVERHEAD = 4  # 8-byte numbers that a bin has besides its class weights
_BATCH_EXTRA_COLUMNS = 4  # for labels, weights and the order of the rows
_BYTES_PER_DISTINCT_KEY = 64  # its own 8, and copies while the keys are merged and sorted
_PAGE_BYTES, _PAGE_COPIES = 2**20, 2
_LANE_PER_ROW = 40  # a thread's buffers, besides those for bins
_REPLIES_DIVISOR = 4  # the replies of all shards together may take a quarter of the limit

# Below the first of each pair, overheads would rule; above the second, more memory buys no speed.
_LEAST_BATCH_ROWS, _MOST_BATCH_ROWS = 16, 2**18
_LEAST_BINS, _MOST_BINS = 16, 2**12
_LEAST_DISTINCT_KEYS = 1024


def parse_limit(limit: Any) -> int:
    match = _SIZE.fullmatch(str(limit).strip())
    if match is None:
        raise ValueError(f"memory_limit must be a size such as '512MB' or '2GB', not {limit!r}")
    number, prefix, binary = match.groups()
    base = 1024 if binary else 1000
    power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
    size = int(float(number) * base**power)
    if size < _LEAST_LIMIT:
        raise ValueError(f"memory_limit {limit!r} is too small to work in; the least is '1MB'")
    return size


@dataclass(frozen=True)
class Limit:
    given: int
    reading: int  # for the pages of a Parquet file's columns, however small the batches are

    @classmethod
    def of(cls, given: int, stream: Stream, names: Sequence[str]) -> "Limit":
        """For reading these columns."""
        rows = max((group.rows for group in stream.groups), default=0)
        widths = (NUMPY_TYPES.get(type(stream.stored[name]), np.dtype(np.int32)).itemsize for name in names)
        return cls(given, sum(_PAGE_COPIES * min(_PAGE_BYTES, rows * width) for width in widths))

    @property
    def working(self) -> int:
        """What is left. If that is too little, the survey goes ahead, to find out how much is needed."""
        return max(self.given - self.reading, self.given // 4)

    def too_small(self, reason: str) -> ValueError:
        return ValueError(f"memory_limit ({self.given / 1e6:,.0f} MB) is too small {reason}")

    def require(self, working: float, purpose: str, categories: Attribute | None = None) -> None:
        """Refuse with a size that would do. It may be that a column's `categories` take most of it."""
        if working + self.reading <= self.given:
            return
        size = f"{math.ceil((working + self.reading) / 1e6):,} MB"
        if categories is None or working < self.reading:
            raise self.too_small(f"for {purpose}: use {size}")
        raise self.too_small(
            f"for the {categories.category_count:,} categories of {categories.name!r}: "
            f"it takes {size}, unless you leave that column out with `ignore`"
        )


def batch_rows(limit: int, columns: int) -> int:
    """How many rows are read, counted or divided at a time."""
    rows = limit // (_BATCH_PER_CELL * (columns + _BATCH_EXTRA_COLUMNS))
    return min(_MOST_BATCH_ROWS, max(_LEAST_BATCH_ROWS, rows))


def bin_bytes(classes: int) -> int:
    return 8 * (classes + _BIN_OVERHEAD)


@dataclass(frozen=True)
class Budget:
    rows_in_memory: int  # that the in-memory engine can take
    bins: int  # that one pass fills for one number at one node
    keys: int  # distinct ones that one pass collects
    reply_bytes: int  # from one shard in one pass


def budget_for(
    limit: Limit, attributes: Sequence[Attribute], key_bytes: int, classes: int, nulls: bool, shards: int
) -> Budget:
    """Whether the limit is refused does not depend on `nulls`."""
    engine = _ENGINE_PER_CELL * len(attributes) + _ENGINE_PER_ROW + _ENGINE_PER_CLASS * classes
    plain, spread = (int(engine * factor) + 2 * key_bytes for factor in (1, _SPREADING))
    widest = max(attributes, key=lambda attribute: attribute.category_count)
    tables, least = (
        sum(a.category_count for a in attributes) * bin_bytes(classes) * _BIN_COPIES,
        _LEAST_ROWS_IN_MEMORY * spread,
    )
    purpose = f"{len(attributes):,} columns and {classes:,} classes"
    limit.require(
        max(tables + max(tables, least), limit.reading / 2), purpose, widest if tables > least else None
    )
    rows_in_memory = (limit.working - tables) // (spread if nulls else plain)
    reply_bytes = limit.working // (_REPLIES_DIVISOR * shards)
    bins = reply_bytes // (bin_bytes(classes) * _BIN_COPIES)
    return Budget(
        rows_in_memory=rows_in_memory,
        bins=min(_MOST_BINS, max(_LEAST_BINS, bins)),
        keys=max(_LEAST_DISTINCT_KEYS, reply_bytes // _BYTES_PER_DISTINCT_KEY),
        reply_bytes=reply_bytes,
    )


@dataclass(frozen=True)
class BlockBudget:
    """For trees on gradients. Half the limit holds blocks, and the rest is for buffers and counts."""

    block_rows: int
    room: float  # bytes of blocks that stay in memory
    lanes: int  # the most threads
    counted_nodes: int  # in one pass
    kept_nodes: int  # leaves whose counts are kept, to subtract a child's from


def block_budget(
    limit: int | None, block_rows: int, layout: Layout, shards: int, threads: int
) -> BlockBudget:
    share, node = (limit or AMPLE) // 8, 8 * layout.panels * layout.width * STRIDE
    lanes = max(1, min(threads, share // (block_rows * (2 * len(layout.columns) + _LANE_PER_ROW) + 4 * node)))
    return BlockBudget(
        block_rows=block_rows,
        room=math.inf if limit is None else limit / 2,
        lanes=lanes,
        counted_nodes=max(2, share // (node * (2 * lanes + shards))),
        kept_nodes=share // (8 * len(layout.used_cells)),
    )
