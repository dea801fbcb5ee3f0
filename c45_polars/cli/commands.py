"""What each command does. Results go to standard output, and notices to standard error."""

import sys
from argparse import Namespace
from itertools import islice

import polars as pl

from c45_polars.cli.output import check_output, write_table
from c45_polars.cli.parameters import parameters_from
from c45_polars.data.sources import Source, open_source
from c45_polars.estimators.base import Estimator
from c45_polars.estimators.c45 import C45Classifier
from c45_polars.estimators.loading import LEARNERS, load
from c45_polars.estimators.splits import split_report
from c45_polars.export.text import text_lines
from c45_polars.export.words import aligned, plain, value_text
from c45_polars.learn.progress import compile_notice
from c45_polars.model import prediction
from c45_polars.model.tree import Tree

_MOST_LINES = 100  # of a model that `fit` prints


def _notice(text: str) -> None:
    print(text, file=sys.stderr)


def _size(estimator: Estimator) -> str:
    one, many = ("leaf", "leaves") if isinstance(estimator._fitted.members[0], Tree) else ("rule", "rules")
    return f"Size: {estimator.size_:,} {one if estimator.size_ == 1 else many}"


def _target(arguments: Namespace, source: Source) -> str:
    if arguments.target is not None:
        return str(arguments.target)
    names = [name for name in source.names if name != getattr(arguments, "sample_weight", None)]
    if not names:
        raise ValueError(f"{source.what} has no column to predict")
    _notice(f"The target is the last column, {names[-1]!r}. Choose another with --target.")
    return names[-1]


def fit(arguments: Namespace) -> None:
    kind = LEARNERS[arguments.learner]
    estimator = kind(**parameters_from(arguments, kind))
    estimator._options()
    check_output(arguments.output, [arguments.data])
    source = open_source(arguments.data)
    target = _target(arguments, source)
    estimator.fit(source, target, arguments.sample_weight)
    if arguments.output:
        estimator.save(arguments.output)
        _notice(f"Saved the model to {arguments.output}.")

    lines = list(islice(text_lines(estimator._fitted), _MOST_LINES + 1))
    if len(lines) > _MOST_LINES:
        how = f"c45 show {arguments.output}" if arguments.output else "add -o MODEL, then run c45 show MODEL"
        lines[-1] = f"... cut short. To see it all: {how}"
    print("\n".join(lines), _size(estimator), sep="\n\n")
    rows, labels, weights = estimator._labelled(source, target, arguments.sample_weight)
    errors = weights[estimator.predict(rows) != labels.to_numpy()].sum()
    print(f"Training errors: {errors:,.10g} of {weights.sum():,.10g} ({errors / weights.sum():.1%})")


def predict(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data, arguments.model], (".csv", ".parquet"))
    estimator = load(arguments.model)
    estimator.set_params(**parameters_from(arguments, type(estimator)))
    estimator._options()
    model, batch = estimator._fitted, estimator._batch(arguments.data)
    columns = [model.classes.gather(prediction.classes(batch)).alias("prediction")]
    if arguments.proba:
        shares = prediction.probabilities(batch)
        columns += [pl.Series(f"p_{model.labels[c]}", shares[:, i]) for i, c in enumerate(model.sorted_order)]
    write_table(pl.DataFrame(columns), arguments.output)


def show(arguments: Namespace) -> None:
    estimator = load(arguments.model)
    print(estimator.to_text(), _size(estimator), sep="\n\n")


def splits(arguments: Namespace) -> None:
    source = open_source(arguments.data)
    report = split_report(source, _target(arguments, source), **parameters_from(arguments, C45Classifier))
    lines = [["", "attribute", "gain", "split info", "gain ratio", "threshold", "reason"]]
    for name, *scores, threshold, chosen, reason in report.rows():
        cut = "" if threshold is None else value_text(threshold)
        lines.append(
            ["*" * chosen, plain(name), *("" if s is None else f"{s:.5f}" for s in scores), cut, reason]
        )
    print(aligned(lines))


def run(arguments: Namespace) -> None:
    with compile_notice(getattr(arguments, "progress", True)):
        {"fit": fit, "predict": predict, "show": show, "splits": splits}[arguments.command](arguments)
