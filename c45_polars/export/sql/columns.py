"""The tested columns: how each is read, and conditions on it in its own name and values."""

import datetime as dt
import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import polars as pl

from c45_polars.data.precision import applied, category_forms, forms, known_forms, null_forms
from c45_polars.data.schema import Attribute, Flag, Number, is_dated, stored, unit_of
from c45_polars.export.sql.dialects.base import Dialect
from c45_polars.export.sql.layout import WIDTH, Lines, chained, enclosed, filled, indented, lines
from c45_polars.model.regions import Region, Span
from c45_polars.model.words import threshold_value

_EPOCH = dt.date(1970, 1, 1)
_LITERAL_DAYS = (dt.date(1900, 1, 1) - _EPOCH).days, (dt.date(9999, 1, 1) - _EPOCH).days
_NANOSECONDS_IN_A_DAY = 86_400 * 10**9
_INFINITE = (-math.inf, math.inf)


def _fit_literals(values: Iterable[Number], dtype: pl.DataType) -> bool:
    """Whether every engine reads these dates or datetimes back exactly from their ISO text."""
    if not is_dated(dtype) or getattr(dtype, "time_unit", "") == "ns":
        return False
    day = 1 if dtype == pl.Date else _NANOSECONDS_IN_A_DAY // unit_of(dtype)
    return all(_LITERAL_DAYS[0] <= value // day <= _LITERAL_DAYS[1] for value in values)


def _is_widened(value: Number) -> bool:
    """Whether it is a 32-bit float with more digits than that prints with, such as 0.30000001192092896."""
    return any(form != value for form in forms(value, pl.Float32()))


class Column:
    def __init__(
        self, attribute: Attribute, thresholds: list[Number], dialect: Dialect, is_factor: bool = False
    ) -> None:
        self.attribute, self.dialect = attribute, dialect
        self.name = dialect.identifier(attribute.name)
        self.has_categories = attribute.categories is not None
        values = thresholds if attribute.categories is None else stored(attribute.categories)
        self._nulls = [own for own in null_forms(attribute) if dialect.has_infinity or own not in _INFINITE]
        is_zoned = getattr(attribute.dtype, "time_zone", None) is not None
        has_literals = dialect.has_dates and (dialect.has_zones or not is_zoned)
        self._as_dates = has_literals and _fit_literals([*values, *self._nulls], attribute.dtype)
        # Doubles that were learned from 32-bit floats are those floats' digits, unless some show otherwise.
        self._as_printed = (
            attribute.dtype == pl.Float64 and not is_factor and not any(map(_is_widened, values))
        )
        self.is_counted = attribute.dtype.is_temporal() and not self._as_dates  # as a number of time units
        self.needs_words = self.is_counted or self._has_products(values)  # people cannot read its constants

    def _has_products(self, values: Iterable[Number]) -> bool:
        return self.attribute.dtype.is_float() and any("*" in self._compared(value) for value in values)

    @property
    def constant_type(self) -> str:
        """Thresholds can share a column of a table if this is the same."""
        dtype = self.attribute.dtype
        if dtype.is_float():
            return "float"
        return "whole" if dtype.is_integer() or self.is_counted else str(dtype)

    def _typed(self, value: Number) -> str:
        dtype = self.attribute.dtype
        if self._as_dates:
            return self.dialect.label(threshold_value(Attribute("", dtype), value), dtype)
        return self.dialect.stored(value, dtype)

    def _compared(self, value: Number) -> str:
        if self.attribute.dtype.is_float():
            return self.dialect.compared_double(float(value))
        return self._typed(value)

    def threshold(self, value: Number) -> str:
        """For a table of constants."""
        return self._typed(applied(value, self.attribute.dtype))

    @cached_property
    def categories(self) -> dict[int, list[str]]:
        """For each code, the constants that stand for it."""
        found: dict[int, list[str]] = {}
        for form, code in category_forms(self.attribute):
            found.setdefault(code, []).append(self._compared(form))
        return found

    def _value(self, column: str) -> str:
        if self._as_dates:
            return self.dialect.dated(column, self.attribute.dtype)
        return self.dialect.value(
            self.dialect.printed(column) if self._as_printed else column, self.attribute
        )

    def read(self, alias: str | None) -> Lines:
        """From the table, with null for a value that is unknown or was not seen in training."""
        if self.attribute.flag is not None:
            return self._read_flag(self.attribute.flag, alias)
        value = self._value(self.name if alias is None else f"{alias}.{self.name}")
        if not self.has_categories:
            return self._kept(value, "NOT IN", self._nulls) if self._nulls else lines(value)
        known = [form for form, _ in known_forms(self.attribute)]
        if self.attribute.dtype == pl.Boolean and len(known) == 2:
            return lines(value)
        return self._kept(value, "IN", known)

    def _read_flag(self, flag: Flag, alias: str | None) -> Lines:
        source = Column(replace(flag.source, special_values=()), [flag.code], self.dialect)
        value = " ".join(line.code.strip() for line in source.read(alias))
        codes = ", ".join(map(source._compared, forms(flag.code, flag.source.dtype)))
        return lines(f"CASE WHEN {value} IN ({codes}) THEN 1", f"  WHEN {value} IS NOT NULL THEN 0 END")

    def _kept(self, value: str, test: str, constants: list[Number]) -> Lines:
        listed = filled(map(self._compared, constants))
        if len(listed) == 1 and len(value) + len(listed[0].code) < WIDTH:
            return lines(f"CASE WHEN {value} {test} ({listed[0].code})", f"  THEN {value} END")
        return [
            *lines(f"CASE WHEN {value} {test} ("),
            *indented(enclosed("", listed, ")")),
            *lines(f"  THEN {value} END"),
        ]

    def codes(self, span: Span) -> tuple[list[int], bool]:
        """Some categories, and whether it is those that pass or all the others."""
        if not span.admits_known:
            return [], True
        if span.above is None and span.at_most is None and span.among is None:
            return sorted(span.not_among), False
        among = self.categories if span.among is None else sorted(span.among)
        low = 0 if span.above is None else span.above
        high = len(self.categories) if span.at_most is None else span.at_most
        return [code for code in among if low < code <= high and code not in span.not_among], True

    def _category_test(self, span: Span) -> str:
        codes, pass_ = self.codes(span)
        own = [form for code in codes for form in self.categories[code]]
        if not own:
            return "1 = 0" if pass_ else f"{self.name} IS NOT NULL"
        if len(own) == 1:
            return f"{self.name} {'=' if pass_ else '<>'} {own[0]}"
        return f"{self.name} {'IN' if pass_ else 'NOT IN'} ({', '.join(own)})"

    def passes(self, span: Span) -> str:
        """An unknown value passes only if the whole row does."""
        unknown = f"{self.name} IS NULL"
        if not span.admits_known:
            return unknown if span.if_unknown == 1 else "1 = 0"
        if self.has_categories:
            test = self._category_test(span)
        else:
            edges = [
                (sign, edge) for sign, edge in ((">", span.above), ("<=", span.at_most)) if edge is not None
            ]
            dtype = self.attribute.dtype
            tests = [f"{self.name} {sign} {self._compared(applied(edge, dtype))}" for sign, edge in edges]
            test = " AND ".join(tests) or f"{self.name} IS NOT NULL"
        return f"({test} OR {unknown})" if span.if_unknown == 1 else test


def holds(columns: dict[int, Column], region: Region) -> str:
    return chained([columns[index].passes(span) for index, span in region.items()] or ["1 = 1"], "AND")
