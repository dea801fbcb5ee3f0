"""What every shard must know of the whole table."""

from dataclasses import dataclass, replace

import polars as pl

from c45_kernels.layout import Array
from c45_polars.data.class_examples import ClassExamples
from c45_polars.data.columns import Ranked
from c45_polars.data.lowering import Table
from c45_polars.data.schema import Attribute
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.scale.keys import Coding


@dataclass(frozen=True)
class Target:
    summary: ClassExamples
    rows: Array  # [shards, classes]
    factors: Array | None  # on each class's weights, while the tree grows

    @property
    def classes(self) -> pl.Series:
        return self.summary.classes

    @property
    def weight(self) -> float:
        return self.summary.weight


@dataclass(frozen=True)
class Plan:
    spec: TreeSpec
    target: Target
    codings: list[Coding]

    @property
    def attributes(self) -> list[Attribute]:
        return [coding.attribute for coding in self.codings]

    def spec_below(self, depth: int, tested_above: frozenset[int]) -> TreeSpec:
        """For a subtree at this depth, below tests on the attributes `tested_above`."""
        spec = self.spec
        if spec.max_depth is not None:
            spec = replace(spec, max_depth=spec.max_depth - depth)
        if spec.attribute_costs is not None:
            free = dict.fromkeys((self.attributes[column].name for column in tested_above), 0.0)
            spec = replace(spec, attribute_costs={**spec.attribute_costs, **free})
        return spec

    def table(
        self,
        attributes: list[Attribute],
        ranks: list[Ranked | None],
        codes: Array,
        labels: Array,
        weights: Array,
    ) -> Table:
        """Some cases, for the in-memory engine."""
        target = self.target
        return Table(
            attributes=attributes,
            ranks=ranks,
            codes=codes,
            labels=labels,
            classes=target.classes,
            declared_classes=target.summary.declared_classes,
            weights=weights,
            weight=target.weight,
        )
