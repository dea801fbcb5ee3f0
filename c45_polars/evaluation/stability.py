"""How far a table's scores and columns have moved from those of training, or of another table."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.matching import UNSEEN
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import require_columns
from c45_polars.data.sources import Source
from c45_polars.data.special import as_tested
from c45_polars.data.stream import in_batches
from c45_polars.data.target import checked_weights
from c45_polars.model.banding import Gauge, profile_from, profile_of
from c45_polars.model.predictor import Batch
from c45_polars.model.profile import Profile, Sample, Spread
from c45_polars.model.reader import BatchReader
from c45_polars.model.unseen import UnseenValues

MOST_GROUPS = 10_000
SCHEMA = pl.Schema(
    {
        "column": pl.String,
        "psi": pl.Float64,
        "null_share": pl.Float64,
        "reference_null_share": pl.Float64,
        "outside_share": pl.Float64,
    }
)

_LEAST_CASES = 0.5  # in a band, or an empty one would make the index infinite
_REFERENCE_ROWS = 200_000  # that are sampled from a reference table


def stability_index(spread: Spread, profile: Profile, weights: Array, cases: float) -> float:
    """The population stability index, from the `weights` in each band of this many `cases`."""
    used = (spread.shares > 0) | (weights > 0)
    then = spread.shares[used].clip(_LEAST_CASES / profile.cases)
    now = (weights[used] / weights.sum()).clip(_LEAST_CASES / cases)
    return float(((now - then) * np.log(now / then)).sum())


def _batches(
    reader: BatchReader, source: Source, by: list[str]
) -> Iterator[tuple[Batch, Array, list[pl.Series]]]:
    """With each row's weight, if the table has the training table's column of them, and the columns `by`."""
    name, rows = reader.model.training.weight_name, 0
    weight = [name] if name is not None and name in source.names else []
    for part in in_batches(source, [*reader.columns(source), *weight, *by], reader.model.answer_width):
        # What a warning would say of new categories and empty columns is in the figures.
        batch = reader.batch(part, UnseenValues("unknown"))
        weights = np.ones(batch.rows)
        if weight:
            weights = checked_weights(part.read(weight)[0][0], weight[0], batch.rows, rows)
        rows += batch.rows
        if batch.rows:
            yield batch, weights, part.read(by)[0]
    if not rows:
        raise ValueError(f"{source.what} has no rows, so it cannot be compared")


def sample_of_table(reader: BatchReader, source: Source) -> tuple[Sample, dict[str, set[Any]]]:
    """With all the categories of each column that has them."""
    sampled, first, parts = sampled_rows(source.read([])[1], _REFERENCE_ROWS), 0, []
    gauges = {name: Gauge(attribute) for name, attribute in reader.model.tested_columns.items()}
    categories: dict[str, set[Any]] = defaultdict(set)
    for batch, weights, _ in _batches(reader, source, []):
        columns: dict[str, tuple[pl.Series, pl.Series | None]] = {}
        for name, gauge in gauges.items():
            column = gauge.known(batch.given[name])
            if gauge.attribute.categories is None:
                columns[name] = column, pl.Series(gauge(as_tested(gauge.attribute, column)))
            else:
                columns[name] = column, None
                categories[name].update(column.unique())
        own = sampled[(sampled >= first) & (sampled < first + batch.rows)]
        parts.append(Sample.of(columns, weights, own - first))
        first += batch.rows
    return reduce(add, parts), categories


@dataclass
class Counts:
    """Of one group of rows. A score goes by its class's number, and a column by its name."""

    bands: dict[int | str, Array]
    outside: dict[str, float]
    weight: float = 0.0
    squares: float = 0.0

    @property
    def cases(self) -> float:
        """Their effective number."""
        return self.weight**2 / self.squares

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            {key: own + other.bands[key] for key, own in self.bands.items()},
            {name: own + other.outside[name] for name, own in self.outside.items()},
            self.weight + other.weight,
            self.squares + other.squares,
        )


class Comparison:
    def __init__(self, reader: BatchReader, profile: Profile, categories: dict[str, set[Any]]) -> None:
        self.profile, self._categories = profile, categories
        self._gauges = {name: Gauge(attribute) for name, attribute in reader.model.tested_columns.items()}
        self.groups: dict[Any, Counts] = {}
        self.periods: pl.Series | None = None  # the groups' keys in order, if there are any

    def _is_outside(self, name: str, column: pl.Series, values: Array) -> Array:
        spread, gauge = self.profile.columns[name], self._gauges[name]
        if name in self._categories:
            column = gauge.known(column)
            new = [value for value in column.drop_nulls().unique() if value not in self._categories[name]]
            return np.asarray(column.is_in(new).fill_null(False).to_numpy() & ~np.isnan(values))
        if gauge.attribute.categories is not None:
            return np.asarray(values == UNSEEN)
        low, high = spread.extent or (np.inf, -np.inf)
        return np.asarray(((values < low) | (values > high)) & ~np.isin(values, spread.bands.alone))

    def add(self, batch: Batch, weights: Array, keys: list[Any], places: Array) -> None:
        """Each row's group is at its place among the `keys`."""
        answers, count = batch.answers(), len(keys)
        values = {name: gauge(batch.given[name]) for name, gauge in self._gauges.items()}

        def by_band(spread: Spread, own: Array) -> Array:
            cells = places * len(spread.bands) + spread.bands.of(own)
            return np.bincount(cells, weights, count * len(spread.bands)).reshape(count, -1)

        bands: dict[int | str, Array] = {}
        for output, spread in self.profile.scores.items():
            bands[output] = by_band(spread, answers[:, output])
        outside = {}
        for name, spread in self.profile.columns.items():
            bands[name] = by_band(spread, values[name])
            outside[name] = np.bincount(
                places, weights * self._is_outside(name, batch.given[name], values[name])
            )
        totals, squares = np.bincount(places, weights), np.bincount(places, weights**2)
        for place, key in enumerate(keys):
            counts = Counts(
                {own: table[place] for own, table in bands.items()},
                {name: own[place] for name, own in outside.items()},
                totals[place],
                squares[place],
            )
            self.groups[key] = self.groups[key] + counts if key in self.groups else counts

    def figures(self, counts: Counts) -> pl.DataFrame:
        profile, weight = self.profile, counts.weight
        if not weight:
            return SCHEMA.to_frame()
        cases = counts.cases
        scores = [stability_index(own, profile, counts.bands[c], cases) for c, own in profile.scores.items()]
        rows: list[tuple[Any, ...]] = [(None, max(scores, default=None), None, None, None)]
        for name, spread in profile.columns.items():
            own = counts.bands[name]
            index = stability_index(spread, profile, own, cases)
            rows.append(
                (name, index, own[-1] / weight, profile.null_shares[name], counts.outside[name] / weight)
            )
        return pl.DataFrame(rows, SCHEMA, orient="row")

    def frame(self) -> pl.DataFrame:
        """The figures of every group."""
        if (keys := self.periods) is None:
            return self.figures(self.groups[None])
        frames = [self.figures(self.groups[key]) for key in keys.to_list()]
        return pl.concat(frames).insert_column(
            0, keys.gather(np.repeat(np.arange(len(keys)), list(map(len, frames))))
        )


def compared(reader: BatchReader, source: Source, reference: Source | None, by: str | None) -> Comparison:
    profile, categories = profile_of(reader.model), dict[str, set[Any]]()
    if reference is not None:
        sample, categories = sample_of_table(reader, reference)
        profile = profile_from(reader.predictor, sample)
    if profile is None:
        raise ValueError(
            "this model was saved by an earlier release, and holds no profile of its training table: "
            "give that table, or another, as reference (--reference)"
        )
    if by is not None:
        require_columns([by], source.names, "in by,")
        if by in SCHEMA:
            raise ValueError(f"by names {by!r}, which is also a column of the result: rename it")

    comparison, periods = Comparison(reader, profile, categories), []
    for batch, weights, columns in _batches(reader, source, [] if by is None else [by]):
        if not columns:
            comparison.add(batch, weights, [None], np.zeros(batch.rows, np.intp))
            continue
        column = columns[0].fill_nan(None) if columns[0].dtype.is_float() else columns[0]
        periods.append(column.unique().sort(nulls_last=True))
        if max(len(periods[-1]), len(comparison.groups)) > MOST_GROUPS:
            raise ValueError(
                f"by names {by!r}, which has over {MOST_GROUPS:,} values: use a month or the like"
            )
        places = (column.rank("dense").fill_null(len(periods[-1])) - 1).to_numpy().astype(np.intp)
        comparison.add(batch, weights, periods[-1].to_list(), places)
    if by is not None:
        comparison.periods = pl.concat(periods).unique().sort(nulls_last=True).alias(by)
    return comparison
