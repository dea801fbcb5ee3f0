"""Finding how many rounds to keep, by the cases that the trees do not learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.exact import Exact
from c45_polars.learn.gradient.blocks import FOLDS, JUDGING, VALIDATION, Block, Blocks, Result
from c45_polars.learn.gradient.booster import Booster, Course, Names
from c45_polars.learn.gradient.losses import Judged, Loss
from c45_polars.learn.gradient.quantiles import in_row_order
from c45_polars.learn.holdout import chances
from c45_polars.learn.rows import added
from c45_polars.learn.workers import Workers

_PATIENCE = 2.0  # rounds times the rate, without an improvement; or
_PATIENT_SHARE = 0.1  # this share of the rounds so far
_LOOKS = 5  # at the loss, within that patience
# Shares of the loss at the start. One held-out part tells less than folds do, and its rounds are long.
_LEAST_IMPROVEMENT, _LEAST_ON_ONE_PART = 2e-5, 3e-4
_LEAST_CASES = 0.05  # of one case's loss at the start; else a small table without noise would never stop
_BY_CHANCE, _NEGLIGIBLE = 4.0, 0.005  # a loss, and a share of it: a gain below both is no better than none


@dataclass(frozen=True)
class Judges:
    """Where a block keeps the cases that judge one booster."""

    names: Names

    def _name(self, field: str) -> str:
        return f"{self.names.own}judges' {field}"

    def appoint(self, course: Course, weights: str | None, block: Block) -> None:
        """All the rows, with these `weights`; or else the fold that is held out."""
        rows = np.arange(block.rows) if weights else np.flatnonzero(block[FOLDS] == course.held)
        weights = weights or (JUDGING if course.held == VALIDATION and len(rows) else course.weights)
        block[self._name("rows")] = rows
        block[self._name("targets")] = block[course.targets][rows]
        block[self._name("weights")] = block[weights][rows]

    def _scores(self, block: Block) -> Array:
        return block[self.names.scores].take(block[self._name("rows")], axis=1)

    def loss(self, loss: Loss, block: Block) -> Exact:
        return Exact.of(
            loss.of(self._scores(block), block[self._name("targets")]) * block[self._name("weights")]
        )

    def keep_scores(self, block: Block) -> None:
        block[self._name("scores")] = self._scores(block)

    def size(self, block: Block) -> tuple[int, Exact]:
        weights = block[self._name("weights")]
        return len(weights), Exact.of(weights)

    def kept(self, block: Block) -> Judged:
        return Judged(*(block[self._name(field)] for field in Judged._fields))


@dataclass(frozen=True)
class Verdict:
    """The best number of rounds, and the judges' scores at that round."""

    rounds: int
    blocks: Blocks
    judges: Sequence[Judges]
    count: int  # of their rows

    def summed(self, work: Callable[[Judged], Result]) -> Result:
        judges = self.judges
        return self.blocks.summed(lambda block: reduce(added, (work(own.kept(block)) for own in judges)))

    def sample(self, most: int, other_scores: str | None = None) -> list[Array]:
        """The scores, targets and weights of about so many judges; and any other scores of theirs."""
        work = partial(_sample, self.judges, most / max(1, self.count), other_scores)
        return in_row_order(self.blocks.summed(work))


def _sample(
    judges: Sequence[Judges], share: float, other_scores: str | None, block: Block
) -> list[list[Array]]:
    is_drawn, pieces = chances(block.first, block.rows, seed=1) < share, []
    for rows, *fields in (own.kept(block) for own in judges):
        places = np.flatnonzero(is_drawn[rows])
        pieces.append([rows[places], *(own[..., places] for own in fields)])
    rows, *fields = (np.concatenate(own, axis=-1) for own in zip(*pieces, strict=True))
    if other_scores is not None:
        fields.append(block[other_scores][:, rows])
    order = np.argsort(rows)
    return [[block.first + rows[order], *(own[..., order] for own in fields)]]


def best_rounds(
    boosters: Sequence[Booster],
    most: int,
    workers: Workers,
    weights: Sequence[str] = (),
    may_be_none: bool = False,
) -> Verdict:
    """Advance the boosters together, until their loss has stopped falling.

    Each is judged by the fold that it holds out, unless there are `weights` for its judges.
    """
    ground, loss, rate = boosters[0].ground, boosters[0].course.loss, boosters[0].course.growth.rate
    patience, team = max(_LOOKS, round(_PATIENCE / rate)), ground.side_by_side(workers.team)
    judges = [Judges(booster.names) for booster in boosters]
    for place, booster in enumerate(boosters):
        ground.change(partial(judges[place].appoint, booster.course, weights[place] if weights else None))
    count, cases = reduce(added, (ground.summed(own.size) for own in judges))

    def judged(place: int) -> float:
        boosters[place].advance(rounds - boosters[place].rounds, workers.team)
        return float(ground.summed(partial(judges[place].loss, loss)))

    def keep_scores() -> None:
        for own in judges:
            ground.change(own.keep_scores)

    rounds = best = 0
    at_first = sum(map(judged, range(len(boosters))))
    keep_scores()
    lowest = at_first - min(_BY_CHANCE, _NEGLIGIBLE * abs(at_first)) if may_be_none else np.inf
    share = _LEAST_ON_ONE_PART
    if len(boosters) > 1:
        share = max(_LEAST_IMPROVEMENT, _LEAST_CASES / max(1, float(cases)))
    while rounds < most and rounds - best < max(patience, _PATIENT_SHARE * rounds):
        rounds = min(most, rounds + max(1, min(rounds, patience // _LOOKS)))
        now = sum(team.map(judged, range(len(boosters))))
        if now < lowest - share * abs(at_first):
            best, lowest = rounds, now
            keep_scores()
        workers.progress.start(f"Round {rounds:,}", min(most, best + patience))
        workers.progress.advance(rounds)
    return Verdict(best, ground, judges, count)
