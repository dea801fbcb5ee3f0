"""How the columns relate to the target: as `monotonic` asks, and as their codes show."""

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.doubts import GLANCE, warn_of_contrary_slope, warn_of_contrary_trend, warn_of_telltale
from c45_polars.data.examples import Examples, TableOptions
from c45_polars.data.number_examples import NumberExamples
from c45_polars.data.target import class_index

_FEWEST_ROWS = 100  # in a smaller table, one column may well decide by chance or by design
_FEWEST_SAMPLED = 20  # of a class; fewer may stand apart by chance
_FEW_VALUES = 32  # a target that was recoded has no more than this, or than twice the classes
_ROWS_PER_VALUE = 10
_CLEAR_TREND = 4  # standard errors
_TREND_ROWS = 50_000  # that a trend is judged on
_SLOPES = {"1": 1, "+1": 1, "0": 0, "-1": -1}


def _decides(codes: Array, labels: Array) -> bool:
    """Whether all the rows with one value have one class."""
    label_of_code = np.zeros(codes.max() + 1, labels.dtype)
    label_of_code[codes] = labels
    return bool((label_of_code[codes] == labels).all())


def _one_cut_decides(codes: Array, labels: Array) -> bool:
    first, second = codes[labels == 0], codes[labels == 1]
    return bool(first.max() < second.min() or second.max() < first.min())


def check_telltales(
    examples: ClassExamples, all_codes: Array, value_counts: Array, is_sample: bool = False
) -> None:
    """Warn of a column that is the target in another form."""
    rows, labels, classes = len(examples.labels), examples.labels, len(examples.classes)
    if rows < _FEWEST_ROWS or classes < 2 or len(all_codes) < 2:
        return
    rarest = np.flatnonzero(labels == examples.given_totals.argmin())[:GLANCE]
    commonest = np.flatnonzero(labels == classes - 1 - examples.given_totals[::-1].argmax())[:GLANCE]
    if is_sample and min(len(rarest), len(commonest)) < _FEWEST_SAMPLED:
        return
    some, others = all_codes[:, rarest], all_codes[:, commonest]

    # No value of a telltale is shared by these two classes, and that rules out nearly every column at once.
    few_values = value_counts <= min(max(_FEW_VALUES, 2 * classes), rows / _ROWS_PER_VALUE)
    apart = (others != some[:, :1]).all(axis=1) & (some != others[:, :1]).all(axis=1)
    by_value = few_values & apart
    by_cut = (some.max(axis=1) < others.min(axis=1)) | (others.max(axis=1) < some.min(axis=1))
    # Labels that come apart from a table with names were often made by cutting one of its columns.
    by_cut &= classes == 2 and examples.named and not examples.target_is_column
    for index in np.flatnonzero(by_value | by_cut):
        name, codes = examples.names[index], all_codes[index]
        if name == examples.target:  # that has its own warning
            continue
        if (by_value[index] and _decides(codes, labels)) or (
            by_cut[index] and _one_cut_decides(codes, labels)
        ):
            warn_of_telltale(name, examples.target)


def _ordered_index(examples: Examples, name: str) -> int:
    index = examples.names.index(name)
    if examples.is_categorical(index) and name not in examples.ordered:
        raise ValueError(
            f"monotonic names {name!r}, whose categories have no order. Give them one with `ordered`"
        )
    return index


def slopes_of(options: TableOptions, examples: NumberExamples) -> Array:
    """int8 [attributes]: +1 where the number may only rise with the value, -1 where only fall, else 0."""
    directions = np.zeros(len(examples.names), np.int8)
    for name, given in (options.monotonic or {}).items():
        slope = _SLOPES.get(str(given).removesuffix(".0"))  # the command gives text
        if slope is None:
            raise ValueError(f"monotonic must give {name!r} the direction 1, -1 or 0, not {given!r}")
        if slope:
            directions[_ordered_index(examples, name)] = slope
    return directions


def directions_of(options: TableOptions, examples: ClassExamples) -> Array:
    """int8 [attributes]: +1 where class 1 may only gain as the value rises, -1 where class 0 may, else 0."""
    directions, classes = np.zeros(len(examples.names), np.int8), examples.classes
    monotonic = options.monotonic
    if monotonic and len(classes) > 2:
        raise ValueError(
            f"monotonic needs two classes, but the target {examples.target!r} has {len(classes):,}"
        )
    for name, label in (monotonic or {}).items():
        index, favoured = _ordered_index(examples, name), class_index(label, classes)
        if favoured is None and len(classes) == 2:
            known = " and ".join(map(repr, classes.to_list()))
            raise ValueError(f"monotonic names the label {label!r} for {name!r}, but the classes are {known}")
        if len(classes) == 2:  # with one, nothing can rise or fall
            directions[index] = 1 if favoured == 1 else -1
    return directions


def _trend(codes: Array, labels: Array, weights: Array) -> float:
    """How surely the labels rise as the codes rise, in standard errors."""
    known = codes > 0
    if known.sum() < 2:
        return 0.0
    (spread, shared), (_, label_spread) = np.cov(codes[known], labels[known], aweights=weights[known], ddof=0)
    if not spread * label_spread > 0:
        return 0.0
    return float(shared / np.sqrt(spread * label_spread) * np.sqrt(weights[known].sum()))


def _contrary(targets: Array, weights: Array, all_codes: Array, directions: Array) -> list[int]:
    """The `monotonic` columns that the table shows to run the other way."""
    some = slice(None, None, 1 + len(targets) // _TREND_ROWS)
    return [
        index
        for index in np.flatnonzero(directions).tolist()
        if _trend(all_codes[index, some], targets[some], weights[some]) * directions[index] < -_CLEAR_TREND
    ]


def check_directions(examples: ClassExamples, all_codes: Array, directions: Array) -> None:
    for index in _contrary(examples.labels, examples.weights, all_codes, directions):
        warn_of_contrary_trend(examples.names[index], examples.classes[1 if directions[index] > 0 else 0])


def check_slopes(examples: Examples, targets: Array, weights: Array, all_codes: Array, slopes: Array) -> None:
    for index in _contrary(targets, weights, all_codes, slopes):
        warn_of_contrary_slope(examples.names[index], examples.target, slopes[index])
