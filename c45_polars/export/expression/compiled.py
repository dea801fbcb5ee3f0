"""A model as an expression that hands each batch of rows to the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from c45_polars.data.sources import Source
from c45_polars.export.expression.native import native_expression
from c45_polars.export.expression.values import column_named, times_exposure
from c45_polars.model.model import Model
from c45_polars.model.predictor import Predictor
from c45_polars.model.task import Regression
from c45_polars.model.unseen import UnseenValues


@dataclass
class _BatchPredictor:
    """Polars pickles this with a query, so it holds the model and makes its predictor when needed."""

    model: Model
    proba: bool
    n_jobs: int | None

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.proba, self.n_jobs)

    def __call__(self, columns: Sequence[pl.Series]) -> pl.Series:
        model, names = self.model, list(self.model.tested_columns)
        rows = Source(pl.DataFrame(dict(zip(names, columns, strict=True))), names)
        sources = [attribute.source.name for attribute in model.tested_attributes]
        batch = self.predictor.read_columns(rows, sources, UnseenValues("unknown"), self.n_jobs)
        if self.proba:
            return pl.DataFrame(
                batch.probabilities(), model.classes.probability_names, orient="row"
            ).to_struct()
        if isinstance(model.task, Regression):
            return pl.Series(batch.rates())
        return model.classes.values.gather(batch.classes())


def compiled_expression(predictor: Predictor, proba: bool, n_jobs: int | None) -> pl.Expr:
    model = predictor.model
    if not model.tested:  # there is no column to hand over
        return native_expression(model, proba)
    function = _BatchPredictor(model, proba, n_jobs)
    function.predictor = predictor
    dtype: pl.DataType
    if proba:
        dtype = pl.Struct(dict.fromkeys(model.classes.probability_names, pl.Float64))
    else:
        dtype = pl.Float64() if isinstance(model.task, Regression) else model.classes.values.dtype
    columns = list(map(column_named, model.tested_columns))
    return times_exposure(
        pl.map_batches(columns, function, dtype, is_elementwise=True).alias("prediction"), model
    )
