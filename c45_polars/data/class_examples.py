"""Training examples whose target is a class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data import doubts
from c45_polars.data.exact import Exact
from c45_polars.data.examples import Examples, TableOptions, examples_of, shares_divisor, training_rows
from c45_polars.data.sources import Source
from c45_polars.data.target import (
    check_named_labels,
    class_factors,
    class_numbers,
    code_labels,
    target_name,
    without_weightless,
)


@dataclass(frozen=True, kw_only=True)
class ClassExamples(Examples):
    labels: Array  # uint16
    classes: pl.Series
    declared_classes: int
    totals: Array  # each class's weight in the whole table,
    given_totals: Array  # and that before `class_weight`
    factors: Array  # class weights that are in `weights`
    later_factors: Array | None  # class weights that are not in `weights`, and apply to the finished model
    class_rows: Array  # each class's rows, whatever they weigh

    @property
    def outcomes(self) -> dict[str, Array]:
        return {"labels": self.labels}


def _check_labels_named_in(options: TableOptions, classes: pl.Series, dtype: pl.DataType) -> None:
    if options.costs:
        check_named_labels(chain.from_iterable(options.costs), classes, dtype, "costs")
    if isinstance(options.class_weight, Mapping):
        check_named_labels(options.class_weight, classes, dtype, "class_weight")


def read_classes(
    source: Source, y: Any, sample_weight: Any, options: TableOptions, rows: Array | None = None
) -> ClassExamples:
    """If `source` is only a summary, `rows` says how many rows each of its own stands for."""
    found, target = training_rows(source, y, sample_weight, options, rows), target_name(y)
    columns, labels, weights, row_count = found.columns, found.targets, found.weights, found.count
    codes, classes, declared = code_labels(labels, target)
    _check_labels_named_in(options, classes, labels.dtype)

    # All else follows from the classes' exact totals, which a summary has too.
    totals, factors = Exact.of(weights, codes, len(classes)).rounded(), np.ones(len(classes))
    divisor = shares_divisor(float(totals.sum()), row_count, sample_weight, options)
    later_factors, given_totals, given_weights = None, totals / divisor, weights
    doubts.warn_of_quantity(target, classes, given_totals, row_count)
    if options.class_weight is not None:
        factors = class_factors(options.class_weight, classes, given_totals)
        is_kept = factors > 0
        if options.class_weights_last:  # only a class of weight 0 goes now
            later_factors, factors = factors[is_kept], np.sign(factors)
        given_weights, weights = weights[is_kept[codes]], weights * factors[codes]
        row_count = len(given_weights) if rows is None else int(rows[is_kept[codes]].sum())
        totals, given_totals, factors = (own[is_kept] for own in (totals * factors, given_totals, factors))
        columns, labels, weights = without_weightless(columns, labels, weights)
        codes, classes, declared = code_labels(labels, target)
    weight = float(totals.sum())
    if options.normalize_weights:
        divisor = weight / row_count
        if later_factors is not None:
            later_factors = later_factors / np.average(later_factors, weights=totals)

    every_label = found.every_target
    places = codes if len(codes) == len(every_label) else class_numbers(every_label, classes.to_list())
    plain = examples_of(
        source, y, sample_weight, options, columns, weights,
        weight=weight, divisor=divisor, is_summary=rows is not None,
    )  # fmt: skip
    return ClassExamples(
        **vars(replace(plain, given_weights=given_weights)),
        labels=codes,
        classes=classes,
        declared_classes=declared,
        totals=totals / divisor,
        given_totals=given_totals,
        factors=factors,
        later_factors=later_factors,
        class_rows=np.bincount(places if places is codes else places[places >= 0]),
    )
