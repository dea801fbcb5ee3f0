"""Prediction. Probabilities, classes and explanations all come from the same tests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_kernels.model.tree_routing import add_shares, add_sparse_shares, blank_unknown, first_best
from c45_polars.data.matching import UNSEEN, Matcher
from c45_polars.data.schema import Attribute, require_columns
from c45_polars.data.sources import Source
from c45_polars.model.model import Model
from c45_polars.model.scorecard import probabilities_of
from c45_polars.model.unseen import UnseenValues
from c45_polars.model.visitors import totals_for, visitor_for
from c45_polars.model.weights import Outputs
from c45_polars.team import Team, thread_count

_BLOCK_CELLS = 2**18  # values or probabilities in one block of rows; few enough to stay in the cache
_EASE = 16  # cells that are predicted in the time that one is learned from, so threads repay later
_LEAST_BLOCK = 1024
_MOST_DENSE_CLASSES = 16  # a table of every node and class is quicker to read, but grows with the classes

Adder = Callable[[Array, float, Array], None]  # adds VISITs, times a vote, to the rows' probabilities


def adder_for(outputs: Outputs) -> Adder:
    if len(outputs.smoothing) <= _MOST_DENSE_CLASSES:
        table = outputs.dense()
        return lambda visits, vote, sums: add_shares(visits, table, vote, sums)
    own = outputs.weights
    parts = (own.starts, own.classes, own.weights, outputs.smoothing, outputs.totals)
    return lambda visits, vote, sums: add_sparse_shares(visits, *parts, vote, sums)


def _has_value(values: Array, known: Array, attribute: Attribute) -> bool:
    """From what `Matcher.read` gives."""
    if len(known):
        return bool(known.any())
    if attribute.categories is not None:
        return bool(values.any())
    return not (np.isnan(values[0]) and np.isnan(values).all())


class Predictor:
    """A model laid out for the kernels. It holds all that prediction caches, and is never saved."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.matchers = {a: Matcher(model.attributes[a], cuts) for a, cuts in model.tested.items()}
        self.comparable = {attribute: matcher.comparable for attribute, matcher in self.matchers.items()}
        self.visitors = [visitor_for(member, self.comparable) for member in model.members]
        self.adders = [adder_for(member.outputs) for member in model.members]
        self.totals = None if model.card is None else totals_for(model.card, self.comparable)

    def needed_columns(self, source: Source) -> list[str]:
        """The source's column for each tested attribute."""
        names = [attribute.name for attribute in self.model.tested_attributes]
        if self.model.named and source.named:
            require_columns(names, source.names, "the tested attribute")
            return names
        by_place = dict(zip(self.model.inputs, source.names, strict=True))
        return [by_place[name] for name in names]

    def read(self, source: Source, unseen: UnseenValues, n_jobs: int | None) -> "Batch":
        return self.read_columns(source, self.needed_columns(source), unseen, n_jobs)

    def read_columns(
        self, source: Source, names: list[str], unseen: UnseenValues, n_jobs: int | None
    ) -> "Batch":
        """`names` has the source's column for each tested attribute."""
        matchers = list(self.matchers.values())
        series, rows = source.read(names)
        series = [matcher.as_learned(own) for matcher, own in zip(matchers, series, strict=True)]
        threads = thread_count(n_jobs, rows * len(names) * len(self.visitors) // _EASE)
        with Team(threads) as team:
            columns = team.map(lambda place: matchers[place].read(series[place]), range(len(names)))

        for place, matcher in enumerate(matchers):
            if matcher.attribute.extent is not None:
                unseen.add_dates(matcher.attribute, series[place])
            codes = columns[place][0]
            if rows > 1:
                unseen.add_column(names[place], rows, _has_value(*columns[place], matcher.attribute))
            if matcher.attribute.categories is None or not rows or (least := codes.min()) > 0:
                continue
            columns[place] = (codes, codes > 0)
            if least == UNSEEN:
                example = series[place][int(codes.argmin())]
                unseen.add_categories(names[place], int((codes == UNSEEN).sum()), example)
        unseen.check()
        return Batch(self, series, columns, rows, threads)


@dataclass(frozen=True)
class Batch:
    """Rows to predict: the values of each tested attribute, and which of them are known."""

    predictor: Predictor
    given: list[pl.Series]  # as the table has them
    columns: list[tuple[Array, Array]]
    rows: int
    threads: int

    @property
    def model(self) -> Model:
        return self.predictor.model

    def blocks(self) -> list[slice]:
        size = max(_LEAST_BLOCK, _BLOCK_CELLS // (len(self.columns) + len(self.model.labels)))
        return [slice(start, min(start + size, self.rows)) for start in range(0, self.rows, size)]

    def values(self, block: slice) -> Array:
        """float64 [columns, rows], with NaN for unknown."""
        values = np.empty((max(1, len(self.columns)), block.stop - block.start))
        for place, (column, known) in enumerate(self.columns):
            values[place] = column[block]
            if len(known):
                blank_unknown(known[block], values[place])
        return values

    def visits(self, member: int) -> Iterator[Array]:
        """One member's VISITs, with rows numbered within the whole batch."""
        for block in self.blocks():
            for found in self.predictor.visitors[member](self.values(block)):
                own = found.copy()
                own["row"] += block.start
                yield own

    def _running_sums(self, block: slice, team: Team) -> Iterator[Array]:
        """One array of probabilities, after each member has added its part."""
        values, vote = self.values(block), 1 / len(self.model.members)
        if self.predictor.totals is not None:
            yield np.ascontiguousarray(probabilities_of(self.predictor.totals(values)))
            return
        sums = np.zeros((values.shape[1], len(self.model.labels)))
        for visitor, add in zip(self.predictor.visitors, self.predictor.adders, strict=True):
            for found in visitor(values):
                team.check()
                add(found, vote, sums)
            yield sums

    def _for_each_block(self, use: Callable[[slice, Array], object]) -> None:
        """Call `use` with each block of rows and its probabilities, in the order of `model.classes`."""

        def predict(block: slice) -> None:
            *_, probabilities = self._running_sums(block, team)
            use(block, probabilities)

        with Team(self.threads) as team:
            team.map(predict, self.blocks())

    def probabilities(self) -> Array:
        """float64 [rows, classes], with classes in sorted order."""
        result, order = np.empty((self.rows, len(self.model.labels))), self.model.sorted_order
        self._for_each_block(lambda block, own: own.take(order, axis=1, out=result[block], mode="clip"))
        return result

    def classes(self) -> Array:
        """Each row's class, as an index into `model.classes`."""
        result = np.empty(self.rows, np.intp)
        self._for_each_block(lambda block, own: first_best(self.model.scores(own), result[block]))
        return result

    def staged_classes(self) -> Array:
        """[members, rows]: each row's class by the first member, the first two, and so on."""
        members = len(self.model.members)
        result = np.empty((members, self.rows), np.uint16)

        def predict(block: slice) -> None:
            for stage, sums in enumerate(self._running_sums(block, team)):
                result[stage, block] = self.model.choose(sums * (members / (stage + 1)))

        with Team(self.threads) as team:
            team.map(predict, self.blocks())
        return result
