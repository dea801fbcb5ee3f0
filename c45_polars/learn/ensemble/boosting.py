"""Boosting: each trial learns with more weight on the cases that the last one got wrong."""

from dataclasses import replace

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.tree.buffers import Cases
from c45_polars.learn.applying import Visits
from c45_polars.learn.ensemble.calibration import calibrated, recounted
from c45_polars.learn.holdout import member_seed
from c45_polars.learn.members import MemberKind, learn_member
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.learn.workers import Workers
from c45_polars.model.model import TreeOrRules
from c45_polars.model.weights import first_highest

_SHIFT = 0.35  # of the right cases' lead in weight, which moves to the wrong ones
_LEAST_LEAD = 0.1  # of their weight; with many classes they may have no lead
_HOPELESS = 0.98  # of the error of a random guess
# Later trees:
_GROWTH = 1.25  # have at most this many times the first one's leaves,
_LEAST_LEAF = 0.15  # have a min_cases of at least this share of its mean leaf, which saves growing twigs,
_LOOSER = 2.4  # are pruned with this many times the confidence,
_LOOSEST = 0.9  # but no more than this, and with no subtree raising,
_SKIPPED = 0.6  # and pass over this share of the attributes at each node.


def _later_trees(first: TreeSpec, leaves: int, weight: float) -> TreeSpec:
    return replace(
        first,
        min_cases=max(first.min_cases, _LEAST_LEAF * weight / leaves),
        skipped_share=_SKIPPED,
        confidence=max(first.confidence, min(_LOOSEST, _LOOSER * first.confidence)),
        subtree_raising=False,
        global_pruning=False,
        cut_to_leaves=_GROWTH * leaves + 1,
    )


def _shifted(weights: Array, original: Array, wrong: Array, error: float) -> Array:
    """The wrong cases gain in proportion to their original weights, and the right ones pay for it."""
    moved = _SHIFT * max(1 - 2 * error, _LEAST_LEAD * (1 - error))
    gained = original * (moved * original.sum() / original[wrong].sum())
    return np.where(wrong, weights + gained, weights * (1 - moved / (1 - error)))


def _why_useless(leaves: int, error: float, classes: int) -> str | None:
    if leaves == 1:
        return "found no test worth making"
    if error >= _HOPELESS * (1 - 1 / classes):
        return f"was wrong on {error:.0%} of the weight, hardly better than chance"
    return None


def boost(
    table: PreparedTable,
    spec: TreeSpec,
    kind: MemberKind,
    trials: int,
    cases: Cases,
    seed: int,
    random_state: int | None,
    workers: Workers,
) -> tuple[list[TreeOrRules], str | None]:
    """The members, and why there are fewer than asked for, if so.

    The first trial learns from `cases`. The probabilities are true for the table's own weights.
    """
    labels, weights, total = table.labels[cases.rows], cases.weights, cases.weights.sum()
    members: list[TreeOrRules] = []
    coded: list[TreeOrRules] = []
    own_class = np.zeros(len(labels))  # the members' summed probabilities for each case's class
    given, stopped = table.all_cases(), None
    for trial in range(1, trials + 1):
        workers.progress.prefix = f"Trial {trial} of {trials}: "
        learned = learn_member(
            table, spec, kind, Cases(cases.rows, weights), member_seed(seed, trial), random_state, workers
        )
        visits = Visits(table, learned.coded, cases.rows, workers.team)
        wrong = first_highest(visits.probabilities(learned.coded.outputs)) != labels
        error = weights[wrong].sum() / total
        useless = _why_useless(learned.draft.leaves, error, table.class_count)
        if trial == 1 or not useless:
            members.append(learned.member())
            coded.append(recounted(learned.coded, visits, given))
            own_class += visits.probabilities(coded[-1].outputs)[np.arange(len(labels)), labels]
        if useless or error == 0:
            stopped = f"trial {trial} {useless or 'made no errors'}"
            break
        weights = _shifted(weights, cases.weights, wrong, error)
        if trial == 1:
            spec = _later_trees(spec, learned.draft.leaves, total)

    outputs = [coded[0].shares]
    if len(coded) > 1:
        outputs = calibrated(table, coded, given, own_class / len(coded), workers.team)
    members = [
        replace(member, seen=counted.counts, outputs=own)
        for member, counted, own in zip(members, coded, outputs, strict=True)
    ]
    return members, stopped if len(members) < trials else None
