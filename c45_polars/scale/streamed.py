"""The user's table as `Rows`, which the shards read anew in every pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from c45_polars.data.schema import Attribute
from c45_polars.learn.gradient.blocks import Block
from c45_polars.learn.gradient.cases import Layout
from c45_polars.learn.rows import Item, Other, Part, Read, Rows, added
from c45_polars.scale.boosting import ShardedGround
from c45_polars.scale.budget import BlockBudget, block_budget
from c45_polars.scale.memory import give_back_memory
from c45_polars.scale.reader import Reader
from c45_polars.scale.rounds import Rounds
from c45_polars.scale.shard import Shard
from c45_polars.scale.stored_blocks import Store

Parts = Callable[
    [Shard, Sequence[str], int], Iterator[Any]
]  # with these columns, about so many rows at a time


def _numbered(
    parts: Parts, sizes: Sequence[int], shard: Shard, names: Sequence[str], rows: int
) -> Iterator[Part[Any]]:
    """`sizes` has each shard's rows."""
    first = sum(sizes[: shard.index])
    for part in parts(shard, names, rows):
        yield replace(part, first=first)
        first += len(part)
    if first != sum(sizes[: shard.index + 1]):
        raise ValueError(f"{shard.stream.what} changed between two passes")


def _mapped(
    parts: Parts,
    change: Callable[[Any], Any],
    needed: Sequence[str],
    most: int,
    shard: Shard,
    names: Sequence[str],
    rows: int,
) -> Iterator[Any]:
    return map(change, parts(shard, list(dict.fromkeys([*names, *needed])), max(1, rows // most)))


def _summed(
    parts: Parts, work: Callable[[Any], Any], names: Sequence[str], rows: int, shard: Shard
) -> list[Any]:
    sums: list[Any] = []
    for part in parts(shard, names, rows):
        sums = [reduce(added, [*sums, work(part)])]
    give_back_memory()
    return sums


def _store(
    parts: Parts,
    as_block: Callable[[Any], Block],
    names: Sequence[str],
    layout: Layout,
    budget: BlockBudget,
    sizes: Sequence[int],
    shard: Shard,
) -> None:
    shard.layout, shard.store = (
        layout,
        Store(min(shard.team.size, budget.lanes), budget.room, sizes[shard.index]),
    )
    for part in parts(shard, names, budget.block_rows):
        shard.store.add(as_block(part))
    give_back_memory()


@dataclass(frozen=True)
class Streamed(Rows[Item]):
    examples: Any
    rounds: Rounds
    parts: Parts
    sizes: Sequence[int]  # each shard's rows
    described: list[Attribute]
    limit: int | None
    batch_rows: int

    @classmethod
    def of(
        cls,
        reader: Reader,
        rounds: Rounds,
        sizes: Sequence[int],
        described: list[Attribute],
        limit: int | None,
        batch_rows: int,
    ) -> "Streamed[Part[Any]]":
        return Streamed(
            reader.summary,
            rounds,
            partial(_numbered, reader.parts, sizes),
            sizes,
            described,
            limit,
            batch_rows,
        )

    @property
    def count(self) -> int:
        return sum(self.sizes)

    def attributes(self) -> list[Attribute]:
        return self.described

    def summed(self, work: Callable[[Item], Other], names: Sequence[str] = ()) -> Other:
        sums: list[Other] = self.rounds.in_a_pass(
            partial(_summed, self.parts, work, names, self.batch_rows), self.count
        )
        return reduce(added, sums)

    def mapped(self, change: Callable[[Item], Other], names: Sequence[str] = ()) -> "Streamed[Other]":
        return replace(self, parts=partial(_mapped, self.parts, change, names, 1))  # type: ignore[return-value]

    def expanded(self, change: Callable[[Item], Part[Read]], most: int) -> "Streamed[Part[Read]]":
        parts = partial(_mapped, self.parts, change, (), most)
        lengths = partial(_summed, parts, len, (), self.batch_rows)
        sizes = self.rounds.in_a_pass(lambda shard: [sum(lengths(shard))], self.count)
        return replace(self, parts=partial(_numbered, parts, sizes), sizes=sizes)  # type: ignore[return-value]

    def stored(
        self, layout: Layout, as_block: Callable[[Item], Block], names: Sequence[str]
    ) -> ShardedGround:
        budget = block_budget(
            self.limit, self.batch_rows, layout, self.rounds.site.shards, self.rounds.site.threads
        )
        self.rounds.change(partial(_store, self.parts, as_block, names, layout, budget, self.sizes))
        self.rounds.in_a_pass(lambda _: [], self.count)
        return ShardedGround(self.rounds, layout, budget, self.count)
