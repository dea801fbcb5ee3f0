"""Numeric trees never blend, so ONNX's own tree operator runs them exactly."""

from collections.abc import Mapping

import numpy as np
from onnx import numpy_helper

from c45_kernels.layout import CUT, GROUPS, KNOWN, LEAF, NONE
from c45_polars.export.onnx.graph import ML_DOMAIN, Graph, Tensor
from c45_polars.model.model import Model
from c45_polars.model.replay import Nodes
from c45_polars.model.routers import Comparable

_AT_MOST, _MEMBER = 0, 6  # its modes


def ensemble_sums(graph: Graph, model: Model, comparable: Mapping[int, Comparable], values: Tensor) -> Tensor:
    """double [rows, outputs]. The trees' tests must all have two ways."""
    nodes = Nodes(model.trees)
    is_leaf = nodes.kind == LEAF
    is_listed = ~is_leaf | (
        nodes.parent == NONE
    )  # a tree of one leaf gets a test, both of whose ways lead there
    listed, place = np.flatnonzero(is_listed), np.where(is_leaf, np.cumsum(is_leaf), np.cumsum(is_listed)) - 1
    first = np.arange(len(is_leaf))
    children = np.flatnonzero(nodes.parent != NONE)[::2]
    first[nodes.parent[children]] = children
    is_known, second = nodes.kind == KNOWN, first + ~is_leaf
    if_true, if_false = np.where(is_known, second, first)[listed], np.where(is_known, first, second)[listed]

    features, splits = np.zeros(len(is_leaf), np.int64), np.full(len(is_leaf), np.inf)
    for feature, (attribute, as_floats) in enumerate(comparable.items()):
        own = nodes.attribute == attribute
        features[own], cuts = feature, own & (nodes.kind == CUT)
        splits[cuts] = as_floats(nodes.threshold[cuts])
    settings = {}
    if len(nodes.groups):
        ends = np.flatnonzero(np.diff(nodes.groups[:, 0], append=NONE)) + 1
        members = np.insert(nodes.groups[:, 1].astype(np.float64), ends, np.nan)
        settings["membership_values"] = numpy_helper.from_array(members)
    outputs = np.array([tree.amounts.output for tree in model.trees])
    return graph.op(
        "TreeEnsemble",
        graph.op("Transpose", values),
        domain=ML_DOMAIN,
        n_targets=len(model.combination.base),
        tree_roots=np.flatnonzero(nodes.parent[listed] == NONE).tolist(),
        nodes_featureids=features[listed].tolist(),
        nodes_splits=numpy_helper.from_array(splits[listed]),
        nodes_modes=numpy_helper.from_array(
            np.where(nodes.kind[listed] == GROUPS, _MEMBER, _AT_MOST).astype(np.uint8)
        ),
        nodes_missing_value_tracks_true=(nodes.side[listed] == 1).astype(int).tolist(),
        nodes_truenodeids=place[if_true].tolist(),
        nodes_trueleafs=is_leaf[if_true].astype(int).tolist(),
        nodes_falsenodeids=place[if_false].tolist(),
        nodes_falseleafs=is_leaf[if_false].astype(int).tolist(),
        leaf_targetids=outputs[nodes.tree[is_leaf]].tolist(),
        leaf_weights=numpy_helper.from_array(nodes.values[is_leaf]),
        **settings,
    )
