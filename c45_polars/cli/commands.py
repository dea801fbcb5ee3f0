"""What each command does."""

import json
from argparse import Namespace
from collections.abc import Callable, Collection, Iterator

import polars as pl

from c45_polars.cli.common import (
    cutoff_of,
    print_json,
    reader_of,
    report_reading,
    set_parameters,
    size_line,
    target_of,
    training_table,
    with_cutoff,
)
from c45_polars.cli.compiling import compile_kernels
from c45_polars.cli.fitting import fit
from c45_polars.cli.flags import (
    EXPORT_FORMATS,
    EXPORTING,
    INTEREST,
    PREDICTING,
    READING,
    given_flags,
    require_applicable,
)
from c45_polars.cli.output import Columns, check_output, write_bytes, write_table, write_text
from c45_polars.cli.streams import print_results
from c45_polars.data.schema import require_columns
from c45_polars.data.sources import Source
from c45_polars.data.stream import in_batches
from c45_polars.estimators.c45 import C45Classifier
from c45_polars.estimators.loading import AnyEstimator, load
from c45_polars.estimators.splits import split_report
from c45_polars.evaluation.printout import as_text, stability_blocks
from c45_polars.evaluation.stability import compared
from c45_polars.explain.contributions import Contributions, Reasons
from c45_polars.explain.explanation import Explanation
from c45_polars.model.reader import BatchReader
from c45_polars.model.task import Regression
from c45_polars.model.unseen import UnseenValues
from c45_polars.model.words import aligned, plain, value_text
from c45_polars.progress import compile_notice

_EXPLAINED_COLUMNS = 6  # besides those for the classes
_TABLE_SUFFIXES = (".csv", ".parquet")
_REASONS = 4  # for each row, as in Python


def _saved_model(arguments: Namespace) -> AnyEstimator:
    cutoff, estimator = cutoff_of(arguments), load(arguments.model)
    return with_cutoff(estimator, cutoff)


def _model_and_data(arguments: Namespace, target: str | None = None) -> tuple[AnyEstimator, Source]:
    estimator = _saved_model(arguments)
    set_parameters(estimator, arguments, PREDICTING)
    return estimator, reader_of(estimator).open(arguments.data, target, **given_flags(arguments, READING))


def _check_kept(kept: list[str], added: Collection[str]) -> None:
    clashes = [name for name in kept if name in added]
    if clashes:
        raise ValueError(f"cannot keep {clashes[0]!r}: the output has a column of that name")


def predict(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data, arguments.model], _TABLE_SUFFIXES)
    estimator, source = _model_and_data(arguments)
    require_columns(arguments.keep, source.names, "in --keep,")
    reader = reader_of(estimator)
    model, unseen = reader.model, UnseenValues(reader.unseen)
    added = ["prediction"]
    if isinstance(model.task, Regression):
        require_applicable(
            [name for name in ("proba", "points") if getattr(arguments, name)], [], "a model of a number"
        )
    elif arguments.proba:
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
        columns = [*part.as_written(arguments.keep), batch.predictions()]
        if arguments.proba:
            columns += map(pl.Series, batch.probabilities().T)
        if arguments.points:
            columns += map(pl.Series, batch.points().T)
        return dict(zip([*arguments.keep, *added], columns, strict=True))

    parts = in_batches(source, [*reader.columns(source), *arguments.keep], model.answer_width)
    write_table(map(predicted, parts), arguments.output)
    report_reading(source)
    unseen.report()


def evaluate(arguments: Namespace) -> None:
    estimator, source = _model_and_data(arguments, arguments.target)
    evaluation = estimator.evaluate(
        source, arguments.target or None, arguments.sample_weight, pos_label=arguments.pos_label
    )
    report_reading(source)
    if arguments.json:
        print_json(estimator, {"test": evaluation.to_dict()})
    else:
        print_results(str(evaluation))


def monitor(arguments: Namespace) -> None:
    inputs = [arguments.data, arguments.model, arguments.reference or arguments.data]
    check_output(arguments.output, inputs, _TABLE_SUFFIXES)
    estimator, source = _model_and_data(arguments)
    reader, reference = reader_of(estimator), None
    if arguments.reference is not None:
        reference = reader.open(arguments.reference, **given_flags(arguments, READING))
    comparison = compared(reader, source, reference, arguments.by)
    report_reading(source)
    if arguments.output is not None:
        write_table([comparison.frame().to_dict()], arguments.output)
    elif arguments.json:
        print_results(json.dumps(comparison.frame().to_dicts(), default=str))
    else:
        print_results(as_text(stability_blocks(comparison)))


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
    reader = reader_of(estimator)
    explainer, unseen = _explainer(arguments, reader), UnseenValues(reader.unseen)
    width = explainer.lines * (_EXPLAINED_COLUMNS + reader.model.answer_width + len(arguments.keep))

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
    report_reading(source)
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
        given["X"] = reader_of(estimator).open(given.pop("data"), **reading)
    exported = getattr(estimator, f"to_{arguments.to}")(**given)
    if isinstance(exported, bytes):
        write_bytes(exported, arguments.output)
    else:
        write_text(exported, arguments.output)
    if "X" in given:
        report_reading(given["X"])


def show(arguments: Namespace) -> None:
    estimator = _saved_model(arguments)
    print_results(estimator.to_text(**given_flags(arguments, INTEREST)), "", size_line(estimator))


def splits(arguments: Namespace) -> None:
    estimator = C45Classifier()
    set_parameters(estimator, arguments)
    source = training_table(arguments)
    report = split_report(source, target_of(arguments, source), **estimator.get_params())
    report_reading(source)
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
