"""From examples and a recipe to a model."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from c45_kernels.first_run import expect_interpreting
from c45_kernels.layout import Array
from c45_kernels.tree.buffers import Cases
from c45_polars.data.examples import Examples
from c45_polars.data.lowering import lower
from c45_polars.data.monotonic import directions_of
from c45_polars.data.schema import Attribute, order_of
from c45_polars.data.trends import check_directions, check_telltales
from c45_polars.learn.costs import cost_factors, cost_matrix, reweighted
from c45_polars.learn.ensemble.boosting import boost
from c45_polars.learn.ensemble.forest import grow_forest
from c45_polars.learn.ensemble.winnowing import useful_columns
from c45_polars.learn.holdout import drawn_seed
from c45_polars.learn.members import learn_member
from c45_polars.learn.prepared import PreparedTable, SortedLists, prepare
from c45_polars.learn.presets import Recipe
from c45_polars.learn.scorecard.card import learn_scorecard
from c45_polars.learn.scorecard.specification import CardSpec
from c45_polars.learn.workers import Workers
from c45_polars.model.model import Member, Model
from c45_polars.model.tree import Tree
from c45_polars.parameters.advice import Setting, advise, setting
from c45_polars.progress import Progress, compile_notice, wanted
from c45_polars.team import Team, thread_count

_UNBALANCED = 0.75  # the commonest class's share, from which a single leaf is put down to the others' rarity
_INTERPRETED_CELL = 3e-4  # seconds that a tree takes for each cell of the table, if nothing is compiled


@dataclass(frozen=True)
class Outcome:
    """What learning gives, in memory or in passes."""

    attributes: list[Attribute]
    members: Sequence[Member]
    winnowed: tuple[str, ...] = ()
    stopped: str | None = None  # why boosting stopped early
    oob_score: float | None = None
    oob_importances: Array | None = None


@contextmanager
def _workers_for(examples: Examples, recipe: Recipe) -> Iterator[Workers]:
    shown = wanted(recipe.progress)
    cells = len(examples.labels) * len(examples.columns)
    threads = thread_count(recipe.n_jobs, cells)
    trees = recipe.trials if recipe.forest is None else recipe.forest.trees
    expect_interpreting(trees * cells * _INTERPRETED_CELL)
    with compile_notice(shown), closing(Progress(shown)) as progress, Team(threads) as team:
        yield Workers(team, progress)


@contextmanager
def prepared(examples: Examples, recipe: Recipe) -> Iterator[tuple[PreparedTable, Workers]]:
    """The table, and threads that last as long as the context."""
    with _workers_for(examples, recipe) as workers:
        table, presorted = lower(examples, workers.team)
        lists = SortedLists(table, presorted, one_tree=recipe.trials == 1)
        del presorted  # so that a lone tree can free them
        yield prepare(table, workers.team, lists), workers


def _class_of_interest(examples: Examples) -> int:
    """The rarest class, whatever `class_weight` says; among equals, the last in sorted order."""
    order = order_of(examples.classes)[::-1]
    return int(order[examples.given_totals[order].round(9).argmin()])


def _learn_card(examples: Examples, recipe: Recipe, spec: CardSpec) -> Outcome:
    directions, seed = directions_of(recipe.roles.monotonic, examples), drawn_seed(recipe.random_state)
    with _workers_for(examples, recipe) as workers:
        table = lower(examples, workers.team)[0]
        check_telltales(table, examples)
        check_directions(table, directions)
        card = learn_scorecard(table, spec, directions, _class_of_interest(examples), seed, workers)
    return Outcome(table.attributes, [card])


def _learn_in_memory(examples: Examples, recipe: Recipe, factors: Array | None) -> Outcome:
    if recipe.card is not None:
        return _learn_card(examples, recipe, recipe.card)
    directions = tuple(directions_of(recipe.roles.monotonic, examples).tolist())
    recipe = replace(recipe, tree=replace(recipe.tree, directions=directions))
    with prepared(examples, recipe) as (table, workers):
        check_telltales(table.lowered, examples)
        check_directions(table.lowered, np.array(directions))
        cases = given = table.all_cases()
        if factors is not None:
            cases = Cases(given.rows, given.weights * factors[table.labels])
        seed, winnowed, stopped = drawn_seed(recipe.random_state), [], None
        if recipe.forest is not None:
            trees, verdict = grow_forest(table, recipe.tree, recipe.forest, seed, workers)
            return Outcome(
                table.lowered.attributes,
                trees,
                oob_score=verdict.accuracy,
                oob_importances=verdict.importances,
            )
        if recipe.winnow:
            useful = useful_columns(table, recipe, cases, seed, workers)
            winnowed = np.delete(np.array(examples.names, object), useful).tolist()
            table = table.with_only(useful, workers.team)
        if recipe.trials > 1:
            members, stopped = boost(table, recipe, cases, given, seed, workers)
        else:
            members = [learn_member(table, recipe, cases, seed, workers).member()]
    return Outcome(table.lowered.attributes, members, tuple(winnowed), stopped)


def _warn_of(outcome: Outcome, recipe: Recipe) -> None:
    if outcome.stopped:
        warnings.warn(
            f"boosting stopped with {len(outcome.members)} of {recipe.trials} trials: {outcome.stopped}",
            stacklevel=2,
        )
    first, tree = outcome.members[0], recipe.tree
    if recipe.card or tree.max_depth == 0 or len(first.weight) > 1:
        return
    if recipe.member == "tree" and tree.pruning != "error":
        return
    if recipe.tree.max_leaves == 1 or recipe.tree.max_rules == 0:  # as was asked for
        return
    counts = first.counts.dense()[0]
    if len(counts) > 1 and (share := counts.max() / counts.sum()) >= _UNBALANCED:
        what = "the tree is a single leaf" if recipe.member == "tree" else "the rule set is empty"
        finding = f"{what}: {share:.1%} of the cases are of one class, and no test changes that answer"
        ways: list[str | Setting] = [Setting("ScorecardClassifier", "--learner scorecard")]
        if recipe.member != "ordered rules" and not tree.for_probabilities:
            ways += [" or ", setting("pruning", "probability")]
        advise(f"{finding}. To find where the rare classes are likelier, use ", *ways)


def _tested(member: Member) -> list[int]:
    return np.unique(member.attribute).tolist() if isinstance(member, Tree) else list(member.tests())


def _without_unused_categories(attributes: list[Attribute], members: Sequence[Member]) -> list[Attribute]:
    """Those of an untested attribute, perhaps a million names, are of no use to the model."""
    tested = {attribute for member in members for attribute in _tested(member)}
    return [
        a if index in tested or a.categories is None else replace(a, categories=a.categories.clear())
        for index, a in enumerate(attributes)
    ]


def fit_model(
    examples: Examples, recipe: Recipe, learn: Callable[[Array | None], Outcome] | None = None
) -> Model:
    """`learn` is given factors on the classes' weights, or None. By default it learns in memory."""
    class_weights, costs, factors = np.bincount(examples.labels, examples.weights), None, None
    if recipe.roles.costs:
        costs = cost_matrix(recipe.roles.costs, examples.classes)
        if not recipe.roles.class_weights_last:
            factors = cost_factors(costs, class_weights)
    outcome = (learn or partial(_learn_in_memory, examples, recipe))(factors)

    members, interest = outcome.members, _class_of_interest(examples)
    if factors is not None and recipe.trials == 1:  # boosting has counted the cases again already
        members = [reweighted(member, 1 / factors, interest) for member in members]
    _warn_of(replace(outcome, members=members), recipe)
    if examples.later_factors is not None:
        members = [reweighted(member, examples.later_factors, interest) for member in members]
        class_weights = class_weights * examples.later_factors
    return Model(
        inputs=examples.inputs,
        named=examples.named,
        attributes=_without_unused_categories(outcome.attributes, members),
        target=examples.target,
        classes=examples.classes,
        class_weights=class_weights,
        class_of_interest=interest,
        members=list(members),
        costs=costs,
        winnowed=outcome.winnowed,
        stopped=outcome.stopped,
        given_weights=None if recipe.roles.class_weight is None else examples.given_totals,
        identifiers=examples.identifiers,
        class_rows=examples.class_rows,
        weight_name=examples.weight_name,
        forest=recipe.forest is not None,
        oob_score=outcome.oob_score,
        oob_importances=outcome.oob_importances,
    )
