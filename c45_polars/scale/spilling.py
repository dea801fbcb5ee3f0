"""Writing a table to disk as keys, for a C4.5 tree."""

from typing import Any

import numpy as np
import polars as pl

from c45_polars.data.examples import Examples
from c45_polars.data.identifiers import least_distinct, warn_of_identifier
from c45_polars.data.schema import Attribute, is_text
from c45_polars.data.sources import reporting
from c45_polars.learn.holdout import held_out
from c45_polars.scale.keys import Coding, coding_of_numbers
from c45_polars.scale.memory import give_back_memory
from c45_polars.scale.plan import Plan
from c45_polars.scale.reader import Reader
from c45_polars.scale.shard import Shard
from c45_polars.scale.spool import Spool

GROWING, HELD_OUT = 0, 1  # the first piles


def codings_of(
    examples: Examples, attributes: list[Attribute], found: dict[str, pl.Series], rows: int
) -> list[Coding]:
    """From what `find_attributes` gives."""

    def coding(attribute: Attribute) -> Coding:
        values: Any = found.get(attribute.name, (None, None))
        if attribute.categories is None:
            return coding_of_numbers(attribute, *values)
        unchecked = not examples.keep_identifiers and attribute.name not in examples.suspects
        if unchecked and is_text(values.dtype) and len(values) >= least_distinct(rows):
            warn_of_identifier(attribute.name)
        return Coding(attribute, max(1, attribute.category_count))

    return list(map(coding, attributes))


def spill(plan: Plan, seed: int, shard: Shard) -> None:
    """Write the shard's cases to the first piles."""
    target, codings = plan.target, plan.codings
    shard.plan, shard.piles = plan, {GROWING: [], HELD_OUT: []}
    shard.spool = Spool([*(coding.dtype for coding in codings), np.dtype(np.uint16), np.dtype(np.float64)])
    earlier = target.rows[: shard.index].sum(axis=0)
    for examples in Reader(target.summary).examples(shard, target.summary.names, shard.batch_rows):
        labels, columns = examples.labels, examples.columns
        weights = examples.weights if target.factors is None else examples.weights * target.factors[labels]
        with reporting(shard.stream.what):
            keys = shard.team.map(lambda pair: pair[0].keys(pair[1]), zip(codings, columns, strict=True))
        shard.unknown.update(column for column, values in enumerate(keys) if not values.all())
        rows_of_pile: dict[int, Any] = {GROWING: slice(None)}
        if plan.spec.pruning == "reduced_error":
            third = held_out(labels, seed, earlier)
            rows_of_pile = {GROWING: ~third, HELD_OUT: third}
        earlier = earlier + np.bincount(labels, minlength=len(earlier))
        for pile, chosen in rows_of_pile.items():
            rows = len(labels[chosen])
            if rows:
                chunk = shard.spool.allocate(rows)
                shard.piles[pile].append((chunk, 1.0))
                for column, values in enumerate((*keys, labels, weights)):
                    shard.spool.write(chunk, column, values[chosen])
    if (earlier != target.rows[: shard.index + 1].sum(axis=0)).any():
        raise ValueError(f"{shard.stream.what} changed between two passes")
    give_back_memory()
