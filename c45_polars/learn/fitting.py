"""From a source and options to a model."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from c45_polars.data.lowering import Examples, lower
from c45_polars.learn.engine import Engine
from c45_polars.learn.options import Options
from c45_polars.learn.progress import Progress, compile_notice, wanted
from c45_polars.learn.tree import learn_tree
from c45_polars.model.model import Model
from c45_polars.team import Team, thread_count


@contextmanager
def engine_for(examples: Examples, options: Options) -> Iterator[Engine]:
    shown = wanted(options.progress)
    threads = thread_count(options.n_jobs, len(examples.labels) * len(examples.columns))
    with compile_notice(shown), closing(Progress(shown)) as progress, Team(threads) as team:
        yield Engine(lower(examples, team), options, team, progress)


def fit_model(examples: Examples, options: Options) -> Model:
    with engine_for(examples, options) as engine:
        members, votes = [learn_tree(engine, engine.all_cases()).tree()], [1.0]
    # The categories of an attribute that is never tested, perhaps a million names, are of no use to the model.
    tested = {attribute for member in members for attribute in member.tests()}
    attributes = [
        a if index in tested or a.categories is None else replace(a, categories=a.categories.clear())
        for index, a in enumerate(engine.table.attributes)
    ]
    return Model(
        examples.inputs, examples.named, attributes, examples.target, examples.classes, members, votes
    )
