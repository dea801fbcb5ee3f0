"""Candidate rules: a tree's paths, simplified, with the cases that each covers."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from c45_kernels.layout import GROUPS, LEAF, TIE, Array
from c45_kernels.rules.covers import Covers, count_path, write_covers
from c45_kernels.rules.simplification import RULE, simplify
from c45_polars.learn.rules.bitsets import ANY_CASE, CHUNK, Bitsets, PathBatch, of_class
from c45_polars.learn.tree.draft import Draft
from c45_polars.learn.tree.setup import settings_for
from c45_polars.learn.tree.specification import TreeSpec
from c45_polars.model.condition import Condition
from c45_polars.model.weights import ClassWeights, first_highest

COVER_BYTES = 2**29  # past this, the least confident candidates are left out
_BYTES_PER_WORD = 12  # of a cover: the word, and its place
_CLEAR_BITS = 2.0  # that a condition must save in stating the classes; chance gives as much one time in ten

Paths = list[list[int]]  # each is the numbers of its conditions


@dataclass(frozen=True)
class Candidates:
    conditions: list[tuple[Condition, ...]]  # their thresholds are codes
    labels: Array
    cases: Array
    errors: Array
    rates: Array  # pessimistic
    bits: Array  # the cost of stating each
    covers: Covers


def _paths(draft: Draft) -> tuple[list[Condition], Paths, Array]:
    """The tree's distinct conditions, and the path and label of each leaf of weight 1 or more."""
    tree, path, paths, leaves = draft.coded(), [0], [], []
    numbers = {ANY_CASE: 0}
    for node, depth in tree.depth_first():
        if node and tree.weight[node] >= 1 - TIE:
            path[depth - 1 :] = [numbers.setdefault(tree.condition(node), len(numbers))]
            if tree.kind[node] == LEAF:
                paths.append(path.copy())
                leaves.append(node)
    return list(numbers), paths, first_highest(draft.counts[leaves])


def _simplify_for_errors(
    bitsets: Bitsets, spec: TreeSpec, conditions: list[Condition], paths: Paths, labels: Array
) -> Array:
    """Shorten `paths` in place, as C4.5 does. Returns a RULE for each."""
    workers, settings = bitsets.workers, settings_for(spec, bitsets.table)
    rules = np.zeros(len(paths), RULE)
    rules["length"] = list(map(len, paths))
    rules["base_rate"] = 1 - (bitsets.totals[labels] + 1) / (bitsets.totals.sum() + 2)
    # A path is followed by the condition of being of its class, so that a batch has that bitset too.
    with_class = [
        [*path, len(conditions) + label] for path, label in zip(paths, labels.tolist(), strict=True)
    ]
    conditions = conditions + [of_class(label) for label in range(len(bitsets.totals))]

    def work(batch: PathBatch, own: Array, start: int) -> None:
        part, added = slice(start, start + CHUNK), np.empty((batch.paths.shape[1], 2))
        weights = bitsets.kernel_weights
        simplify(batch.bitsets, batch.summaries, weights, settings, batch.paths[part], own[part], added)
        workers.progress.advance(len(own[part]))

    for batch in bitsets.batches(conditions, with_class):
        own = rules[batch.places.start : batch.places.stop]
        own["label"] = batch.paths[np.arange(len(own)), own["length"]]
        workers.team.map(partial(work, batch, own), range(0, len(own), CHUNK))
        for index, path, length in zip(
            batch.places, batch.conditions[batch.paths], own["length"], strict=True
        ):
            paths[index] = path[:length].tolist()
    return rules


def _shortened(bitsets: Bitsets, batch: PathBatch, path: Array) -> tuple[Array, Array]:
    """Without the conditions that make no clear difference to the classes' shares; and its class weights."""
    while True:
        counts = np.zeros((len(path) + 1, len(bitsets.totals)))
        count_path(batch.bitsets, path, bitsets.labels, bitsets.weights, counts)
        kept_out, covered = counts[:-1], counts[-1]
        apart = ClassWeights.from_dense(counts).information()
        bits_saved = ClassWeights.from_dense(kept_out + covered).information() - apart[:-1] - apart[-1]
        if len(path) == 1 or bits_saved.min() > _CLEAR_BITS:
            return path, covered
        path = np.delete(path, bits_saved.round(9).argmin())


def _simplify_for_probabilities(
    bitsets: Bitsets, conditions: list[Condition], paths: Paths, labels: Array
) -> Array:
    """Shorten `paths` and correct `labels`, in place. Returns a RULE for each; none is too weak to keep."""
    rules = np.zeros(len(paths), RULE)

    def work(batch: PathBatch, index: int) -> None:
        path, covered = _shortened(
            bitsets, batch, batch.paths[index - batch.places.start, : len(paths[index])]
        )
        paths[index], labels[index] = batch.conditions[path].tolist(), first_highest(covered[None])[0]
        rule = rules[index]
        rule.length, rule.cases, rule.errors = len(path), covered.sum(), covered.sum() - covered.max()
        rule.rate, rule.base_rate = (rule.errors + 1) / (rule.cases + 2), np.inf
        rule.words = np.count_nonzero(np.bitwise_and.reduce(batch.bitsets[path]))
        bitsets.workers.progress.advance(1)

    for batch in bitsets.batches(conditions, paths):
        bitsets.workers.team.map(partial(work, batch), batch.places)
    return rules


def _entropy(shares: Array) -> float:
    return float(-(shares[shares > 0] * np.log2(shares[shares > 0])).sum())


def _rule_bits(bitsets: Bitsets, draft: Draft, spec: TreeSpec, rules: list[tuple[Condition, ...]]) -> Array:
    """The bits that it takes to state each rule."""
    table, total = bitsets.table, bitsets.totals.sum()

    def value_bits(column: int) -> float:
        weights = np.bincount(table.codes[column, bitsets.rows], bitsets.weights)
        if not table.attributes[column].is_cut:
            return _entropy(weights[1:] / total)
        distinct = np.count_nonzero(weights)
        return 1 + math.log2(distinct) / 2 if distinct > 1 else 0.0

    by_value = np.array(bitsets.workers.team.map(value_bits, range(len(table.attributes))))
    naming = _entropy(by_value / (by_value.sum() or 1))
    if spec.categorical_split == "subset":
        grouped = draft.nodes["attribute"][draft.nodes["kind"] == GROUPS]
        by_value[grouped] = table.value_counts[grouped]
    of_condition = (naming + by_value).tolist()

    def bits(rule: tuple[Condition, ...]) -> float:
        orders = math.lgamma(len(rule) + 1) / math.log(2)  # the order of its conditions need not be stated
        return float(sum(of_condition[own.attribute] for own in rule) + math.log2(len(rule)) - orders)

    return np.array(list(map(bits, rules)))


def _worth_keeping(rules: Array, paths: Paths, labels: Array) -> Array:
    """One of each useful rule, as far as their covers fit in COVER_BYTES."""
    useful = (rules["length"] > 0) & (rules["cases"] > 0) & (rules["rate"] < rules["base_rate"] - TIE)
    distinct: dict[tuple[int, frozenset[int]], int] = {}
    for index in np.flatnonzero(useful).tolist():
        distinct.setdefault((labels[index], frozenset(paths[index])), index)
    kept = np.array(list(distinct.values()), np.int64)
    kept = kept[np.argsort(rules["rate"][kept].round(9), kind="stable")]
    return np.sort(kept[_BYTES_PER_WORD * np.cumsum(rules["words"][kept]) <= COVER_BYTES])


def find_candidates(bitsets: Bitsets, draft: Draft, spec: TreeSpec) -> Candidates:
    conditions, paths, labels = _paths(draft)
    bitsets.workers.progress.start("Simplifying rules", len(paths))
    if spec.for_probabilities:
        rules = _simplify_for_probabilities(bitsets, conditions, paths, labels)
    else:
        rules = _simplify_for_errors(bitsets, spec, conditions, paths, labels)
    kept = _worth_keeping(rules, paths, labels)
    rules, paths = rules[kept], [paths[index] for index in kept]

    ends, size = np.cumsum(rules["words"]), int(rules["words"].sum())
    covers = Covers(ends - rules["words"], ends, np.empty(size, np.uint32), np.empty(size, np.uint64))
    for batch in bitsets.batches(conditions, paths):
        places = np.array(batch.places)
        write_covers(batch.bitsets, batch.summaries, batch.paths, rules["length"][places], places, covers)
    stated = [tuple(conditions[number] for number in path) for path in paths]
    return Candidates(
        conditions=stated,
        labels=labels[kept],
        cases=rules["cases"],
        errors=rules["errors"],
        rates=rules["rate"],
        bits=_rule_bits(bitsets, draft, spec, stated),
        covers=covers,
    )
