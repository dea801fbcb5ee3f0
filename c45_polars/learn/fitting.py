"""From a source and options to a model."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from c45_kernels.layout import Array
from c45_polars.data.lowering import Examples, lower
from c45_polars.learn.engine import Engine
from c45_polars.learn.options import Options
from c45_polars.learn.progress import Progress, compile_notice, wanted
from c45_polars.learn.rule_list import learn_rule_list
from c45_polars.learn.tree import learn_tree, smoothing_of
from c45_polars.model.model import Model
from c45_polars.team import Team, thread_count

_UNBALANCED = 0.75


@contextmanager
def engine_for(examples: Examples, options: Options) -> Iterator[Engine]:
    shown = wanted(options.progress)
    threads = thread_count(options.n_jobs, len(examples.labels) * len(examples.columns))
    with compile_notice(shown), closing(Progress(shown)) as progress, Team(threads) as team:
        yield Engine(lower(examples, team), options, team, progress)


def _warn_of_rare_classes(counts: Array) -> None:
    if len(counts) > 1 and (share := counts.max() / counts.sum()) >= _UNBALANCED:
        warnings.warn(
            f"the tree is a single leaf: {share:.1%} of the cases are of one class, and no test changes that "
            'answer. To find where the rare classes are likelier, use pruning="probability"',
            stacklevel=2,
        )


def fit_model(examples: Examples, options: Options) -> Model:
    with engine_for(examples, options) as engine:
        cases = engine.all_cases()
        draft = learn_tree(engine, cases)
        rules = options.learner == "rules"
        members, votes = (
            [learn_rule_list(engine, draft, cases) if rules else draft.tree(smoothing_of(engine))],
            [1.0],
        )
    if options.pruning == "error" and options.max_depth != 0 and len(draft.nodes) == 1:
        _warn_of_rare_classes(draft.counts[0])
    # The categories of an untested attribute, perhaps a million names, are of no use to the model.
    tested = {attribute for member in members for attribute in member.tests()}
    attributes = [
        a if index in tested or a.categories is None else replace(a, categories=a.categories.clear())
        for index, a in enumerate(engine.table.attributes)
    ]
    return Model(
        examples.inputs, examples.named, attributes, examples.target, examples.classes, members, votes
    )
