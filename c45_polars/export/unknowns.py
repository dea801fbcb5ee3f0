"""The values that training took as unknown, such as -9. Every export reads them as null."""

import polars as pl

from c45_polars.data.precision import category_forms, forms
from c45_polars.data.schema import Attribute, Number


def null_forms(attribute: Attribute) -> list[Number]:
    """Each stored value that stands for an unknown one."""
    values, dtype = list(attribute.null_values), attribute.dtype
    if dtype.is_float():  # NaN is unknown anyway, and equals nothing
        values = pl.Series(map(float, values), dtype=dtype).drop_nans().to_list()
    return list(dict.fromkeys(form for value in values for form in forms(value, dtype)))


def known_forms(attribute: Attribute) -> list[tuple[Number, int]]:
    """As `category_forms`, less any declared category that means unknown."""
    unknown = set(null_forms(attribute))
    return [(form, code) for form, code in category_forms(attribute) if form not in unknown]
