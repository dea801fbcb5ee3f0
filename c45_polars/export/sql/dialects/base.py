"""Standard SQL, and every point at which a database may depart from it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import polars as pl

from c45_polars.data.schema import Attribute, Number, is_text, unit_of
from c45_polars.export.sql.layout import Lines
from c45_polars.model.words import threshold_value

_NANOSECONDS_IN_A_DAY = 86_400 * 10**9
_SAFE_DIGITS = 15  # a double holds any whole number of this many digits, and 10 to this power


def no_zero(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the zero character in {text!r}")
    return text


def backslashed(text: str, quote: str = "'") -> str:
    """In quotes, for an engine that reads escapes as C does."""
    escapes = {"\\": "\\\\", quote: "\\" + quote, "\n": "\\n", "\r": "\\r"}
    return quote + no_zero(text).translate(str.maketrans(escapes)) + quote


def derived_values(name: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """As `Dialect.constants`, for an engine that wants VALUES in a FROM."""
    *others, last = (f"  ({', '.join(row)})" for row in rows)
    end = f") AS v ({', '.join(columns)}))"
    return [f"{name} AS (SELECT * FROM (VALUES", *(f"{line}," for line in others), last, end]


def is_short(value: float) -> bool:
    """Whether its digits, divided by a power of ten, give exactly this double."""
    return math.isfinite(value) and "e" not in repr(value) and len(repr(abs(value))) <= _SAFE_DIGITS + 1


class Dialect(ABC):
    """A query is a chain of named steps. None selects a condition's truth, or uses `* EXCEPT`."""

    name: str
    most_columns: int  # of a step
    most_bytes = math.inf  # of a query
    most_terms = math.inf  # names and constants in one expression
    most_digits = math.inf  # of a whole or decimal number
    longest_name = math.inf  # in characters
    most_levels = math.inf  # of a recursion; a deeper tree is blended without one
    nesting = 10  # CASEs within one another
    most_joins = 20  # in a step
    recursive: str | None = "WITH RECURSIVE"  # how a query with a recursive step opens; None if it cannot
    has_values = True  # else a table of constants is a UNION ALL
    lists_recursive_columns = False  # whether a recursive step names its columns after its own name
    has_dates = False  # whether dates and datetimes are compared with literals, and not through `instant`
    has_zones = True  # whether such a literal can have an offset
    has_intervals = True  # else a duration is a number of microseconds
    has_infinity = True
    rereads_steps = False  # whether each mention of a step costs as much memory as writing it out again
    keeps_order = False  # whether to number the rows, and sort them again after a join
    joined_list = math.inf  # an IN with this many values is run as a join
    materialized = ""  # after AS, for a step that is read twice
    fence = ""  # after a step, to stop the planner from copying its expressions into each of their uses
    double_type = "DOUBLE PRECISION"
    whole_type = "BIGINT"
    text_type = "TEXT"

    # Names and comments

    def identifier(self, name: str) -> str:
        if not name:
            raise ValueError(f"{self.name} cannot name a column or table with the empty string")
        if len(name) > self.longest_name:
            raise ValueError(f"the name {name!r} is past {self.name}'s {self.longest_name} characters")
        return self.quoted(no_zero(name))

    def quoted(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def folded(self, name: str) -> bytes:
        """Names are the same to the engine if these are."""
        return name.encode().lower()

    def comment(self, text: str) -> str:
        """Nothing in the text can end it, carry it over to the next line, or close a comment around it."""
        line = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
        line = line.replace("*/", "*\\/").replace("/*", "/\\*")
        return f"-- {line}." if line.endswith("\\") else f"-- {line}".rstrip()

    # Constants

    def text(self, value: str) -> str:
        return "'" + no_zero(value).replace("'", "''") + "'"

    def boolean(self, value: bool) -> str:
        return str(value).upper()

    def double(self, value: float) -> str:
        """For arithmetic, where the last bit does not matter."""
        if math.isinf(value):
            if not self.has_infinity:
                raise ValueError(f"the model holds the number {value}, and {self.name} has no infinity")
            return self.as_double(f"'{value}'")
        return repr(value) if "e" in repr(value) else f"{value!r}e0"  # a bare 0.1 would be a DECIMAL

    def exact_double(self, value: float) -> str:
        """To the last bit."""
        return self.double(value)

    def compared_double(self, value: float) -> str:
        """As `exact_double`, but it stands beside a double, so it need not have that type itself."""
        return self.exact_double(value)

    def exact(self, value: int | Decimal) -> str:
        text = format(value, "f") if isinstance(value, Decimal) else str(value)
        if len(text.lstrip("-0").replace(".", "")) > self.most_digits:
            raise ValueError(f"the number {text} is past {self.name}'s {self.most_digits} digits")
        return text

    def label(self, value: Any, dtype: pl.DataType) -> str:
        """A Python value, in the database's nearest type."""
        if isinstance(value, str | bool):
            return self.text(value) if isinstance(value, str) else self.boolean(value)
        if not dtype.is_temporal():
            return self.double(value) if isinstance(value, float) else self.exact(value)
        if dtype == pl.Duration and not self.has_intervals:
            return self.exact(value // value.resolution)
        kind = {"Date": "DATE", "Time": "TIME", "Duration": "INTERVAL"}.get(type(dtype).__name__, "TIMESTAMP")
        text = f"{value // value.resolution} microseconds" if kind == "INTERVAL" else str(value)
        if getattr(dtype, "time_zone", None):
            kind += "TZ"
        return self.temporal_label(text, kind)

    def temporal_label(self, text: str, kind: str) -> str:
        return f"{kind} {self.text(text)}"

    def stored(self, value: Number | str, dtype: pl.DataType) -> str:
        """A stored value as a constant to compare with `value`."""
        if isinstance(value, str):
            return self.exact_text_constant(value)
        if isinstance(value, bool):
            return self.boolean(value)
        if dtype.is_temporal():
            unit = _NANOSECONDS_IN_A_DAY if dtype == pl.Date else int(unit_of(dtype))
            nanoseconds = math.floor(value) * unit
            return self.exact(nanoseconds if self.nanoseconds(dtype) else nanoseconds // 1000)
        if dtype.is_float():
            return self.exact_double(float(value))
        return self.exact(Decimal(threshold_value(Attribute("", dtype), value)))

    def constants(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        """The lines of a named table of constants."""
        head = f"{name} ({', '.join(columns)}) AS"
        if self.has_values:
            *others, last = (f"  ({', '.join(row)})" for row in rows)
            return [f"{head} {self.materialized}(VALUES", *(f"{line}," for line in others), last, ")"]
        first = ", ".join(f"{cell} AS {column}" for cell, column in zip(rows[0], columns, strict=True))
        others = [f"  UNION ALL SELECT {', '.join(row)}" for row in rows[1:]]
        return [f"{name} AS (", f"  SELECT {first}", *others, ")"]

    # Reading a column

    def exact_text(self, column: str) -> str:
        """As text that equals only itself, whatever the column's collation makes of case and spaces."""
        return f"CAST({column} AS {self.text_type})"

    def exact_text_constant(self, value: str) -> str:
        """What `exact_text` gives for this text."""
        return self.text(value)

    def dated(self, column: str, dtype: pl.DataType) -> str:
        """A date or datetime, in a type that can be compared with its `label`."""
        return column

    def printed(self, column: str) -> str:
        """What a driver gives for a column of floats. For 32 bits, some give 0.3 and not 0.30000001."""
        return column

    def nanoseconds(self, dtype: pl.DataType) -> bool:
        """Whether `instant` counts those, and not microseconds."""
        return False

    @abstractmethod
    def instant(self, column: str, dtype: pl.DataType) -> str:
        """A date or datetime counted from 1970, a time from midnight, or a duration."""

    def numeric(self, column: str, whole: bool) -> str:
        """With NaN, which would compare above every number, as null."""
        floats = f"NULLIF({self.as_double(column)}, 'NaN')"
        return f"CASE WHEN {floats} IS NOT NULL THEN {column} END" if whole else floats

    def value(self, column: str, attribute: Attribute) -> str:
        """A column in the form that `stored` gives constants for, and null where it is unknown."""
        dtype = attribute.dtype
        if is_text(dtype):
            return self.exact_text(column)
        if dtype == pl.Boolean or (dtype == pl.Duration and not self.has_intervals):
            return column
        if dtype.is_temporal():
            return self.instant(column, dtype)
        return self.numeric(column, not dtype.is_float())

    # Operations

    def as_double(self, value: str) -> str:
        return f"CAST({value} AS {self.double_type})"

    def rounded(self, value: str) -> str:
        """The nearest whole number, with 64 bits."""
        return f"CAST(ROUND({value}, 0) AS {self.whole_type})"

    def remainder(self, value: str, divisor: int) -> str:
        return f"{value} % {divisor}"

    def highest(self, parts: Sequence[str]) -> str:
        """Of two or more."""
        return f"GREATEST({', '.join(parts)})"

    def logarithm(self, value: str) -> str:
        """The natural one. Only a dialect with no recursion needs it."""
        return f"LN({value})"

    def chosen(self, place: str, values: Sequence[str]) -> Lines:
        """The double at a place, counted from 1. Only a dialect that `rereads_steps` needs it."""
        raise NotImplementedError

    def contains(self, text: str, part: str) -> str:
        """Both hold only digits and commas."""
        return f"POSITION({part} IN {text}) > 0"

    def same(self, left: str, right: str) -> str:
        """Equal or both null, in a form that the engine can join on quickly."""
        return f"{left} IS NOT DISTINCT FROM {right}"

    # The table's own columns

    def packed(self, alias: str) -> str | None:
        """A whole row as one value, to carry through the steps.

        With None, the steps work on the distinct tested values, and their answers are joined to the table.
        """
        return None

    def unpacked(self, row: str) -> str:
        """The columns of what `packed` gave."""
        return f"{row}.*"
