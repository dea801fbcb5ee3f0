"""From a source that is read in passes to a model."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.first_run import stop_interpreting
from c45_kernels.layout import CUT, Array
from c45_polars.data.examples import learned_columns, special_attributes
from c45_polars.data.schema import Attribute, kind_of
from c45_polars.data.sources import Source
from c45_polars.data.stream import can_stream, open_stream
from c45_polars.data.target import case_columns
from c45_polars.learn.c45 import BoostedLearner, TreeLearner
from c45_polars.learn.classes import classification_of, reweighted
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.learner import Learner
from c45_polars.learn.tree.post_pruning import needs_post_pruning, post_prune, smoothing_for
from c45_polars.learn.tree.setup import settings_for
from c45_polars.model.model import Model, Training
from c45_polars.model.profile import Sample
from c45_polars.model.tree import Tree
from c45_polars.progress import Progress, compile_notice, wanted
from c45_polars.scale import packed, passes
from c45_polars.scale.budget import batch_rows, budget_for, parse_limit
from c45_polars.scale.dividing import Divider
from c45_polars.scale.packed import Packed
from c45_polars.scale.passes import NodeCases
from c45_polars.scale.plan import Plan
from c45_polars.scale.rounds import LocalSite, Rounds, Site, Task, together
from c45_polars.scale.shard import Shard
from c45_polars.scale.splitting import Splitter
from c45_polars.scale.survey import GROWING, HELD_OUT, find_classes, find_codings, sample_rows, spill
from c45_polars.scale.trunk import Trunk

_FEW_ROWS = 50_000  # not worth sharing out
_SUBTREES_PER_WORKER = 2  # at least, so that uneven subtrees leave no worker idle for long


def _supported(source: Source, y: Any, sample_weight: Any, learner: Learner[Any]) -> TreeLearner:
    needing = "with memory_limit or on Dask"
    only_trees = f"only a single tree can be learned {needing}"
    if not isinstance(learner, TreeLearner):
        raise ValueError(f"{only_trees}; a {learner.product} must be fitted in memory")
    for name, used in (
        ("rules", learner.kind != "tree"),
        ("boosting (trials)", isinstance(learner, BoostedLearner)),
        ("winnow", learner.winnow),
    ):
        if used:
            raise ValueError(f"{only_trees}; {name} must be fitted in memory")
    for name, used in (
        ("max_leaves", learner.spec.max_leaves is not None),
        ("monotonic", bool(learner.options.monotonic)),
    ):
        if used:
            raise ValueError(f"{name} cannot be used {needing}; such a tree must be fitted in memory")
    if not can_stream(source):
        raise ValueError(
            f"{source.what} cannot be read in passes: {needing}, give Parquet, Arrow files or a Polars "
            "frame. pl.scan_csv(...).sink_parquet(...) converts a large CSV file"
        )
    if not isinstance(y, str) or not isinstance(sample_weight, str | None):
        raise ValueError(f"{needing}, y and sample_weight must be names of columns")
    case_columns(source, y, sample_weight)
    return learner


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


def _learn_tree(rounds: Rounds, plan: Plan, settings: Array, seed: int, limit: int) -> Tree:
    spec, shards = plan.spec, rounds.site.shards
    key_bytes = sum(coding.dtype.itemsize for coding in plan.codings)
    budget_with = partial(budget_for, limit, plan.attributes, key_bytes, len(plan.target.classes))
    budget_with(False, shards)  # refuses, before the long pass, a limit too small even without unknown values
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


def fit_in_passes(
    source: Source, y: Any, sample_weight: Any, learner: Learner[Any], memory_limit: Any, client: Any
) -> Model:
    limit = None if memory_limit is None else parse_limit(memory_limit)
    learner = _supported(source, y, sample_weight, learner)
    _, names = learned_columns(source, y, sample_weight, learner.options)
    stream = open_stream(source)
    for name in (*names, y):
        kind_of(stream.schema[name], name)
    empty = {name: pl.Series(dtype=stream.schema[name]) for name in names}
    stream = replace(stream, special=special_attributes(source, learner.options, empty))
    stop_interpreting()
    shown = wanted(learner.progress)
    with compile_notice(shown), closing(Progress(shown)) as progress:
        site: Site
        if client is None:
            assert limit is not None
            site = LocalSite(Shard(0, stream, batch_rows(limit, len(names)), learner.n_jobs, progress))
        else:
            from c45_polars.scale.cluster import Cluster, usual_limit  # needs the extra `dask`

            limit = limit or usual_limit(client)
            site = Cluster(client, stream, batch_rows(limit, len(names)), learner.n_jobs, progress)
        with closing(site):
            rounds = Rounds(site, progress)
            examples, target = rounds.run(
                find_classes(source, stream, names, y, sample_weight, learner.options)
            )
            examples, codings = rounds.run(find_codings(examples, target, limit))
            task = classification_of(examples, learner.options)
            if (factors := learner.growing_factors(task)) is not None:
                target = replace(target, factors=target.factors * factors)
            plan, settings = Plan(learner.spec, target, codings), settings_for(learner.spec, examples)
            tree = _learn_tree(rounds, plan, settings, drawn_seed(learner.random_state), limit)
            members = reweighted([tree], None if factors is None else 1 / factors)

            def take_sample(tested: list[Attribute]) -> Sample:
                return rounds.run(sample_rows(tested, target))

            return learner.finished(examples, plan.attributes, task, members, Training(), take_sample)
