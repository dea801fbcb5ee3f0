"""Judging a forest by the cases that its trees left out, which also choose its shrinkage.

Under hierarchical shrinkage (Agarwal and others, 2022), a test on few cases moves the answer only a little.
"""

from dataclasses import dataclass, replace

import numpy as np

from c45_kernels.layout import Array
from c45_kernels.model.tree_routing import VISIT
from c45_kernels.tree.voting import CodedTree, Judges, add_agreements, add_answers, send_down
from c45_polars.data.sampling import sampled_rows
from c45_polars.learn.ensemble.bootstrap import LeftOut
from c45_polars.learn.prepared import PreparedTable
from c45_polars.learn.tree.draft import Draft
from c45_polars.model.tree import Tree
from c45_polars.model.weights import ClassWeights, Shares, first_highest
from c45_polars.team import Team

_BLOCK_ROWS = 2**16  # that one job takes
_TIE_DECIMALS = 12
_LEAST_CHANCE = float(np.finfo(np.float64).eps)  # as in `evaluate`


_STRENGTHS = (0.0, 4.0, 15.0, 50.0, 200.0)  # in cases
_MOST_CLASSES = 32  # shrinking gives every node a share of every class, so it takes memory for each


def strengths_to_try(classes: int) -> Array:
    return np.array(_STRENGTHS if classes <= _MOST_CLASSES else _STRENGTHS[:1])


def shrunk_shares(parent: Array, counts: Array, strengths: Array) -> Array:
    """[nodes, strengths, classes]: the answers of a tree whose nodes are in breadth-first order.

    From a parent of n cases to its child, the answer moves by n / (n + strength) of the change in shares.
    """
    parent, weight = parent.astype(np.intp), np.einsum("nc->n", counts)
    shares, above = counts / weight[:, None], weight.take(parent)[:, None]
    answers = np.einsum("ns,nc->nsc", above / (above + strengths), shares - shares.take(parent, axis=0))
    answers[0], start = shares[0], 1
    while start < len(parent):
        end = int(parent.searchsorted(start))
        answers[start:end] += answers.take(parent[start:end], axis=0)
        start = end
    return np.asarray(answers)


def shrunk(tree: Tree, strength: float) -> Tree:
    if not strength:
        return tree
    answers = shrunk_shares(tree.parent, replace(tree.counts).dense(), np.array([strength]))[:, 0]
    return replace(tree, outputs=Shares(ClassWeights.from_dense(answers.clip(0)), tree.shares.smoothing))


@dataclass(frozen=True)
class Verdict:
    strength: float  # of shrinkage
    accuracy: float | None  # None if no case was left out
    importances: Array | None  # of each attribute; None if too few were left out to judge any test
    judges: Array  # as `Sample.judges`
    auc: float | None = None
    log_loss: float | None = None


def _auc(scores: Array, is_positive: Array, weights: Array) -> float | None:
    places = np.unique(scores.round(_TIE_DECIMALS), return_inverse=True)[1]
    positives, negatives = (np.bincount(places, weights * own) for own in (is_positive, ~is_positive))
    pairs = positives.sum() * negatives.sum()
    return (
        min(1.0, float((positives * (negatives.cumsum() - negatives / 2)).sum() / pairs)) if pairs else None
    )


class Voter:
    """A tree, with its answers under each strength of shrinkage, and the cases that it left out."""

    def __init__(self, table: PreparedTable, draft: Draft, left_out: LeftOut, strengths: Array) -> None:
        parent, rows = draft.nodes["parent"], left_out.rows
        first_children = 1 + np.cumsum(np.bincount(parent[1:] + 1, minlength=len(parent) + 1))
        self._tree, self._codes = CodedTree(draft.nodes, first_children, draft.groupings), table.codes
        self._answers = shrunk_shares(parent, draft.counts, strengths).reshape(len(parent), -1)
        self._judges = Judges(rows, left_out.shares, np.empty(len(rows), np.uint32))

        counts, weights = np.zeros(draft.counts.shape), table.weights[rows] * left_out.shares
        send_down(self._tree, self._codes, table.labels[rows], weights, self._judges, self._visits(), counts)
        self.agreements = np.zeros((len(self._codes), len(strengths)))
        add_agreements(draft.nodes, self._answers, counts, self.agreements)

    def _visits(self) -> Array:
        return np.empty((2, len(self._answers)), VISIT)

    def vote(self, block: range, votes: Array, unjudged: Array) -> None:
        own = slice(*self._judges.rows.searchsorted(np.array([block.start, block.stop], np.uint32)))
        judges = Judges(*(part[own] for part in self._judges))
        add_answers(self._tree, self._answers, self._codes, judges, self._visits(), votes, unjudged)


class OutOfBag:
    """What each case is taken for by the trees that left it out, under each strength of shrinkage."""

    def __init__(self, table: PreparedTable, team: Team) -> None:
        self._table, self._team = table, team
        self._strengths, rows = strengths_to_try(table.class_count), len(table.labels)
        self._votes = np.zeros((rows, len(self._strengths) * table.class_count))
        self._unjudged = np.ones(rows)  # the share of each row's cases that no tree has left out
        self._agreements = np.zeros((len(table.codes), len(self._strengths)))
        self._sampled, self._judges = sampled_rows(rows).astype(np.uint32), list[Array]()
        size = min(_BLOCK_ROWS, -(-rows // team.size))
        self._blocks = [range(start, start + size) for start in range(0, rows, size)]

    def add(self, drafts: list[Draft], left_out: list[LeftOut]) -> None:
        """The trees vote in order, so that threads change no sum."""
        voters = self._team.map(
            lambda i: Voter(self._table, drafts[i], left_out[i], self._strengths), range(len(drafts))
        )
        self._judges += [np.isin(self._sampled, own.rows, kind="table") for own in left_out]
        for voter in voters:
            self._agreements += voter.agreements

        def vote(block: range) -> None:
            for voter in voters:
                self._team.check()
                voter.vote(block, self._votes, self._unjudged)

        self._team.map(vote, self._blocks)

    def _importances(self, strength: int) -> Array | None:
        agreements = self._agreements[:, strength]
        if not agreements.any():
            return None
        useful = agreements.clip(0)
        return np.asarray(useful / (useful.sum() or 1))

    def verdict(self, interest: int) -> Verdict:
        """Under the strength with the least squared error."""
        votes = self._votes.reshape(len(self._votes), len(self._strengths), -1)
        trees, labels = np.einsum("rc->r", votes[:, 0]), self._table.labels
        weights = self._table.weights * (1 - self._unjudged)
        if not weights.any():
            return Verdict(0.0, None, None, np.array(self._judges))
        weights, scale = weights / weights.sum(), 1 / np.where(weights > 0, trees, 1)
        squares = np.einsum("rsc,rsc,r->s", votes, votes, weights * scale**2)
        hits = np.einsum("rs,r->s", votes[np.arange(len(labels)), :, labels], weights * scale)
        best = first_highest((2 * hits - squares)[None])[0]  # 1 less the squared error
        wrong = first_highest(votes[:, best]) != labels
        accuracy = max(0.0, 1 - float(weights[wrong].sum()))
        judged = np.flatnonzero(weights)
        chances, labels, weights = votes[judged, best] * scale[judged, None], labels[judged], weights[judged]
        given = chances[np.arange(len(labels)), labels].clip(_LEAST_CHANCE, 1)
        return Verdict(
            strength=float(self._strengths[best]),
            accuracy=accuracy,
            importances=self._importances(best),
            judges=np.array(self._judges),
            auc=_auc(chances[:, interest], labels == interest, weights),
            log_loss=float(-(weights * np.log(given)).sum()),
        )
