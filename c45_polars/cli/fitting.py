"""`c45 fit`."""

import warnings
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from inspect import signature
from itertools import islice
from typing import Any

from c45_polars.cli.common import (
    cutoff_of,
    notice,
    print_json,
    reader_of,
    report_reading,
    set_parameters,
    size_line,
    target_of,
    training_table,
    with_cutoff,
)
from c45_polars.cli.flags import (
    READING,
    given_flags,
    require_applicable,
)
from c45_polars.cli.output import check_output
from c45_polars.cli.streams import print_results
from c45_polars.data.schema import require_columns
from c45_polars.data.sources import Source
from c45_polars.data.stream import in_batches, is_large_parquet
from c45_polars.estimators.loading import LEARNERS, AnyEstimator
from c45_polars.evaluation.cross_validation import cross_validate
from c45_polars.evaluation.figures import Figures
from c45_polars.evaluation.measuring import count_errors, measure
from c45_polars.evaluation.printout import as_text, brief_line, full_blocks
from c45_polars.explain.text import text_lines
from c45_polars.learn.gradient.validation import Validation
from c45_polars.model.model import Model

_MOST_LINES = 100  # of a model that is printed
_FOR_FRACTIONS = "regression-tree"


def _print_model(estimator: AnyEstimator, saved: str | None) -> None:
    lines = list(islice(text_lines(estimator.model_), _MOST_LINES + 1))
    if len(lines) > _MOST_LINES:
        how = f"c45 show {saved}" if saved else "add -o MODEL, then run c45 show MODEL"
        lines[-1] = f"... cut short. To see it all: {how}"
    print_results(*lines, "", size_line(estimator))


def _print_errors(model: Model, results: dict[str, Figures], in_passes: bool) -> None:
    if "training" in results:
        print_results(brief_line("Training errors", results["training"], model))
    if "test" in results:
        print_results("", as_text(full_blocks("Test errors", results["test"], model)))
    if "cross_validation" in results:
        print_results("", as_text(full_blocks("Cross-validation errors", results["cross_validation"], model)))
    if list(results) == ["training"]:
        ways = "--test FILE" if in_passes else "--cv 10 or --test FILE"
        notice(f"Training errors flatter a model. For an honest estimate, add {ways}.")


def _client(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install c45-polars with its extra 'dask'") from None
    return Client(scheduler, set_as_default=False)  # type: ignore[no-any-return]


def _has_fractions(source: Source, target: str) -> bool:
    """A table that is not in memory is read a batch at a time."""
    require_columns([target], source.names, "the target")
    for part in in_batches(source, [target]):
        (values,), _ = part.read([target])
        if not (values.dtype.is_float() or values.dtype.is_decimal()):
            return False
        if (values != values.floor()).any():
            return True
    return False


def _usual_learner(arguments: Namespace, source: Source, target: str) -> str:
    if "loss" in arguments:
        reason = "A loss is given"
    elif arguments.scheduler is None and _has_fractions(source, target):
        reason = f"The target {target!r} has fractions"
    else:
        return "c45"
    notice(f"{reason}, so the learner is {_FOR_FRACTIONS}. Choose another with --learner.")
    return _FOR_FRACTIONS


def _check_flags(arguments: Namespace, in_passes: bool) -> None:
    check_output(
        arguments.output, [own for own in (arguments.data, arguments.test, arguments.validation) if own]
    )
    if in_passes and arguments.cv is not None:
        raise ValueError(
            "--cv needs the table in memory. With --memory-limit or --scheduler, use --test FILE"
        )
    if arguments.cv_by is not None and arguments.cv is None:
        raise ValueError("--cv-by needs the number of folds: add --cv 5")


def _estimator(arguments: Namespace) -> AnyEstimator:
    estimator = LEARNERS[arguments.learner]()
    set_parameters(estimator, arguments)
    applicable = [
        *signature(estimator.fit).parameters,
        *(["cutoff"] if hasattr(estimator, "with_cutoff") else []),
    ]
    given = [name for name in ("validation", "cutoff") if getattr(arguments, name) is not None]
    require_applicable(given, applicable, f"the learner {arguments.learner}")
    return estimator


def fit(arguments: Namespace) -> None:
    if arguments.learner is not None:  # a stray flag is refused before the table is read
        _estimator(arguments)
    cutoff, reading, weight = cutoff_of(arguments), given_flags(arguments, READING), arguments.sample_weight
    in_passes = arguments.memory_limit is not None or arguments.scheduler is not None
    _check_flags(arguments, in_passes)
    source = training_table(arguments)
    require_columns([arguments.cv_by] if arguments.cv_by else [], source.names, "in --cv-by,")
    target = target_of(arguments, source)
    arguments.learner = arguments.learner or _usual_learner(arguments, source, target)
    estimator = _estimator(arguments)
    stopping = (
        {} if arguments.validation is None else {"validation": Validation(arguments.validation, reading)}
    )
    with _client(arguments.scheduler) as client:
        estimator.fit(source, target, weight, memory_limit=arguments.memory_limit, client=client, **stopping)
    report_reading(source)
    estimator = with_cutoff(estimator, cutoff)
    if arguments.output:
        estimator.save(arguments.output)
        notice(f"Saved the model to {arguments.output}.")

    results, reader, batched = {}, reader_of(estimator), in_passes or is_large_parquet(source)
    if arguments.scheduler is None:  # else the table is for the workers to read
        with warnings.catch_warnings(action="ignore"):  # the fit has given them
            if arguments.json:
                results["training"] = measure(reader, source, target, weight, batched=batched).to_dict()
            else:
                results["training"] = count_errors(reader, source, target, weight, batched=batched)
    if arguments.test:
        test = reader.open(arguments.test, **reading)
        results["test"] = measure(reader, test, target, weight if weight in test.names else None).to_dict()
        report_reading(test)
    if arguments.cv is not None:
        results["cross_validation"] = cross_validate(
            estimator, source, target, weight, arguments.cv, arguments.cv_by
        )

    if arguments.json:
        print_json(estimator, results)
    else:
        _print_model(estimator, arguments.output)
        _print_errors(estimator.model_, results, in_passes)
