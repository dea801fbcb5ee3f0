"""A shard's rows of the user's table, as examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.examples import Examples
from c45_polars.data.lowering import without_null_type
from c45_polars.data.number_examples import NumberExamples
from c45_polars.data.quantities import checked_exposures, checked_targets
from c45_polars.data.recoding import codes_among, portable
from c45_polars.data.schema import Attribute
from c45_polars.data.special import as_tested
from c45_polars.data.target import checked_weights
from c45_polars.learn.rows import Part
from c45_polars.model.number_loss import NumberLoss
from c45_polars.scale.shard import Shard


def weighed_batches(
    shard: Shard, names: Sequence[str], weights: str | None, rows: int
) -> Iterator[tuple[dict[str, pl.Series], Array]]:
    """Batches of these columns, each with its checked case weights."""
    row = shard.stream.first_row
    for batch in shard.stream.batches([*names, weights or names[0]], rows):
        shard.team.check()
        size = len(batch[names[0]])
        yield (
            batch,
            np.broadcast_to(1.0, size)
            if weights is None
            else checked_weights(batch[weights], weights, size, row),
        )
        row += size
        shard.progress.advance(size)


@dataclass(frozen=True)
class Reader:
    """Makes of each batch what a fit in memory makes of the whole table."""

    summary: Examples
    loss: NumberLoss | None = None  # of a number

    def _outcomes(self, batch: dict[str, pl.Series], weights: Array) -> tuple[Array, dict[str, Array]]:
        """Marks the rows that have a target and a weight, and gives their fields of the `Examples`."""
        summary, targets = self.summary, batch[self.summary.target]
        if isinstance(summary, ClassExamples):
            codes = codes_among(targets, summary.classes, default=0)
            kept = (codes > 0) & (weights > 0)
        else:
            kept = portable(targets).is_not_null().to_numpy() & (weights > 0)
        if not kept.any():
            return kept, {}
        given = weights = weights if kept.all() else weights[kept]
        if isinstance(summary, ClassExamples):
            fields = {"labels": (codes[kept] - 1).astype(np.uint16)}
            weights = weights if (summary.factors == 1).all() else weights * summary.factors[fields["labels"]]
        else:
            assert isinstance(summary, NumberExamples) and self.loss is not None
            values = checked_targets(targets.filter(kept), summary.target, self.loss.name, self.loss.power)
            fields = {"values": values, "exposures": np.broadcast_to(1.0, len(values))}
            if (exposure := summary.exposure_column) is not None:
                fields["exposures"] = checked_exposures(batch[exposure.name].filter(kept), exposure.name)
        weights = weights if summary.weight_divisor == 1 else weights / summary.weight_divisor
        return kept, {"weights": weights, "given_weights": given, **fields}

    def examples(self, shard: Shard, names: Sequence[str], rows: int) -> Iterator[Any]:
        summary, exposure = self.summary, getattr(self.summary, "exposure_column", None)
        attributes = [
            summary.as_read[name].given_to(Attribute(name, summary.column(name).dtype)) for name in names
        ]
        read = [
            summary.target,
            *(own.source.name for own in attributes),
            *([exposure.name] if exposure else []),
        ]
        for batch, weights in weighed_batches(shard, read, summary.weight_name, rows):
            kept, fields = self._outcomes(batch, weights)
            if fields:
                given = [without_null_type(batch[own.source.name]) for own in attributes]
                given = given if kept.all() else [own.filter(kept) for own in given]
                pairs = list(zip(attributes, given, strict=True))
                columns = [as_tested(a, own) if a.special_values or a.flag else own for a, own in pairs]
                with_codes = {a.name: own for a, own in pairs if a.name in summary.with_codes}
                yield replace(summary, names=list(names), columns=columns, with_codes=with_codes, **fields)  # type: ignore[arg-type]

    def parts(self, shard: Shard, names: Sequence[str], rows: int) -> Iterator[Part[Any]]:
        return (Part(own, team=shard.team) for own in self.examples(shard, names, rows))
