"""Learning one tree: grow, collapse, prune."""

from c45_kernels.buffers import Cases
from c45_polars.learn.draft import Draft
from c45_polars.learn.engine import Engine
from c45_polars.learn.growing import grow_nodes
from c45_polars.learn.pruning import prune_nodes
from c45_polars.learn.thresholds import set_thresholds


def learn_tree(engine: Engine, cases: Cases) -> Draft:
    nodes, members = grow_nodes(engine, cases)
    thresholds = set_thresholds(engine, nodes)
    nodes, counts = prune_nodes(engine, engine.settings, nodes, members, cases)
    return Draft(nodes, counts, members, thresholds).arranged()
