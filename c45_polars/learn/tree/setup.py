"""A tree's specification in the kernels' terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import ABOVE_ALL, EACH, ONE_AGAINST_REST, SETTINGS, SUBSETS, Array, Data
from c45_kernels.tree.error_estimates import deviations
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.lowering import Table
from c45_polars.data.schema import Attribute
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.workers import Workers, Workspace

_MANY_CATEGORIES = 0.3  # of the training weight; such an attribute's gain stays out of the average
_CASES_PER_CLASS = (20, 100)  # over this range, the cost of naming an attribute replaces the average gain
_SPLITS = {"multiway": EACH, "subset": SUBSETS, "binary": ONE_AGAINST_REST}


def settings_for(spec: TreeSpec, cases: ClassExamples | Table, keep_root: bool = False) -> Array:
    """SETTINGS [1]. Nothing changes them afterwards."""
    settings = np.zeros(1, SETTINGS)
    own = settings[0]  # written by key, which is many times quicker than by attribute
    own["min_cases"] = spec.min_cases
    own["max_depth"] = ABOVE_ALL if spec.max_depth is None else min(spec.max_depth, ABOVE_ALL)
    own["categorical_split"] = _SPLITS[spec.categorical_split]
    own["charge_groupings"] = spec.charge_groupings
    own["penalty"] = spec.threshold_penalty
    own["declared_classes"] = cases.declared_classes
    own["null_branch"] = spec.missing == "branch"
    own["skipped_share"] = spec.skipped_share
    own["drawn"] = spec.drawn
    own["persistent_weight"] = spec.persistent_weight

    own["by_ratio"] = spec.criterion == "gain_ratio"
    own["average_share"] = 1.0
    if spec.naming_cost_qualifies:
        own["average_share"] = np.interp(cases.weight / len(cases.classes), _CASES_PER_CLASS, [1, 0])
    own["prefer_fewer_branches"] = spec.prefer_fewer_branches
    own["costed"] = spec.attribute_costs is not None

    own["prune"] = spec.pruning == "error"
    own["confidence"], own["z"] = spec.confidence, deviations(spec.confidence)
    own["raising"] = spec.subtree_raising
    own["keep_root"] = keep_root
    return settings


def prices_for(spec: TreeSpec, attributes: Sequence[Attribute]) -> Array:
    """What each attribute's gain is divided by, under attribute costs."""
    if spec.attribute_costs is None:
        return np.ones(len(attributes))
    costs = np.array([spec.attribute_costs.get(attribute.name, 0) for attribute in attributes], np.float64)
    return np.asarray((costs + 1) ** spec.attribute_cost_weight)


def in_average(spec: TreeSpec, attributes: Sequence[Attribute], weight: float) -> Array:
    """Which of these attributes' gains count in the average."""
    few = np.array([a.is_cut or a.category_count < _MANY_CATEGORIES * weight for a in attributes])
    if spec.average_all_gains or spec.categorical_split != "multiway" or not few.any():
        return np.ones_like(few)
    return few


@dataclass(frozen=True)
class Setup:
    """What growing and pruning one tree read."""

    table: PreparedTable
    spec: TreeSpec
    workers: Workers
    data: Data  # the table's, with what the specification says of each attribute
    settings: Array
    prices: Array
    grouped: int  # entries that all the offers at a node can write to `Tally.groupings`

    @property
    def listed(self) -> Array:
        """The columns whose sorted lists are handed down from node to node."""
        return self.table.listed[:0] if self.spec.drawn else self.table.listed

    def workspace(self) -> Workspace:
        """The calling thread's."""
        grouping = self.spec.categorical_split == "subset"
        return self.workers.workspace(self.table, self.spec.most_groups if grouping else 0)


def set_up(table: PreparedTable, spec: TreeSpec, workers: Workers, keep_root: bool = False) -> Setup:
    """With `keep_root`, pruning leaves the root's test alone."""
    lowered, attributes = table, table.data.attributes.copy()
    attributes["averaged"] = in_average(
        spec, [lowered.attributes[column] for column in attributes["column"].tolist()], lowered.weight
    )
    room = np.full(len(attributes), 2)  # a cut names the values on its two sides
    if spec.categorical_split == "subset":
        room += np.where(attributes["ordered"], 0, attributes["values"])
    attributes["first_grouped"] = np.cumsum(room) - room
    return Setup(
        table=table,
        spec=spec,
        workers=workers,
        data=table.data._replace(attributes=attributes),
        settings=settings_for(spec, lowered, keep_root),
        prices=prices_for(spec, lowered.attributes),
        grouped=int(room.sum()),
    )
