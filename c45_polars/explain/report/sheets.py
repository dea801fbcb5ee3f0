"""The report's tables, in the one form that its template draws."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from c45_polars.explain.numbers import NO_FIGURE


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # to sort by
    bar: float | None = None  # its share of the longest
    style: str = ""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    style: str = ""


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: list[Column]
    rows: list[dict[str, Any]] = field(default_factory=list)  # each one's attributes, if they have any

    def __len__(self) -> int:
        return len(self.columns[0].cells)


def words(heading: str, texts: Iterable[str], wide: bool = False) -> Column:
    return Column(heading, list(map(Cell, texts)), "text wide" if wide else "text")


def figures(
    heading: str, values: Iterable[float | None], text: Callable[[float], str], with_bars: bool = False
) -> Column:
    known = [None if value != value else value for value in values]
    with_bars = with_bars and all(value is None or value >= 0 for value in known)
    longest = max((value or 0 for value in known), default=0) or 1
    cells = [
        Cell(
            NO_FIGURE if value is None else text(value), value, (value or 0) / longest if with_bars else None
        )
        for value in known
    ]
    return Column(heading, cells)


def intervals(
    lows: Iterable[float | None], highs: Iterable[float | None], text: Callable[[float], str]
) -> Column:
    cells = [
        Cell(NO_FIGURE) if low is None or high is None else Cell(f"{text(low)} to {text(high)}", low)
        for low, high in zip(lows, highs, strict=True)
    ]
    return Column("95% interval", cells, "interval")
