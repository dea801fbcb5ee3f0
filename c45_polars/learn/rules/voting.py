"""Unordered rules that vote."""

import numpy as np

from c45_kernels.layout import NONE, Array
from c45_kernels.rules.votes import Poll, count_covered, toggle_votes
from c45_polars.learn.rules.bitsets import Bitsets
from c45_polars.learn.rules.budget import ERRORS_PER_BIT, best_rules, errors, log_loss
from c45_polars.learn.rules.candidates import Candidates, find_candidates
from c45_polars.learn.rules.subset_search import climb
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.model.rules import RuleSet, outputs_for_labels
from c45_polars.model.weights import ClassWeights

_RULES_IN_A_JOB = 256
_TRACE = 1e-6  # the default's vote, which any rule outweighs


def _default(bitsets: Bitsets, candidates: Candidates, chosen: Array) -> tuple[int, Array]:
    uncovered = bitsets.first_two(candidates.covers, chosen)[0] == NONE
    counts = np.bincount(bitsets.labels[uncovered], bitsets.weights[uncovered], len(bitsets.totals))
    return bitsets.default_label(uncovered), counts


def _choose(bitsets: Bitsets, candidates: Candidates, ballots: Array) -> Array:
    """Start from all the candidates, then drop and add rules while the vote improves."""
    start = np.arange(len(ballots))
    default, _ = _default(bitsets, candidates, start)
    votes = np.zeros((len(bitsets.rows), len(bitsets.totals)))
    votes[:, default] = _TRACE
    chosen, prices = np.zeros(len(ballots), np.bool_), ERRORS_PER_BIT * candidates.bits
    poll = Poll(chosen, ballots, prices, votes, bitsets.labels != default, bitsets.labels, bitsets.weights)

    def toggle(rules: Array, least_saving: float) -> Array:
        def part(own: Array) -> Array:
            savings = np.empty(len(own))
            toggle_votes(candidates.covers, poll, own, least_saving, savings)
            return savings

        if least_saving < np.inf:
            return part(rules)
        # Nothing changes, so threads can share the rules.
        parts = np.array_split(rules, len(rules) // _RULES_IN_A_JOB + 1)
        return np.concatenate(bitsets.workers.team.map(part, parts))

    climb(toggle, len(ballots), start)
    return np.flatnonzero(chosen)


def learn_voting_rules(bitsets: Bitsets, draft: Draft, spec: TreeSpec, smoothing: Array) -> RuleSet:
    """Their thresholds are codes."""
    candidates = find_candidates(bitsets, draft, spec)
    counts = np.zeros((len(candidates.labels), len(bitsets.totals)))
    count_covered(candidates.covers, bitsets.labels, bitsets.weights, counts)
    confidence = (candidates.cases - candidates.errors + 1) / (candidates.cases + 2)
    shares = outputs_for_labels(ClassWeights.from_dense(counts), smoothing, candidates.labels).dense()
    if spec.for_probabilities:  # a rule that changes no label may still change the ranking
        chosen = np.arange(len(confidence))
    else:
        chosen = _choose(bitsets, candidates, shares * confidence[:, None])
    if spec.max_rules is not None and len(chosen) > spec.max_rules:
        every, loss = np.arange(len(confidence)), log_loss if spec.for_probabilities else errors
        ballots = shares * confidence[:, None]
        chosen = best_rules(bitsets, candidates, every, chosen, spec.max_rules, ballots, loss)
    chosen = chosen[np.lexsort([-confidence[chosen].round(9), candidates.labels[chosen]])]
    default, uncovered = _default(bitsets, candidates, chosen)
    counted = ClassWeights.from_dense(np.vstack([counts[chosen], uncovered]))
    return RuleSet(
        conditions=[candidates.conditions[rule] for rule in chosen],
        ordered=False,
        confidence=np.append(confidence[chosen], (uncovered[default] + 1) / (uncovered.sum() + 2)),
        seen=counted,
        outputs=outputs_for_labels(counted, smoothing, np.append(candidates.labels[chosen], default)),
    )
