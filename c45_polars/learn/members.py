"""Learning one member of a model: a tree, or the rules that come from one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.tree.buffers import Cases
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.rules.bitsets import Bitsets
from c45_polars.learn.rules.ordered import learn_ordered_rules
from c45_polars.learn.rules.voting import learn_voting_rules
from c45_polars.learn.tree.constrained import answers, learn_constrained_tree
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.learning import learn_tree
from c45_polars.learn.tree.post_pruning import smoothing_for
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.workers import Workers
from c45_polars.model.model import TreeOrRules
from c45_polars.model.rules import RuleSet
from c45_polars.model.weights import ClassWeights, Shares

MemberKind = Literal["tree", "ordered rules", "voting rules"]


@dataclass(frozen=True)
class Learned:
    draft: Draft
    smoothing: Array
    rules: RuleSet | None = None  # whose thresholds are codes
    shares: Array | None = None  # what a tree's nodes answer, if not the shares of their cases

    @cached_property
    def coded(self) -> TreeOrRules:
        """The member with codes for thresholds, which can be applied to the prepared table."""
        return self.rules or self.draft.coded(self.smoothing)

    def member(self) -> TreeOrRules:
        if self.shares is not None:
            outputs = Shares(ClassWeights.from_dense(self.shares), np.zeros_like(self.smoothing))
            return replace(self.draft.tree(self.smoothing), outputs=outputs)
        if self.rules is None:
            return self.draft.tree(self.smoothing)
        return replace(self.rules, conditions=self.draft.with_values(self.rules.conditions))


def learn_member(
    table: PreparedTable,
    spec: TreeSpec,
    kind: MemberKind,
    cases: Cases,
    seed: int,
    random_state: int | None,
    workers: Workers,
) -> Learned:
    smoothing = smoothing_for(spec, table.class_count)
    if spec.max_leaves is not None or any(spec.directions):
        draft = learn_constrained_tree(table, spec, cases, seed, workers)
        return Learned(draft, smoothing, shares=answers(draft, spec))
    draft = learn_tree(table, spec, cases, seed, workers)
    if kind == "tree":
        return Learned(draft, smoothing)
    bitsets = Bitsets(table, draft, cases, workers)
    if kind == "ordered rules":
        return Learned(draft, smoothing, learn_ordered_rules(bitsets, draft, spec, random_state))
    return Learned(draft, smoothing, learn_voting_rules(bitsets, draft, spec, smoothing))
