"""Warnings of a training table that is legal, but probably not what the user meant."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.parameters.advice import Setting, advise, setting

FOR_A_NUMBER = (
    "To predict a quantity, use TreeRegressor, ScorecardRegressor or GradientBoostedRegressor "
    "(--learner regression-tree and the like)"
)
GLANCE = 256  # rows that are looked at before a whole column is

_USUAL_WEIGHTS = (0.3, 5)  # beyond these means, the scale changes pruning markedly

_FEW_CLASSES = 10  # a scale of up to this many steps makes good classes
_MANY_CLASSES = 30
_FEW_ROWS_PER_CLASS = 10
_THIN_TAIL = 0.1  # of the commonest class's weight
_SMOOTH = 0.5  # the correlation between the log weights of neighbouring classes

_FEWEST_TEXTS = 8  # fewer distinct values do well enough as categories
_MOSTLY = 0.9  # of a column's distinct values; the rest may be words for unknown
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d-[01]\d|\d\d?:\d\d"
    rf"|(\d\d?[-/. ]*)?{_MONTH}[-/., ]*(\d\d?,? +)?(\d\d){{1,2}})([T :].*)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?-?(\d[\d,. ']*|\.\d+)(e[-+]?\d+)? ?[%$€£¥]?\)?", re.IGNORECASE)
_LEADING_ZERO = re.compile(r"0\d+")
_MOST_NUMBERED = 20  # distinct whole numbers, up to which they may well name categories
_LEAST_CODE = 4  # digits: numbers that all have the same length from here, such as postcodes, are codes


def warn_of_weight_scale(mean: float) -> None:
    lowest, highest = _USUAL_WEIGHTS
    if not lowest <= mean <= highest:
        effect = "little will be pruned" if mean > 1 else "much will be pruned"
        advise(
            f"the weights average {mean:.3g}, and a row of weight k counts as k cases, so {effect}. "
            "Unless they are counts, set ",
            setting("normalize_weights"),
        )


def _is_quantity(classes: pl.Series, weights: Array, rows: int) -> bool:
    """Numbers that only name classes run from 0 or 1 without a gap, and do not tail off."""
    if not classes.dtype.is_numeric() or len(classes) <= _FEW_CLASSES:
        return False
    numbered = classes[0] in (0, 1) and classes[-1] - classes[0] == len(classes) - 1
    if len(classes) > _MANY_CLASSES and (not numbered or rows < _FEW_ROWS_PER_CLASS * len(classes)):
        return True
    if weights[-1] > _THIN_TAIL * weights.max():
        return False
    spread = np.log(weights) - np.log(weights).mean()
    return bool(spread[1:] @ spread[:-1] > _SMOOTH * (spread @ spread))


def warn_of_quantity(target: str, classes: pl.Series, weights: Array, rows: int) -> None:
    """`weights` are those of the classes, which are in order."""
    if _is_quantity(classes, weights, rows):
        advise(
            f"the target {target!r} has {len(classes):,} different numbers in {rows:,} rows, and each is "
            f"taken as a class. {FOR_A_NUMBER}, or else cut it into ranges"
        )


def _are_codes(texts: list[str]) -> bool:
    if not all(map(str.isdigit, texts)):
        return False
    if len(texts) <= _MOST_NUMBERED:
        return True
    lengths = set(map(len, texts))
    return any(map(_LEADING_ZERO.fullmatch, texts)) or (len(lengths) == 1 and min(lengths) >= _LEAST_CODE)


def warn_of_text(name: str, values: Sequence[str | None]) -> None:
    """`values` are some of those of a column of text."""
    texts = sorted({value.strip() for value in values if value})
    if len(texts) < _FEWEST_TEXTS:
        return
    for kind, pattern in (("dates or times", _DATE), ("numbers", _NUMBER)):
        found = list(filter(pattern.fullmatch, texts))
        if len(found) >= min(_MOSTLY * len(texts), len(texts) - 1) and not _are_codes(found):
            advise(
                f"column {name!r} holds {kind} as text, such as {found[0]!r}, so they have no order and new "
                "ones are unknown. Convert the column or, if they are categories, name it in ",
                setting("categorical"),
            )
            return


def warn_of_copied_target(name: str) -> None:
    advise(
        f"the target {name!r} is also a column of X, which gives the answer away. "
        f"Drop it from X, or pass y={name!r}"
    )


def warn_of_telltale(name: str, target: str) -> None:
    advise(
        f"column {name!r} alone gives the class of every row. If it is the target {target!r} in another "
        "form, or is known only afterwards, leave it out with ",
        setting("ignore"),
    )


def warn_of_contrary_trend(name: str, label: object) -> None:
    advise(
        setting("monotonic"),
        f" says that the class {label!r} never gets less likely as {name!r} rises, but in the table it "
        "clearly does, so the model may lose what that column tells. ",
        Setting("Its value", "The word after the column"),
        " is a label, not a direction: name the class that gains, or leave the column free",
    )


def warn_of_contrary_slope(name: str, target: str, direction: int) -> None:
    advise(
        setting("monotonic"),
        f" says that {target!r} never {'falls' if direction > 0 else 'rises'} as {name!r} rises, but in the "
        "table it clearly does, so the model may lose what that column tells",
    )
