"""Text cells, from a CSV file or a sheet. A column is typed from all its values, when asked for."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import polars as pl
import pyarrow as pa

from c45_polars.data.formats import dates, durations, numbers
from c45_polars.data.formats.markers import values_of, without_markers
from c45_polars.data.formats.options import Reading, option
from c45_polars.data.schema import is_text, require_columns

_SAMPLE = 200  # cells that decide which types are worth trying on a whole column
_MANY_NUMBERS = 8  # distinct; with fewer, a word among them may well be a category, as in 2, 4, more
_MOSTLY = 0.8  # with this share of numbers or dates, the rest of a column is a mistake
_SLICE_ROWS = 2**20
_TRUE, _FALSE = r"(?i)^(true|1([.,]0+)?)$", r"(?i)^(false|0([.,]0+)?)$"


def from_arrow(cells: pa.ChunkedArray) -> pl.Series:
    # As a stream, because for an array Polars imports pyarrow.compute, which is slow to load.
    return pl.DataFrame(pa.table([cells], ["cells"]).to_reader()).to_series().alias("")


class Written(Mapping[str, pl.Series]):
    """Columns of text as written, given out as unnamed String series.

    They are kept in Arrow, which adds 4 bytes to a cell where Polars takes at least 16.
    """

    def __init__(self, columns: dict[str, pa.ChunkedArray]) -> None:
        self._columns = columns
        self.height = len(next(iter(columns.values())))

    def __getitem__(self, name: str) -> pl.Series:
        return pl.concat(self.slices(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def slices(self, name: str) -> Iterator[pl.Series]:
        """A column in one or more parts, so that working on it takes little memory."""
        for start in range(0, max(self.height, 1), _SLICE_ROWS):
            yield from_arrow(self._columns[name].slice(start, _SLICE_ROWS))


@dataclass
class Cells:
    where: str
    columns: Written
    line_of: Callable[[int], int]
    reading: Reading
    notes: list[str]
    usual_mark: str | None  # the decimal mark to assume for 1.234, if the separator suggests one
    spellings: dict[str, str] = field(default_factory=dict)  # each column's date format or decimal mark
    _typed: dict[str, pl.Series] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_columns(self.reading.numeric, list(self.columns), f"{self.where}: for --numeric,")

    def __len__(self) -> int:
        return self.columns.height

    def column(self, name: str) -> pl.Series:
        if name not in self._typed:
            typed = self._type(name, self.reading.wanted(name))
            if not is_text(typed.dtype):  # a marker -9 also stands for -9.0
                typed = without_markers(typed, self.reading.markers(name), self.spellings.get(name))
            self._typed[name] = typed
        return self._typed[name]

    def null_values(self, name: str) -> tuple[Any, ...]:
        """As `Attribute.null_values`: the given markers, or the usual ones that the column holds."""
        column, markers = self.column(name), self.reading.markers(name)
        if is_text(column.dtype) and self.reading.null_values is None:
            parts = self.columns.slices(name) if column.null_count() else ()
            held = {
                cell for part in parts for cell in part.filter(part.str.strip_chars().is_in(markers)).unique()
            }
            return tuple(sorted(held | {cell.strip() for cell in held}))
        return values_of(self.reading.given, column.dtype, self.spellings.get(name))

    def _cleaned(self, name: str) -> pl.Series:
        cell = pl.first().str.strip_chars()
        known: pl.Expr = pl.when(~cell.is_in(["", *self.reading.markers(name)])).then(cell)
        if (learned := self.reading.learned.get(name)) is not None:
            padded = learned.filter((learned.str.strip_chars() != learned) | (learned == ""))
            if len(padded):  # a category that was learned from a frame stays itself
                known = pl.when(pl.first().is_in(padded.implode())).then(pl.first()).otherwise(known)
        return pl.concat(part.to_frame().select(known).to_series() for part in self.columns.slices(name))

    def _at(self, name: str, cells: pl.Series, bad: pl.Series) -> str:
        row = bad.fill_null(False).arg_true()[0]
        return f"{self.where}, line {self.line_of(row)}: column {name!r} holds {cells[row][:60]!r}"

    def _type(self, name: str, wanted: pl.DataType | None) -> pl.Series:
        if wanted is None and (plain := self._plain_numbers(name)) is not None:
            return plain
        cells = self._cleaned(name)
        sample = cells.drop_nulls().head(_SAMPLE)
        if wanted is not None and is_text(wanted):
            return cells
        if not len(sample):
            return cells.cast(pl.Null if wanted is None else wanted)
        if wanted == pl.Boolean:
            true = cells.str.contains(_TRUE)
            if not (known := true | cells.str.contains(_FALSE)).all():
                self._refuse(name, cells, ~known, "true or false")
            return true
        if (wanted is None or wanted.is_integer()) and sample[0].lower() in ("true", "false"):
            lower = cells.str.to_lowercase()
            if lower.is_in(["true", "false"]).all():
                return lower == "true"
        typed = None
        if wanted is None or wanted == pl.Duration:
            typed = self._durations(name, cells, sample, wanted)
        if typed is None and (wanted is None or wanted.is_temporal()):
            typed = self._dates(name, cells, sample, wanted)
        if typed is None:
            typed = self._numbers(name, cells, sample, wanted)
        if typed is None:
            self._warn_of_twins(name, cells)
        return cells if typed is None else typed

    def _plain_numbers(self, name: str) -> pl.Series | None:
        """The quick way, for a column that needs no cleaning and leaves no doubt."""
        if self.reading.decimal_comma or self.reading.null_values is not None:
            return None
        parts, has_codes, surely_fractions = [], False, False
        for cells in self.columns.slices(name):
            part = numbers.parse_plain(cells)
            if part is None:
                return None
            if part.dtype.is_integer():
                has_codes = has_codes or numbers.are_codes(cells)
            else:
                surely_fractions = surely_fractions or numbers.have_decimal_point(cells.head(_SAMPLE))
            parts.append(part.to_frame())
        parsed = pl.concat(parts, how="vertical_relaxed").to_series()
        if parsed.null_count() == len(parsed):
            return None
        if parsed.dtype.is_integer():
            return None if has_codes else parsed
        if not surely_fractions:
            return None
        self.spellings[name] = "."
        return parsed

    def _refuse(self, name: str, cells: pl.Series, bad: pl.Series, what: str) -> NoReturn:
        advice = f"Correct it; or if it means unknown, list it in read_table's {option('null_values')}"
        if self.reading.wanted(name) is None:
            advice += f"; or if the column is text, name it in {option('categorical')} or schema_overrides"
        if bad[0] and bad.sum() == 1:
            advice += f"; or if that row belongs to the header, set {option('skip_rows')}"
        raise ValueError(f"{self._at(name, cells, bad)} among {what}. {advice}")

    def _strays(self, name: str, cells: pl.Series, good: pl.Series, what: str, sure: bool) -> None:
        """Only some cells are `what`: refuse if the column surely is meant to be, and warn if it may be."""
        if name in self.reading.may_be_text and self.reading.wanted(name) is None:
            return
        share = good.sum() / (len(cells) - cells.null_count())
        if self.reading.wanted(name) is not None or (sure and share >= _MOSTLY):
            self._refuse(name, cells, ~good, what)
        if share >= 0.5:
            warnings.warn(
                f"{self._at(name, cells, ~good)} among {what}, so the whole column is read as text. "
                f"If it means unknown, list it in read_table's {option('null_values')}",
                stacklevel=2,
            )

    @cached_property
    def _marks_elsewhere(self) -> set[str]:
        """The decimal marks of the columns that leave no doubt."""
        found: set[str] = set()
        for name in self.columns:
            if len(cells := self._cleaned(name).drop_nulls()):
                cells = numbers.without_unit(cells)[0]
                fitting = [
                    m
                    for m in ".,"
                    if all(numbers.are_numbers(part, m).all() for part in (cells.head(_SAMPLE), cells))
                ]
                found.update(fitting if len(fitting) == 1 else ())
        return found

    def _mark(self, name: str, cells: pl.Series) -> str:
        """The decimal mark of a column that could be read with either."""
        if name in self.reading.spellings and self.reading.spellings[name] in ".,":
            return self.reading.spellings[name]
        if len(self._marks_elsewhere) == 1:
            return next(iter(self._marks_elsewhere))
        if self.usual_mark is None or cells.str.contains(",", literal=True).any():
            raise ValueError(
                f"{self._at(name, cells, cells.str.contains('[.,]'))}, which could be a fraction "
                "or thousands. Set decimal_comma to True or False (--decimal-comma, --no-decimal-comma)"
            )
        return self.usual_mark

    def _numbers(
        self, name: str, cells: pl.Series, sample: pl.Series, wanted: pl.DataType | None
    ) -> pl.Series | None:
        if wanted is None and not cells.str.contains("^[^a-zA-Z]*[0-9]").any():
            return None
        bare, unit = numbers.without_unit(pl.concat([sample.head(1), cells]))
        bare, given = bare[1:], self.reading.decimal_comma
        fits = {
            mark: numbers.are_numbers(bare, mark)
            for mark in (".," if given is None else "," if given else ".")
        }
        marks = [mark for mark, fit in fits.items() if fit.all()]
        if not marks:
            good = max(fits.values(), key=lambda fit: fit.sum())
            sure = not numbers.are_codes(bare) and (
                bare.filter(good).n_unique() >= _MANY_NUMBERS or bare.filter(good).str.contains("[.,]").any()
            )
            self._strays(name, cells, good, "numbers", sure)
            return None
        marked = bare.str.contains("[.,]").any()
        if (
            wanted is None
            and not marked
            and (numbers.are_codes(bare) or bare.str.contains("[0-9]{39}").any())
        ):
            self.notes.append(f"{name!r} holds codes, which stay text unless it is named in --numeric")
            return None
        mark = self._mark(name, bare) if len(marks) > 1 and marked else marks[0]
        if marked or given is not None:
            self.spellings[name] = mark
        if unit or (marked and mark == ","):
            self.notes.append(f"{name!r} is in {unit}" if unit else "decimal commas")
        digits = numbers.plain_digits(bare, mark)
        if (
            isinstance(wanted, pl.Decimal)
            and not digits.str.contains(rf"[a-zA-Z]|\.[0-9]{{{wanted.scale + 1}}}").any()
        ):
            exact = digits.cast(wanted, strict=False)
            if exact.null_count() == digits.null_count():
                return exact
        # A Float32 column was written in its shortest digits, which only Float32 reads back as they were.
        return (
            digits.cast(wanted) if wanted is not None and wanted.is_float() else numbers.parse_plain(digits)
        )

    def _durations(
        self, name: str, cells: pl.Series, sample: pl.Series, wanted: pl.DataType | None
    ) -> pl.Series | None:
        if not durations.are_durations(sample).any():
            return None
        if wanted is None and not durations.some_exceed_a_clock(cells):
            return None
        if (good := durations.are_durations(cells)).all():
            return durations.parse_durations(cells)
        self._strays(name, cells, good, "durations", True)
        return cells

    def _dates(
        self, name: str, cells: pl.Series, sample: pl.Series, wanted: pl.DataType | None
    ) -> pl.Series | None:
        given, shaped = self.reading.date_format, sample.filter(dates.look_like_dates(sample))
        if given and dates.parse_dates(sample, given).count() * 2 >= len(sample):
            formats: tuple[str, ...] = (given,)
        elif len(shaped) * 2 >= len(sample) or wanted is not None:
            formats = dates.formats_of(shaped[0]) if len(shaped) else (self.reading.spellings.get(name, ""),)
        else:
            return None
        if wanted is None and formats != (given,) and dates.are_seasons(sample):
            return None
        tries = {own: dates.parse_dates(cells, own) for own in formats}
        fitting = [own for own, parsed in tries.items() if parsed.null_count() == cells.null_count()]
        if not fitting:
            best = max(tries.values(), key=lambda parsed: parsed.count())
            good = (best.is_not_null() & cells.is_not_null()).zip_with(
                cells.is_not_null(), pl.Series([None], dtype=pl.Boolean)
            )
            self._strays(name, cells, good, "dates of one format", not dates.is_month(formats[0]))
            return None
        if len(fitting) > 1 and self.reading.spellings.get(name) in fitting:
            fitting = [self.reading.spellings[name]]
        if len(fitting) > 1 and (differ := tries[fitting[0]] != tries[fitting[1]]).any():
            raise ValueError(
                f"{self._at(name, cells, differ)}, which could have the day or the month first. "
                f"Set {option('date_format')} to {fitting[0]!r} or {fitting[1]!r}"
            )
        parsed = tries[fitting[0]]
        if fitting[0]:
            self.spellings[name] = fitting[0]
            times = "" if parsed.dtype == pl.Date else ", with times"
            self.notes.append(f"{name!r} holds dates as {fitting[0]}{times}")
        if (
            isinstance(wanted, pl.Datetime)
            and parsed.dtype != pl.Time
            and not getattr(parsed.dtype, "time_zone", None)
        ):
            parsed = parsed.cast(pl.Datetime) if parsed.dtype == pl.Date else parsed
            return parsed.dt.replace_time_zone(wanted.time_zone)
        if wanted in (None, pl.Date) and parsed.dtype in (pl.Datetime("us"), pl.Datetime("ns")):
            # A spreadsheet writes a date as its midnight.
            return parsed.dt.date() if (parsed == parsed.dt.truncate("1d")).all() else parsed
        return parsed

    def _warn_of_twins(self, name: str, cells: pl.Series) -> None:
        parts = (cells.slice(start, _SLICE_ROWS).unique() for start in range(0, len(cells), _SLICE_ROWS))
        distinct = pl.concat(parts).unique().drop_nulls()
        folded = distinct.str.to_lowercase().str.replace_all(r"\s+", "").str.normalize("NFC")
        if folded.n_unique() < len(distinct):
            first, second = distinct.filter(folded == folded.filter(folded.is_duplicated()).min()).sort()[:2]
            warnings.warn(
                f"{self.where}: column {name!r} holds both {first!r} and {second!r}, which differ only in "
                "letter case, spacing or how an accent is encoded. They count as two categories",
                stacklevel=2,
            )
