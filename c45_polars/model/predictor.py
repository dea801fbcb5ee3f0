"""Prediction. Probabilities, classes and explanations all come from the same tests."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_kernels.model.tree_routing import add_shares, add_sparse_shares, blank_unknown, first_best
from c45_polars.data.matching import UNSEEN, Matcher
from c45_polars.data.quantities import checked_exposures
from c45_polars.data.schema import Attribute, require_columns
from c45_polars.data.sources import Source
from c45_polars.model.model import Member, Model
from c45_polars.model.replay import add_replayed, can_replay, script_for
from c45_polars.model.routers import Comparable
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.unseen import UnseenValues
from c45_polars.model.visitors import Visitor, totals_for, visitor_for
from c45_polars.model.weights import Amounts, Shares
from c45_polars.team import Team, thread_count

_BLOCK_CELLS = 2**18  # values or probabilities in one block of rows; few enough to stay in the cache
_EASE = 16  # cells that are predicted in the time that one is learned from, so threads repay later
_LEAST_BLOCK = 1024
_LUCK = 0.001
_MOST_DENSE_CLASSES = 16  # a table of every node and class is quicker to read, but grows with the classes

Adder = Callable[[Array, Array], None]  # adds what some VISITs answer to the rows' sums
Summand = Callable[[Array, Array, Team], object]  # from the rows' values, adds a member's to their sums


def adder_for(outputs: Shares | Amounts) -> Adder:
    if isinstance(outputs, Amounts) or len(outputs.smoothing) <= _MOST_DENSE_CLASSES:
        table = outputs.dense()
        return lambda visits, sums: add_shares(visits, table, sums)
    own = outputs.weights
    parts = (own.starts, own.classes, own.weights, outputs.smoothing, outputs.totals)
    return lambda visits, sums: add_sparse_shares(visits, *parts, sums)


def _summand(member: Member, visitor: Visitor, comparable: Mapping[int, Comparable]) -> Summand:
    if isinstance(member, Scorecard):
        totals = totals_for(member, comparable)
        return lambda values, sums, _: np.add(sums, totals(values), out=sums)
    add = adder_for(member.outputs)

    def add_visits(values: Array, sums: Array, team: Team) -> None:
        for found in visitor(values):
            team.check()
            add(found, sums)

    return add_visits


def _has_value(values: Array, known: Array, attribute: Attribute) -> bool:
    """From what `Matcher.read` gives."""
    if len(known):
        return bool(known.any())
    if attribute.categories is not None:
        return bool(values[0] or values.any())
    return not (np.isnan(values[0]) and np.isnan(values).all())


class Predictor:
    """A model laid out for the kernels. It holds all that prediction caches, and is never saved."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.matchers = {a: Matcher(model.attributes[a], cuts) for a, cuts in model.tested.items()}
        self.comparable = {attribute: matcher.comparable for attribute, matcher in self.matchers.items()}

    @cached_property
    def visitors(self) -> list[Visitor]:
        return [visitor_for(member, self.comparable) for member in self.model.members]

    @cached_property
    def summands(self) -> list[Summand]:
        """One for each member."""
        pairs = zip(self.model.members, self.visitors, strict=True)
        return [_summand(member, visitor, self.comparable) for member, visitor in pairs]

    @cached_property
    def quickest_summands(self) -> list[Summand]:
        """They add up to the same."""
        if can_replay(self.model):
            return [partial(add_replayed, script_for(self.model, self.comparable))]
        return self.summands

    def needed_columns(self, source: Source) -> list[str]:
        """The source's column for each tested attribute."""
        names = [attribute.source.name for attribute in self.model.tested_attributes]
        if self.model.named and source.named:
            require_columns(names, source.names, "the tested attribute")
            return names
        by_place = dict(zip(self.model.inputs, source.names, strict=True))
        return [by_place[name] for name in names]

    def _is_often_empty(self, matcher: Matcher, rows: int) -> bool:
        """Whether this many training rows might well all have lacked a value."""
        profile = self.model.training.profile
        return (
            profile is not None and profile.null_shares.get(matcher.attribute.source.name, 0) ** rows > _LUCK
        )

    def exposure_column(self, source: Source) -> list[str]:
        """The source's column of exposures, if the model has one and the source too."""
        if (exposure := self.model.exposure) is None:
            return []
        if self.model.named and source.named:
            return [exposure.name] if exposure.name in source.names else []
        return [source.names[self.model.inputs.index(exposure.name)]]

    def read(self, source: Source, unseen: UnseenValues, n_jobs: int | None) -> "Batch":
        batch = self.read_columns(source, self.needed_columns(source), unseen, n_jobs)
        if names := self.exposure_column(source):
            return replace(batch, exposure=source.read(names)[0][0])
        return batch

    def read_columns(
        self, source: Source, names: list[str], unseen: UnseenValues, n_jobs: int | None
    ) -> "Batch":
        """`names` has the source's column for each tested attribute."""
        matchers = list(self.matchers.values())
        given, rows = source.read(names)
        series = [matcher.as_learned(own) for matcher, own in zip(matchers, given, strict=True)]
        threads = thread_count(n_jobs, rows * len(names) * len(self.model.members) // _EASE)
        with Team(threads) as team:
            columns = team.map(lambda place: matchers[place].read(series[place]), range(len(names)))

        for place, matcher in enumerate(matchers):
            if matcher.attribute.extent is not None:
                unseen.add_dates(matcher.attribute, series[place])
            codes = columns[place][0]
            if rows > 1 and not matcher.attribute.special_values:
                usual = _has_value(*columns[place], matcher.attribute) or self._is_often_empty(matcher, rows)
                unseen.add_column(names[place], rows, usual)
            if matcher.attribute.categories is None or not rows or (least := codes.min()) > 0:
                continue
            columns[place] = (codes, codes > 0)
            if least == UNSEEN:
                example = series[place][int(codes.argmin())]
                unseen.add_categories(names[place], int((codes == UNSEEN).sum()), example)
        unseen.check()
        by_name = {own.attribute.source.name: column for own, column in zip(matchers, given, strict=True)}
        return Batch(self, by_name, columns, rows, threads)


@dataclass(frozen=True)
class Batch:
    """Rows to predict: the values of each tested attribute, and which of them are known."""

    predictor: Predictor
    given: dict[str, pl.Series]  # the tested columns, as the table has them
    columns: list[tuple[Array, Array]]
    rows: int
    threads: int
    exposure: pl.Series | None = None  # not checked until it is needed

    @property
    def model(self) -> Model:
        return self.predictor.model

    def blocks(self) -> list[slice]:
        size = max(_LEAST_BLOCK, _BLOCK_CELLS // (len(self.columns) + self.model.answer_width))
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

    def _for_each_sum(self, use: Callable[[slice, Array], object]) -> None:
        """Call `use` with each block of rows and its members' summed values, [rows, outputs]."""
        summands = self.predictor.quickest_summands

        def add_up(block: slice) -> None:
            values, sums = (
                self.values(block),
                np.zeros((block.stop - block.start, len(self.model.combination.base))),
            )
            for add in summands:
                add(values, sums, team)
            use(block, sums)

        with Team(self.threads) as team:
            team.map(add_up, self.blocks())

    def _for_each_block(self, use: Callable[[slice, Array], object]) -> None:
        """Call `use` with each block of rows and its `Combination.answers`."""
        self._for_each_sum(lambda block, sums: use(block, self.model.combination.answers(sums)))

    def sums(self) -> Array:
        """float64 [rows, outputs]: of the members' values, such as a scorecard's totals."""
        result = np.empty((self.rows, len(self.model.combination.base)))
        self._for_each_sum(result.__setitem__)
        return result

    def points(self) -> Array:
        """int64 [rows, scored classes], from a scorecard."""
        return self.sums()[:, self.model.classes.scored].astype(np.int64)

    def answers(self) -> Array:
        """As `Combination.answers`."""
        return self.model.combination.answers(self.sums())

    def rates(self) -> Array:
        """float64 [rows], from a model of a number: its predictions for one unit of exposure."""
        result = np.empty(self.rows)
        self._for_each_block(lambda block, own: np.copyto(result[block], own[:, 0]))
        return result

    def exposures(self) -> Array:
        """float64 [rows]: 1 throughout for a model that has none."""
        if (column := self.model.exposure) is None:
            return np.broadcast_to(1.0, self.rows)
        if self.exposure is None:
            raise ValueError(
                f"the exposure {column.name!r} is not a column, and predictions are in proportion to it. "
                "For the rate of one unit, add that column with 1 in every row"
            )
        return checked_exposures(self.exposure, column.name)

    def numbers(self) -> Array:
        """float64 [rows], from a model of a number."""
        return self.rates() if self.model.exposure is None else np.asarray(self.exposures() * self.rates())

    def probabilities(self) -> Array:
        """float64 [rows, classes], with classes in sorted order."""
        classes = self.model.classes
        result, order = np.empty((self.rows, len(classes))), classes.sorted_order
        self._for_each_block(lambda block, own: own.take(order, axis=1, out=result[block], mode="clip"))
        return result

    def classes(self) -> Array:
        """Each row's class, as an index into `model.classes`."""
        result, classes = np.empty(self.rows, np.intp), self.model.classes
        self._for_each_block(lambda block, own: first_best(classes.scores(own), result[block]))
        return result

    def predictions(self) -> pl.Series:
        """Labels or numbers."""
        task = self.model.task
        return (
            pl.Series(self.numbers()) if isinstance(task, Regression) else task.values.gather(self.classes())
        )

    def staged_answers(self) -> Iterator[Array]:
        """As `answers`, by the first round of members, by the first two, and so on."""
        model, combination = self.model, self.model.combination
        values, sums = self.values(slice(0, self.rows)), np.zeros((self.rows, len(combination.base)))
        for count, add in enumerate(self.predictor.summands, 1):
            add(values, sums, Team(1))
            if model.averages:
                yield replace(combination, scale=1 / count).answers(sums.copy())
            elif count % len(combination.base) == 0:
                yield combination.answers(sums.copy())
