"""Which way each column moves the answer, band by band."""

from itertools import pairwise

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.schema import Attribute
from c45_polars.explain.evidence import evidence
from c45_polars.model.attribution import attribution_for
from c45_polars.model.banding import Gauge
from c45_polars.model.predictor import Batch
from c45_polars.model.profile import Bands
from c45_polars.model.words import threshold_text
from c45_polars.team import Team, thread_count

_FIGURES: tuple[str, ...] = ("cases", "effect", "observed", "woe", "iv")


def band_names(attribute: Attribute, bands: Bands) -> list[str]:
    def text(value: float) -> str:
        return threshold_text(attribute, value if attribute.dtype.is_float() or value % 1 else int(value))

    names = list(map(text, bands.alone.tolist()))
    if attribute.categories is not None:
        return [*names, "any other", "unknown"]
    for low, high in pairwise([None, *bands.edges.tolist(), None]):
        ends = [f"{sign} {text(end)}" for sign, end in ((">", low), ("<=", high)) if end is not None]
        names.append(" and ".join(ends) or "known")
    return [*names, "unknown"]


def effects(
    batch: Batch, output: int, weights: Array, actual: Array | None, n_jobs: int | None
) -> pl.DataFrame:
    """`actual` is each row's number, or 1 if it is of the class `output`."""
    model, attribution = batch.model, attribution_for(batch.predictor, output)
    if not batch.rows:
        raise ValueError("the table has no rows, so it shows no effects")
    with Team(thread_count(n_jobs, batch.rows * attribution.steps)) as team:
        credits = np.hstack(team.map(lambda block: attribution.of(batch.values(block), team), batch.blocks()))
    figures = _FIGURES[: 2 if actual is None else 5 if model.answer_width == 2 else 3]
    exposed = (
        None
        if model.exposure is None or (actual is None and batch.exposure is None)
        else weights * batch.exposures()
    )
    if exposed is not None:
        figures += ("exposure",)
    schema = pl.Schema({"attribute": pl.String, "band": pl.String, **dict.fromkeys(figures, pl.Float64)})
    frames = [schema.to_frame()]
    for (name, attribute), own in zip(model.tested_columns.items(), credits, strict=True):
        gauge = Gauge(attribute)
        values = gauge(batch.given[name])
        bands = gauge.bands(values, weights)
        used, places = np.unique(bands.of(values), return_inverse=True)
        cases = np.bincount(places, weights)
        exposure = cases if exposed is None else np.bincount(places, exposed)
        columns = {"cases": cases, "effect": np.bincount(places, weights * own) / cases, "exposure": exposure}
        if actual is not None:
            events = np.bincount(places, weights * actual)
            columns["observed"] = events / exposure
            if "woe" in figures:
                columns["woe"], columns["iv"] = evidence(events, np.bincount(places, weights * (1 - actual)))
        names = band_names(attribute, bands)
        texts = [[name] * len(used), [names[band] for band in used]]
        frames.append(pl.DataFrame([*texts, *map(columns.get, figures)], schema, orient="col").fill_nan(None))
    return pl.concat(frames)
