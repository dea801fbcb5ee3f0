"""From a source that is read in passes to a model."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from c45_kernels.first_run import stop_interpreting
from c45_polars.data.examples import learned_columns
from c45_polars.data.schema import kind_of
from c45_polars.data.sources import Source
from c45_polars.data.stream import Stream, can_stream, open_stream
from c45_polars.data.target import case_columns
from c45_polars.learn.c45 import BoostedLearner, TreeLearner
from c45_polars.learn.learner import Learner, RowsLearner
from c45_polars.learn.numbers import NumberLearner
from c45_polars.learn.rows import Part, gathered, in_memory
from c45_polars.learn.workers import Workers
from c45_polars.model.model import Model
from c45_polars.progress import Progress, compile_notice, wanted
from c45_polars.scale.attributes import find_attributes
from c45_polars.scale.budget import AMPLE, Limit, batch_rows, parse_limit
from c45_polars.scale.exact_tree import exact_tree
from c45_polars.scale.needs import Needs
from c45_polars.scale.reader import Reader
from c45_polars.scale.rounds import LocalSite, Rounds, Site
from c45_polars.scale.shard import Shard
from c45_polars.scale.spilling import codings_of
from c45_polars.scale.streamed import Streamed
from c45_polars.scale.survey import Survey
from c45_polars.team import Team, thread_count

_FEW_CELLS = 2**22  # that are not worth sharing out among workers


def _check_supported(source: Source, y: Any, sample_weight: Any, learner: Learner[Any]) -> None:
    needing = "with memory_limit or on Dask"
    only = f"only a single tree, a scorecard or gradient boosting can be learned {needing}"
    if isinstance(learner, TreeLearner):
        for name, used in (
            ("rules", learner.kind != "tree"),
            ("boosting (trials)", isinstance(learner, BoostedLearner)),
            ("winnow", learner.winnow),
        ):
            if used:
                raise ValueError(f"{only}; {name} must be fitted in memory")
        for name, used in (
            ("max_leaves", learner.spec.max_leaves is not None),
            ("monotonic", bool(learner.options.monotonic)),
        ):
            if used:
                raise ValueError(f"{name} cannot be used {needing}; such a tree must be fitted in memory")
    elif not isinstance(learner, RowsLearner):
        raise ValueError(f"{only}; a {learner.product} must be fitted in memory")
    if not can_stream(source):
        raise ValueError(
            f"{source.what} cannot be read in passes: {needing}, give Parquet, Arrow files or a Polars "
            "frame. pl.scan_csv(...).sink_parquet(...) converts a large CSV file"
        )
    if not isinstance(y, str) or not isinstance(sample_weight, str | None):
        raise ValueError(f"{needing}, y and sample_weight must be names of columns")
    case_columns(source, y, sample_weight)


@contextmanager
def _site(stream: Stream, rows: int, client: Any, n_jobs: int | None, progress: Progress) -> Iterator[Site]:
    site: Site
    if client is None:
        site = LocalSite(Shard(0, stream, rows, n_jobs, progress))
    else:
        from c45_polars.scale.cluster import Cluster  # needs the extra `dask`

        site = Cluster(client, stream, rows, n_jobs, progress)
    with closing(site):
        yield site


def _limit(memory_limit: Any, client: Any) -> int | None:
    if memory_limit is not None or client is None:
        return None if memory_limit is None else parse_limit(memory_limit)
    from c45_polars.scale.cluster import usual_limit

    return usual_limit(client)


def _on_gradients(
    learner: RowsLearner[Any],
    rows: Streamed[Part[Any]],
    limit: Limit | None,
    is_local: bool,
    progress: Progress,
) -> Model:
    """A table that fits, and is not worth sharing out, is brought into memory. The model is the same."""
    cells, needs = (
        rows.count * len(rows.examples.names),
        Needs(learner, rows.examples, rows.attributes(), rows.count),
    )
    with Team(thread_count(learner.n_jobs, cells)) as team:
        if limit is not None:
            needs.check(limit, team.size)
            is_shared = not is_local and cells > _FEW_CELLS and needs.in_passes() <= limit.working
            if needs.in_memory(team.size) <= limit.working and not is_shared:
                return learner.learn_from(in_memory(gathered(rows), team), Workers(team, progress))
        return learner.learn_from(rows, Workers(team, progress))


def fit_in_passes(
    source: Source, y: Any, sample_weight: Any, learner: Learner[Any], memory_limit: Any, client: Any
) -> Model:
    given = _limit(memory_limit, client)
    _check_supported(source, y, sample_weight, learner)
    _, names = learned_columns(source, y, sample_weight, learner.options)
    stream = open_stream(source)
    for name in (*names, y):
        kind_of(stream.schema[name], name)
    stop_interpreting()
    shown, limit = wanted(learner.progress), Limit.of(given or AMPLE, stream, [*names, y])
    with (
        compile_notice(shown),
        closing(Progress(shown)) as progress,
        _site(stream, batch_rows(limit.working, len(names)), client, learner.n_jobs, progress) as site,
    ):
        rounds, survey = Rounds(site, progress), Survey(source, stream, y, sample_weight, learner.options)
        loss = learner.loss if isinstance(learner, NumberLearner) else None
        summary, class_rows = rounds.run(survey.classes() if loss is None else survey.numbers(loss))
        sizes = class_rows.sum(axis=1).tolist()
        reader, attributes, found = rounds.run(find_attributes(Reader(summary, loss), sum(sizes), limit))
        rows = Streamed.of(
            reader,
            rounds,
            sizes,
            attributes,
            given and limit.working,
            batch_rows(limit.working, len(names) + class_rows.shape[1] // 2),
        )
        if isinstance(learner, TreeLearner):
            return exact_tree(
                learner, rows, class_rows, codings_of(rows.examples, attributes, found, rows.count), limit
            )
        assert isinstance(learner, RowsLearner)
        return _on_gradients(learner, rows, limit if given else None, client is None, progress)
