"""Learning one tree: grow, collapse, prune."""

from c45_kernels.buffers import Cases
from c45_polars.learn import trimming
from c45_polars.learn.draft import Draft
from c45_polars.learn.engine import Engine
from c45_polars.learn.growing import grow_nodes
from c45_polars.learn.holdout import drawn_seed, held_out
from c45_polars.learn.pruning import prune_nodes
from c45_polars.learn.recall import reached
from c45_polars.learn.thresholds import set_thresholds


def learn_tree(engine: Engine, cases: Cases) -> Draft:
    options, held = engine.options, cases
    if options.pruning == "reduced_error":
        third = held_out(engine.table.labels[cases.rows], drawn_seed(options.random_state))
        cases, held = (Cases(cases.rows[part], cases.weights[part]) for part in (~third, third))
    nodes, members, _ = grow_nodes(engine, cases)
    thresholds = set_thresholds(engine, nodes)
    nodes, counts = prune_nodes(engine, engine.settings, nodes, members, cases)
    draft = Draft(nodes, counts, members, thresholds).arranged()
    return trimming.trim(
        draft, options, lambda: reached(engine, draft.coded(), held), lambda: engine.table.value_counts
    )
