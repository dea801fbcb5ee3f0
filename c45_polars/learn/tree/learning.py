"""Learning one tree: grow, collapse, prune."""

from dataclasses import replace

from c45_kernels.tree.buffers import Cases
from c45_polars.learn.applying import Visits
from c45_polars.learn.holdout import held_out
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.growing import grow_nodes
from c45_polars.learn.tree.post_pruning import post_prune
from c45_polars.learn.tree.pruning import prune_nodes
from c45_polars.learn.tree.setup import set_up
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.tree.thresholds import set_thresholds
from c45_polars.learn.workers import Workers


def learn_tree(table: PreparedTable, spec: TreeSpec, cases: Cases, seed: int, workers: Workers) -> Draft:
    """Every tree but a forest's comes from here. The workers have no bearing on the result."""
    setup, held = set_up(table, spec, workers), cases
    if spec.pruning == "reduced_error":
        third = held_out(table.labels[cases.rows], seed)
        cases, held = cases.only(~third), cases.only(third)
    grown = grow_nodes(setup, cases, seed)
    thresholds = set_thresholds(setup, grown.nodes)
    classes, tuning = table.class_count, table.tuning
    counted = classes <= tuning.dense_classes or len(grown.nodes) * classes <= tuning.dense_counts
    nodes, counts = prune_nodes(setup, grown.nodes, grown.groupings, cases, counted=counted)
    draft = Draft(nodes, counts, grown.groupings, thresholds).arranged()
    del grown, nodes, counts
    if not counted:
        visits = Visits(table, draft.coded(), cases.rows, workers.team)
        draft = replace(draft, weights=visits.passing_weights(cases.weights, draft.nodes["parent"], classes))
    return post_prune(
        draft,
        spec,
        held_out_counts=lambda: Visits(table, draft.coded(), held.rows, workers.team).class_weights(
            held.weights
        ),
        value_counts=lambda: table.value_counts,
    )
