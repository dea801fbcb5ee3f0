"""A tree that is larger than it will stay, and what its nodes would predict."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from c45_kernels.gradient.layout import Cases
from c45_kernels.layout import NONE, Array
from c45_polars.learn.gradient.booster import Booster, Growth
from c45_polars.learn.gradient.levels import Levels
from c45_polars.learn.gradient.number_losses import engine_loss
from c45_polars.learn.gradient.quantiles import quantile_of
from c45_polars.model.number_loss import NumberLoss
from c45_polars.team import Team

# One tree's gradients would tell only on which side of the overall quantile a case lies. So a quantile's tree
# takes its shape from the predictions of a short sum of trees.
_SKETCH, _SKETCH_ROUNDS = Growth(rate=0.25, leaves=16, ridge=5.0, least_cases=20), 24


@dataclass(frozen=True, eq=False)
class GrownTree:
    levels: Levels
    sets: Array
    leaves: Array  # each row's, by the kernels' numbers


def _booster(
    cases: Cases, loss: NumberLoss, growth: Growth, rounds: int, seed: int, held: int, team: Team
) -> Booster:
    scores = np.zeros((1, len(cases.targets)), np.float32)
    booster = Booster(
        cases, engine_loss(loss), growth, scores, seed, held=held, recording=False, workers=team.size
    )
    with booster.helped_by(team):
        booster.advance(rounds, team)
    return booster


def grown(cases: Cases, loss: NumberLoss, growth: Growth, seed: int, held: int, team: Team) -> GrownTree:
    """From all but the fold `held`."""
    if loss.quantile is not None:
        sketch = _booster(cases, loss, replace(_SKETCH, noise=growth.noise), _SKETCH_ROUNDS, seed, held, team)
        cases, loss = cases._replace(targets=sketch.scores[0]), NumberLoss()
    booster = _booster(cases, loss, growth, 1, seed, held, team)
    nodes, sets = booster.last_tree()
    return GrownTree(Levels(nodes), sets, booster.shared.leaves[: len(cases.targets)].astype(np.intp))


@dataclass(frozen=True, eq=False)
class NodeCases:
    """Some rows, at every node that they pass. Values are predictions, before any link."""

    levels: Levels
    loss: NumberLoss
    leaves: Array
    targets: Array
    weights: Array

    @classmethod
    def of(cls, tree: GrownTree, loss: NumberLoss, cases: Cases, rows: Array | slice) -> "NodeCases":
        return cls(tree.levels, loss, tree.leaves[rows], cases.targets[rows], cases.weights[rows])

    @cached_property
    def rows(self) -> Array:
        return self.levels.sums_of(self.leaves, None)

    @cached_property
    def weight(self) -> Array:
        return self.levels.sums_of(self.leaves, self.weights)

    @cached_property
    def total(self) -> Array:
        return self.levels.sums_of(self.leaves, self.weights * self.targets)

    @cached_property
    def _by_node(self) -> list[tuple[Array, Array]]:
        """Each node's targets and weights."""
        levels = self.levels
        sizes, starts = self.rows, np.zeros(len(levels.nodes))
        for tests, first, second in levels.tests:
            starts[first], starts[second] = starts[tests], starts[tests] + sizes[first]
        start_of_leaf = np.zeros(len(starts))
        start_of_leaf[levels.nodes["leaf"][levels.is_leaf]] = starts[levels.is_leaf]
        order = np.argsort(start_of_leaf[self.leaves], kind="stable")
        targets, weights = self.targets[order], self.weights[order]
        spans = map(slice, starts.astype(int).tolist(), (starts + sizes).astype(int).tolist())
        return [(targets[own], weights[own]) for own in spans]

    @cached_property
    def best(self) -> Array:
        """The value of least loss at each node, all of which must have rows."""
        if (share := self.loss.quantile) is None:
            return np.asarray(self.total / self.weight)
        return np.array([quantile_of(*own, share) for own in self._by_node])

    def losses(self, values: Array) -> Array:
        """At each node, the deviance if it predicted its value; but for a constant for each row."""
        power = self.loss.power
        if self.loss.quantile is not None:
            pairs = zip(self._by_node, values, strict=True)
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
