"""A table that the caller gives, to stop by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from c45_polars.data.examples import Examples
from c45_polars.data.schema import Attribute, require_columns
from c45_polars.data.sources import open_source
from c45_polars.data.stream import in_batches
from c45_polars.data.target import Cases, cases_of
from c45_polars.model.reader import as_learned, reading_for
from c45_polars.model.task import Regression, Task


@dataclass(frozen=True)
class Validation:
    table: Any
    reading: dict[str, Any] = field(default_factory=dict)  # options, if it is a file

    def read(
        self, examples: Examples, attributes: Sequence[Attribute], task: Task, rows: int | None
    ) -> Iterator[Cases]:
        """A series for each attribute and any exposure, the targets and weights, as a model reads them.

        They come up to `rows` at a time, if that is given.
        """
        target = examples.target
        source = open_source(self.table, reading_for(attributes, task, target, **self.reading))
        names = [attribute.source.name for attribute in attributes]
        if isinstance(task, Regression) and task.exposure is not None:
            names.append(task.exposure.name)
        require_columns([*names, target], source.names, "in validation,")
        weight = examples.weight_name if examples.weight_name in source.names else None
        batches = in_batches(source, [*names, target, weight or target], rows=rows)
        for columns, targets, weights in cases_of(batches, names, target, weight):
            targets, step = as_learned(targets, task, target), rows or len(targets)
            for part in (slice(start, start + step) for start in range(0, len(targets), step)):
                yield [own[part] for own in columns], targets[part], weights[part]
