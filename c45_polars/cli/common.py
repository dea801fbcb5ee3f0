"""What the commands share. Results go to standard output, and notices to standard error."""

import json
import sys
from argparse import Namespace

from c45_polars.cli.flags import (
    LEARNING,
    READING,
    Flags,
    given_flags,
    given_parameters,
    require_applicable,
)
from c45_polars.cli.streams import print_results
from c45_polars.data.examples import TableOptions, open_training_table
from c45_polars.data.sources import Source
from c45_polars.estimators.classifier import Classifier
from c45_polars.estimators.loading import AnyEstimator
from c45_polars.evaluation.figures import Figures
from c45_polars.explain.text import size_text
from c45_polars.learn.learner import by_name
from c45_polars.model.predictor import Predictor
from c45_polars.model.reader import BatchReader
from c45_polars.parameters.declarations import check_cutoff, check_parameters

_MOST_NOTES = 8  # on how a file was read


def notice(text: str) -> None:
    print(text, file=sys.stderr)


def reader_of(estimator: AnyEstimator) -> BatchReader:
    return BatchReader(
        Predictor(estimator.model_), estimator.unseen, estimator.n_jobs, type(estimator).__name__
    )


def training_table(arguments: Namespace) -> Source:
    parameters = given_parameters(arguments, LEARNING)
    check_parameters(parameters)
    options, threads = by_name(TableOptions, parameters), parameters.get("n_jobs")
    return open_training_table(arguments.data, options, n_jobs=threads, **given_flags(arguments, READING))


def size_line(estimator: AnyEstimator) -> str:
    return f"Size: {size_text(estimator.model_)}"


def target_of(arguments: Namespace, source: Source) -> str:
    if arguments.target is not None:
        return str(arguments.target)
    taken = [getattr(arguments, name, None) for name in ("sample_weight", "exposure")]
    names = [name for name in source.names if name not in taken]
    if not names:
        raise ValueError(f"{source.what} has no column to predict")
    notice(f"The target is the last column, {names[-1]!r}. Choose another with --target.")
    return names[-1]


def report_reading(source: Source) -> None:
    """Say what reading the file decided, once its columns have been read."""
    notes = sorted(set(source.notes))
    if len(notes) > _MOST_NOTES:
        notes = [*notes[:_MOST_NOTES], "..."]
    if notes:
        notice(f"Read {source.what}: {'; '.join(notes)}.")


def set_parameters(estimator: AnyEstimator, arguments: Namespace, flags: Flags = LEARNING) -> None:
    learner = f"the learner {getattr(arguments, 'learner', 'c45')}"
    require_applicable(given_flags(arguments, flags), estimator.get_params(), learner)
    parameters = given_parameters(arguments, flags)
    check_parameters(parameters)
    estimator.set_params(**parameters)


def with_cutoff(estimator: AnyEstimator, cutoff: tuple[str, float] | None) -> AnyEstimator:
    if cutoff is None:
        return estimator
    if not isinstance(estimator, Classifier):
        raise ValueError("--cutoff needs classes, and the model predicts a number")
    return estimator.with_cutoff(*cutoff)


def cutoff_of(arguments: Namespace) -> tuple[str, float] | None:
    if arguments.cutoff is None:
        return None
    label, text = arguments.cutoff
    try:
        probability = float(text)
    except ValueError:
        raise ValueError(f"--cutoff needs a label and then a probability, not {text!r}") from None
    check_cutoff(probability)
    return label, probability


def print_json(estimator: AnyEstimator, results: dict[str, Figures]) -> None:
    print_results(json.dumps({"size": estimator.size_, **results}, default=str))
