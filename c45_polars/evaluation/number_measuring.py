"""Measuring a model of a number."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.sources import Source
from c45_polars.data.stream import in_batches
from c45_polars.data.target import case_columns, cases_of
from c45_polars.evaluation.bands import squared_weights
from c45_polars.evaluation.number_figures import (
    band_sums,
    number_figures,
    number_gains,
    residual_ranges,
    side_by_side,
)
from c45_polars.evaluation.outcomes import SUMS, Observed, Outcomes
from c45_polars.evaluation.printout import band_blocks, number_blocks
from c45_polars.evaluation.result import Evaluation
from c45_polars.evaluation.stability import stability_index
from c45_polars.explain.groups import training_groups
from c45_polars.explain.tables import listed_part, numbered, rules_table
from c45_polars.model.banding import profile_of
from c45_polars.model.model import Model
from c45_polars.model.predictor import Batch
from c45_polars.model.reader import BatchReader
from c45_polars.model.unseen import UnseenValues


@dataclass(frozen=True)
class _Measured:
    outcomes: Outcomes
    by_node: Array  # [SUMS, nodes or rules] of the first member
    in_bands: Array  # the weight in each band of the profile's score

    def __add__(self, other: "_Measured") -> "_Measured":
        return _Measured(
            self.outcomes + other.outcomes, self.by_node + other.by_node, self.in_bands + other.in_bands
        )


def observed_in(batch: Batch, actual: pl.Series, weights: Array, counted: bool = True) -> Observed:
    return Observed(
        actual.to_numpy(), batch.rates(), batch.exposures(), weights, squared_weights(weights, counted)
    )


def _measured(batch: Batch, own: Observed) -> _Measured:
    model, profile = batch.model, profile_of(batch.model)
    in_bands: Array = np.zeros(0)
    parts, by_node = own.sums(model.number).values(), np.zeros((len(SUMS), len(model.members[0].weight)))
    for found in batch.visits(0):
        rows, nodes = found["row"].astype(np.intp), found["node"].astype(np.intp)
        by_node += [np.bincount(nodes, part[rows], by_node.shape[1]) for part in parts]
    if profile is not None:
        bands = profile.scores[0].bands
        in_bands = np.bincount(bands.of(own.rates), own.weights, len(bands))
    return _Measured(Outcomes.of(model.number, own), by_node, in_bands)


def _segments(model: Model, outcomes: Outcomes, by_node: Array) -> pl.DataFrame:
    first = listed_part(model)
    training = training_groups(first, rules_table(first), 0)
    sums = dict(zip(SUMS, by_node[:, numbered(model.members[0])], strict=True))
    now = side_by_side(outcomes, model.number, sums)
    now.insert_column(1, (now["cases"] / outcomes.total("cases")).alias("share"))
    return training.select(
        "trial", "rule", "conditions", training_share="share", training_mean="rate"
    ).hstack(now)


def _are_counts(source: Source, y: Any, weight: Any, batched: bool) -> bool:
    if weight is None:
        return True
    parts = in_batches(source, case_columns(source, y, weight)) if batched else [source]
    with warnings.catch_warnings(action="ignore"):  # the second pass gives them
        return all((weights == np.floor(weights)).all() for _, _, weights in cases_of(parts, [], y, weight))


def measure_number(reader: BatchReader, source: Source, y: Any, weight: Any, batched: bool) -> Evaluation:
    model, task, unseen = reader.model, reader.model.number, UnseenValues(reader.unseen)
    counted = _are_counts(source, y, weight, batched)

    def parts() -> Iterator[_Measured]:
        for rows, actual, weights in reader.labelled_parts(source, y, weight, batched=batched):
            batch = reader.batch(rows, unseen)
            yield _measured(batch, observed_in(batch, actual, weights, counted))

    measured = reduce(add, parts())
    unseen.report()
    outcomes, profile = measured.outcomes, profile_of(model)
    figures, sums = number_figures(outcomes, task) | {"psi": None}, band_sums(outcomes)
    if profile is not None:
        effective = outcomes.total("cases") ** 2 / outcomes.total("squares")
        figures["psi"] = stability_index(profile.scores[0], profile, measured.in_bands, effective)
    gains, calibration = number_gains(sums, task), side_by_side(outcomes, task, sums)
    return Evaluation(
        model,
        figures,
        gains=gains,
        calibration=calibration,
        segments=partial(_segments, model, outcomes, measured.by_node),
        residuals=partial(residual_ranges, outcomes, task),
        blocks=[*number_blocks("Errors", figures, model), *band_blocks(model, gains, calibration)],
    )
