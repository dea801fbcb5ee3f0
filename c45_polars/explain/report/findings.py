"""What has been found out about a model, for its report."""

from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from c45_kernels.layout import Array
from c45_polars.model.model import Model
from c45_polars.model.profile import Bands, Effect, Profile

Basis = Literal["training counts", "training table", "new table"]
Level = Literal["stable", "too few cases", "moved", "shifted"]


def has_page_of_rules(model: Model) -> bool:
    """Of several members, no one leaf or rule says what the model does."""
    return len(model.members) == 1 and model.training.ensemble is None


@dataclass(frozen=True, kw_only=True)
class Quality:
    """An evaluation's figures and frames, and which cases they come from."""

    figures: dict[str, Any]
    gains: pl.DataFrame
    calibration: pl.DataFrame
    cutoffs: pl.DataFrame | None
    residuals: pl.DataFrame | None
    segments: pl.DataFrame | None
    basis: Basis

    @property
    def is_new(self) -> bool:
        return self.basis == "new table"


@dataclass(frozen=True)
class Effects:
    by_column: dict[str, Effect]
    profile: Profile  # which has their bands
    in_training: bool


@dataclass(frozen=True)
class Shift:
    index: float
    level: Level

    @property
    def is_alarm(self) -> bool:
        return self.level in ("moved", "shifted")


@dataclass(frozen=True, kw_only=True)
class Movement:
    column: str | None  # None for the score
    bands: Bands
    then: Array  # each band's share in training
    now: Array
    overall: Shift
    by_period: list[Shift]
    outside_share: float | None

    @property
    def is_alarm(self) -> bool:
        return any(shift.is_alarm for shift in (self.overall, *self.by_period))


@dataclass(frozen=True)
class Drift:
    cases: float
    score: Movement
    columns: list[Movement]
    by: str | None
    periods: list[Any]  # in order, with None last
    period_cases: list[float]


@dataclass(frozen=True)
class Findings:
    quality: Quality | None
    effects: Effects | None
    drift: Drift | None
