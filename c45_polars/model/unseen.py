"""Telling the user of categories and dates that training never saw, and of columns that arrive empty."""

import math
import warnings

import polars as pl

from c45_polars.data.schema import Attribute, is_dated, unit_of
from c45_polars.model.words import threshold_text

_FEWEST_EMPTY = 10  # rows; fewer may well all lack a value


def _rows_beyond(attribute: Attribute, dates: pl.Series) -> int:
    if attribute.extent is None or not is_dated(dates.dtype):
        return 0
    ratio = unit_of(attribute.dtype) / unit_of(dates.dtype)
    first, last = math.ceil(attribute.extent[0] * ratio), math.floor(attribute.extent[1] * ratio)
    stored = dates.to_physical().drop_nulls().to_numpy()
    return int(((stored < first) | (stored > last)).sum())


class UnseenValues:
    """They are gathered over all the batches of a table, and reported once."""

    def __init__(self, unseen: str) -> None:
        self.refused = unseen == "error"
        self.categories: dict[str, tuple[int, object]] = {}  # by column: how many, and the first
        self.dates: dict[Attribute, tuple[int, int]] = {}  # the rows beyond its extent, and all the rows
        self.empty: dict[str, int | None] = {}  # by column: its rows, or None once it has had a value

    def add_column(self, name: str, rows: int, has_value: bool) -> None:
        earlier = self.empty.get(name, 0)
        self.empty[name] = None if has_value or earlier is None else earlier + rows

    def add_categories(self, name: str, count: int, example: object) -> None:
        earlier, first = self.categories.get(name, (0, example))
        self.categories[name] = (earlier + count, first)

    def add_dates(self, attribute: Attribute, dates: pl.Series) -> None:
        beyond, rows = self.dates.get(attribute, (0, 0))
        self.dates[attribute] = (beyond + _rows_beyond(attribute, dates), rows + len(dates))

    def _listed_categories(self) -> str:
        return ", ".join(
            f"{count:,} in {name!r} (such as {first!r})" for name, (count, first) in self.categories.items()
        )

    def _listed_dates(self) -> str:
        """Only columns in which most rows are beyond: a few are, in any sample."""
        found = []
        for attribute, (beyond, rows) in self.dates.items():
            if attribute.extent is not None and 2 * beyond > rows:
                first, last = (threshold_text(attribute, end) for end in attribute.extent)
                found.append(f"{beyond:,} of {rows:,} in {attribute.name!r} (trained on {first} to {last})")
        return ", ".join(found)

    def check(self) -> None:
        if self.refused and self.categories:
            raise ValueError(f"categories that were not seen in training: {self._listed_categories()}")

    def report(self) -> None:
        self.check()
        if listed := self._listed_categories():
            warnings.warn(f"categories not seen in training count as unknown: {listed}", stacklevel=2)
        empty = [name for name, rows in self.empty.items() if rows is not None and rows >= _FEWEST_EMPTY]
        if empty:
            warnings.warn(
                f"the model tests {', '.join(map(repr, empty))}, but no row has a value there. Every row is "
                "predicted as if that were unknown: check where the table came from",
                stacklevel=2,
            )
        if listed := self._listed_dates():
            warnings.warn(
                f"most rows have dates beyond all that training saw: {listed}. The model treats them like "
                "the nearest date that it saw. An age or a month may serve better than the date itself",
                stacklevel=2,
            )
