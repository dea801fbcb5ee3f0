"""Training rows that come a part at a time, so that one learner serves in memory and in passes.

In memory there is one part. Whatever is summed must come out the same for any division into parts: whole
numbers, `Exact` sums, values that are `on_grid`, or lists of rows that are chosen by their numbers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar, cast

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.examples import Examples
from c45_polars.data.lowering import described
from c45_polars.data.recoding import portable
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import Attribute
from c45_polars.team import Team

Read = TypeVar("Read", bound=Examples)
Item = TypeVar("Item")
Other = TypeVar("Other")


@dataclass(frozen=True)
class Part(Generic[Read]):
    examples: Read  # perhaps with only the columns that were asked for
    first: int = 0  # the number of its first row
    team: Team = field(default_factory=partial(Team, 1))
    folds: Array | None = None  # each row's, if the rows are shares of counts

    def __len__(self) -> int:
        return len(self.examples.weights)

    def places_of(self, numbers: Array) -> Array:
        """Of those among these sorted rows of the table that it has."""
        start, stop = numbers.searchsorted([self.first, self.first + len(self)])
        return np.asarray(numbers[start:stop] - self.first)


def added(one: Any, other: Any) -> Any:
    """Tuples are added field by field, and lists are joined."""
    if isinstance(one, tuple):
        return tuple(map(added, one, other))
    return None if one is None else one + other


class Rows(ABC, Generic[Item]):
    """Work may be sent to other processes, and is given only the columns that it `names`."""

    examples: Any  # what is known of the whole table; not always its rows

    @property
    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def summed(self, work: Callable[[Item], Other], names: Sequence[str] = ()) -> Other:
        """The results for all the parts, `added` in order."""

    @abstractmethod
    def mapped(self, change: Callable[[Item], Other], names: Sequence[str] = ()) -> "Rows[Other]":
        """With each part changed."""

    @abstractmethod
    def expanded(self, change: Callable[[Item], Part[Read]], most: int) -> "Rows[Part[Read]]":
        """As `mapped`, where a row becomes up to `most`."""

    @abstractmethod
    def attributes(self) -> list[Attribute]:
        """With the categories and extents of the whole table."""


@dataclass
class InMemory(Rows[Item]):
    item: Item
    whole: Part[Any]

    def __post_init__(self) -> None:
        self.examples = self.whole.examples

    @property
    def count(self) -> int:
        return len(self.whole)

    def summed(self, work: Callable[[Item], Other], names: Sequence[str] = ()) -> Other:
        return work(self.item)

    def mapped(self, change: Callable[[Item], Other], names: Sequence[str] = ()) -> "InMemory[Other]":
        return InMemory(change(self.item), self.whole)

    def expanded(self, change: Callable[[Item], Part[Read]], most: int) -> "InMemory[Part[Read]]":
        part = change(self.item)
        return InMemory(part, part)

    def attributes(self) -> list[Attribute]:
        return self.whole.team.map(
            lambda index: described(self.examples, index, np.empty(self.count, np.int32)),
            range(len(self.examples.names)),
        )


def in_memory(examples: Read, team: Team | None = None) -> InMemory[Part[Read]]:
    part = Part(examples, team=team or Team(1))
    return InMemory(part, part)


def piece_of(examples: Read, rows: Array) -> Read:
    """These rows, in a form that can be joined to another process's."""
    piece = examples.taken(rows)
    return replace(piece, columns=list(map(portable, piece.columns)))


def joined(pieces: Sequence[Read]) -> Read:
    return pieces[0].followed_by(pieces[1:])


def gathered(rows: Rows[Part[Read]]) -> Read:
    """All the rows, in this process."""
    if isinstance(rows, InMemory):
        return cast(Read, rows.item.examples)
    pieces = rows.summed(lambda part: [piece_of(part.examples, np.arange(len(part)))], rows.examples.names)
    return joined(pieces)


def sampled(rows: Rows[Part[Read]], values: Callable[[Read], Sequence[Array]], most: int) -> list[Array]:
    """These values, of `sampled_rows`."""
    numbers = sampled_rows(rows.count, most)
    pieces = rows.summed(lambda part: [[own[part.places_of(numbers)] for own in values(part.examples)]])
    return [np.concatenate(own) for own in zip(*pieces, strict=True)]
