"""Training examples whose target is a number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.exact import Exact
from c45_polars.data.examples import Examples, TableOptions, examples_of, shares_divisor, training_rows
from c45_polars.data.quantities import checked_exposures, checked_targets
from c45_polars.data.schema import Attribute
from c45_polars.data.sources import Source
from c45_polars.data.target import target_name


@dataclass(frozen=True, kw_only=True)
class NumberExamples(Examples):
    values: Array  # float64
    exposures: Array  # float64; 1 throughout if there is no such column
    target_column: Attribute
    exposure_column: Attribute | None

    @property
    def outcomes(self) -> dict[str, Array]:
        return {"values": self.values, "exposures": self.exposures}


def number_column(source: Source, name: str, column: pl.Series) -> Attribute:
    return source.as_read([name], [column])[name].given_to(Attribute(name, pl.Float64()))


def read_numbers(
    source: Source,
    y: Any,
    sample_weight: Any,
    options: TableOptions,
    loss: str,
    power: float,
    rows: Array | None = None,
) -> NumberExamples:
    """If `source` is only a summary, `rows` says how many rows each of its own stands for."""
    found, target = training_rows(source, y, sample_weight, options, rows), target_name(y)
    columns, weights = list(found.columns), found.weights
    values = checked_targets(found.targets, target, loss, power)
    exposures, exposure_column = np.broadcast_to(1.0, len(values)), None
    if options.exposure is not None:
        exposure_column = number_column(source, options.exposure, columns[-1])
        exposures = checked_exposures(columns.pop(), options.exposure)
    weight = float(Exact.of(weights))
    divisor = shares_divisor(weight, found.count, sample_weight, options)
    if options.normalize_weights:
        divisor = weight / found.count
    plain = examples_of(
        source, y, sample_weight, options, columns, weights,
        weight=weight, divisor=divisor, is_summary=rows is not None,
    )  # fmt: skip
    return NumberExamples(
        **vars(plain),
        values=values,
        exposures=exposures,
        target_column=number_column(source, y, found.targets)
        if isinstance(y, str)
        else Attribute(target, pl.Float64()),
        exposure_column=exposure_column,
    )
