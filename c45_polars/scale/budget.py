"""From a memory limit to the sizes of things."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from c45_polars.data.schema import Attribute

_LEAST_LIMIT = 10**6
_LEAST_FITTING = 100  # rows
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)

# Bytes. The engine's were measured; they cover its lists, stacks of cases and nodes.
_ENGINE_PER_CELL, _ENGINE_PER_ROW, _ENGINE_PER_CLASS = 24, 200, 4
_SPREADING = 1.5  # unknown values multiply the cases
_BATCH_PER_CELL = 128
_BIN_COPIES = 8  # while a table of bins is pooled and scored


def parse_limit(limit: Any) -> int:
    match = _SIZE.fullmatch(str(limit).strip())
    if match is None:
        raise ValueError(f"memory_limit must be a size such as '512MB' or '2GB', not {limit!r}")
    number, prefix, binary = match.groups()
    size = int(float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower()))
    if size < _LEAST_LIMIT:
        raise ValueError(f"memory_limit {limit!r} is too small to work in; the least is '1MB'")
    return size


def too_small(limit: int, reason: str) -> ValueError:
    return ValueError(f"memory_limit ({limit / 1e6:,.0f} MB) is too small {reason}")


def batch_rows(limit: int, columns: int) -> int:
    """How many rows are read, counted or divided at a time."""
    return min(2**18, max(16, limit // (_BATCH_PER_CELL * (columns + 4))))


def bin_bytes(classes: int) -> int:
    return 8 * (classes + 4)


@dataclass(frozen=True)
class Budget:
    fitting: int  # rows that the in-memory engine can take
    bins: int  # that one pass fills for one number at one node
    keys: int  # distinct ones that one pass collects
    replies: int  # bytes from one share in one pass


def budget_for(
    limit: int, attributes: Sequence[Attribute], key_bytes: int, classes: int, nulls: bool, shares: int
) -> Budget:
    engine = (_ENGINE_PER_CELL * len(attributes) + _ENGINE_PER_ROW) * (_SPREADING if nulls else 1)
    per_row = int(engine) + 2 * key_bytes + _ENGINE_PER_CLASS * classes
    widest = max(attributes, key=lambda attribute: attribute.category_count)
    tables = sum(a.category_count for a in attributes) * bin_bytes(classes) * _BIN_COPIES
    if tables > limit / 2:
        raise too_small(
            limit,
            f"for the {widest.category_count:,} categories of {widest.name!r}: "
            f"it takes {2 * tables / 1e6 + 1:,.0f} MB, unless you leave that column out with `ignore`",
        )
    fitting = (limit - tables) // per_row
    if fitting < _LEAST_FITTING:
        needed = 2 * _LEAST_FITTING * per_row / 1e6 + 1
        raise too_small(
            limit, f"for {len(attributes):,} columns and {classes:,} classes: use {needed:,.0f} MB"
        )
    replies = limit // (4 * shares)
    bins = min(2**14, max(16, replies // (bin_bytes(classes) * _BIN_COPIES)))
    return Budget(fitting, bins, max(1024, replies // 64), replies)
