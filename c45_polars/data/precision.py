"""What a value learned from a Float32 or Float16 column stands for.

Such a number reaches a model in two forms. Float32's 0.7 is 0.699999988... once widened, and 0.7 once
printed or written to a text file. Both are the same value, so a test must send them the same way.
"""

import numpy as np
import polars as pl

from c45_polars.data.schema import Attribute, Number, stored

# Narrowest first. A midpoint between two Float16 values is worked out as a Float32.
_WIDTHS = {"Float16": (np.float16, np.float32), "Float32": (np.float32,)}
_IN_FULL = 1e16  # a whole number below this is printed with all its digits, so they must all be true


def is_narrow(dtype: pl.DataType) -> bool:
    return type(dtype).__name__ in _WIDTHS


def _shortened(value: Number, dtype: pl.DataType) -> list[float]:
    """The value in its fewest digits, for each of the column's widths that holds it exactly."""
    with np.errstate(over="ignore"):
        narrowed = [width(value) for width in _WIDTHS[type(dtype).__name__]]
    return [float(str(narrow)) for narrow in narrowed if float(narrow) == value]


def forms(value: Number, dtype: pl.DataType) -> list[Number]:
    """The numbers that stand for a stored value, itself first."""
    if not is_narrow(dtype):
        return [value]
    short = _shortened(value, dtype)
    return list(dict.fromkeys([value, *short, *(float(np.float32(number)) for number in short)]))


def applied(threshold: Number, dtype: pl.DataType) -> Number:
    """What values are compared with. It is below the column's next value, so no training row moves."""
    return max(forms(threshold, dtype))


def printed(value: Number, dtype: pl.DataType) -> Number:
    """The form that people read: the shortest."""
    if not is_narrow(dtype):
        return value
    if float(value).is_integer() and abs(value) < _IN_FULL:
        return applied(value, dtype)
    return next(iter(_shortened(value, dtype)), value)


def category_forms(attribute: Attribute) -> list[tuple[Number, int]]:
    """Each stored value that stands for a category, with that category's code."""
    assert attribute.categories is not None
    coded = enumerate(stored(attribute.categories), 1)
    return [(form, code) for code, value in coded for form in forms(value, attribute.dtype)]


def null_forms(attribute: Attribute, special: bool = True) -> list[Number]:
    """Each stored value that stands for an unknown one. To its flags, a `special` value does not."""
    values, dtype = [*attribute.null_values, *(attribute.special_values if special else ())], attribute.dtype
    if dtype.is_float():  # NaN is unknown anyway, and equals nothing
        values = pl.Series(map(float, values), dtype=dtype).drop_nans().to_list()
    return list(dict.fromkeys(form for value in values for form in forms(value, dtype)))


def known_forms(attribute: Attribute) -> list[tuple[Number, int]]:
    """As `category_forms`, less any declared category that means unknown."""
    unknown = set(null_forms(attribute))
    return [(form, code) for form, code in category_forms(attribute) if form not in unknown]
