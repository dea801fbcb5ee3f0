"""How to read a file, where the file alone does not say."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import polars as pl

USUAL_MARKERS = ("?", "NA")


@dataclass(frozen=True, kw_only=True)
class Reading:
    separator: str | None = None
    decimal_comma: bool | None = None
    null_values: str | Sequence[str] | None = None
    has_header: bool | None = None
    skip_rows: int | None = None
    encoding: str | None = None
    sheet_name: str | None = None
    date_format: str | None = None
    types: Mapping[str, pl.DataType] = field(default_factory=dict)
    # In the training file; they settle only what is in doubt.
    spellings: Mapping[str, str] = field(default_factory=dict)
    may_be_text: Collection[str] = ()  # columns in which a word among numbers is no mistake
    numeric: Collection[str] = ()  # columns of numbers, leading zeros or not
    remembered: Sequence[str] = ()  # cells that mean unknown to a model, unless it has learned them
    learned: Mapping[str, pl.Series] = field(default_factory=dict)  # a model's categories and classes of text
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"separator must be one plain character, not {self.separator!r}")
        if self.skip_rows is not None and not (isinstance(self.skip_rows, Integral) and self.skip_rows >= 0):
            raise ValueError(f"{option('skip_rows')} must be a whole number from 0, not {self.skip_rows!r}")

    def wanted(self, name: str) -> pl.DataType | None:
        """The type asked for, if any. A column that is asked for as integers may still hold fractions."""
        return self.types.get(name, pl.Int64() if name in self.numeric else None)

    @property
    def given(self) -> tuple[str, ...]:
        """`null_values`, but for the empty cell, which always means unknown."""
        given = [self.null_values] if isinstance(self.null_values, str) else self.null_values or ()
        return tuple(dict.fromkeys(marker for own in given if (marker := str(own).strip())))

    def unlearned(self, name: str, markers: Sequence[str]) -> list[str]:
        return [marker for marker in markers if name not in self.learned or marker not in self.learned[name]]

    def markers(self, name: str) -> list[str]:
        """The cells that mean unknown in this column, besides empty ones."""
        usual = USUAL_MARKERS if self.null_values is None else ()
        return [*self.given, *self.unlearned(name, [*usual, *self.remembered])]


def option(name: str) -> str:
    """An option as a message names it, for Python and for the command."""
    return f"{name} (--{name.replace('_', '-')})"
