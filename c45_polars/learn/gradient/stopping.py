"""Finding how many rounds to keep, by the cases that the trees do not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import Array
from c45_polars.learn.gradient.booster import Booster
from c45_polars.learn.gradient.losses import Loss
from c45_polars.learn.workers import Workers

_PATIENCE = 2.0  # rounds times the rate, without an improvement; or
_PATIENT_SHARE = 0.1  # this share of the rounds so far
_LOOKS = 5  # at the loss, within that patience
# Shares of the loss at the start. One held-out part tells less than folds do, and its rounds are long.
_LEAST_IMPROVEMENT, _LEAST_ON_ONE_PART = 2e-5, 3e-4
_LEAST_CASES = 0.05  # of one case's loss at the start; else a small table without noise would never stop


@dataclass(frozen=True)
class Trial:
    """A booster, and the cases that judge it."""

    booster: Booster
    rows: Array
    weights: Array


@dataclass(frozen=True)
class Verdict:
    rounds: int
    scores: list[Array]  # for each trial, its judges' at that round


def best_rounds(
    trials: Sequence[Trial], loss: Loss, rate: float, most: int, workers: Workers, may_be_none: bool = False
) -> Verdict:
    """Advance the trials together, until their loss has stopped falling."""
    patience, team = max(_LOOKS, round(_PATIENCE / rate)), workers.team
    targets = [trial.booster.cases.targets[trial.rows] for trial in trials]

    def judged(place: int) -> tuple[float, Array]:
        trial = trials[place]
        trial.booster.advance(rounds - trial.booster.rounds, team)
        scores = trial.booster.scores.take(trial.rows, axis=1)
        return float((loss.of(scores, targets[place]) * trial.weights).sum(dtype=np.float64)), scores

    rounds = 0
    losses, scores = zip(*map(judged, range(len(trials))), strict=True)
    best, lowest = Verdict(0, list(scores)), sum(losses) if may_be_none else np.inf
    share = _LEAST_ON_ONE_PART
    if len(trials) > 1:
        cases = sum(float(trial.weights.sum(dtype=np.float64)) for trial in trials)
        share = max(_LEAST_IMPROVEMENT, _LEAST_CASES / max(1, cases))
    margin = share * abs(sum(losses))
    while rounds < most and rounds - best.rounds < max(patience, _PATIENT_SHARE * rounds):
        rounds = min(most, rounds + max(1, min(rounds, patience // _LOOKS)))
        losses, scores = zip(*team.map(judged, range(len(trials))), strict=True)
        if sum(losses) < lowest - margin:
            best, lowest = Verdict(rounds, list(scores)), sum(losses)
        workers.progress.start(f"Round {rounds:,}", min(most, best.rounds + patience))
        workers.progress.advance(rounds)
    return best
