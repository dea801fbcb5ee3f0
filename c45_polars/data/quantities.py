"""Numeric targets and exposures, checked."""

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.schema import is_text, kind_of

LARGEST = 1e100  # so that squares can be summed


def _floats(values: pl.Series, what: str) -> Array:
    """NaN for null."""
    if not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)):
        known = values.drop_nulls()
        if is_text(values.dtype):  # show the one that spoils a column of numbers
            known = known.cast(pl.String)
            known = pl.concat([known.filter(known.cast(pl.Float64, strict=False).is_null()).head(1), known])
        if len(known):
            shown = repr(known[0]) if is_text(values.dtype) else known[0]
            raise ValueError(
                f"{what} must hold numbers, but holds {kind_of(values.dtype, '')}, such as {shown}"
            )
        return np.full(len(values), np.nan)
    return values.cast(pl.Float64).to_numpy()


def _refuse_unless(is_fine: Array, numbers: Array, problem: str) -> None:
    if not is_fine.all():
        number = numbers[is_fine.argmin()]
        raise ValueError(f"{problem}, but has {'an unknown value' if np.isnan(number) else f'{number:.12g}'}")


def checked_targets(values: pl.Series, name: str, loss: str = "squared", power: float = 0) -> Array:
    """float64, from values that have no nulls. `power` is that of the loss's variance."""
    what = f"the target {name!r}"
    numbers = _floats(values, what)
    if not -LARGEST < numbers.min() <= numbers.max() < LARGEST:
        _refuse_unless(np.abs(numbers) < LARGEST, numbers, f"{what} must be finite and within {LARGEST:g}")
    if power == 2:
        _refuse_unless(numbers > 0, numbers, f"under the loss {loss!r}, {what} must be above 0")
    elif power:
        _refuse_unless(numbers >= 0, numbers, f"under the loss {loss!r}, {what} must be 0 or more")
    return numbers


def checked_exposures(values: pl.Series, name: str) -> Array:
    what = f"the exposure {name!r}"
    numbers = _floats(values, what)
    is_fine = (numbers > 1 / LARGEST) & (numbers < LARGEST)
    _refuse_unless(is_fine, numbers, f"{what} must be a finite number above 0 in every row")
    return numbers
