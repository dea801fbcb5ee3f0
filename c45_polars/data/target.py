"""Labels and case weights."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.columns import code_categories
from c45_polars.data.doubts import FOR_A_NUMBER
from c45_polars.data.schema import kind_of, require_columns
from c45_polars.data.sources import Source, as_series
from c45_polars.parameters.advice import advise, setting

MOST_CLASSES = 2_000
MOST_WEIGHT = 1e15
_ROUNDED_SHARES = 1e-3  # shares from a file are rounded, so their sum is only near 1
_SHOWN_CLASSES = 12
_RECODED = (
    "A wrapper such as VotingClassifier or StackingClassifier recodes the labels as 0, 1, ... "
    "in their sorted order: inside one, name the classes by those numbers"
)

Cases = tuple[list[pl.Series], pl.Series, Array]


def case_columns(source: Source, y: Any, weights: Any) -> list[str]:
    """Those of `y` and `weights` that name columns."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    given = {
        role: name for role, name in (("the target", y), ("the weight", weights)) if isinstance(name, str)
    }
    for role, name in given.items():
        require_columns([name], source.names, role)
    return list(given.values())


def with_declared_weights(
    source: Source, y: Any, weights: Any, ignore: Iterable[str] | None
) -> tuple[Source, Any]:
    """The source and weights to fit with: a file's own weights, unless the caller has other plans.

    As in C5.0, they count relative to their mean, and one that is unknown or not positive counts as 1.
    """
    name = source.weight
    if weights is not None or name is None or name not in source.names:
        return source, weights
    if name == target_name(y) or name in (ignore or ()):
        return source, weights
    usable = pl.when(pl.col(name).fill_nan(None) > 0).then(pl.col(name))
    return replace(source, table=source.table.with_columns((usable / usable.mean()).fill_null(1.0))), name


def read_cases(source: Source, names: list[str], y: Any, weights: Any) -> Cases:
    """The columns `names`, labels and weights of the rows that have a label and a positive weight.

    `y` and `weights` are column names or values.
    """
    return without_weightless(*labelled_cases(source, names, y, weights))


def labelled_cases(source: Source, names: list[str], y: Any, weights: Any) -> Cases:
    """As `read_cases`, but a row that has no weight or no label stays, with a weight of 0."""
    (cases,) = _checked_cases([source], names, y, weights)
    return cases


def cases_of(batches: Iterable[Source], names: list[str], y: Any, weights: Any) -> Iterator[Cases]:
    """`read_cases` for each batch of a table that has some. Only the whole table must."""
    return (without_weightless(*cases) for cases in _checked_cases(batches, names, y, weights))


def _checked_cases(batches: Iterable[Source], names: list[str], y: Any, weights: Any) -> Iterator[Cases]:
    total = unlabelled = 0
    any_usable = False
    for source in batches:
        columns, rows = source.read([*names, *case_columns(source, y, weights)])
        given = columns.pop() if isinstance(weights, str) else weights
        labels = columns.pop() if isinstance(y, str) else _as_labels(y)
        if rows == 0:
            continue
        if len(labels) != rows:
            raise ValueError(f"there are {len(labels):,} labels for {rows:,} rows")
        kind_of(labels.dtype, target_name(y))
        labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
        name = weights if isinstance(weights, str) else "sample_weight"
        if given is None:
            case_weights = np.broadcast_to(1.0, rows)
        else:
            case_weights = checked_weights(given, name, rows, first_row=total)
        if labels.null_count():
            case_weights = np.where(labels.is_null().to_numpy(), 0.0, case_weights)
        total += rows
        unlabelled += labels.null_count()
        if case_weights.any():
            any_usable = True
            yield columns, labels, case_weights
    if total == 0:
        raise ValueError(f"{source.what} has no rows")
    if unlabelled == total:
        raise ValueError(f"the target {target_name(y)!r} has no labels: every value is null")
    warn_of_unlabelled(unlabelled, total)
    if not any_usable:
        raise ValueError("sample_weight must not be zero for all rows: at least one weight must be non-zero")


def warn_of_unlabelled(count: int, rows: int) -> None:
    if count:
        warnings.warn(f"dropped {count:,} of {rows:,} rows that have no label", stacklevel=2)


def without_weightless(columns: list[pl.Series], labels: pl.Series, weights: Array) -> Cases:
    if weights.all():
        return columns, labels, weights
    keep = pl.Series(weights > 0)
    return [column.filter(keep) for column in columns], labels.filter(keep), weights[weights > 0]


def _as_labels(y: Any) -> pl.Series:
    if len(getattr(y, "shape", ())) == 2:
        from sklearn.utils import column_or_1d

        y = column_or_1d(y, warn=True)
    return as_series(y, target_name(y)).alias("")


def target_name(y: Any) -> str:
    if isinstance(y, str):
        return y
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else "y"


def checked_weights(weights: Any, name: str, rows: int, first_row: int = 0) -> Array:
    series = as_series(weights, name).alias("")
    if len(series) != rows:
        raise ValueError(f"there are {len(series):,} weights in {name} for {rows:,} rows")
    if not (series.dtype.is_numeric() or series.dtype == pl.Boolean):
        raise ValueError(f"the weights in {name!r} must be numbers, not {series.dtype}")
    values = np.array(series.cast(pl.Float64).to_numpy())
    bad = np.flatnonzero(~(np.isfinite(values) & (values >= 0)))
    if len(bad):
        row = int(bad[0])
        raise ValueError(
            "weights must be finite and not negative, "
            f"but {name!r} has {series[row]} in row {first_row + row}"
        )
    return values


def check_class_count(count: int, name: str, are_numbers: bool = False) -> None:
    if count > MOST_CLASSES:
        hint = f". {FOR_A_NUMBER}" if are_numbers else ""
        raise ValueError(f"the target {name!r} has {count:,} classes; the limit is {MOST_CLASSES:,}{hint}")


def code_labels(labels: pl.Series, name: str) -> tuple[Array, pl.Series, int]:
    """Each row's class from 0, the classes in the order that settles ties, and the number declared."""
    if labels.dtype.is_float() or labels.dtype.is_decimal():
        odd = labels.filter((labels != labels.floor()) | labels.cast(pl.Float64).is_infinite())
        if len(odd):
            raise ValueError(
                f"the target {name!r} is continuous (it holds {odd[0]}); a classifier needs classes. "
                f"{FOR_A_NUMBER}, or else cut it into ranges"
            )
    codes = np.empty(len(labels), np.int32)
    declared = code_categories(labels, codes)
    present = np.ones(len(declared), np.bool_)
    if labels.dtype in (pl.Enum, pl.Boolean):
        present = np.bincount(codes, minlength=len(declared) + 1)[1:] > 0
    check_class_count(int(present.sum()), name, labels.dtype.is_numeric())
    if present.all():
        return (codes - 1).astype(np.uint16), declared, len(declared)
    classes = (np.cumsum(present) - 1)[codes - 1]
    return classes.astype(np.uint16), declared.filter(pl.Series(present)), len(declared)


def class_index(label: Any, classes: pl.Series) -> int | None:
    """The class that a parameter names, by its value or, as on the command line, by its text."""
    labels = classes.to_list()
    if label in labels:
        return labels.index(label)
    spelled = [str(known).lower() if isinstance(known, bool) else str(known) for known in labels]
    text = label.lower() if isinstance(label, str) and classes.dtype == pl.Boolean else label
    return spelled.index(text) if text in spelled else None


def check_named_labels(named: Iterable[Any], classes: pl.Series, dtype: pl.DataType, parameter: str) -> None:
    """Refuse a label that cannot be a class of a target of this type, and warn of one that is only absent.

    An absent one cannot be refused: a fold of a cross-validation may well lack a rare class.
    """
    declared = None
    if isinstance(dtype, pl.Enum):
        declared = dtype.categories
    elif dtype == pl.Boolean:
        declared = pl.Series([False, True])
    for label in dict.fromkeys(named):
        if class_index(label, classes if declared is None else declared) is not None:
            continue
        labels = classes.to_list()
        shown = ", ".join(map(repr, labels[:_SHOWN_CLASSES]))
        if len(labels) > _SHOWN_CLASSES:
            shown += ", ..."
        problem = f"names the label {label!r}, but the classes are {shown}"
        spelled_otherwise = str(label).strip().casefold() in (str(known).casefold() for known in labels)
        if declared is not None or spelled_otherwise:
            raise ValueError(f"{parameter} {problem}")
        if dtype.is_numeric() and not _is_number(label):
            raise ValueError(f"{parameter} {problem}. {_RECODED}")
        hint = _RECODED if labels == list(range(len(labels))) else "Check its spelling"
        advise(setting(parameter), f" {problem}, so it has no effect. {hint}")


def _is_number(label: Any) -> bool:
    """The command gives labels as text."""
    try:
        float(label)
    except (TypeError, ValueError):
        return False
    return True


def class_factors(class_weight: str | Mapping[Any, float], classes: pl.Series, totals: Array) -> Array:
    if isinstance(class_weight, str):
        balanced: Array = totals.sum() / (len(totals) * totals)
        return balanced
    factors = np.ones(len(classes))
    for label, weight in class_weight.items():
        if (index := class_index(label, classes)) is not None:
            factors[index] = weight
    if not factors.any():
        raise ValueError("class_weight must not be zero for all classes")
    return factors


def are_shares(weight: float, rows: int) -> bool:
    """Whether weights with this sum divide a whole, as AdaBoost's do, and so are not counts."""
    return rows > 1 and abs(weight - 1) <= _ROUNDED_SHARES


def class_numbers(labels: pl.Series, classes: list[Any]) -> Array:
    """Each label's place among `classes`, or -1."""
    distinct = labels.unique()
    place = {label: number for number, label in enumerate(classes)}
    numbers = [place.get(label, -1) for label in distinct]
    return labels.replace_strict(distinct, numbers, return_dtype=pl.Int64).to_numpy()
