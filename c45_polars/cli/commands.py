"""What each command does. Results go to standard output, and notices to standard error."""

import json
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from inspect import signature
from itertools import islice
from typing import Any

import polars as pl

from c45_polars.cli.compiling import compile_kernels
from c45_polars.cli.flags import (
    EXPORT_FORMATS,
    EXPORTING,
    INTEREST,
    LEARNING,
    PREDICTING,
    READING,
    Flags,
    given_flags,
    given_parameters,
    require_applicable,
)
from c45_polars.cli.output import Columns, check_output, write_bytes, write_table, write_text
from c45_polars.cli.streams import print_results
from c45_polars.data.examples import TableOptions, open_training_table
from c45_polars.data.schema import require_columns
from c45_polars.data.sources import Source
from c45_polars.data.stream import in_batches
from c45_polars.estimators.c45 import C45Classifier
from c45_polars.estimators.loading import LEARNERS, AnyEstimator, load
from c45_polars.estimators.splits import split_report
from c45_polars.evaluation.cross_validation import cross_validate
from c45_polars.evaluation.figures import Figures
from c45_polars.evaluation.measuring import count_errors, measure
from c45_polars.evaluation.printout import as_text, errors_line, figure_blocks, stability_blocks
from c45_polars.explain.contributions import Contributions, Reasons
from c45_polars.explain.explanation import Explanation
from c45_polars.explain.text import size_text, text_lines
from c45_polars.learn.gradient.validation import Validation
from c45_polars.learn.learner import by_name
from c45_polars.model.predictor import Predictor
from c45_polars.model.reader import BatchReader
from c45_polars.model.unseen import UnseenValues
from c45_polars.model.words import aligned, plain, value_text
from c45_polars.parameters.declarations import check_cutoff, check_parameters
from c45_polars.progress import compile_notice

_EXPLAINED_COLUMNS = 6  # besides those for the classes
_TABLE_SUFFIXES = (".csv", ".parquet")
_REASONS = 4  # for each row, as in Python
_MOST_NOTES = 8  # on how a file was read
_MOST_LINES = 100  # of a model that `fit` prints


def _notice(text: str) -> None:
    print(text, file=sys.stderr)


def _reader_of(estimator: AnyEstimator) -> BatchReader:
    return BatchReader(
        Predictor(estimator.model_), estimator.unseen, estimator.n_jobs, type(estimator).__name__
    )


def _training_table(estimator: AnyEstimator, arguments: Namespace) -> Source:
    options = by_name(TableOptions, estimator.get_params())
    return open_training_table(
        arguments.data, options, n_jobs=estimator.n_jobs, **given_flags(arguments, READING)
    )


def _size(estimator: AnyEstimator) -> str:
    return f"Size: {size_text(estimator.model_)}"


def _target(arguments: Namespace, source: Source) -> str:
    if arguments.target is not None:
        return str(arguments.target)
    names = [name for name in source.names if name != getattr(arguments, "sample_weight", None)]
    if not names:
        raise ValueError(f"{source.what} has no column to predict")
    _notice(f"The target is the last column, {names[-1]!r}. Choose another with --target.")
    return names[-1]


def _report_reading(source: Source) -> None:
    """Say what reading the file decided, once its columns have been read."""
    notes = sorted(set(source.notes))
    if len(notes) > _MOST_NOTES:
        notes = [*notes[:_MOST_NOTES], "..."]
    if notes:
        _notice(f"Read {source.what}: {'; '.join(notes)}.")


def _set_parameters(estimator: AnyEstimator, arguments: Namespace, flags: Flags = LEARNING) -> None:
    learner = f"the learner {getattr(arguments, 'learner', 'c45')}"
    require_applicable(given_flags(arguments, flags), estimator.get_params(), learner)
    parameters = given_parameters(arguments, flags)
    check_parameters(parameters)
    estimator.set_params(**parameters)


def _cutoff(arguments: Namespace) -> tuple[str, float] | None:
    if arguments.cutoff is None:
        return None
    label, text = arguments.cutoff
    try:
        probability = float(text)
    except ValueError:
        raise ValueError(f"--cutoff needs a label and then a probability, not {text!r}") from None
    check_cutoff(probability)
    return label, probability


def _saved_model(arguments: Namespace) -> AnyEstimator:
    cutoff, estimator = _cutoff(arguments), load(arguments.model)
    return estimator if cutoff is None else estimator.with_cutoff(*cutoff)


def _print_model(estimator: AnyEstimator, saved: str | None) -> None:
    lines = list(islice(text_lines(estimator.model_), _MOST_LINES + 1))
    if len(lines) > _MOST_LINES:
        how = f"c45 show {saved}" if saved else "add -o MODEL, then run c45 show MODEL"
        lines[-1] = f"... cut short. To see it all: {how}"
    print_results(*lines, "", _size(estimator))


def _print_json(estimator: AnyEstimator, results: dict[str, Figures]) -> None:
    print_results(json.dumps({"size": estimator.size_, **results}, default=str))


def _print_errors(results: dict[str, Figures], in_passes: bool) -> None:
    if "training" in results:
        print_results(errors_line("Training errors", results["training"]))
    if "test" in results:
        print_results("", as_text(figure_blocks("Test errors", results["test"])))
    if "cross_validation" in results:
        print_results("", as_text(figure_blocks("Cross-validation errors", results["cross_validation"])))
    if list(results) == ["training"]:
        ways = "--test FILE" if in_passes else "--cv 10 or --test FILE"
        _notice(f"Training errors flatter a model. For an honest estimate, add {ways}.")


def _client(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install c45-polars with its extra 'dask'") from None
    return Client(scheduler, set_as_default=False)  # type: ignore[no-any-return]


def fit(arguments: Namespace) -> None:
    estimator = LEARNERS[arguments.learner]()
    _set_parameters(estimator, arguments)
    cutoff = _cutoff(arguments)
    reading, weight = given_flags(arguments, READING), arguments.sample_weight
    check_output(
        arguments.output, [own for own in (arguments.data, arguments.test, arguments.validation) if own]
    )
    stopping = {}
    if arguments.validation is not None:
        require_applicable(
            ["validation"], signature(estimator.fit).parameters, f"the learner {arguments.learner}"
        )
        stopping["validation"] = Validation(arguments.validation, reading)
    in_passes = arguments.memory_limit is not None or arguments.scheduler is not None
    if in_passes and arguments.cv is not None:
        raise ValueError(
            "--cv needs the table in memory. With --memory-limit or --scheduler, use --test FILE"
        )
    if arguments.cv_by is not None and arguments.cv is None:
        raise ValueError("--cv-by needs the number of folds: add --cv 5")
    source = _training_table(estimator, arguments)
    require_columns([arguments.cv_by] if arguments.cv_by else [], source.names, "in --cv-by,")
    target = _target(arguments, source)
    with _client(arguments.scheduler) as client:
        estimator.fit(source, target, weight, memory_limit=arguments.memory_limit, client=client, **stopping)
    _report_reading(source)
    if cutoff is not None:
        estimator = estimator.with_cutoff(*cutoff)
    if arguments.output:
        estimator.save(arguments.output)
        _notice(f"Saved the model to {arguments.output}.")

    results, reader = {}, _reader_of(estimator)
    if arguments.scheduler is None:  # else the table is for the workers to read
        with warnings.catch_warnings(action="ignore"):  # the fit has given them
            if arguments.json:
                results["training"] = measure(reader, source, target, weight, batched=in_passes).to_dict()
            else:
                results["training"] = count_errors(reader, source, target, weight, batched=in_passes)
    if arguments.test:
        test = reader.open(arguments.test, **reading)
        results["test"] = measure(reader, test, target, weight if weight in test.names else None).to_dict()
        _report_reading(test)
    if arguments.cv is not None:
        results["cross_validation"] = cross_validate(
            estimator, source, target, weight, arguments.cv, arguments.cv_by
        )

    if arguments.json:
        _print_json(estimator, results)
    else:
        _print_model(estimator, arguments.output)
        _print_errors(results, in_passes)


def _model_and_data(arguments: Namespace, target: str | None = None) -> tuple[AnyEstimator, Source]:
    estimator = _saved_model(arguments)
    _set_parameters(estimator, arguments, PREDICTING)
    return estimator, _reader_of(estimator).open(arguments.data, target, **given_flags(arguments, READING))


def _check_kept(kept: list[str], added: Collection[str]) -> None:
    clashes = [name for name in kept if name in added]
    if clashes:
        raise ValueError(f"cannot keep {clashes[0]!r}: the output has a column of that name")


def predict(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data, arguments.model], _TABLE_SUFFIXES)
    estimator, source = _model_and_data(arguments)
    require_columns(arguments.keep, source.names, "in --keep,")
    reader = _reader_of(estimator)
    model, unseen = reader.model, UnseenValues(reader.unseen)
    added = ["prediction"]
    if arguments.proba:
        added += model.classes.probability_names
    else:
        reader.warn_if_event_is_never_predicted()
    if arguments.points:
        if model.card is None:
            raise ValueError("--points needs a scorecard")
        added += model.classes.point_names
    _check_kept(arguments.keep, added)

    def predicted(part: Source) -> dict[str, pl.Series]:
        batch = reader.batch(part, unseen)
        columns = [*part.as_written(arguments.keep), model.classes.values.gather(batch.classes())]
        if arguments.proba:
            columns += map(pl.Series, batch.probabilities().T)
        if arguments.points:
            columns += map(pl.Series, batch.points().T)
        return dict(zip([*arguments.keep, *added], columns, strict=True))

    parts = in_batches(source, [*reader.columns(source), *arguments.keep], len(model.classes))
    write_table(map(predicted, parts), arguments.output)
    _report_reading(source)
    unseen.report()


def evaluate(arguments: Namespace) -> None:
    estimator, source = _model_and_data(arguments, arguments.target)
    evaluation = estimator.evaluate(
        source, arguments.target or None, arguments.sample_weight, pos_label=arguments.pos_label
    )
    _report_reading(source)
    if arguments.json:
        _print_json(estimator, {"test": evaluation.to_dict()})
    else:
        print_results(str(evaluation))


def monitor(arguments: Namespace) -> None:
    inputs = [arguments.data, arguments.model, arguments.reference or arguments.data]
    check_output(arguments.output, inputs, _TABLE_SUFFIXES)
    estimator, source = _model_and_data(arguments)
    reference = None
    if arguments.reference is not None:
        reference = _reader_of(estimator).open(arguments.reference, **given_flags(arguments, READING))
    figures = estimator.stability(source, reference=reference, by=arguments.by)
    _report_reading(source)
    if arguments.output is not None:
        write_table([figures.to_dict()], arguments.output)
    elif arguments.json:
        print_results(json.dumps(figures.to_dicts(), default=str))
    else:
        print_results(as_text(stability_blocks(figures, arguments.by)))


def _explainer(arguments: Namespace, reader: BatchReader) -> Contributions | Explanation:
    if arguments.by == "attribute":
        return Contributions(reader, arguments.pos_label, arguments.top)
    if arguments.by == "reason":
        return Reasons(reader, arguments.pos_label, _REASONS if arguments.top is None else arguments.top)
    given = [name for name in ("top", "pos_label") if getattr(arguments, name) is not None]
    require_applicable(given, [], "--by rule: add --by attribute")
    return Explanation(reader.model)


def explain(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data, arguments.model], _TABLE_SUFFIXES)
    estimator, source = _model_and_data(arguments)
    require_columns(arguments.keep, source.names, "in --keep,")
    reader = _reader_of(estimator)
    explainer, unseen = _explainer(arguments, reader), UnseenValues(reader.unseen)
    width = explainer.lines * (_EXPLAINED_COLUMNS + len(reader.model.classes) + len(arguments.keep))

    def explained() -> Iterator[Columns]:
        first_row = 0
        for part in in_batches(source, [*reader.columns(source), *arguments.keep], width):
            batch = reader.batch(part, unseen)
            lines = explainer(batch).to_dict()
            _check_kept(arguments.keep, lines)
            kept = [column.gather(lines["row"]) for column in part.as_written(arguments.keep)]
            yield dict(zip(arguments.keep, kept, strict=True)) | lines | {"row": lines["row"] + first_row}
            first_row += batch.rows

    write_table(explained(), arguments.output)
    _report_reading(source)
    unseen.report()


def export(arguments: Namespace) -> None:
    given, reading = given_flags(arguments, EXPORTING), given_flags(arguments, READING)
    check_output(arguments.output, [arguments.model, given.get("data", arguments.model)])
    require_applicable(given, EXPORT_FORMATS[arguments.to], arguments.to)
    if arguments.to == "sql" and "table" not in given:
        raise ValueError("SQL needs the name of the table to predict: add --table NAME")
    if arguments.to == "onnx" and arguments.output is None:
        raise ValueError("ONNX is not text, so it needs a file: add -o FILE")
    if "data" not in given:
        require_applicable(reading, [], "an export without --data")
    estimator = _saved_model(arguments)
    if "data" in given:
        given["X"] = _reader_of(estimator).open(given.pop("data"), **reading)
    exported = getattr(estimator, f"to_{arguments.to}")(**given)
    if isinstance(exported, bytes):
        write_bytes(exported, arguments.output)
    else:
        write_text(exported, arguments.output)
    if "X" in given:
        _report_reading(given["X"])


def show(arguments: Namespace) -> None:
    estimator = _saved_model(arguments)
    print_results(estimator.to_text(**given_flags(arguments, INTEREST)), "", _size(estimator))


def splits(arguments: Namespace) -> None:
    estimator = C45Classifier()
    _set_parameters(estimator, arguments)
    source = _training_table(estimator, arguments)
    report = split_report(source, _target(arguments, source), **estimator.get_params())
    _report_reading(source)
    lines = [["", "attribute", "gain", "split info", "gain ratio", "threshold", "reason"]]
    for name, *scores, threshold, chosen, reason in report.rows():
        cut = "" if threshold is None else value_text(threshold)
        figures = ["" if score is None else f"{score:.5f}" for score in scores]
        lines.append(["*" if chosen else "", plain(name), *figures, cut, reason])
    print_results(aligned(lines))


_COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "fit": fit,
    "predict": predict,
    "evaluate": evaluate,
    "monitor": monitor,
    "explain": explain,
    "export": export,
    "show": show,
    "splits": splits,
    "compile": lambda _: compile_kernels(),
}


def run(arguments: Namespace) -> None:
    with compile_notice(getattr(arguments, "progress", True)):
        _COMMANDS[arguments.command](arguments)
