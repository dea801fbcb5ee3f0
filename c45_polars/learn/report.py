"""The working at the root: what each attribute offers, and why all but one lose."""

from typing import Any

import numpy as np
import polars as pl

from c45_kernels.growing import SCORE, SPLIT, TALLY
from c45_kernels.layout import CUT, DONE, EPSILON, KNOWN, LEAF, NODE, NONE, TIE, Array, Record
from c45_polars.export.words import threshold_text, threshold_value
from c45_polars.learn.engine import Engine
from c45_polars.learn.growing import root_grower
from c45_polars.learn.thresholds import set_thresholds

_SCHEMA = {
    "attribute": pl.String,
    **dict.fromkeys(("gain", "split_info", "gain_ratio", "threshold"), pl.Float64),
    "chosen": pl.Boolean,
    "reason": pl.String,
}


def _offers(engine: Engine) -> tuple[Array | None, Array, int]:
    """The root's offers (None if it stays a leaf unscored), their thresholds, and the chosen column."""
    grower, span = root_grower(engine, engine.all_cases()), (0, len(engine.table.attributes))
    division, thresholds = engine.own_division(), np.full(span[1], None, object)
    if grower.call(division, TALLY, span) == DONE:
        return None, thresholds, NONE
    grower.call(division, SCORE | SPLIT, span)
    offers, root, nodes = grower.tally.offers, grower.growth.nodes[0], np.zeros(span[1], NODE)
    nodes["kind"], nodes["cut"], nodes["above"] = offers["kind"], offers["cut"], offers["above"]
    nodes["attribute"] = np.arange(span[1])
    thresholds[nodes["kind"] == CUT] = set_thresholds(engine, nodes)
    return offers, thresholds, NONE if root.kind == LEAF else root.attribute


def _why(engine: Engine, offers: Array, column: int, chosen: int) -> str:
    """Why an offer won or lost."""
    options, offer, names = engine.options, offers[column], [a.name for a in engine.table.attributes]
    measure = "gain for its cost" if options.attribute_costs else options.criterion.replace("_", " ")
    guarded = measure == "gain ratio"
    if column == chosen:
        return f"highest {measure}" + " among those with at least average gain" * guarded
    averaged = offers["gain"][(offers["kind"] != LEAF) & offers["averaged"]]
    if not len(averaged) and chosen == NONE:
        return "only attributes with very many categories offer a test, so there is no average gain"
    if guarded and offer.gain < averaged.mean() - EPSILON - TIE:
        return f"gain below the average, {averaged.mean():.5f}"
    if guarded and offer.split_info <= EPSILON:
        return f"split information of {EPSILON} or less"

    def worth(own: Record) -> float:
        return float(own.gain / own.split_info if guarded else own.gain)

    if not options.attribute_costs and abs(worth(offer) - worth(offers[chosen])) <= TIE:
        return f"ties with {names[chosen]}, which comes first"
    return f"lower {measure} than {names[chosen]}"


def report(engine: Engine) -> pl.DataFrame:
    offers, thresholds, chosen = _offers(engine)
    engine.settings[0].penalty = False
    free, free_thresholds, _ = _offers(engine)
    rows: list[dict[str, Any]] = []
    for column, attribute in enumerate(engine.table.attributes):
        row: dict[str, Any] = {"attribute": attribute.name, "chosen": column == chosen}
        rows.append(row)
        if offers is None or free is None:
            row["reason"] = "the root stays a leaf: it has one class or too few cases, or max_depth is 0"
            continue
        offer = offers[column]
        if offer.split_info > 0:
            row |= {"gain": max(offer.gain, 0.0), "split_info": offer.split_info}
            row["gain_ratio"] = row["gain"] / offer.split_info
        if offer.kind != LEAF:
            row["reason"] = "tests whether it is unknown; " * int(offer.kind == KNOWN) + _why(
                engine, offers, column, chosen
            )
        elif free[column].kind == CUT:
            cut = threshold_text(attribute, free_thresholds[column])
            row["reason"] = (
                f"no test: its best cut, <= {cut}, gains {free[column].gain:.5f}, "
                "but fails the threshold penalty"
            )
        else:
            row["reason"] = (
                f"no test that gains and gives two branches {engine.options.min_cases:g} cases each"
            )
        if offer.kind == CUT and attribute.categories is None and attribute.dtype.is_numeric():
            row["threshold"] = float(threshold_value(attribute, thresholds[column]))
        elif offer.kind == CUT:
            row["reason"] += f" (cut at <= {threshold_text(attribute, thresholds[column])})"
    return pl.DataFrame(rows, schema=_SCHEMA)
