"""One prepared table, many trees."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from c45_kernels.layout import CUT
from c45_polars import C50Classifier
from c45_polars.data.class_examples import read_classes
from c45_polars.data.examples import TableOptions
from c45_polars.data.lowering import lower
from c45_polars.data.sources import open_source
from c45_polars.learn.prepared import SortedLists, prepare
from c45_polars.learn.tree.learning import learn_tree
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.workers import Workers
from c45_polars.team import Team
from tables import random_table, rare_events

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SPECS = [
    TreeSpec(),
    TreeSpec(criterion="gain", pruning=None),
    TreeSpec(categorical_split="subset", missing="branch"),
    TreeSpec(skipped_share=0.5),
    TreeSpec(pruning="reduced_error"),
]


def prepared(frame, one_tree=False):
    table, presorted = lower(read_classes(open_source(frame), "y", None, TableOptions()), Team(1))
    return prepare(table, Team(1), SortedLists(table, presorted, one_tree))


def outline(table, spec, seed=0, workers=None):
    tree = learn_tree(table, spec, table.all_cases(), seed, workers or Workers()).coded()
    return tree.attribute.tolist(), tree.threshold[tree.kind == CUT].tolist(), tree.weight.round(7).tolist()


@pytest.mark.parametrize("path", ["default", "listed"])
@pytest.mark.parametrize("one_tree", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_trees_grow_side_by_side_from_one_table(seed, one_tree, path, force):
    force(path)
    frame = random_table(seed, 3000)
    table = prepared(frame, one_tree)
    codes, cells = table.data.codes.copy(), table.data.cells.copy()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda spec: outline(table, spec), SPECS * 2))
    assert together == [outline(prepared(frame, one_tree=True), spec) for spec in SPECS] * 2
    assert (table.data.codes == codes).all() and (table.data.cells == cells).all()


def test_draws_follow_the_seed_and_not_the_threads(force):
    force("shared")
    table, spec = prepared(rare_events(3000, 0, 2.5)), TreeSpec(skipped_share=0.6, pruning=None)
    with Team(3) as team:
        assert outline(table, spec, 1, Workers(team)) == outline(table, spec, 1) != outline(table, spec, 2)


def test_nodes_at_one_depth_pass_over_different_attributes():
    """The columns are all alike, so a node tests the first that it does not pass over."""
    x = np.arange(4096)
    table = prepared(pl.DataFrame({f"x{j}": x for j in range(12)} | {"y": x // 64}))
    spec = replace(TreeSpec(skipped_share=0.7), criterion="gain", pruning=None)
    draft = learn_tree(table, spec, table.all_cases(), 0, Workers())
    level = draft.nodes[draft.levels[5]]
    assert len(set(level["attribute"][level["outcome"] == 1].tolist())) > 2


def test_boosting_follows_random_state():
    frame = rare_events(3000, 0, 2.5)
    first, again, other = (
        C50Classifier(trials=4, random_state=s).fit(frame, "y").to_dict() for s in (1, 1, 2)
    )
    assert first == again != other
