"""Each pruning method's measure as a sum over a tree's leaves and tests, so that trees can be compared."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from c45_kernels.layout import Array
from c45_kernels.tree.buffers import Cases
from c45_kernels.tree.error_estimates import deviations, extra_errors
from c45_polars.learn.applying import Visits
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.post_pruning import bits_of_classes, bits_of_tests
from c45_polars.learn.tree.setup import Setup
from c45_polars.model.weights import first_highest

# A tight budget guards against noise itself. There a test pays only part of its bits, and a leaf nothing for
# stating its probabilities. The full charges return as the budget loosens.
_TIGHT_PRICE = 0.65
_TIGHT_AND_LOOSE = (16, 64)  # leaves
_CONTINUITY = 0.5  # errors that pessimistic pruning adds for each leaf
_LEAST_SHARE = 1e-12  # keeps a logarithm finite


def shares_of(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def bits_under(counts: Array, shares: Array) -> Array:
    """For each row, the bits that state its cases' classes if they are given these probabilities."""
    return np.asarray(-xlogy(counts, np.maximum(shares, _LEAST_SHARE)).sum(axis=-1) / math.log(2))


@dataclass(frozen=True)
class Measure:
    """Lower is better. It is in bits under "probability", and otherwise in errors."""

    setup: Setup
    held: Cases | None = None  # the cases that reduced-error pruning judges by

    @cached_property
    def _looseness(self) -> float:
        return float(np.interp(self.setup.spec.max_leaves or math.inf, _TIGHT_AND_LOOSE, (0, 1)))

    @property
    def price(self) -> float:
        """The part of its bits that a test pays."""
        return _TIGHT_PRICE + (1 - _TIGHT_PRICE) * self._looseness

    def of_leaves(self, counts: Array, shares: Array) -> Array:
        """Of leaves with these training cases, which must answer with `shares`."""
        spec = self.setup.spec
        if spec.for_probabilities:
            stating = bits_of_classes(counts) - bits_under(counts, shares_of(counts))
            return np.asarray(bits_under(counts, shares) + self._looseness * stating)
        weight = counts.sum(axis=1)
        errors = weight - counts[np.arange(len(counts)), first_highest(shares)]
        if spec.pruning == "error":
            z, pairs = deviations(spec.confidence), zip(weight.tolist(), errors.tolist(), strict=True)
            return np.asarray(errors + [extra_errors(n, e, spec.confidence, z) for n, e in pairs])
        return np.asarray(errors if spec.pruning is None else errors + _CONTINUITY)

    def of_nodes(self, draft: Draft, shares: Array) -> tuple[Array, Array]:
        """What each node costs as a leaf, and what its test costs."""
        table = self.setup.table
        if self.held is not None:
            visits = Visits(table, draft.coded(), self.held.rows, self.setup.workers.team)
            stopped = visits.class_weights(self.held.weights)
            passed, labelled = draft.summed_up(stopped), (np.arange(len(stopped)), first_highest(shares))
            return passed.sum(axis=1) - passed[labelled], stopped.sum(axis=1) - stopped[labelled]
        of_test = np.zeros(len(shares))
        if self.setup.spec.for_probabilities:
            of_test = self.price * bits_of_tests(draft, table.value_counts)
        return self.of_leaves(draft.counts, shares), of_test
