"""Learning one tree: grow, collapse, prune."""

from c45_kernels.buffers import Cases
from c45_polars.learn import trimming
from c45_polars.learn.draft import Draft
from c45_polars.learn.engine import Engine
from c45_polars.learn.growing import grow_nodes
from c45_polars.learn.pruning import prune_nodes
from c45_polars.learn.recall import stratified
from c45_polars.learn.thresholds import set_thresholds


def learn_tree(engine: Engine, cases: Cases) -> Draft:
    options, held = engine.options, cases
    if options.pruning == "reduced_error":
        third = stratified(engine.table.labels[cases.rows], 3, options.random_state) == 2
        cases, held = (Cases(cases.rows[part], cases.weights[part]) for part in (~third, third))
    nodes, members = grow_nodes(engine, cases, options.pruning != "probability" and options.learner != "id3")
    thresholds = set_thresholds(engine, nodes)
    nodes, counts = prune_nodes(engine, engine.settings, nodes, members, cases)
    draft = Draft(nodes, counts, members, thresholds).arranged()
    if options.pruning == "pessimistic":
        return trimming.prune_pessimistically(draft)
    if options.pruning == "reduced_error":
        return trimming.prune_on_held_out(engine, draft, held)
    return trimming.prune_for_probabilities(engine, draft) if options.pruning == "probability" else draft
