"""C4.5's tree, from rows that are read in passes."""

from functools import partial
from typing import Any

import numpy as np

from c45_kernels.layout import CUT, Array
from c45_polars.learn.c45 import TreeLearner
from c45_polars.learn.classes import classification_of, reweighted
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.rows import Part
from c45_polars.learn.tree.post_pruning import needs_post_pruning, post_prune, smoothing_for
from c45_polars.learn.tree.setup import settings_for
from c45_polars.model.model import Model, Training
from c45_polars.model.tree import Tree
from c45_polars.scale import packed, passes
from c45_polars.scale.budget import Limit, budget_for
from c45_polars.scale.dividing import Divider
from c45_polars.scale.keys import Coding
from c45_polars.scale.packed import Packed
from c45_polars.scale.passes import NodeCases
from c45_polars.scale.plan import Plan, Target
from c45_polars.scale.rounds import Rounds, Task, together
from c45_polars.scale.spilling import GROWING, HELD_OUT, spill
from c45_polars.scale.splitting import Splitter
from c45_polars.scale.streamed import Streamed
from c45_polars.scale.trunk import Trunk

_FEW_ROWS = 50_000  # not worth sharing out
_SUBTREES_PER_WORKER = 2  # at least, so that uneven subtrees leave no worker idle for long


def _value_counts(plan: Plan, tree: Packed, case_sets: list[NodeCases], most: int) -> Task[Array]:
    """How many values each attribute has; for a number, only if the tree cuts it."""
    counts = np.array([attribute.category_count for attribute in plan.attributes])
    cut = np.unique(tree.attribute[tree.kind == CUT]).tolist()
    numbers = [column for column in cut if plan.attributes[column].categories is None]
    counts[numbers] = yield [
        passes.count_distinct(case_sets, c, 1, plan.codings[c].top, most) for c in numbers
    ]
    return counts


def _thresholds(plan: Plan, tree: Packed, case_sets: list[NodeCases]) -> Task[Array]:
    """The value that each cut states."""
    values = np.empty(len(tree.cuts), object)

    def find(column: int, places: Array) -> Task[None]:
        coding, cuts = plan.codings[column], tree.cuts[places]
        if coding.states_midpoints(plan.spec.threshold):
            values[places] = coding.midpoints(cuts["below"], cuts["above"])
        else:
            keys = yield from passes.greatest(case_sets, column, cuts["limit"])
            values[places] = coding.values(keys).tolist()

    yield [find(*own) for own in packed.places_by_attribute(tree.attribute[tree.kind == CUT])]
    return values


def _learn_tree(rounds: Rounds, plan: Plan, settings: Array, seed: int, limit: Limit) -> Tree:
    spec, shards = plan.spec, rounds.site.shards
    key_bytes = sum(coding.dtype.itemsize for coding in plan.codings)
    budget_with = partial(budget_for, limit, plan.attributes, key_bytes, len(plan.target.classes))
    budget_with(False, shards)  # refuses, before the long pass, a limit that is too small
    rounds.change(partial(spill, plan, seed), int(plan.target.rows.sum()))
    (root, unknown), (held_out, _) = rounds.run(together(passes.census(GROWING), passes.census(HELD_OUT)))
    budget = budget_with(bool(unknown), shards)
    rows_in_memory = budget.rows_in_memory
    if shards > 1:  # workers need several subtrees each, even of a table that one could hold
        rows_in_memory = min(rows_in_memory, max(root.rows // (_SUBTREES_PER_WORKER * shards), _FEW_ROWS))
    rounds.most_bytes, rounds.most_rows = budget.reply_bytes, rows_in_memory
    divider = Divider(plan, rounds, rows_in_memory, first_pile=HELD_OUT + 1)
    trunk = Trunk(Splitter(plan, settings, budget), divider, unknown)
    tree = rounds.run(trunk.grow(root, depth=0, tested_above=frozenset())).tree
    if needs_post_pruning(spec):
        tree = packed.pack(
            post_prune(
                tree.draft(),
                spec,
                lambda: rounds.run(passes.count_at_nodes([held_out], tree)).toarray(),
                lambda: rounds.run(_value_counts(plan, tree, [root, held_out], budget.keys)),
            )
        )
    thresholds = rounds.run(_thresholds(plan, tree, [root, held_out]))
    return tree.tree(thresholds, smoothing_for(spec, len(plan.target.classes)))


def exact_tree(
    learner: TreeLearner, rows: Streamed[Part[Any]], class_rows: Array, codings: list[Coding], limit: Limit
) -> Model:
    """`class_rows` is [shards, classes]."""
    examples = rows.examples
    task = classification_of(examples, learner.options)
    factors = learner.growing_factors(task)
    plan, settings = (
        Plan(learner.spec, Target(examples, class_rows, factors), codings),
        settings_for(learner.spec, examples),
    )
    tree = _learn_tree(rows.rounds, plan, settings, drawn_seed(learner.random_state), limit)
    members = reweighted([tree], None if factors is None else 1 / factors)
    return learner.finished(rows, plan.attributes, task, members, Training())
