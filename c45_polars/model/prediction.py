"""Prediction. Probabilities, classes and explanations all come from the same visits."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.routing import add_shares, first_best
from c45_polars.data.matching import UNSEEN
from c45_polars.data.schema import require_columns
from c45_polars.data.sources import Source
from c45_polars.model.model import Model
from c45_polars.team import Team, thread_count

_BLOCK_CELLS = 2**18  # values or probabilities in one block of rows; few enough to stay in the cache
_LEAST_BLOCK = 1024


@dataclass(frozen=True)
class Batch:
    """Rows to predict, with a column for each of `model.matchers`."""

    model: Model
    columns: list[tuple[Array, Array]]
    rows: int
    threads: int

    def blocks(self) -> list[slice]:
        size = max(_LEAST_BLOCK, _BLOCK_CELLS // (len(self.columns) + len(self.model.labels)))
        return [slice(start, min(start + size, self.rows)) for start in range(0, self.rows, size)]

    def values(self, block: slice) -> Array:
        """float64 [columns, rows], with NaN for unknown."""
        values = np.empty((max(1, len(self.columns)), block.stop - block.start))
        for place, (column, known) in enumerate(self.columns):
            values[place] = (
                np.where(known[block], column[block], np.float64("nan")) if len(known) else column[block]
            )
        return values


def needed_columns(model: Model, source: Source) -> list[str]:
    """The source's column for each of `model.matchers`."""
    names = [matcher.attribute.name for matcher in model.matchers.values()]
    if model.named and source.named:
        require_columns(names, source.names, "the tested attribute")
        return names
    by_place = dict(zip(model.inputs, source.names, strict=True))
    return [by_place[name] for name in names]


class Strangers:
    """Categories that were not seen in training, in all the batches of a table."""

    def __init__(self, unseen: str) -> None:
        self.refused = unseen == "error"
        self.found: dict[str, tuple[int, object]] = {}  # by column: how many, and the first

    def add(self, name: str, count: int, example: object) -> None:
        earlier, first = self.found.get(name, (0, example))
        self.found[name] = (earlier + count, first)

    def report(self) -> None:
        listed = ", ".join(
            f"{n:,} in {name!r} (such as {first!r})" for name, (n, first) in self.found.items()
        )
        if listed and self.refused:
            raise ValueError(f"categories that were not seen in training: {listed}")
        if listed:
            warnings.warn(f"categories not seen in training count as unknown: {listed}", stacklevel=2)


def read_batch(model: Model, source: Source, strangers: Strangers, n_jobs: int | None) -> Batch:
    matchers, names = list(model.matchers.values()), needed_columns(model, source)
    series, rows = source.read(names)
    threads = thread_count(n_jobs, rows * len(names))
    with Team(threads) as team:
        columns = team.map(lambda place: matchers[place].read(series[place]), range(len(names)))

    for place, matcher in enumerate(matchers):
        if matcher.attribute.categories is not None:
            codes = columns[place][0]
            if rows and (least := codes.min()) <= 0:
                columns[place] = (codes, codes > 0)
                if least == UNSEEN:
                    strangers.add(
                        names[place], int((codes == UNSEEN).sum()), series[place][int(codes.argmin())]
                    )
    if strangers.refused:
        strangers.report()
    return Batch(model, columns, rows, threads)


def _running_sums(batch: Batch, block: slice, team: Team) -> Iterator[Array]:
    """One array of probabilities, after each member has added its part."""
    model, values = batch.model, batch.values(block)
    result = np.zeros((values.shape[1], len(model.labels)))
    for member, visitor in zip(model.members, model.visitors, strict=True):
        for found in visitor(values):
            team.check()
            add_shares(found, member.shares, 1 / len(model.members), result)
        yield result


def _block_probabilities(batch: Batch, block: slice, team: Team) -> Array:
    return list(_running_sums(batch, block, team))[-1]


def probabilities(batch: Batch) -> Array:
    """float64 [rows, classes], with classes in sorted order."""
    result = np.empty((batch.rows, len(batch.model.labels)))

    def fill(block: slice) -> None:
        _block_probabilities(batch, block, team).take(batch.model.sorted_order, 1, result[block], "clip")

    with _team(batch) as team:
        team.map(fill, batch.blocks())
    return result


def classes(batch: Batch) -> Array:
    """Each row's class, as an index into `model.classes`."""
    result = np.empty(batch.rows, np.intp)

    def fill(block: slice) -> None:
        first_best(batch.model.scores(_block_probabilities(batch, block, team)), result[block])

    with _team(batch) as team:
        team.map(fill, batch.blocks())
    return result


def staged_classes(batch: Batch) -> Array:
    """[members, rows]: each row's class by the first member, the first two, and so on."""
    model = batch.model
    result = np.empty((len(model.members), batch.rows), np.uint16)

    def fill(block: slice) -> None:
        for stage, summed in enumerate(_running_sums(batch, block, team)):
            result[stage, block] = model.choose(summed * (len(model.members) / (stage + 1)))

    with _team(batch) as team:
        team.map(fill, batch.blocks())
    return result


def _team(batch: Batch) -> Team:
    _ = batch.model.visitors  # laid out once, before the threads ask
    return Team(batch.threads)
