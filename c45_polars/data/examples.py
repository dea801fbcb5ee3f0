"""Training examples: the rows and weights that a fit learns from, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data import doubts
from c45_polars.data.exact import is_constant
from c45_polars.data.formats.cells import Cells
from c45_polars.data.formats.options import Reading
from c45_polars.data.identifiers import census_of, is_identifier, may_be_identifier, says_identifier
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import Attribute, is_text, kind_of, require_columns
from c45_polars.data.sources import AsRead, Source, open_source
from c45_polars.data.special import as_tested, with_flags
from c45_polars.data.target import MOST_WEIGHT, are_shares, labelled_cases, target_name, without_weightless

MOST_ROWS = 1_000_000_000


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """What the columns and classes are to be taken as."""

    ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None
    attribute_costs: Mapping[str, float] | None = None
    categorical: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    monotonic: Mapping[str, Any] | None = None
    keep_identifiers: bool = False
    special_values: Mapping[str, Sequence[Any]] | None = None
    cuts: Mapping[str, Sequence[Any]] | None = None
    exposure: str | None = None
    normalize_weights: bool = False
    class_weight: str | Mapping[Any, float] | None = None
    costs: Mapping[tuple[Any, Any], float] | None = None
    class_weights_last: bool = False  # a preference among the classes is no evidence, so learn without it
    numbers_as_categories: bool = False
    warn_of_weight_scale: bool = True


@dataclass(frozen=True, kw_only=True)
class Examples:
    """Training rows, checked but still in Polars. A subclass adds their targets."""

    inputs: list[str]  # every column but the target and the weights
    named: bool
    names: list[str]  # those that are neither ignored nor the exposure
    columns: list[pl.Series]
    target: str
    categorical: frozenset[str]
    ordered: Mapping[str, Sequence[Any]]  # no levels: as the Enum declares
    as_read: Mapping[str, AsRead]
    weights: Array
    weight: float  # of the whole table, even if these rows are only some
    given_weights: Array  # `weights` as they were read,
    weight_divisor: float  # and what they have been divided by
    is_weighted: bool  # else every row's weight is 1, but for `class_weight`
    weight_name: str | None  # the column that the weights came from
    target_is_column: bool
    keep_identifiers: bool
    suspects: frozenset[str]  # columns that are left out if nearly every row has its own value
    undeclared_text: frozenset[str]  # columns whose text nobody has checked for numbers and dates
    identifiers: tuple[str, ...] = ()  # the suspects that have been left out
    with_codes: Mapping[str, pl.Series] = field(default_factory=dict)  # columns with their special values

    @property
    def outcomes(self) -> dict[str, Array]:
        """The fields that hold something of each row's target."""
        return {}

    def is_categorical(self, index: int) -> bool:
        name, dtype = self.names[index], self.columns[index].dtype
        return is_text(dtype) or dtype == pl.Boolean or name in self.categorical or name in self.ordered

    def column(self, name: str) -> pl.Series:
        return self.columns[self.names.index(name)]

    def taken(self, rows: Array) -> Self:
        places = pl.Series(rows.astype(np.uint32))
        arrays: dict[str, Any] = {
            name: np.broadcast_to(own[0], len(rows)) if is_constant(own) else own[rows]
            for name, own in self._arrays.items()
        }
        with_codes = {name: own[places] for name, own in self.with_codes.items()}
        return replace(self, columns=[own[places] for own in self.columns], with_codes=with_codes, **arrays)

    def followed_by(self, others: Sequence[Self]) -> Self:
        parts = [self, *others]
        arrays: dict[str, Any] = {
            name: np.concatenate([part._arrays[name] for part in parts]) for name in self._arrays
        }
        columns = [
            pl.concat(own, rechunk=True) for own in zip(*(part.columns for part in parts), strict=True)
        ]
        with_codes = {name: pl.concat([part.with_codes[name] for part in parts]) for name in self.with_codes}
        return replace(self, columns=columns, with_codes=with_codes, **arrays)

    @property
    def _arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "given_weights": self.given_weights, **self.outcomes}

    def without_identifiers(self, identifiers: list[str]) -> Self:
        kept = [index for index, name in enumerate(self.names) if name not in identifiers]
        if not kept:
            raise ValueError(
                f"there is no column to learn from: {identifiers[0]!r} is left out as an identifier, "
                "unless keep_identifiers (--keep-identifiers) is set"
            )
        return replace(
            self,
            names=[self.names[index] for index in kept],
            columns=[self.columns[index] for index in kept],
            identifiers=tuple(identifiers),
        )


def open_training_table(table: Any, options: TableOptions, **reading: Any) -> Source:
    """`reading` has the fields of a `Reading`."""
    categories = {*(options.categorical or ()), *(options.ordered or ())}
    return open_source(table, Reading(may_be_text=categories, **reading))


def learned_columns(
    source: Source, y: Any, sample_weight: Any, options: TableOptions
) -> tuple[list[str], list[str]]:
    """The `inputs` and `names` of `Examples`."""
    taken = {name for name in (y, sample_weight) if isinstance(name, str)}
    inputs = [name for name in source.names if name not in taken]
    ignored, exposure = set(options.ignore or ()), options.exposure
    if exposure is not None:
        require_columns([exposure], source.names, "the exposure")
        if exposure in taken:
            raise ValueError(f"exposure names {exposure!r}, which is the target or the weights")
    for parameter in (
        "ignore",
        "categorical",
        "ordered",
        "attribute_costs",
        "monotonic",
        "special_values",
        "cuts",
    ):
        named = getattr(options, parameter) or ()
        require_columns(named, source.names, f"in {parameter},")
        for name in named:
            if name in taken:
                raise ValueError(f"{parameter} names {name!r}, which is the target or the weights")
            if name in ignored and parameter != "ignore":
                raise ValueError(f"{parameter} names {name!r}, which is in ignore too")
            if name == exposure and parameter != "ignore":
                raise ValueError(f"{parameter} names {name!r}, which is the exposure, and so is never tested")
    return inputs, [name for name in inputs if name not in ignored and name != exposure]


def _check_columns(names: list[str], columns: list[pl.Series], target: str) -> None:
    if not columns:
        raise ValueError(f"there is no column to learn from besides the target {target!r}")
    rows = len(columns[0])
    if rows > MOST_ROWS:
        raise ValueError(f"there are {rows:,} rows; the limit is {MOST_ROWS:,}")
    for name, column in zip(names, columns, strict=True):
        kind_of(column.dtype, name)


def _categorical_names(source: Source, names: list[str], options: TableOptions) -> frozenset[str]:
    """The columns that hold categories even if they look like numbers."""
    if options.numbers_as_categories:
        return source.coded.union(names)
    return source.coded.union(options.categorical or ())


def _ordered_levels(source: Source, options: TableOptions) -> dict[str, Sequence[Any]]:
    """As `Examples.ordered`. The caller's levels replace the source's."""
    unordered = source.coded if options.numbers_as_categories else options.categorical or ()
    levels = {name: own for name, own in source.ordered.items() if name not in unordered}
    if isinstance(options.ordered, Mapping):
        levels.update(options.ordered)
    else:
        levels.update({name: source.ordered.get(name, ()) for name in options.ordered or ()})
    return levels


def _declared(source: Source, options: TableOptions) -> set[str]:
    """The columns that the input or the caller has said something about."""
    named = (
        options.categorical,
        options.ordered,
        options.monotonic,
        options.attribute_costs,
        options.cuts,
        options.special_values,
    )
    return {*source.coded, *source.ordered, *chain.from_iterable(own or () for own in named)}


def special_attributes(
    source: Source, options: TableOptions, columns: Mapping[str, pl.Series]
) -> dict[str, Attribute]:
    """Those with special values, and their flags. Where numbers are categories, a code is one already."""
    found: list[Attribute] = []
    categories = _categorical_names(source, list(columns), options).union(_ordered_levels(source, options))
    for name in columns:
        codes = (options.special_values or {}).get(name)
        if codes and name not in categories and columns[name].dtype != pl.Null:
            as_read = source.as_read([name], [columns[name]])[name]
            found += with_flags(as_read.given_to(Attribute(name, columns[name].dtype)), codes)
    for attribute in found:
        if attribute.flag is not None and attribute.name in source.names:
            raise ValueError(f"special_values needs the name of the column {attribute.name!r}: rename it")
    return {attribute.name: attribute for attribute in found}


def _with_special_values(examples: Examples, source: Source, options: TableOptions) -> Examples:
    given = dict(zip(examples.names, examples.columns, strict=True))
    special = special_attributes(source, options, given)
    columns = given | {name: as_tested(own, given[own.source.name]) for name, own in special.items()}
    as_read = {
        name: replace(examples.as_read.get(name, AsRead()), special_values=own.special_values, flag=own.flag)
        for name, own in special.items()
    }
    return replace(
        examples,
        names=list(columns),
        columns=list(columns.values()),
        categorical=examples.categorical.union(columns.keys() - given.keys()),
        as_read={**examples.as_read, **as_read},
        with_codes={name: given[name] for name in special if name in given},
    )


def _screened(examples: Examples) -> Examples:
    """Without the identifiers, and with a warning for each column of numbers or dates as text."""
    rows, identifiers = len(examples.weights), []
    glanced = pl.Series(sampled_rows(rows, doubts.GLANCE).astype(np.uint32))
    for name, column in zip(examples.names, examples.columns, strict=True):
        if name not in examples.suspects and name not in examples.undeclared_text:
            continue
        some = column[glanced].to_list()
        if name in examples.undeclared_text:
            doubts.warn_of_text(name, some)
        is_varied = 2 * len(set(some)) > len(some)
        if name in examples.suspects and is_varied and is_identifier(name, census_of(column), rows):
            identifiers.append(name)
    return examples.without_identifiers(identifiers) if identifiers else examples


@dataclass(frozen=True)
class TrainingRows:
    """Those that have a target and a weight, before anything is made of the target."""

    columns: list[pl.Series]
    targets: pl.Series
    weights: Array
    count: int  # of the table's rows that they stand for
    every_target: pl.Series  # with those of no weight


def training_rows(
    source: Source, y: Any, sample_weight: Any, options: TableOptions, rows: Array | None = None
) -> TrainingRows:
    """The learned columns, and then any exposure."""
    names, target = learned_columns(source, y, sample_weight, options)[1], target_name(y)
    exposure = [] if options.exposure is None else [options.exposure]
    columns, every_target, weights = labelled_cases(source, names + exposure, y, sample_weight)
    columns, targets, weights = without_weightless(columns, every_target, weights)
    _check_columns(names, columns[: len(names)], target)
    is_named = isinstance(getattr(y, "name", None), str) and y.name == target
    if target in names and (is_named or columns[names.index(target)].equals(targets)):
        doubts.warn_of_copied_target(target)

    count = len(targets) if rows is None else int(rows.sum())
    return TrainingRows(columns, targets, weights, count, every_target)


def shares_divisor(weight: float, rows: int, sample_weight: Any, options: TableOptions) -> float:
    """What makes counts of weights that are shares; 1 for any others. `weight` is their sum."""
    if are_shares(weight, rows):
        return weight / rows
    if sample_weight is not None and not options.normalize_weights and options.warn_of_weight_scale:
        doubts.warn_of_weight_scale(weight / rows)
    return 1.0


def examples_of(
    source: Source,
    y: Any,
    sample_weight: Any,
    options: TableOptions,
    columns: list[pl.Series],
    weights: Array,
    *,
    weight: float,
    divisor: float,
    is_summary: bool,
) -> Examples:
    """The `weights`, whose sum is `weight`, have yet to be divided."""
    if not weight / divisor <= MOST_WEIGHT:
        raise ValueError(f"the weights add up to {weight / divisor:.3g}; the limit is {MOST_WEIGHT:.0e}")
    inputs, names = learned_columns(source, y, sample_weight, options)
    declared = _declared(source, options)
    types = {name: own.dtype for name, own in zip(names, columns, strict=True) if name not in declared}
    suspects = (name for name, dtype in types.items() if may_be_identifier(name, dtype, source.names))
    texts = (name for name, dtype in types.items() if is_text(dtype) and dtype != pl.Enum)
    texts = (name for name in texts if not says_identifier(name, source.names))
    examples = Examples(
        inputs=inputs,
        named=source.named,
        names=names,
        columns=columns,
        target=target_name(y),
        categorical=_categorical_names(source, names, options),
        ordered=_ordered_levels(source, options),
        as_read=source.as_read(names, columns),
        weights=weights if divisor == 1 else weights / divisor,
        weight=weight / divisor,
        given_weights=weights,
        weight_divisor=divisor,
        is_weighted=sample_weight is not None,
        weight_name=sample_weight if isinstance(sample_weight, str) else None,
        target_is_column=isinstance(y, str),
        keep_identifiers=options.keep_identifiers,
        suspects=frozenset(() if options.keep_identifiers else suspects),
        undeclared_text=frozenset(() if isinstance(source.table, Cells) else texts),
    )
    if options.special_values:
        examples = _with_special_values(examples, source, options)
    return examples if is_summary else _screened(examples)
