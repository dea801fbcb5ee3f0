"""C4.5's ordered list of rules."""

import numpy as np

from c45_kernels.layout import NONE, TIE, Array
from c45_polars.learn.rules.bitsets import Bitsets
from c45_polars.learn.rules.budget import best_rules
from c45_polars.learn.rules.candidates import Candidates, find_candidates
from c45_polars.learn.rules.subset_search import select_rules
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.model.rules import RuleSet, outputs_for_labels
from c45_polars.model.weights import ClassWeights

_HOPELESS = 0.7  # a rule with a higher pessimistic error rate never fires


def _ordered(bitsets: Bitsets, candidates: Candidates, chosen: Array) -> list[int]:
    """Class by class, fewest false positives first; within a class, most confident first."""
    chosen = chosen[np.argsort(candidates.rates[chosen].round(9), kind="stable")]
    rules = {
        label: chosen[candidates.labels[chosen] == label] for label in np.unique(candidates.labels[chosen])
    }
    met = {
        label: np.flatnonzero(bitsets.first_two(candidates.covers, own)[0] != NONE)
        for label, own in rules.items()
    }
    wrong = {label: cases[bitsets.labels[cases] != label] for label, cases in met.items()}
    uncovered, order = bitsets.weights.copy(), []
    while rules:
        label = min(rules, key=lambda label: round(uncovered[wrong[label]].sum(), 9))
        order += rules.pop(label).tolist()
        uncovered[met[label]] = 0
    return order


def _without_harmful(bitsets: Bitsets, candidates: Candidates, order: list[int], default: int) -> list[int]:
    """While dropping some rule lowers the training errors, drop the first such rule."""
    while True:
        bitsets.workers.team.check()
        labels = np.append(candidates.labels[order], default)  # so that NONE finds the default
        first, second = bitsets.first_two(candidates.covers, order)
        right_now, right_without = labels[first] == bitsets.labels, labels[second] == bitsets.labels
        gained = np.bincount(first + 1, bitsets.weights * (right_without.astype(np.int8) - right_now))[1:]
        if not (gained > TIE).any():
            return order
        harmful = int((gained > TIE).argmax())
        order = order[:harmful] + order[harmful + 1 :]


def learn_ordered_rules(bitsets: Bitsets, draft: Draft, spec: TreeSpec, random_state: int | None) -> RuleSet:
    """Their thresholds are codes."""
    candidates = find_candidates(bitsets, draft, spec)
    order = _ordered(bitsets, candidates, select_rules(bitsets, candidates, random_state))
    default = bitsets.default_label(bitsets.first_two(candidates.covers, order)[0] == NONE)
    order = [rule for rule in order if candidates.rates[rule] <= _HOPELESS]
    order = _without_harmful(bitsets, candidates, order, default)
    if spec.max_rules is not None and len(order) > spec.max_rules:
        allowed = np.flatnonzero(candidates.rates <= _HOPELESS)
        order = best_rules(bitsets, candidates, allowed, np.array(order), spec.max_rules).tolist()
        default = bitsets.default_label(bitsets.first_two(candidates.covers, order)[0] == NONE)

    counts = np.zeros((len(order) + 1, len(bitsets.totals)))
    np.add.at(counts, (bitsets.first_two(candidates.covers, order)[0], bitsets.labels), bitsets.weights)
    counted, labels = ClassWeights.from_dense(counts), np.append(candidates.labels[order], default)
    return RuleSet(
        conditions=[candidates.conditions[rule] for rule in order],
        ordered=True,
        confidence=np.append(1 - candidates.rates[order], (counts[-1, default] + 1) / (counts[-1].sum() + 2)),
        seen=counted,
        outputs=outputs_for_labels(counted, np.zeros(len(bitsets.totals)), labels),
    )
