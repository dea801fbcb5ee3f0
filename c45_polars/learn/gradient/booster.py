"""One sum of trees as it grows: the kernels' buffers, and the threads that share them."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from c45_kernels.board import new_board
from c45_kernels.gradient import layout
from c45_kernels.gradient.growth import boost
from c45_kernels.gradient.layout import QUANTILE, STRIDE, STRIP, Cases, Grown, Scratch, Shared
from c45_kernels.layout import NONE, Array
from c45_kernels.vectors import SET_BYTES, WORD
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.gradient.losses import Loss
from c45_polars.learn.gradient.quantiles import group_quantiles
from c45_polars.learn.meeting import meeting, places_for
from c45_polars.team import Team

_WORK_IN_A_CALL = 2e8  # about a tenth of a second
_MOST_TREES_IN_A_CALL = 64
_FIRST_SCALE = 1024.0  # of the gradients; the first tree corrects it
_TALLY_BITS = 60  # of an int64, that the weights of all the cases may fill


@dataclass(frozen=True, kw_only=True)
class Growth:
    """Every choice that shapes a tree."""

    rate: float
    leaves: int
    ridge: float
    column_share: float = 1.0
    row_share: float = 1.0
    least_cases: float = 5
    prior: float = 20  # cases that draw a category towards its node's mean
    depth: int | None = None
    noise: float = 0.0  # for a number, the part of the gradients' variance that is taken as chance


def _scratch() -> Scratch:
    return Scratch(
        rows=np.zeros(2 * STRIP, np.uint32),
        sums=np.empty(2 * STRIP, np.int64),
        gradients=np.empty(STRIP, np.float32),
        hessians=np.empty(STRIP, np.float32),
        whole=np.empty((2, STRIP), np.int32),
    )


def _weight_scale(weights: Array) -> float:
    """A power of two, under which the nodes' weights are summed as whole numbers."""
    if ((weights == 1) | (weights == 0)).all():
        return 1.0
    return 2.0 ** (_TALLY_BITS - math.frexp(weights.sum(dtype=np.float64))[1])


def _settings(cases: Cases, loss: Loss, growth: Growth, seed: int, held: int, recording: bool) -> Array:
    settings = np.zeros(1, layout.SETTINGS)
    own = settings[0]
    own.loss, own.parameter, own.longest, own.noise = loss.code, loss.parameter, loss.longest, growth.noise
    own.seed, own.held = seed, held
    own.rate, own.ridge, own.prior = growth.rate, growth.ridge, growth.prior
    own.least_cases, own.share = growth.least_cases, growth.row_share
    own.most_depth = growth.leaves if growth.depth is None else min(growth.leaves, growth.depth)
    own.drawn = math.ceil(round(growth.column_share * len(cases.columns), 6))
    if loss.code == QUANTILE:  # the kernel is to add nothing to the scores
        own.rate = 0.0
    if recording:
        own.weight_scale = _weight_scale(cases.sizes)
    return settings


class Booster:
    """Its trees learn from all but the fold `held`. If `recording`, their nodes count all the cases."""

    def __init__(
        self,
        cases: Cases,
        loss: Loss,
        growth: Growth,
        scores: Array,
        seed: int,
        *,
        held: int = NONE,
        recording: bool = True,
        workers: int = 1,
    ) -> None:
        rows, columns, (panels, panel_cells) = len(cases.targets), cases.columns, cases.by_row.shape
        slots = 1 if growth.depth == 0 else growth.leaves
        leaves = np.zeros(cases.by_column.shape[1], np.uint16)
        self.cases, self.scores, self.rounds, self._scratch = cases, scores, 0, _scratch()
        self._loss, self._rate = loss, growth.rate
        self.shared = Shared(
            board=new_board(places_for(workers)),
            settings=_settings(cases, loss, growth, seed, held, recording),
            step=np.zeros(1, layout.STEP),
            scores=scores,
            norms=np.empty((2, rows if loss.outputs > 1 else 0), np.float32),
            scales=np.full((loss.outputs, 2), _FIRST_SCALE),
            packed=np.zeros(len(leaves), np.int64),
            learned=np.empty(len(leaves) // WORD, np.uint64),
            leaves=leaves,
            sides=np.empty((2, len(leaves) // WORD), np.uint64),
            gains=np.zeros(2 * slots),
            values=np.zeros(slots, np.float32),
            histograms=np.empty((slots, int((columns["bins"] + 1).sum())), np.int64),
            drawn=np.zeros((2, len(columns)), np.bool_),
            offers=np.zeros((workers, layout.OFFERS), layout.OFFER),
            offered_sets=np.zeros((workers, layout.OFFERS, SET_BYTES), np.uint8),
            deck=np.arange(len(columns)),
            counts=np.zeros((workers, panels, panel_cells // rows * STRIDE), np.int64),
            touched=np.zeros((workers, panels), np.bool_),
            found=np.zeros((workers, layout.FOUND_FIELDS), np.int64),
            tallies=np.zeros((workers, slots + layout.FOUND_FIELDS, 2), np.int64),
        )
        # Trees are written here, and copied out after each call. A call is short, so that Ctrl-C is heard.
        cost = rows * (len(columns) + slots / 8 + 10) + 4 * self.shared.histograms.size
        room = int(np.clip(_WORK_IN_A_CALL // cost, 1, 1 if loss.code == QUANTILE else _MOST_TREES_IN_A_CALL))
        self._grown = Grown(
            np.zeros((room, 2 * slots - 1), layout.NODE),
            np.zeros((room, 2 * slots - 1, SET_BYTES), np.uint8),
            np.zeros(room, np.int64),
        )
        self.kept: list[Grown] | None = [] if recording else None

    def helped_by(self, team: Team) -> AbstractContextManager[None]:
        """The team's other threads wait in the kernel, and take their part of each step."""

        def help_as(worker: int) -> None:
            boost(self.cases, self.shared, self._grown, _scratch(), worker, 0, 0)

        return meeting(team, self.shared.board, places_for(len(self.shared.found)), help_as)

    def _move_to_quantiles(self) -> None:
        """Gradients give a quantile's tree its shape. Each leaf's step is its own residuals' quantile."""
        cases, scores, tree = self.cases, self.scores[0], Levels(self.last_tree()[0])
        leaves, rows = self.shared.leaves[: len(scores)], np.flatnonzero(self.shared.packed)
        groups, weights, count = leaves[rows], cases.weights[rows], len(self.shared.values)
        steps = group_quantiles(groups, count, (cases.targets - scores)[rows], weights, self._loss.parameter)
        sizes = tree.nodes["rows"].clip(1)
        values = self._rate * tree.bounded(
            tree.summed_up(tree.at_nodes(steps) * sizes) / sizes, cases.columns
        )
        tree.nodes["value"] = values
        steps[tree.nodes["leaf"][tree.is_leaf]] = values[tree.is_leaf]
        scores += steps.astype(np.float32).take(leaves)

    def advance(self, rounds: int, team: Team) -> None:
        outputs, room = len(self.scores), len(self._grown.sizes)
        last = (self.rounds + rounds) * outputs
        for first in range(self.rounds * outputs, last, room):
            team.check()
            trees = min(room, last - first)
            boost(self.cases, self.shared, self._grown, self._scratch, 0, first, trees)
            if self._loss.code == QUANTILE:
                self._move_to_quantiles()
            if self.kept is not None:
                self.kept.append(Grown(*(part[:trees].copy() for part in self._grown)))
        self.rounds += rounds

    def last_tree(self) -> tuple[Array, Array]:
        """Its nodes and their sets, after one round of one output."""
        size = self._grown.sizes[0]
        return self._grown.nodes[0, :size], self._grown.sets[0, :size]

    def trees(self, rounds: int) -> Grown:
        """Those of the first rounds."""
        assert self.kept
        return Grown(
            *(np.concatenate(parts)[: rounds * len(self.scores)] for parts in zip(*self.kept, strict=True))
        )
