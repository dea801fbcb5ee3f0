"""One sum of trees as it grows, wherever its rows are."""

import math
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from c45_kernels.board import new_board
from c45_kernels.gradient import layout
from c45_kernels.gradient.layout import QUANTILE, STRIDE, STRIP, Grown, Scratch, Shared
from c45_kernels.layout import NONE, Array
from c45_kernels.vectors import SET_BYTES, WORD
from c45_polars.data.exact import Exact
from c45_polars.learn.gradient.blocks import SIZES, TARGETS, WEIGHTS, Block, Blocks
from c45_polars.learn.gradient.cases import Layout, padded
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.gradient.losses import Loss
from c45_polars.learn.gradient.quantiles import drawn_by_leaf, group_quantiles, in_row_order, rates_for
from c45_polars.learn.meeting import places_for
from c45_polars.team import Team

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


@dataclass(frozen=True)
class Course:
    """What a booster is to do. Its trees learn from all but the fold `held`."""

    loss: Loss
    growth: Growth
    base: Array  # [outputs]
    seed: int
    held: int = NONE
    recording: bool = True  # the trees are kept, and their nodes count all the cases
    targets: str = TARGETS  # these two in the blocks
    weights: str = WEIGHTS

    @property
    def leaves(self) -> int:
        return 1 if self.growth.depth == 0 else self.growth.leaves


@dataclass(frozen=True)
class Names:
    """Those of a booster's arrays in the blocks, as in `Shared`. All that are its own start with `own`."""

    own: str
    working: str  # starts those that hold only for the tree that has just been grown

    @property
    def scores(self) -> str:
        return f"{self.own}scores"

    @property
    def leaves(self) -> str:
        return f"{self.working}leaves"

    @property
    def packed(self) -> str:
        return f"{self.working}packed"


class Ground(Blocks, Protocol):
    """A binned table, on which trees can be grown."""

    layout: Layout

    def booster(self, course: Course, threads: int = 1) -> "Booster":
        """`threads` are those that will help it."""

    def side_by_side(self, team: Team) -> Team:
        """The threads on which several boosters may advance at once."""


def new_scratch() -> Scratch:
    return Scratch(
        rows=np.zeros(2 * STRIP, np.uint32),
        sums=np.empty(2 * STRIP, np.int64),
        gradients=np.empty(STRIP, np.float32),
        hessians=np.empty(STRIP, np.float32),
        whole=np.empty((2, STRIP), np.int32),
    )


def new_trees(count: int, leaves: int) -> Grown:
    shape = (count, 2 * leaves - 1)
    return Grown(
        np.zeros(shape, layout.NODE), np.zeros((*shape, SET_BYTES), np.uint8), np.zeros(count, np.int64)
    )


def new_shared(
    laid_out: Layout, settings: Array, scores: Array, leaves: int, *, histograms: int, workers: int = 1
) -> Shared:
    (outputs, rows), columns, panels = scores.shape, laid_out.columns, laid_out.panels
    return Shared(
        board=new_board(places_for(workers)),
        settings=settings,
        step=np.zeros(1, layout.STEP),
        scores=scores,
        norms=np.empty((2, rows if outputs > 1 else 0), np.float32),
        scales=np.full((outputs, 2), _FIRST_SCALE),
        packed=np.zeros(padded(rows), np.int64),
        learned=np.empty(padded(rows) // WORD, np.uint64),
        leaves=np.zeros(padded(rows), np.uint16),
        sides=np.empty((2, padded(rows) // WORD), np.uint64),
        gains=np.zeros(2 * leaves),
        values=np.zeros(leaves, np.float32),
        histograms=np.empty((histograms, int((columns["bins"] + 1).sum())), np.int64),
        drawn=np.zeros((2, len(columns)), np.bool_),
        offers=np.zeros((workers, layout.OFFERS), layout.OFFER),
        offered_sets=np.zeros((workers, layout.OFFERS, SET_BYTES), np.uint8),
        deck=np.arange(len(columns)),
        counts=np.zeros((workers, panels, laid_out.width * STRIDE), np.int64),
        touched=np.zeros((workers, panels), np.bool_),
        found=np.zeros((workers, layout.FOUND_FIELDS), np.int64),
        tallies=np.zeros((workers, leaves + layout.FOUND_FIELDS, 2), np.int64),
    )


def _weight_scale(blocks: Blocks) -> float:
    """A power of two, under which the nodes' weights are summed as whole numbers."""
    if not blocks.summed(lambda block: np.count_nonzero((block[SIZES] != 1) & (block[SIZES] != 0))):
        return 1.0
    return 2.0 ** (_TALLY_BITS - math.frexp(blocks.summed(lambda block: Exact.of(block[SIZES])))[1])


def _settings(ground: Ground, course: Course) -> Array:
    settings, loss, growth = np.zeros(1, layout.SETTINGS), course.loss, course.growth
    own = settings[0]
    own.loss, own.parameter, own.longest, own.noise = loss.code, loss.parameter, loss.longest, growth.noise
    own.seed, own.held = course.seed, course.held
    own.rate, own.ridge, own.prior = growth.rate, growth.ridge, growth.prior
    own.least_cases, own.share = growth.least_cases, growth.row_share
    own.most_depth = growth.leaves if growth.depth is None else min(growth.leaves, growth.depth)
    own.drawn = math.ceil(round(growth.column_share * len(ground.layout.columns), 6))
    if loss.code == QUANTILE:  # the kernel is to add nothing to the scores
        own.rate = 0.0
    if course.recording:
        own.weight_scale = _weight_scale(ground)
    return settings


def start_scores(name: str, base: Array, block: Block) -> None:
    block[name] = np.repeat(base.astype(np.float32)[:, None], block.rows, axis=1)


def _drop(prefixes: list[str], block: Block) -> None:
    for prefix in prefixes:
        block.drop(prefix)


def _residuals(names: Names, course: Course, rates: Array, seed: int, block: Block) -> list[list[Array]]:
    leaves = block[names.leaves][: block.rows]
    rows = drawn_by_leaf(block.first, np.flatnonzero(block[names.packed]), leaves, rates, seed)
    residuals = block[course.targets][rows] - block[names.scores][0, rows]
    return [[block.first + rows, leaves[rows], residuals, block[course.weights][rows]]]


def _add_steps(names: Names, steps: Array, block: Block) -> None:
    scores = block[names.scores]
    scores += steps.take(block[names.leaves][: block.rows])
    block[names.scores] = scores


class Booster(ABC):
    def __init__(self, ground: Ground, course: Course, names: Names) -> None:
        self.ground, self.course, self.names, self.rounds = ground, course, names, 0
        self.settings, self._kept = _settings(ground, course), list[Grown]()
        ground.change(partial(start_scores, names.scores, course.base))

    @abstractmethod
    def _grow(self, first: int, most: int) -> Grown:
        """At least one more tree, after the `first` that it has. The next call may write over them."""

    def helped_by(self, team: Team) -> AbstractContextManager[None]:
        """Meanwhile, the team's other threads take their part of the work."""
        return nullcontext()

    def _move_to_quantiles(self, number: int) -> None:
        """Gradients give a quantile's tree its shape. Each leaf's step is its own residuals' quantile."""
        course, tree = self.course, Levels(self.last_tree()[0])
        sizes, rates = tree.nodes["rows"].clip(1), rates_for(tree.at_leaves(tree.nodes["rows"]))
        found = self.ground.summed(partial(_residuals, self.names, course, rates, course.seed + number))
        leaves, residuals, weights = in_row_order(found)
        steps = group_quantiles(leaves, len(rates), residuals, weights, course.loss.parameter)
        means = tree.summed_up(tree.at_nodes(steps) * sizes) / sizes
        tree.nodes["value"] = course.growth.rate * tree.bounded(means, self.ground.layout.columns)
        steps = tree.at_leaves(tree.nodes["value"]).astype(np.float32)
        self.ground.change(partial(_add_steps, self.names, steps))

    def advance(self, rounds: int, team: Team) -> None:
        outputs, is_quantile = len(self.course.base), self.course.loss.code == QUANTILE
        done, last = self.rounds * outputs, (self.rounds + rounds) * outputs
        while done < last:
            team.check()
            self._last = self._grow(done, 1 if is_quantile else last - done)
            done += len(self._last.sizes)
            if is_quantile:
                self._move_to_quantiles(done)
            if self.course.recording:
                self._kept.append(Grown(*(part.copy() for part in self._last)))
        self.rounds += rounds

    def last_tree(self) -> tuple[Array, Array]:
        """Its nodes and their sets."""
        size = self._last.sizes[-1]
        return self._last.nodes[-1, :size], self._last.sets[-1, :size]

    def trees(self, rounds: int) -> Grown:
        """Those of the first rounds."""
        count = rounds * len(self.course.base)
        return Grown(*(np.concatenate(parts)[:count] for parts in zip(*self._kept, strict=True)))

    def stop(self) -> None:
        """Free what it needs to grow more trees."""
        self.ground.change(partial(_drop, [self.names.scores, self.names.leaves, self.names.packed]))

    def release(self) -> None:
        """Free all that is its own in the blocks."""
        self.ground.change(partial(_drop, [self.names.own]))
