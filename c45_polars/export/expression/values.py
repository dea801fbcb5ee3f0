"""A row's values, the tests on them, and arithmetic in named steps, as native expressions."""

import math
from collections.abc import Sequence

import polars as pl

from c45_polars.data.matching import Matcher, goes_by_rank
from c45_polars.data.precision import applied, forms, is_narrow, known_forms, null_forms
from c45_polars.data.quantities import LARGEST
from c45_polars.data.schema import Attribute, Flag, Number, is_text, unit_of
from c45_polars.export.expression.kinds import is_right_kind
from c45_polars.model.model import Model
from c45_polars.model.regions import Region, Span
from c45_polars.model.words import threshold_value


def number(value: float) -> pl.Expr:
    return pl.lit(float(value), pl.Float64)


def total(parts: Sequence[pl.Expr]) -> pl.Expr:
    """Added in halves, so that a long sum does not nest deeply."""
    if len(parts) <= 1:
        return parts[0] if parts else number(0)
    half = len(parts) // 2
    return total(parts[:half]) + total(parts[half:])


class Steps:
    """The results are fields of a struct."""

    def __init__(self, row: pl.Expr) -> None:
        self._row, self._fields = row, 0

    def add(self, values: Sequence[pl.Expr]) -> list[pl.Expr]:
        """Returns what refers to these values in later steps."""
        names = [f"s{self._fields + place}" for place in range(len(values))]
        self._fields += len(values)
        if values:
            self._row = self._row.struct.with_fields(map(pl.Expr.alias, values, names))
        return [pl.field(name) for name in names]

    def last(self, value: pl.Expr, name: str) -> pl.Expr:
        return self._row.struct.with_fields(value.alias(name)).struct.field(name)


def column_named(name: str) -> pl.Expr:
    """Polars takes some names for patterns."""
    is_pattern = name == "*" or name.startswith("^")
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def times_exposure(rates: pl.Expr, model: Model) -> pl.Expr:
    """Null for a row whose exposure `predict` would refuse."""
    if model.exposure is None:
        return rates
    exposure = column_named(model.exposure.name).cast(pl.Float64)
    is_fine = exposure.is_between(1 / LARGEST, LARGEST, closed="none")
    if unknown := model.exposure.null_values:
        is_fine &= ~exposure.is_in(list(map(float, unknown)))
    return rates * pl.when(is_fine).then(exposure)


def field_of(index: int) -> pl.Expr:
    """An attribute's value, within `Values.row`."""
    return pl.field(f"v{index}")


def _exact_type(attribute: Attribute) -> pl.DataType:
    return pl.UInt128() if attribute.dtype == pl.UInt128 else pl.Int128()


def _comparable(column: pl.Expr, attribute: Attribute, huge: bool) -> pl.Expr:
    """A column in a form that is the same whatever its width or time unit, with NaN as null."""
    dtype = attribute.dtype
    if is_text(dtype) or dtype == pl.Boolean:
        return column.cast(dtype)
    if dtype == pl.Datetime:  # in nanoseconds, which overflow 64 bits after the year 2262
        return column.dt.epoch("ms").cast(pl.Int128) * 10**6 + column.dt.nanosecond() % 10**6
    if dtype == pl.Duration:
        milliseconds = column.dt.total_milliseconds()
        rest = (column - pl.duration(milliseconds=milliseconds, time_unit="ms")).dt.total_nanoseconds()
        return milliseconds.cast(pl.Int128) * 10**6 + rest
    if dtype.is_temporal():
        return column.cast(dtype).to_physical().cast(pl.Int128)
    floats = column.cast(pl.Float64).fill_nan(None)
    return pl.when(floats.is_not_null()).then(column) if huge or dtype == pl.Decimal else floats


def _constant(attribute: Attribute, value: Number, huge: bool) -> pl.Expr:
    """A stored value, in the form that `_comparable` gives."""
    if attribute.dtype == pl.Decimal:
        return pl.lit(threshold_value(attribute, value))
    if attribute.dtype.is_temporal() or huge:
        return pl.lit(math.floor(value) * int(unit_of(attribute.dtype)), _exact_type(attribute))
    return pl.lit(float(value), pl.Float64)


def _flag_code(flag: Flag) -> pl.Expr:
    source = flag.source
    huge = source.dtype.is_integer() and goes_by_rank(source, null_forms(source))
    value = _comparable(column_named(source.name), source, huge)
    is_code = pl.any_horizontal(
        value == _constant(source, own, huge) for own in forms(flag.code, source.dtype)
    )
    is_known = (value != _constant(source, own, huge) for own in null_forms(source, special=False))
    return pl.when(value.is_not_null(), *is_known).then(is_code.cast(pl.Int32) + 1)


class Values:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._huge = {
            index
            for index, attribute in zip(model.tested, model.tested_attributes, strict=True)
            if attribute.dtype.is_integer()
            and (
                attribute.categories is not None
                or goes_by_rank(attribute, [*model.tested[index], *null_forms(attribute)])
            )
        }

    def row(self) -> pl.Expr:
        """A struct with a field for each tested attribute."""
        values = [
            pl.when(is_right_kind(self._matcher(index))).then(self._value(index)).alias(f"v{index}")
            for index in self.model.tested
        ]
        return pl.struct(values or [pl.repeat(0, pl.len()).alias("v")])

    def _matcher(self, index: int) -> Matcher:
        """For the table's own column."""
        attribute = self.model.attributes[index]
        if attribute.flag is not None or attribute.special_values:
            return Matcher(attribute.source, attribute.source.special_values)
        return Matcher(attribute, self.model.tested[index])

    def _value(self, index: int) -> pl.Expr:
        """A number, or a category's code; null for unknown."""
        attribute = self.model.attributes[index]
        if attribute.flag is not None:
            return _flag_code(attribute.flag)
        column = column_named(attribute.name)
        huge = index in self._huge and (
            attribute.categories is None or max(map(abs, attribute.values)) >= 2**53
        )
        value = _comparable(column, attribute, huge)
        if attribute.categories is None:
            differs = [value != self._constant(index, form) for form in null_forms(attribute)]
            return pl.when(*differs).then(value) if differs else value
        if is_narrow(attribute.dtype):
            return value.replace_strict(dict(known_forms(attribute)), default=None, return_dtype=pl.Int32)
        codes = pl.Series([code for _, code in known_forms(attribute)], dtype=pl.Int32)
        categories = attribute.categories.gather(codes - 1)
        known = categories.to_frame("c").select(_comparable(pl.first(), attribute, huge)).to_series()
        if attribute.dtype.is_numeric():
            value = value.cast(known.dtype, strict=False)
        return value.replace_strict(known, codes, default=None, return_dtype=pl.Int32)

    def _edge(self, index: int, threshold: Number) -> pl.Expr:
        attribute = self.model.attributes[index]
        if attribute.categories is not None:
            return pl.lit(threshold)
        return self._constant(index, applied(threshold, attribute.dtype))

    def _constant(self, index: int, value: Number) -> pl.Expr:
        return _constant(self.model.attributes[index], value, index in self._huge)

    def _passes(self, index: int, span: Span) -> pl.Expr:
        """Null if the value is unknown."""
        value = field_of(index)
        tests = [] if span.above is None else [value > self._edge(index, span.above)]
        tests += [] if span.at_most is None else [value <= self._edge(index, span.at_most)]
        if span.among:
            tests.append(
                value == min(span.among) if len(span.among) == 1 else value.is_in(sorted(span.among))
            )
        if span.not_among:
            tests.append(~value.is_in(sorted(span.not_among)))
        if not (span.admits_known and tests):
            return value == value if span.admits_known else value != value
        return tests[0] if len(tests) == 1 else tests[0] & tests[1]

    def share(self, index: int, span: Span) -> pl.Expr:
        """How much of the row passes."""
        return self._passes(index, span).cast(pl.Float64).fill_null(span.if_unknown)

    def holds(self, region: Region) -> pl.Expr:
        """For a rule, which a row meets wholly or not at all."""
        tests = [self._passes(index, span).fill_null(span.if_unknown > 0) for index, span in region.items()]
        return pl.all_horizontal(tests) if tests else pl.lit(True)
