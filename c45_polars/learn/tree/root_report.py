"""The working at the root: what each attribute offers, and why all but one lose."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import CUT, EPSILON, KNOWN, LEAF, LOW_GAIN, LOW_SPLIT_INFO, NODE, NONE, TIE, Array
from c45_kernels.tree.growth import SPLIT
from c45_polars.data.schema import Attribute
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.tree.growing import score_root
from c45_polars.learn.tree.setup import set_up
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.tree.thresholds import set_thresholds
from c45_polars.learn.workers import Workers
from c45_polars.model.words import threshold_text, threshold_value

_SCHEMA = {
    "attribute": pl.String,
    **dict.fromkeys(("gain", "split_info", "gain_ratio", "threshold"), pl.Float64),
    "chosen": pl.Boolean,
    "reason": pl.String,
}
_ROOT_IS_A_LEAF = "the root stays a leaf: it has one class or too few cases, or max_depth is 0"


@dataclass(frozen=True)
class _Working:
    """As the kernel that grows the tree left it."""

    offers: Array  # OFFER [columns]
    thresholds: Array
    chosen: int  # a column, or NONE
    average_gain: float  # NaN if there was nothing to average


def _working(table: PreparedTable, spec: TreeSpec, workers: Workers) -> _Working | None:
    setup = set_up(table, spec, workers)
    if (grower := score_root(setup, table.all_cases())) is None:
        return None
    grower.take(SPLIT)
    offers, root = grower.tally.offers, grower.growth.nodes[0]
    tests, thresholds = np.zeros(len(offers), NODE), np.full(len(offers), None, object)
    tests["kind"], tests["cut"], tests["above"] = offers["kind"], offers["cut"], offers["above"]
    tests["attribute"] = np.arange(len(offers))
    thresholds[tests["kind"] == CUT] = set_thresholds(setup, tests)
    chosen = NONE if root.kind == LEAF else root.attribute
    return _Working(offers, thresholds, chosen, grower.tally.summary[0].average_gain)


def _why(working: _Working, column: int, spec: TreeSpec, attributes: list[Attribute]) -> str:
    """Why an offer won or lost."""
    offer = working.offers[column]
    measure = "gain for its cost" if spec.attribute_costs else spec.criterion.replace("_", " ")
    if column == working.chosen and measure == "gain ratio":
        return "highest gain ratio among those with at least average gain"
    if column == working.chosen:
        return f"highest {measure}"
    if working.chosen == NONE and np.isnan(working.average_gain):
        return "only attributes with very many categories offer a test, so there is no average gain"
    if offer.fault == LOW_GAIN:
        return f"gain below the average, {working.average_gain:.5f}"
    if offer.fault == LOW_SPLIT_INFO:
        return f"split information of {EPSILON} or less"
    winner = attributes[working.chosen].name
    if abs(offer.worth - working.offers[working.chosen].worth) <= TIE and column > working.chosen:
        return f"ties with {winner}, which comes first"
    return f"lower {measure} than {winner}"


def _row(
    working: _Working, unpenalised: _Working, column: int, spec: TreeSpec, attributes: list[Attribute]
) -> dict[str, Any]:
    attribute, offer, threshold = attributes[column], working.offers[column], working.thresholds[column]
    row: dict[str, Any] = {"attribute": attribute.name, "chosen": column == working.chosen}
    if offer.split_info > 0:
        gain = max(offer.gain, 0.0)
        row |= {"gain": gain, "split_info": offer.split_info, "gain_ratio": gain / offer.split_info}
    if offer.kind != LEAF:
        reason = _why(working, column, spec, attributes)
    elif (free := unpenalised.offers[column]).kind == CUT:
        cut = threshold_text(attribute, unpenalised.thresholds[column])
        reason = f"no test: its best cut, <= {cut}, gains {free.gain:.5f}, but fails the threshold penalty"
    else:
        reason = f"no test that gains and gives two branches {spec.min_cases:g} cases each"
    if offer.kind == KNOWN:
        reason = f"tests whether it is unknown; {reason}"
    elif offer.kind == CUT and attribute.categories is None and attribute.dtype.is_numeric():
        row["threshold"] = float(threshold_value(attribute, threshold))
    elif offer.kind == CUT:
        reason += f" (cut at <= {threshold_text(attribute, threshold)})"
    return row | {"reason": reason}


def root_report(table: PreparedTable, spec: TreeSpec, workers: Workers) -> pl.DataFrame:
    attributes = table.attributes
    working = _working(table, spec, workers)
    unpenalised = _working(table, replace(spec, threshold_penalty=False), workers)
    if working is None or unpenalised is None:
        rows = [{"attribute": a.name, "chosen": False, "reason": _ROOT_IS_A_LEAF} for a in attributes]
    else:
        rows = [_row(working, unpenalised, column, spec, attributes) for column in range(len(attributes))]
    return pl.DataFrame(rows, schema=_SCHEMA)
