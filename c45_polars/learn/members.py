"""Learning one member of a model, a tree or a rule set, as the options ask."""

from dataclasses import dataclass

import numpy as np

from c45_kernels.buffers import Cases
from c45_kernels.layout import LEAF, Array
from c45_polars.learn import trimming
from c45_polars.learn.draft import Draft
from c45_polars.learn.engine import Engine
from c45_polars.learn.options import Options
from c45_polars.learn.rule_list import learn_rule_list
from c45_polars.learn.tree import learn_tree
from c45_polars.learn.voting_rules import learn_voting_rules
from c45_polars.model.model import Member


@dataclass(frozen=True)
class Learned:
    member: Member
    coded: Member | None  # the same, for `recall`; only C5.0 needs it
    leaves: int  # of the tree behind it


def finished(draft: Draft, options: Options, most_leaves: float = np.inf) -> tuple[Draft, Array]:
    """The draft after C5.0's last pruning, and what its leaves add to each class's weight."""
    classes, smoothed = draft.counts.shape[1], options.pruning == "probability" or options.learner == "c50"
    prior = 1.0 if options.laplace else trimming.prior_weight(classes) if smoothed else 0.0
    if options.learner == "c50":
        within_error = (
            options.global_pruning and not options.rules and options.pruning not in (None, "probability")
        )
        draft = trimming.prune_globally(draft, within_error and most_leaves == np.inf, most_leaves)
    return draft, np.full(classes, prior)


def learn_member(engine: Engine, cases: Cases, most_leaves: float = np.inf) -> Learned:
    options = engine.options
    draft, smoothing = finished(learn_tree(engine, cases), options, most_leaves)
    leaves = int((draft.nodes["kind"] == LEAF).sum())
    if options.learner == "rules":
        return Learned(learn_rule_list(engine, draft, cases), None, leaves)
    if options.rules:
        return Learned(*learn_voting_rules(engine, draft, cases, smoothing), leaves)
    needs_codes = options.trials > 1 or options.winnow
    return Learned(draft.tree(smoothing), draft.coded(smoothing) if needs_codes else None, leaves)
