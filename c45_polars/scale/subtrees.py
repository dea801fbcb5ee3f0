"""Work on a pile that fits in memory, by the in-memory engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pyarrow as pa

from c45_kernels.layout import CUT, LEAF, NONE, Array
from c45_polars.data.columns import Ranked, rank_numbers
from c45_polars.learn.prepared import SortedLists, prepare
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.growing import grow_nodes
from c45_polars.learn.tree.pruning import prune_nodes
from c45_polars.learn.tree.setup import Setup, set_up
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.workers import Workers
from c45_polars.scale import packed
from c45_polars.scale.keys import CUT_KEYS
from c45_polars.scale.memory import give_back_memory
from c45_polars.scale.packed import Packed
from c45_polars.scale.shard import Shard
from c45_polars.scale.spool import LABELS, WEIGHTS

Columns = dict[int, Array]


@dataclass(frozen=True)
class Subtree:
    tree: Packed  # pruned
    grown_errors: float = 0.0  # on the training cases, before it was pruned


@dataclass(frozen=True)
class Job:
    """Each shard exports its rows of the pile, and one of them runs the job on them all."""

    pile: int
    rows: int
    bundled: int  # the attribute of a MULTIWAY test of which the pile holds some branches, or NONE

    def attributes(self, shard: Shard) -> Sequence[int]:
        """Those that the job needs."""
        raise NotImplementedError

    def _work(self, shard: Shard, columns: Columns) -> Subtree:
        raise NotImplementedError

    def export(self, shard: Shard) -> Columns:
        """This shard's rows of what the job needs."""
        pile = shard.piles[self.pile]
        return {
            column: shard.spool.read(pile, column) for column in (*self.attributes(shard), LABELS, WEIGHTS)
        }

    def run(self, shard: Shard, exports: list[Columns]) -> Subtree:
        give_back_memory()
        columns = exports[0]
        if len(exports) > 1:
            columns = {column: np.concatenate([export[column] for export in exports]) for column in columns}
        with shard.threads(self.rows * len(columns)):
            subtree = self._work(shard, columns)
        shard.progress.advance(self.rows)
        return subtree

    def _set_up(
        self,
        shard: Shard,
        spec: TreeSpec,
        columns: Columns,
        ranks: list[Ranked | None],
        codes: Array,
        presorted: Array | None = None,
    ) -> Setup:
        table = shard.plan.table(shard.plan.attributes, ranks, codes, columns[LABELS], columns[WEIGHTS])
        prepared = prepare(table, shard.team, SortedLists(table, presorted, one_tree=True))
        return set_up(prepared, spec, Workers(shard.team), keep_root=self.bundled != NONE)


def _pruned(setup: Setup, nodes: Array, groupings: Array, thresholds: Array) -> Packed:
    nodes, counts = prune_nodes(setup, nodes, groupings, setup.table.all_cases())
    if nodes[0].kind == LEAF:
        return packed.leaf(counts[0].copy(), setup.settings)
    return packed.pack(Draft(nodes, counts, groupings, thresholds))


@dataclass(frozen=True)
class Grow(Job):
    """Grow, collapse and prune a subtree."""

    depth: int
    tested_above: frozenset[int]  # the attributes that are tested above it

    def attributes(self, shard: Shard) -> Sequence[int]:
        return range(len(shard.plan.codings))

    def _ranked(self, shard: Shard, columns: Columns) -> Setup:
        shape = (len(shard.plan.codings), len(columns[LABELS]))
        codes, lists = np.empty(shape, np.int32), np.empty(shape, np.uint32)

        def lower(column: int) -> Ranked | None:
            keys = columns[column]
            if not shard.plan.codings[column].attribute.is_cut:
                codes[column] = keys
                return None
            series = pl.Series(pa.array(keys, mask=None if keys.all() else keys == 0))
            return rank_numbers(series, codes[column], lists[column])

        ranks = shard.team.map(lower, range(shape[0]))
        spec = shard.plan.spec_below(self.depth, self.tested_above)
        return self._set_up(shard, spec, columns, ranks, codes, presorted=lists)

    def _work(self, shard: Shard, columns: Columns) -> Subtree:
        codings, setup = shard.plan.codings, self._ranked(shard, columns)
        grown = grow_nodes(setup, setup.table.all_cases(), root_test=self.bundled)
        nodes = grown.nodes

        thresholds = np.empty((nodes["kind"] == CUT).sum(), CUT_KEYS)
        nodes["threshold"] = np.cumsum(nodes["kind"] == CUT) - 1
        for column, cuts in packed.cuts_by_attribute(nodes):
            levels = setup.table.ranks[column].levels().astype(np.uint64)  # type: ignore[union-attr]
            below, above = levels[nodes["cut"][cuts] - 1], levels[nodes["above"][cuts] - 1]
            cut_keys = codings[column].cuts(below, above, setup.spec.threshold)
            thresholds[nodes["threshold"][cuts]] = cut_keys
            nodes["cut"][cuts] = levels.searchsorted(cut_keys["limit"], "right")
        return Subtree(_pruned(setup, nodes, grown.groupings, thresholds), grown.errors)


@dataclass(frozen=True)
class Refill(Job):
    """Send other cases through a subtree, and perhaps prune it again."""

    tree: Packed
    pruning: bool

    def attributes(self, shard: Shard) -> Sequence[int]:
        return self.tree.tested()

    def _work(self, shard: Shard, columns: Columns) -> Subtree:
        tree, attributes = self.tree, shard.plan.attributes
        nodes = tree.nodes()
        codes = np.zeros((len(attributes), len(columns[LABELS])), np.int32)
        edges = {column: np.zeros(1, np.uint64) for column, a in enumerate(attributes) if a.is_cut}
        for column, cuts in packed.cuts_by_attribute(nodes):  # a code for each stretch between two limits
            limits = tree.cuts["limit"][nodes["threshold"][cuts]]
            edges[column] = np.union1d(edges[column], limits)
            nodes["cut"][cuts] = edges[column].searchsorted(limits)

        def lower(column: int) -> None:
            keys = columns[column]
            codes[column] = edges[column].astype(keys.dtype).searchsorted(keys) if column in edges else keys

        shard.team.map(lower, self.attributes(shard))
        ranks = [Ranked(len(edges[c]), edges[c].copy) if c in edges else None for c in range(len(attributes))]
        spec = replace(shard.plan.spec, pruning="error" if self.pruning else None)
        setup = self._set_up(shard, spec, columns, ranks, codes)
        return Subtree(_pruned(setup, nodes, tree.groupings, tree.cuts))
