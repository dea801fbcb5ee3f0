"""The profile's part of the model file."""

import numpy as np

from c45_polars.model.file.fields import (
    Amount,
    JsonNumber,
    Part,
    Positive,
    Share,
    Weight,
    expect,
    floats,
    to_json_number,
)
from c45_polars.model.profile import Bands, Effect, Profile, Spread


class _Spread(Part):
    alone: list[JsonNumber]
    edges: list[JsonNumber]
    shares: list[Weight]
    extent: tuple[JsonNumber, JsonNumber] | None = None


class _Effect(Part):
    means: list[Amount]
    shares: list[Weight]


class SavedProfile(Part):
    cases: Positive
    scores: list[tuple[int, _Spread]]
    columns: dict[str, _Spread]
    null_shares: dict[str, Share]
    effects: dict[str, _Effect] | None = None


def _write_spread(spread: Spread) -> _Spread:
    alone, edges = (
        list(map(to_json_number, own.tolist())) for own in (spread.bands.alone, spread.bands.edges)
    )
    extent = (
        None
        if spread.extent is None
        else (to_json_number(spread.extent[0]), to_json_number(spread.extent[1]))
    )
    return _Spread(alone, edges, spread.shares.tolist(), extent)


def _read_spread(saved: _Spread) -> Spread:
    bands = Bands(np.array(saved.alone, np.float64), np.array(saved.edges, np.float64))
    expect((bands.edges[1:] >= bands.edges[:-1]).all(), "the edges of some bands are out of order")
    extent = None if saved.extent is None else (float(saved.extent[0]), float(saved.extent[1]))
    return Spread(bands, floats(saved.shares, "shares", len(bands)), extent)


def write_profile(profile: Profile, effects: dict[str, Effect] | None) -> SavedProfile:
    return SavedProfile(
        cases=float(profile.cases),
        scores=[(output, _write_spread(own)) for output, own in profile.scores.items()],
        columns={name: _write_spread(own) for name, own in profile.columns.items()},
        null_shares=dict(profile.null_shares),
        effects={
            name: _Effect(own.means.tolist(), own.shares.tolist()) for name, own in (effects or {}).items()
        }
        or None,
    )


def read_profile(saved: SavedProfile) -> Profile:
    scores = {output: _read_spread(own) for output, own in saved.scores}
    columns = {name: _read_spread(own) for name, own in saved.columns.items()}
    effects = {}
    for name, own in (saved.effects or {}).items():
        expect(name in columns and any(own.shares), "an effect is of no column, or of no cases")
        size = len(columns[name].bands)
        effects[name] = Effect(floats(own.means, "means", size), floats(own.shares, "shares", size))
    return Profile(saved.cases, scores, columns, saved.null_shares, effects or None)
