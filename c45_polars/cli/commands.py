"""What each command does. Results go to standard output, and notices to standard error."""

import sys
from argparse import Namespace
from itertools import islice

import polars as pl

from c45_polars.cli.output import check_output, write_table
from c45_polars.cli.parameters import parameters_from
from c45_polars.data.sources import open_source
from c45_polars.estimators.base import Estimator
from c45_polars.estimators.c45 import C45Classifier
from c45_polars.estimators.loading import load
from c45_polars.export.text import text_lines
from c45_polars.learn.progress import compile_notice
from c45_polars.model import prediction

_MOST_LINES = 100  # of a model that `fit` prints


def _notice(text: str) -> None:
    print(text, file=sys.stderr)


def _size(estimator: Estimator) -> str:
    return f"Size: {estimator.size_:,} {'leaf' if estimator.size_ == 1 else 'leaves'}"


def fit(arguments: Namespace) -> None:
    estimator = C45Classifier(**parameters_from(arguments))
    estimator._options()
    check_output(arguments.output, [arguments.data])
    source = open_source(arguments.data)
    target = arguments.target
    if target is None:
        target = [name for name in source.names if name != arguments.sample_weight][-1]
        _notice(f"The target is the last column, {target!r}. Choose another with --target.")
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
    estimator = load(arguments.model).set_params(**parameters_from(arguments))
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


def run(arguments: Namespace) -> None:
    with compile_notice(getattr(arguments, "progress", True)):
        {"fit": fit, "predict": predict, "show": show}[arguments.command](arguments)
