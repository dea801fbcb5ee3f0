"""Putting columns and scores into bands, and so making a model's profile."""

from dataclasses import replace

import numpy as np
import polars as pl

from c45_kernels.layout import TIE, Array
from c45_polars.data.matching import UNSEEN, Matcher
from c45_polars.data.precision import is_narrow
from c45_polars.data.schema import Attribute, unit_of
from c45_polars.data.sources import Source
from c45_polars.model.model import Model
from c45_polars.model.predictor import Batch, Predictor
from c45_polars.model.profile import Bands, Profile, Sample, Spread, are_repeated
from c45_polars.model.task import Classification
from c45_polars.model.unseen import UnseenValues
from c45_polars.team import Team

BANDS = 10
_MOST_SCORES = 20  # classes whose probabilities are profiled
_ROUNDED = 1e-12  # an evaluation rounds probabilities, and keeps them off 0, by less than this
_HELD_OUT_ROUNDING = 1e-4  # of scores that were summed in 32 bits
_MOST_NOISE = 0.02  # the index between the scores of half the judges and of all


class Gauge:
    """Reads a tested column as floats: its stored numbers, or its categories' codes. NaN is unknown."""

    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute
        self._matcher = Matcher(replace(attribute, special_values=()), attribute.special_values)

    def known(self, column: pl.Series) -> pl.Series:
        """With null for whatever means unknown."""
        column = self._matcher.as_learned(column)
        return column.fill_nan(None) if column.dtype.is_float() else column

    def __call__(self, column: pl.Series) -> Array:
        """A category that training never saw is UNSEEN."""
        column, dtype = self.known(column), self.attribute.dtype
        if column.null_count() == len(column):
            return np.full(len(column), np.nan)
        if self.attribute.categories is not None:
            codes = self._matcher.read(column)[0]
            return np.where(codes == 0, np.nan, codes)
        ratio = unit_of(column.dtype) / unit_of(dtype)
        numbers = (
            column.to_physical().cast(pl.Float64).to_numpy() * float(ratio.numerator) / ratio.denominator
        )
        return np.asarray(
            pl.Series(numbers).cast(dtype).cast(pl.Float64).to_numpy() if is_narrow(dtype) else numbers
        )

    def bands(self, values: Array, weights: Array, most: int = BANDS) -> Bands:
        """The commonest categories, or the special values and the deciles of the others."""
        if self.attribute.categories is not None:
            seen = values > UNSEEN
            totals = np.bincount(values[seen].astype(np.intp), weights[seen])
            commonest = np.argsort(-totals, kind="stable")[: min(most, np.count_nonzero(totals))]
            return Bands(np.sort(commonest).astype(np.float64), np.zeros(0))
        special = np.array(self.attribute.special_values, np.float64)
        ordinary = ~np.isnan(values) & ~np.isin(values, special)
        return Bands(special, quantile_edges(values[ordinary], weights[ordinary], most))


def quantile_edges(values: Array, weights: Array, bands: int = BANDS) -> Array:
    """Values that end about equal bands, or all but the highest if there are no more than that."""
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) <= bands:
        return distinct[:-1]
    shares = np.bincount(places, weights).cumsum() / weights.sum()
    ends = np.unique(shares.searchsorted(np.arange(1, bands) / bands - TIE))
    return np.asarray(distinct[np.unique(ends.clip(max=len(distinct) - 2))])


def scored_outputs(model: Model) -> list[int]:
    """The classes whose probabilities are the model's scores, or 0 for a number."""
    task = model.task
    if not isinstance(task, Classification):
        return [0]
    commonest = np.argsort(-task.weights, kind="stable")[: _MOST_SCORES - 1].tolist()
    return sorted({task.of_interest, *(commonest if len(task) > 2 else ())})


def shares_in(bands: Bands, values: Array, weights: Array) -> Array:
    return np.asarray(np.bincount(bands.of(values), weights, len(bands)) / weights.sum())


def _judged(batch: Batch, judges: Array) -> Array:
    """Each row's answer by the members that did not learn from it, or NaN; a repeated row's, by them all."""
    values, sums = batch.values(slice(0, batch.rows)), np.zeros((batch.rows, batch.model.answer_width))
    judges = judges | (are_repeated(values) if batch.columns else True)
    for add, is_judge in zip(batch.predictor.summands, judges, strict=True):
        own = np.zeros((int(is_judge.sum()), sums.shape[1]))
        add(np.ascontiguousarray(values[:, is_judge]), own, Team(1))
        sums[is_judge] += own
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / judges.sum(axis=0)[:, None])


def _without_noisy_edges(bands: Bands, scores: Array, rougher: Array, weights: Array) -> Bands:
    """Keep only bands whose shares hardly depend on how many members are asked.

    Fewer members agree more often, so out-of-bag scores heap up at 0 and 1 where the whole model's do not.
    """

    def noise(edges: Array) -> float:
        own, least = Bands(np.zeros(0), edges), 1 / len(weights)
        fine, rough = (shares_in(own, values, weights).clip(least) for values in (scores, rougher))
        return float(((fine - rough) * np.log(fine / rough)).sum())

    edges = bands.edges
    while len(edges) > 1 and noise(edges) > _MOST_NOISE:
        edges = min((np.delete(edges, place) for place in range(len(edges))), key=noise)
    return Bands(np.zeros(0), edges)


def _score_spread(
    scores: Array, weights: Array, rougher: Array | None, rounding: float, are_numbers: bool
) -> Spread:
    """`rougher` has the scores by half as many members, if they are by only some."""
    edges = quantile_edges(scores, weights)
    # An edge lies just above its score, which rounding may move a little.
    room = rounding * np.ptp(scores) if are_numbers else rounding * edges + _ROUNDED
    bands = Bands(np.zeros(0), edges + room)
    if rougher is not None:
        bands = _without_noisy_edges(bands, scores, rougher, weights)
    return Spread(bands, shares_in(bands, scores, weights))


def profile_from(predictor: Predictor, sample: Sample) -> Profile:
    model, weights, rougher, rounding = predictor.model, sample.weights, None, TIE
    if sample.held_out is not None:
        (answers, weights), rounding = sample.held_out, _HELD_OUT_ROUNDING
    else:
        frame = pl.DataFrame(sample.columns or {"rows": weights})
        names = [attribute.source.name for attribute in model.tested_attributes]
        batch = predictor.read_columns(Source(frame, frame.columns), names, UnseenValues("unknown"), 1)
        if sample.judges is None or not (is_judged := sample.judges.any(axis=0)).any():
            answers = batch.answers()
        else:
            answers, weights = _judged(batch, sample.judges)[is_judged], weights[is_judged]
            rougher = _judged(batch, sample.judges & (sample.judges.cumsum(axis=0) % 2 == 1))[is_judged]
    are_numbers = not isinstance(model.task, Classification)
    scores = {
        output: _score_spread(
            answers[:, output],
            weights,
            None if rougher is None else rougher[:, output],
            rounding,
            are_numbers,
        )
        for output in scored_outputs(model)
    }

    columns = {}
    for name, attribute in model.tested_columns.items():
        gauge = Gauge(attribute)
        values, ends = gauge(sample.columns[name]), sample.extremes.get(name)
        bands = gauge.bands(values, sample.weights)
        extent = (float(min(ends)), float(max(ends))) if ends else None
        columns[name] = Spread(bands, shares_in(bands, values, sample.weights), extent)
    return Profile(len(sample.weights), scores, columns, sample.null_shares)


def profile_of(model: Model) -> Profile | None:
    """None for a model from a file of version 1 or 2."""
    kept = model.training.profile
    if not isinstance(kept, Sample):
        return kept
    if kept.profile is None:
        kept.profile = profile_from(Predictor(model), kept)
    return kept.profile
