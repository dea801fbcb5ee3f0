"""Each row's attributes, ranked by what they contribute to its prediction."""

from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.explain.explanation import MOST_EXPLAINED
from c45_polars.model.attribution import attribution_for
from c45_polars.model.card_shares import LEAST_REASON
from c45_polars.model.predictor import Batch
from c45_polars.model.reader import BatchReader
from c45_polars.team import Team, thread_count

SCHEMA = pl.Schema({"row": pl.Int64, "attribute": pl.String, "value": pl.String, "contribution": pl.Float64})
_DIGITS = 12  # of contributions that are compared, so that rounding does not order equals


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Duration:
        return values.dt.to_string("polars")
    if values.dtype.is_float():
        values = values.fill_nan(None)
    return values.cast(pl.String)


class Contributions:
    """Made once for a table, and called with each of its batches."""

    def __init__(self, reader: BatchReader, pos_label: Any, top: int | None) -> None:
        if top is not None and (isinstance(top, bool) or not isinstance(top, Integral) or top < 1):
            raise ValueError(f"top must be a whole number from 1 up, not {top!r}")
        self._attribution = attribution_for(reader.predictor, reader.model.task.interest(pos_label))
        self._n_jobs, self._unit = reader.n_jobs, reader.model.unit
        names = list(reader.model.tested_columns)
        self._tested = len(names)
        self._names = pl.Series([*names, None], dtype=pl.String)  # the base comes last
        self.lines = 1 + (len(names) if top is None else min(int(top), len(names)))  # for each row

    def _signed(self, credits: Array) -> Array:
        return credits

    def _order(self, credits: Array) -> Array:
        """Of each row's columns: the largest in size first."""
        return np.argsort(-np.abs(credits / self._unit).round(_DIGITS), axis=1, kind="stable")

    def _ranked(self, credits: Array) -> tuple[Array, Array]:
        """From [attributes, rows] to each line's place in `_names` and its contribution, as [rows, lines]."""
        by_row = np.ascontiguousarray(self._signed(credits).T)
        order = self._order(by_row)[:, : self.lines - 1]
        places = np.full((len(by_row), self.lines), self._tested)
        amounts = np.full(places.shape, self._attribution.base)
        places[:, :-1], amounts[:, :-1] = order, np.take_along_axis(by_row, order, axis=1)
        return places, amounts

    def _frame(self, batch: Batch, block: slice, team: Team) -> pl.DataFrame:
        places, amounts = self._ranked(self._attribution.of(batch.values(block), team))
        rows = len(places)
        texts = [_as_text(batch.given[name][block]) for name in batch.model.tested_columns]
        values = pl.concat([*texts, pl.Series(dtype=pl.String).extend_constant(None, rows)], rechunk=True)
        return pl.DataFrame(
            {
                "row": np.arange(block.start, block.stop).repeat(self.lines),
                "attribute": self._names.gather(places.ravel()),
                "value": values.gather((places * rows + np.arange(rows)[:, None]).ravel()),
                "contribution": amounts.ravel(),
            }
        )

    def __call__(self, batch: Batch) -> pl.DataFrame:
        if batch.rows * self.lines > MOST_EXPLAINED:
            raise ValueError(
                f"the contributions would have {batch.rows * self.lines:,} lines, and the limit is "
                f"{MOST_EXPLAINED:,}: give top, or fewer rows"
            )
        with Team(thread_count(self._n_jobs, batch.rows * self._attribution.steps)) as team:
            frames = team.map(lambda block: self._frame(batch, block, team), batch.blocks())
        return pl.concat([SCHEMA.to_frame(), *frames])


class Reasons(Contributions):
    """Only what pushes a row towards the class, or a number up."""

    def __init__(self, reader: BatchReader, pos_label: Any, top: int | None) -> None:
        super().__init__(reader, pos_label, top)
        self._towards = -1 if reader.model.card and reader.model.combination.scale < 0 else 1

    def _order(self, credits: Array) -> Array:
        """Each column is behind those that are clearly stronger, and the earlier ones that are as strong."""
        order = np.argsort(-credits, axis=1, kind="stable")
        gaps = -np.diff(np.take_along_axis(credits, order, axis=1), axis=1, prepend=np.inf)
        levels = (gaps > LEAST_REASON * self._unit).cumsum(axis=1)
        return np.take_along_axis(order, np.argsort(levels * self._tested + order, axis=1), axis=1)

    def _signed(self, credits: Array) -> Array:
        return self._towards * credits

    def __call__(self, batch: Batch) -> pl.DataFrame:
        lines = super().__call__(batch)
        ranks = pl.Series("rank", np.tile(np.arange(1, self.lines + 1), batch.rows))
        is_reason = pl.col("attribute").is_not_null() & (pl.col("contribution") > LEAST_REASON * self._unit)
        return lines.insert_column(1, ranks).filter(is_reason)
