"""A condition on one attribute: what every printer and exporter reads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from c45_kernels.layout import Array
from c45_polars.data.schema import Number

Comparable = Callable[[Array], Array]  # from an attribute's thresholds to the floats that the kernels compare
# From float64 [tested attributes, rows] to VISIT arrays, each of which the next may overwrite.
Visitor = Callable[[Array], Iterator[Array]]


class Op(StrEnum):
    AT_MOST = "<="
    ABOVE = ">"
    IN = "in"
    NOT_IN = "not in"
    UNKNOWN = "is unknown"
    KNOWN = "is known"


@dataclass(frozen=True, slots=True)
class Condition:
    """Only UNKNOWN is met by an unknown value."""

    attribute: int
    op: Op
    threshold: Number = 0  # as the column stores it; for ordered categories, a code
    codes: tuple[int, ...] = ()
