"""Dividing each row's answer among the attributes."""

from dataclasses import replace
from typing import Protocol, assert_never

import numpy as np
from numpy.polynomial.legendre import leggauss

from c45_kernels.first_run import expect_interpreting
from c45_kernels.layout import LEAF, Array
from c45_kernels.model.shapley import FRAME, LANES, Game, Walk, add_shapley_values
from c45_polars.model.card_shares import shared_rules
from c45_polars.model.combination import Link
from c45_polars.model.predictor import Predictor
from c45_polars.model.routers import router_for
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.tree import Tree
from c45_polars.model.visitors import visitor_for
from c45_polars.team import Team

_INTERPRETED_STEP = 5e-5  # seconds for one row at one node, if nothing is compiled
_JOB_STEPS = 2**19  # rows times nodes in one job: some milliseconds


class Attribution(Protocol):
    base: float
    steps: int  # about how much work a row is

    def of(self, values: Array, team: Team) -> Array:
        """From float64 [tested attributes, rows] to contributions [tested columns, rows]."""


def _levels(tree: Tree) -> int:
    """The nodes on the longest path, which ends at the last."""
    node, levels = len(tree.kind) - 1, 1
    while node:
        node, levels = tree.parent[node], levels + 1
    return levels


class _TreeGame:
    def __init__(self, predictor: Predictor, tree: Tree, answers: Array) -> None:
        self.levels = _levels(tree)
        most_on_a_path = min(self.levels - 1, len(tree.nodes_testing))
        points, weights = leggauss((most_on_a_path + 1) // 2)  # exact for a degree below that many
        self.game = Game(
            router_for(tree, predictor.comparable),
            answers,
            (points + 1) / 2,
            weights / 2,
            tree.unknown_side is not None,
        )

    def add(self, values: Array, credits: Array) -> None:
        shape = (self.levels, len(self.game.points), LANES)
        walk = Walk(
            frames=np.empty(self.levels, FRAME),
            products=np.empty(shape),
            sums=np.empty(shape),
            goes=np.empty((self.levels, LANES), np.int64),
            blind=np.empty(len(values)),
            seen=np.empty((len(values), LANES), np.bool_),
        )
        add_shapley_values(self.game, walk, values, credits)


class ShapleyValues:
    """Of one output, before the link. That is a scaled sum of the trees', and so are its Shapley values."""

    def __init__(self, predictor: Predictor, label: int) -> None:
        combination, trees = predictor.model.combination, predictor.model.trees
        output, sign = label, 1
        if combination.link is Link.LOGIT:
            output, sign = 0, 1 if label == combination.event else -1
        self.base, self.steps = sign * float(combination.base[output]), sum(len(tree.kind) for tree in trees)
        self._games, names = [], list(predictor.model.tested_columns)
        self._columns = len(names)
        self._places = [names.index(own.source.name) for own in predictor.model.tested_attributes]
        nothing_known = np.full((max(1, len(predictor.comparable)), 1), np.nan)
        for tree, visitor in zip(trees, predictor.visitors, strict=True):
            answers = sign * combination.scale * tree.outputs.of_class(output)
            if tree.unknown_side is None:
                for found in visitor(nothing_known):
                    self.base += float((found["weight"] * answers[found["node"]]).sum())
            else:
                self.base += float(np.average(answers, weights=tree.weight * (tree.kind == LEAF)))
            if tree.nodes_testing and answers.any():
                self._games.append(_TreeGame(predictor, tree, answers))

    def of(self, values: Array, team: Team) -> Array:
        expect_interpreting(self.steps * max(LANES, values.shape[1]) * _INTERPRETED_STEP)
        size = LANES * max(1, _JOB_STEPS // (LANES * self.steps))

        def job(start: int) -> Array:
            own = values[:, start : start + size].copy()
            credits = np.zeros_like(own)
            for game in self._games:
                team.check()
                game.add(own, credits)
            return credits

        by_attribute = np.concatenate(team.map(job, range(0, values.shape[1], size)), axis=1)
        credits = np.zeros((self._columns, values.shape[1]))
        for place, own in zip(self._places, by_attribute, strict=False):  # a flag's go to its column
            credits[place] += own
        return credits


class PointsByColumn:
    """Points, measured from the average training case."""

    def __init__(self, predictor: Predictor, card: Scorecard, label: int) -> None:
        base, self._rules = shared_rules(predictor.model, card, label)
        self.base, self.steps = base + sum(rule.average for rule in self._rules), card.size + 1
        self._parts = [tuple(part) for rule in self._rules for part in rule.conditions]
        self._visitor = visitor_for(replace(card, conditions=self._parts), predictor.comparable)
        self._places = {name: place for place, name in enumerate(predictor.model.tested_columns)}

    def of(self, values: Array, team: Team) -> Array:
        met = np.zeros((len(self._parts) + 1, values.shape[1]), np.bool_)
        for found in self._visitor(values):
            met[found["node"], found["row"]] = True
        credits = np.zeros((len(self._places), values.shape[1]))
        for rule in self._rules:
            team.check()
            for place, name in enumerate(rule.columns):
                credits[self._places[name]] += rule.credit(place, met)
            met = met[len(rule.columns) :]
        return credits


def attribution_for(predictor: Predictor, label: int) -> Attribution:
    """`label` is a class, or 0 for a number."""
    match member := predictor.model.members[0]:
        case Tree():
            return ShapleyValues(predictor, label)
        case Scorecard():
            return PointsByColumn(predictor, member, label)
        case RuleSet():
            raise ValueError(
                "contributions by attribute need trees or a scorecard. "
                "For a rule set, explain lists the rules behind each prediction"
            )
        case _:
            assert_never(member)
