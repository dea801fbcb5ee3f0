"""A tree that is larger than it will stay, and what its nodes would predict."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from c45_kernels.layout import NONE, Array
from c45_polars.data.exact import Exact, times
from c45_polars.learn.gradient.blocks import FOLDS, TARGETS, WEIGHTS, Block
from c45_polars.learn.gradient.booster import Booster, Course, Ground, Growth
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.gradient.number_losses import engine_loss
from c45_polars.learn.gradient.quantiles import drawn_by_leaf, in_row_order, quantile_of, rates_for
from c45_polars.model.number_loss import NumberLoss
from c45_polars.team import Team

# One tree's gradients would tell only on which side of the overall quantile a case lies. So a quantile's tree
# takes its shape from the predictions of a short sum of trees.
_SKETCH, _SKETCH_ROUNDS = Growth(rate=0.25, leaves=16, ridge=5.0, least_cases=20), 24


def _after(rounds: int, ground: Ground, course: Course, team: Team) -> Booster:
    booster = ground.booster(course, team.size)
    with booster.helped_by(team):
        booster.advance(rounds, team)
    return booster


def grown(ground: Ground, loss: NumberLoss, growth: Growth, seed: int, held: int, team: Team) -> Booster:
    """With one tree, from all but the fold `held`."""
    course = Course(engine_loss(loss), growth, np.zeros(1), seed, held, recording=False)
    if loss.quantile is None:
        return _after(1, ground, course, team)
    sketch = _after(
        _SKETCH_ROUNDS, ground, replace(course, growth=replace(_SKETCH, noise=growth.noise)), team
    )
    booster = _after(
        1, ground, replace(course, loss=engine_loss(NumberLoss()), targets=sketch.names.scores), team
    )
    sketch.release()
    return booster


@dataclass(frozen=True)
class _Chosen:
    """The rows of a fold, or those outside it."""

    leaves: str
    leaf_count: int
    fold: int
    is_inside: bool

    def _rows(self, block: Block) -> Array:
        return np.flatnonzero((block[FOLDS] == self.fold) == self.is_inside)

    def sums(self, block: Block) -> tuple[Array, Exact, Exact, Exact]:
        """By leaf: the rows, weights, weighted targets and weighted squares."""
        rows = slice(block.rows) if self.fold == NONE else self._rows(block)
        leaves, targets, weights = (block[name][rows] for name in (self.leaves, TARGETS, WEIGHTS))
        if len(weights) and (weights == weights[0]).all():
            weights = np.broadcast_to(weights[0], len(weights))
        products = times(targets.astype(np.float64), weights)
        sums = (Exact.of(own, leaves, self.leaf_count) for own in (weights, products, products * targets))
        return np.bincount(leaves, minlength=self.leaf_count), next(sums), next(sums), next(sums)

    def sample(self, rates: Array, seed: int, block: Block) -> list[list[Array]]:
        leaves = block[self.leaves][: block.rows]
        rows = drawn_by_leaf(block.first, self._rows(block), leaves, rates, seed)
        return [
            [
                block.first + rows,
                leaves[rows],
                block[TARGETS][rows],
                block[WEIGHTS][rows] / rates[leaves[rows]],
            ]
        ]


def _by_node(levels: Levels, leaves: Array, targets: Array, weights: Array) -> list[tuple[Array, Array]]:
    sizes = levels.sums_of(np.bincount(leaves, minlength=len(levels.nodes)))
    starts = np.zeros(len(levels.nodes))
    for tests, first, second in levels.tests:
        starts[first], starts[second] = starts[tests], starts[tests] + sizes[first]
    order = np.argsort(levels.at_leaves(starts)[leaves], kind="stable")
    targets, weights = targets[order], weights[order]
    spans = map(slice, starts.astype(int).tolist(), (starts + sizes).astype(int).tolist())
    return [(targets[own], weights[own]) for own in spans]


@dataclass(frozen=True, eq=False)
class NodeCases:
    """Some rows, at every node that they pass. Values are predictions, before any link."""

    levels: Levels
    loss: NumberLoss
    rows: Array
    weight: Array
    total: Array
    squares: Array
    by_node: list[tuple[Array, Array]]  # for a quantile: targets and weights, perhaps of a sample

    @classmethod
    def of(cls, booster: Booster, loss: NumberLoss, fold: int = NONE, is_inside: bool = False) -> "NodeCases":
        """In the tree that has just been grown."""
        levels, ground = Levels(booster.last_tree()[0]), booster.ground
        chosen = _Chosen(booster.names.leaves, len(levels.nodes) // 2 + 1, fold, is_inside)
        rows, *sums = ground.summed(chosen.sums)
        by_node = []
        if loss.quantile is not None:
            pieces = ground.summed(partial(chosen.sample, rates_for(rows), booster.course.seed + 2))
            by_node = _by_node(levels, *in_row_order(pieces))
        weight, total, squares = (levels.sums_of(own.rounded()) for own in sums)
        return cls(levels, loss, levels.sums_of(rows), weight, total, squares, by_node)

    @cached_property
    def best(self) -> Array:
        """The value of least loss at each node, all of which must have rows."""
        if (share := self.loss.quantile) is None:
            return np.asarray(self.total / self.weight)
        return np.array([quantile_of(*own, share) for own in self.by_node])

    def losses(self, values: Array) -> Array:
        """At each node, the deviance if it predicted its value; but for a constant for each row."""
        power = self.loss.power
        if self.loss.quantile is not None:
            pairs = zip(self.by_node, values, strict=True)
            return np.array(
                [(self.loss.deviances(own, value) * weights).sum() for (own, weights), value in pairs]
            )
        if power == 0:
            return np.asarray(values * (self.weight * values - 2 * self.total))
        values = values.clip(np.finfo(np.float32).tiny)
        rising = np.log(values) if power == 2 else values ** (2 - power) / (2 - power)
        falling = np.log(values) if power == 1 else values ** (1 - power) / (1 - power)
        return np.asarray(2 * (self.weight * rising - self.total * falling))

    def gains(self, values: Array) -> Array:
        """What each test takes off the loss, if the nodes predict these values. 0 at a leaf."""
        losses, first = self.losses(values), self.levels.nodes["first_child"]
        return np.where(first == NONE, 0.0, losses - losses[first] - losses[first + 1 - (first == NONE)])
