"""A set of rules: ordered, so that the first one met decides, or voting."""

from dataclasses import dataclass

import numpy as np

from c45_kernels.layout import Array
from c45_polars.model.condition import Condition, thresholds_of
from c45_polars.model.weights import ClassWeights, Shares

_LEAD = 1e-6  # how far a rule's label is put ahead of any class that outweighs it


def outputs_for_labels(counts: ClassWeights, smoothing: Array, labels: Array) -> Shares:
    """The rules' class shares, with each one's label raised to the top where it is not there."""
    rows, class_count = counts.shape
    of_others = counts.classes != labels[counts.rows]
    # A class that a rule lacks weighs its smoothing.
    by_smoothing = np.argsort(-np.append(smoothing, 0.0), kind="stable")
    rival = np.append(smoothing, 0.0)[np.where(labels == by_smoothing[0], by_smoothing[1], by_smoothing[0])]
    np.maximum.at(rival, counts.rows[of_others], (counts.weights + smoothing[counts.classes])[of_others])
    own = counts.of_class(labels)
    raised = np.maximum(own, rival * (1 + _LEAD) - smoothing[labels])
    raised[raised + smoothing[labels] == 0] = 1  # a rule that no case reaches
    if (raised == own).all():
        return Shares(counts, smoothing)
    cells = np.concatenate(
        [(counts.rows * class_count + counts.classes)[of_others], np.arange(rows) * class_count + labels]
    )
    order = np.argsort(cells)
    weights = np.concatenate([counts.weights[of_others], raised])[order]
    row, label = np.divmod(cells[order][weights > 0], class_count)
    return Shares(ClassWeights(row, label, weights[weights > 0], counts.shape), smoothing)


@dataclass(frozen=True, eq=False)
class RuleSet:
    """`confidence`, `seen` and `outputs` have one more row than there are rules: the default's."""

    conditions: list[tuple[Condition, ...]]
    ordered: bool
    confidence: Array  # a voting rule's vote
    seen: ClassWeights  # the training cases that each rule classifies (ordered) or covers (voting)
    outputs: Shares
    reweighted: bool = False  # the counts have a boosting trial's weights, as version 1 saved them

    @property
    def counts(self) -> ClassWeights:
        return self.seen

    @property
    def shares(self) -> Shares:
        return self.outputs

    @property
    def weight(self) -> Array:
        return self.counts.totals

    @property
    def size(self) -> int:
        return len(self.conditions)

    def tests(self) -> dict[int, Array]:
        """Each tested attribute's thresholds."""
        return thresholds_of(self.conditions)

    def importances(self, attributes: int) -> Array:
        """The cases of the rules that test each attribute."""
        total = np.zeros(attributes)
        for rule, weight in zip(self.conditions, self.weight, strict=False):
            total[list({condition.attribute for condition in rule})] += weight
        return total
