"""Columns that only name their rows. A model that tests one has learned the order of the table."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.schema import is_text
from c45_polars.parameters.advice import advise, setting

_FEWEST_ROWS = 50  # in a smaller table, distinct values are no surprise
_DISTINCT_SHARE = 0.9  # of the rows: an identifier may have a few repeats and gaps
_WIDEST_SPAN = 2  # times their count: whole numbers within it are nearly consecutive
_KEPT_HASHES = 2**15  # up to this many values are counted exactly, and more to within about 1%

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|#")
_THINGS = (
    "acc|account|app|applicant|application|case|claim|client|cust|customer|doc|emp|employee|event|invoice|"
    "item|line|loan|member|obs|order|participant|passenger|patient|person|policy|product|rec|record|ref|"
    "resp|respondent|row|sample|seq|serial|student|subject|ticket|transaction|unique|user"
)
_NAMING = re.compile(
    r"\b(ids?|uid|uuid|guid|identifier|pk|unnamed|rownames?)\b"
    rf"|\b({_THINGS}) ?(id|idx|index|key|code|no|nr|num|number|#)$"
    r"|^(idx|index|index level|key|no|nr|#|obs|observation|record|row|seq|serial|s ?no|s[lr] no)$"
)


@dataclass(frozen=True)
class Census:
    """What decides whether a column is an identifier. It adds up over batches, in bounded memory."""

    hashes: Array  # the lowest of its distinct values'
    extremes: tuple[Any, ...]  # of numbers, if it has any
    whole: bool = True

    def __add__(self, other: "Census") -> "Census":
        ends = self.extremes + other.extremes
        return Census(
            np.union1d(self.hashes, other.hashes)[:_KEPT_HASHES],
            (min(ends), max(ends)) if ends else (),
            self.whole and other.whole,
        )

    @property
    def distinct(self) -> float:
        if len(self.hashes) < _KEPT_HASHES:
            return len(self.hashes)
        return _KEPT_HASHES * 2.0**64 / float(self.hashes[-1])


def census_of(values: pl.Series) -> Census:
    values = values.cast(pl.String if is_text(values.dtype) else pl.Float64).drop_nulls().drop_nans()
    hashes = values.hash().unique().bottom_k(_KEPT_HASHES).sort().to_numpy()
    if values.dtype == pl.String or values.is_empty():
        return Census(hashes, ())
    return Census(hashes, (values.min(), values.max()), bool((values == values.floor()).all()))


def says_identifier(name: str, names: list[str]) -> bool:
    """As `CustomerID` and `row_no` do. So does a first column with no heading, as R and pandas write it."""
    if name == "column_0":
        return "column_1" not in names
    return not name.strip() or _NAMING.search(" ".join(_WORD.findall(name)).lower()) is not None


def may_be_identifier(name: str, dtype: pl.DataType, names: list[str]) -> bool:
    """Text that is not an Enum, or numbers whose name says so. `names` are those of the whole table."""
    if is_text(dtype):
        return dtype != pl.Enum
    return dtype.is_numeric() and says_identifier(name, names)


def least_distinct(rows: int) -> float:
    """With this many distinct values, nearly every row has its own."""
    return max(_FEWEST_ROWS, _DISTINCT_SHARE * rows)


def are_consecutive(lowest: Any, highest: Any, count: float) -> bool:
    """Nearly so, for this many distinct whole numbers."""
    return bool(highest - lowest < _WIDEST_SPAN * count)


def is_identifier(name: str, census: Census, rows: int) -> bool:
    """For a column that `may_be_identifier`. It says what it finds, and warns where it is not sure."""
    if census.distinct < least_distinct(rows) or not census.whole:
        return False
    if census.extremes and not are_consecutive(census.extremes[0], census.extremes[1], census.distinct):
        warn_of_identifier(name)
        return False
    advise(
        f"column {name!r} is left out as an identifier: nearly every row has its own value. "
        "To learn from it all the same, set ",
        setting("keep_identifiers"),
    )
    return True


def warn_of_identifier(name: str) -> None:
    advise(
        f"column {name!r} looks like an identifier: nearly every row has its own value. "
        "If it is one, leave it out with ",
        setting("ignore"),
    )
