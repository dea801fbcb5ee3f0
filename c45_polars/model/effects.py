"""Each tested column's effect, from a sample that is as large as there is time for."""

from dataclasses import replace

import numpy as np
import polars as pl

from c45_polars.data.sampling import sampled_rows
from c45_polars.data.sources import Source
from c45_polars.model.attribution import attribution_for
from c45_polars.model.banding import Gauge, profile_of
from c45_polars.model.model import Model
from c45_polars.model.predictor import Predictor
from c45_polars.model.profile import Effect, Profile, Sample
from c45_polars.model.rules import RuleSet
from c45_polars.model.unseen import UnseenValues
from c45_polars.team import Team

_STEPS = 10**8  # rows times nodes: about a quarter of a second
_LEAST_ROWS = 1000


def _affordable(model: Model) -> Model:
    """Of trees that are averaged, the first few have much the same effects as all."""
    if not model.averages:
        return model
    nodes = np.cumsum([len(member.weight) for member in model.members])
    count = max(1, int((nodes * _LEAST_ROWS <= _STEPS).sum()))
    return replace(
        model, members=model.members[:count], combination=replace(model.combination, scale=1 / count)
    )


def sampled_effects(model: Model, sample: Sample, profile: Profile, output: int) -> dict[str, Effect] | None:
    """In the profile's bands. None for rule sets, which have no contributions."""
    if isinstance(model.members[0], RuleSet):
        return None
    predictor = Predictor(_affordable(model))
    if not (tested := predictor.model.tested_columns):
        return {}
    attribution = attribution_for(predictor, output)
    rows = sampled_rows(len(sample.weights), max(_LEAST_ROWS, _STEPS // attribution.steps))
    frame = pl.DataFrame({name: sample.columns[name].gather(rows) for name in tested})
    names = [attribute.source.name for attribute in predictor.model.tested_attributes]
    batch = predictor.read_columns(Source(frame, frame.columns), names, UnseenValues("unknown"), 1)
    credits, weights = attribution.of(batch.values(slice(0, batch.rows)), Team(1)), sample.weights[rows]
    exposed, effects = weights if sample.exposures is None else weights * sample.exposures[rows], {}
    for (name, attribute), own in zip(tested.items(), credits, strict=True):
        bands = profile.columns[name].bands
        places = bands.of(Gauge(attribute)(batch.given[name]))
        cases, totals, shares = (
            np.bincount(places, part, len(bands)) for part in (weights, weights * own, exposed)
        )
        effects[name] = Effect(totals / np.where(cases > 0, cases, 1), shares / shares.sum())
    return effects


def training_effects(model: Model, output: int) -> dict[str, Effect] | None:
    """None if the model does not hold them."""
    kept, profile = model.training.profile, profile_of(model)
    if profile is not None and isinstance(kept, Sample):
        return sampled_effects(model, kept, profile, output)
    if profile is None or profile.effects is None:
        return None
    if output == model.task.interest(None):
        return dict(profile.effects)
    if model.answer_width == 2:
        return {name: replace(own, means=-own.means) for name, own in profile.effects.items()}
    return None
