"""A random forest: trees that grow side by side, each from a bootstrap sample of one prepared table."""

import math
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Self

import numpy as np

from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.examples import TableOptions
from c45_polars.learn.classes import classification_of, reweighted
from c45_polars.learn.ensemble.bootstrap import Bootstrap, LeftOut
from c45_polars.learn.ensemble.out_of_bag import OutOfBag, Verdict, shrunk
from c45_polars.learn.holdout import drawn_seed, member_seed
from c45_polars.learn.learner import ClassLearner, Parameters, by_name, model_of, require_given
from c45_polars.learn.prepared import PreparedTable, prepared_from
from c45_polars.learn.rows import in_memory
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.growing import grow_counted
from c45_polars.learn.tree.setup import Setup, set_up
from c45_polars.learn.tree.specification import C50_GROUPS, TreeSpec
from c45_polars.learn.tree.thresholds import set_thresholds
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Model, Training
from c45_polars.model.tree import Tree
from c45_polars.parameters.choices import MaxFeatures

_LEAF_SHARE = 0.02  # of the square root of the training weight: the default `min_cases`, if that is over 1
_BATCH_CELLS = 2**24  # trees times rows times classes, whose drafts are held together
_TREES_PER_THREAD = 4  # in a batch at least, so that no thread waits long for the last


def attributes_drawn(max_features: MaxFeatures, attributes: int) -> int:
    """At least one, and at most all."""
    if max_features is None:
        return attributes
    if isinstance(max_features, str):
        wanted = math.sqrt(attributes) if max_features == "sqrt" else math.log2(attributes)
    else:
        wanted = max_features if isinstance(max_features, Integral) else max_features * attributes
    return min(max(int(wanted), 1), attributes)


def _grow_one(setup: Setup, bootstrap: Bootstrap, seed: int) -> tuple[Draft, LeftOut]:
    """A tree that has no thresholds yet, and the cases that it left out."""
    cases, left_out = bootstrap.sample(seed)
    grown, counts = grow_counted(setup, cases, seed)
    return Draft(grown.nodes, counts, grown.groupings, np.empty(0, object)).arranged(), left_out


def _with_thresholds(setup: Setup, drafts: list[Draft]) -> list[Draft]:
    """They are set for many trees at once, because most of the work is for each column."""
    nodes = np.concatenate([draft.nodes.view(np.uint8) for draft in drafts]).view(drafts[0].nodes.dtype)
    thresholds = set_thresholds(setup, nodes)
    parts = np.split(nodes, np.cumsum([len(draft.nodes) for draft in drafts[:-1]], dtype=np.intp))
    return [
        replace(draft, nodes=own, thresholds=thresholds) for draft, own in zip(drafts, parts, strict=True)
    ]


def _grow_forest(
    table: PreparedTable, spec: TreeSpec, count: int, interest: int, seed: int, workers: Workers
) -> tuple[list[Tree], Verdict]:
    """The trees, and what the cases that they left out say of them."""
    team, together = workers.team, set_up(table, spec, workers)
    alone, out_of_bag = replace(together, workers=Workers(team.each_alone())), OutOfBag(table, team)
    bootstrap = Bootstrap(table.weights)

    def grow(number: int) -> tuple[Draft, LeftOut]:
        grown = _grow_one(alone, bootstrap, member_seed(seed, number))
        workers.progress.advance(1)
        return grown

    workers.progress.start(f"Growing {count:,} trees", count)
    trees: list[Tree] = []
    batch = max(_BATCH_CELLS // (len(table.labels) * table.class_count), _TREES_PER_THREAD * team.size)
    for first in range(0, count, batch):
        grown = team.map(grow, range(count)[first : first + batch])
        drafts = _with_thresholds(together, [draft for draft, _ in grown])
        out_of_bag.add(drafts, [left_out for _, left_out in grown])
        trees += team.map(lambda draft: draft.tree(np.zeros(table.class_count)), drafts)
    verdict = out_of_bag.verdict(interest)
    return team.map(partial(shrunk, strength=verdict.strength), trees), verdict


@dataclass(frozen=True, kw_only=True)
class ForestLearner(ClassLearner):
    product = "forest"

    spec: TreeSpec
    n_estimators: int
    max_features: MaxFeatures
    min_cases: float | None  # None: in keeping with the size of the table

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        require_given(parameters, "n_estimators")
        options = by_name(TableOptions, parameters, class_weights_last=True)
        spec = by_name(
            TreeSpec, parameters, pruning=None, collapse=False, most_groups=C50_GROUPS, charge_groupings=True
        )
        return by_name(cls, parameters, options=options, spec=spec)

    def learn(self, examples: ClassExamples) -> Model:
        task, count = classification_of(examples, self.options), self.n_estimators
        spec = replace(
            self.spec,
            drawn=attributes_drawn(self.max_features, len(examples.columns)),
            min_cases=self.min_cases or max(1.0, _LEAF_SHARE * math.sqrt(examples.weight)),
        )
        with self.working(examples, count) as workers:
            table = prepared_from(examples, workers.team, one_tree=False)
            trees, verdict = _grow_forest(
                table, spec, count, task.of_interest, drawn_seed(self.random_state), workers
            )
        training = Training(
            ensemble="forest",
            member_word="tree",
            oob_score=verdict.accuracy,
            oob_auc=verdict.auc,
            oob_log_loss=verdict.log_loss,
            importances=verdict.importances,
        )
        members = reweighted(trees, examples.later_factors)
        mean = Combination.mean(count, len(task))
        return model_of(
            in_memory(examples), table.attributes, task, members, mean, training, judges=verdict.judges
        )
