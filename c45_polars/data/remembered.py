"""Reading a table for a fitted model, in the way that its training table was read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from c45_polars.data.formats.options import USUAL_MARKERS, Reading
from c45_polars.data.schema import Attribute, is_text
from c45_polars.data.sources import Source


def _markers(attributes: Sequence[Attribute]) -> list[str]:
    return list(dict.fromkeys(marker for attribute in attributes for marker in attribute.markers))


def reading_for(attributes: Sequence[Attribute], target: str, classes: pl.Series, **options: Any) -> Reading:
    """`options` are the caller's, whose `null_values` add to the model's."""
    learned = {a.name: a.categories for a in attributes if a.categories is not None} | {target: classes}
    return Reading(
        types={attribute.name: attribute.dtype for attribute in attributes} | {target: classes.dtype},
        spellings={attribute.name: attribute.spelling for attribute in attributes if attribute.spelling},
        remembered=[*USUAL_MARKERS, *_markers(attributes)],
        learned={name: values.cast(pl.String) for name, values in learned.items() if is_text(values.dtype)},
        **options,
    )


def with_unknown_labels(source: Source, y: Any, attributes: Sequence[Attribute]) -> Source:
    """The markers that training was given hold for the column of labels too."""
    if not isinstance(y, str) or not (markers := _markers(attributes)):
        return source
    return replace(source, markers={**source.markers, y: [*source.markers.get(y, ()), *markers]})
