"""Leaves and rules as frames: all of them, or those behind each prediction."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from c45_kernels.layout import LEAF, Array
from c45_polars.explain.number_card import step_name, steps_of
from c45_polars.explain.rates import rates_of
from c45_polars.model.model import Member, Model
from c45_polars.model.predictor import Batch
from c45_polars.model.regions import Region, Wording, branch_regions, empty_region, rule_region
from c45_polars.model.rules import RuleSet
from c45_polars.model.scorecard import Scorecard
from c45_polars.model.task import Regression
from c45_polars.model.tree import Tree
from c45_polars.model.weights import TargetSums

_LISTED_LEAVES = 5000  # of an ensemble, in a summary, a report or a graph


def listed_part(model: Model) -> Model:
    """The members whose groups a summary or a report looks through: of a large ensemble, the first trees."""
    if model.training.ensemble is None:
        return model
    if model.adds_amounts:  # later rounds only mend what the first got wrong, so their leaves are no groups
        return replace(model, members=model.members[: len(model.combination.base)])
    fitting = np.cumsum([member.size for member in model.members]) <= _LISTED_LEAVES
    return replace(model, members=model.members[: max(1, int(fitting.sum()))])


def listed_text(model: Model) -> str | None:
    """Such as "the first 3 of the 100 trees", if `listed_part` leaves any out."""
    listed, count = len(listed_part(model).members), len(model.members)
    if listed == count:
        return None
    return (
        f"the first {listed:,} of the {count:,} trees" if listed > 1 else f"the first of the {count:,} trees"
    )


def _summed_up(tree: Tree, values: Array) -> Array:
    """For each node, the sum of `values` over it and all below it."""
    sums, end = values.astype(np.int64), len(values)
    while end > 1:  # a level at a time, from the deepest
        start = tree.parent[end - 1] + 1
        np.add.at(sums, tree.parent[start:end], sums[start:end].copy())
        end = start
    return sums


def _answers(model: Model, member: Member, reached: Array | None) -> Iterator[tuple[int, int | None, str]]:
    """(node or rule, its number, its conditions) for all that can answer. An empty branch has no number."""
    words = Wording(model)
    if isinstance(member, RuleSet):
        yield from ((row, row + 1, words(rule_region(rule))) for row, rule in enumerate(member.conditions))
        yield member.size, member.size + 1, "no other rule applies"
        return
    if isinstance(member, Scorecard):
        for row, rule in enumerate(member.conditions):
            yield row, row + 1, " and ".join(words.of_card_rule(rule))
        yield member.size, member.size + 1, "base"
        return
    waiting, number = [(0, Region())], 0
    if reached is not None:
        leaves = _summed_up(member, member.kind == LEAF)
        visitors = _summed_up(member, np.bincount(reached, minlength=len(leaves)))
    while waiting:
        node, region = waiting.pop()
        if reached is not None and node and not visitors[node]:
            number += int(leaves[node])
            continue
        if member.kind[node] == LEAF:
            yield node, (number := number + 1), words(region)
            continue
        if (empty := empty_region(model, member, node, region)) is not None:
            yield node, None, words(empty)
        waiting += reversed(list(branch_regions(member, node, region)))


def _given(model: Model, member: Member, rows: Array) -> dict[str, pl.Series]:
    """What these nodes or rules answer or add."""
    given = {}
    if not isinstance(model.task, Regression):
        given["label"] = model.classes.values.gather(model.labels_of(member)[rows])
    if isinstance(member, Tree) and model.adds_amounts:
        if model.leaves_answer:
            return {"prediction": pl.Series(model.numbers_at(member)[rows])}
        return given | {"value": pl.Series(member.amounts.values[rows])}
    if isinstance(member, Scorecard):
        if isinstance(model.task, Regression):
            return {step_name(model): pl.Series(steps_of(model, member)).gather(rows)}
        pairs = zip(model.classes.point_names, model.classes.scored, strict=True)
        return given | {name: pl.Series(member.points[rows, label]) for name, label in pairs}
    return given


def described(model: Model, trial: int, reached: Array | None = None) -> tuple[Array, pl.DataFrame]:
    """The nodes or rules that can answer, and a row about each. A tree may keep to the nodes `reached`."""
    member = model.members[trial]
    rows, numbers, texts = zip(*_answers(model, member, reached), strict=True)
    own = np.array(rows)
    frame = {
        "trial": pl.Series(np.full(len(own), trial + 1)),
        "rule": pl.Series(numbers, dtype=pl.Int64),
        "conditions": pl.Series(texts),
    }
    return own, pl.DataFrame(frame | _given(model, member, own))


def _sums_on(batch: Batch, trial: int, actual: Array | None) -> TargetSums:
    """As a member holds them of its training cases."""
    model, has_exposure = batch.model, batch.exposure is not None
    deviations = np.full(batch.rows, np.nan) if actual is None else actual - model.number.mean
    parts = [np.ones(batch.rows), deviations, batch.exposures() if has_exposure else deviations**2]
    cases, excess, last = sums = np.zeros((3, len(model.members[trial].weight)))
    for found in batch.visits(trial):
        for own, values in zip(sums, parts, strict=True):
            own += np.bincount(found["node"], values[found["row"]], len(own))
    total = excess + model.number.mean * cases
    if model.exposure is not None:
        return TargetSums(cases, total, exposure=last if has_exposure else np.full(len(cases), np.nan))
    with np.errstate(invalid="ignore"):
        return TargetSums(cases, total, spread=np.sqrt((last / cases - (excess / cases) ** 2).clip(0)))


def _number_rules(model: Model, batch: Batch | None, actual: Array | None) -> pl.DataFrame:
    frames = []
    for trial, member in enumerate(model.members):
        assert not isinstance(member, RuleSet)
        own, frame = described(model, trial)
        sums = member.sums if batch is None else _sums_on(batch, trial, actual)
        with np.errstate(invalid="ignore"):
            figures = {"cases": sums.weight, "mean": sums.actual / sums.exposed}
        if model.exposure is None:
            figures["spread"] = sums.spreads
        else:
            figures["exposure"] = (
                np.full(len(sums.weight), np.nan) if sums.exposure is None else sums.exposure
            )
        frames.append(
            frame.with_columns(
                pl.Series(name, values[own], nan_to_null=True) for name, values in figures.items()
            )
        )
    return pl.concat(frames).drop_nulls("rule")


def rules_table(
    model: Model, batch: Batch | None = None, actual: Array | None = None, interest: int | None = None
) -> pl.DataFrame:
    """On the training data, or on `batch`, whose numbers or classes are `actual` (-1 for a new label).

    With a class of `interest`, it also has that class's `rate`, and the `share` of all cases.
    """
    if isinstance(model.task, Regression):
        return _number_rules(model, batch, actual)
    frames, model = [], model.unweighted()
    for trial, member in enumerate(model.members):
        own, frame = described(model, trial)
        labels, confidence = model.verdicts(member)
        cases, prior = member.weight, model.classes.prior
        errors = cases - model.cases_of(member, labels)
        of_interest = np.full(len(labels), np.nan if actual is None else 0.0)
        if batch is not None:
            cases, errors = np.zeros(len(labels)), np.full(len(labels), np.nan if actual is None else 0.0)
            for found in batch.visits(trial):
                weight = np.ones(len(found)) if isinstance(member, RuleSet) else found["weight"]
                np.add.at(cases, found["node"], weight)
                if actual is not None:
                    np.add.at(errors, found["node"], weight * (actual[found["row"]] != labels[found["node"]]))
                if actual is not None and interest is not None:
                    np.add.at(of_interest, found["node"], weight * (actual[found["row"]] == interest))
            if actual is not None:
                prior = np.bincount(actual + 1, minlength=len(prior) + 1)[1:] / len(actual)
        with np.errstate(invalid="ignore", divide="ignore"):
            confidence = confidence if batch is None else 1 - errors / cases
            figures = {
                "cases": cases,
                "errors": errors.clip(0),
                "confidence": confidence,
                "lift": confidence / prior[labels],
            }
            if interest is not None and batch is not None:
                figures |= {"rate": of_interest / cases, "share": cases / batch.rows}
        frame = frame.with_columns(
            pl.Series(name, values[own], nan_to_null=True) for name, values in figures.items()
        )
        frames.append(
            frame.filter(pl.col("rule").is_not_null() | (batch is not None and pl.col("cases") > 0))
        )
    rules = pl.concat(frames)
    return with_rates(model, rules, interest) if interest is not None and batch is None else rules


def _leaves_before(tree: Tree) -> Array:
    """For each node, how many leaves come before it in reading order."""
    parent, below = tree.parent.astype(np.int64), _summed_up(tree, tree.kind == LEAF)
    order = np.lexsort((tree.outcome == 0, parent))  # a branch for unknown values comes last
    running = np.cumsum(below[order]) - below[order]
    before = np.zeros(len(parent), np.int64)  # at first, only those under earlier siblings
    before[order[1:]] = running[1:] - running[tree.first_child[parent[1:]]]
    start = 1
    while start < len(parent):  # a level at a time
        end = int(parent.searchsorted(start))
        before[start:end] += before[parent[start:end]]
        start = end
    return before


def numbered(member: Member) -> Array:
    """The leaves or rules, in the order of their numbers."""
    if isinstance(member, Tree):
        leaves = np.flatnonzero(member.kind == LEAF)
        return leaves[_leaves_before(member)[leaves].argsort()]
    return np.arange(member.size + 1)


def with_rates(model: Model, rules: pl.DataFrame, interest: int) -> pl.DataFrame:
    """The training data's `rules_table`, with the `rate` of one class or the number, and its `share`."""
    model = model.unweighted()
    members = [(rates_of(model, member, interest), numbered(member)) for member in model.members]
    return rules.with_columns(
        pl.Series("rate", np.concatenate([rates.rate[own] for rates, own in members]), nan_to_null=True),
        pl.Series("share", np.concatenate([rates.share[own] for rates, own in members]), nan_to_null=True),
    )
