"""The rows that one process answers for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from c45_kernels.layout import Array
from c45_polars.data.stream import Stream
from c45_polars.learn.gradient.cases import Layout
from c45_polars.progress import Progress
from c45_polars.scale.memory import give_back_memory
from c45_polars.scale.plan import Plan
from c45_polars.scale.spool import Pile, Spool, batches
from c45_polars.scale.stored_blocks import Store
from c45_polars.team import Team, thread_count

Call = Callable[["Shard"], Any]


class Shard:
    """Its piles follow from the calls that have changed it, so a lost shard can be made again."""

    plan: Plan  # these two once it has spilled
    spool: Spool
    layout: Layout  # or these two, for trees on gradients
    store: Store

    def __init__(
        self, index: int, stream: Stream, batch_rows: int, n_jobs: int | None, progress: Progress
    ) -> None:
        self.index, self.stream, self.batch_rows = index, stream, batch_rows
        self.n_jobs, self.progress = n_jobs, progress
        self.piles: dict[int, Pile] = {}
        self.unknown: set[int] = set()  # the attributes that have unknown values
        self.team = Team(1)

    @contextmanager
    def threads(self, cells: int) -> Iterator[None]:
        with Team(thread_count(self.n_jobs, cells)) as self.team:
            yield

    def answer(self, changes: Sequence[Call], questions: Sequence[Call], is_brief: bool = True) -> list[Any]:
        if not is_brief:
            give_back_memory()
        with self.threads(self.batch_rows * len(self.stream.schema)):
            for change in changes:
                change(self)
            return self.team.map(lambda question: question(self), questions)

    def joined(self, piles: Sequence[int]) -> Pile:
        return [chunk for pile in piles for chunk in self.piles[pile]]

    def read(self, pile: Pile, *columns: int) -> Iterator[list[Array]]:
        """These columns, a batch at a time."""
        for batch in batches(pile, self.batch_rows):
            self.team.check()
            yield [self.spool.read(batch, column) for column in columns]
            self.progress.advance(sum(chunk.rows for chunk, _ in batch))

    def close(self) -> None:
        self.team.abandon()
        self.piles.clear()
        if hasattr(self, "spool"):
            self.spool.close()
        if hasattr(self, "store"):
            self.store.close()
