"""The command line. This module imports nothing slow, so that --help is instant."""

import argparse
import re
from typing import Any, NoReturn

from c45_polars.cli.flags import EXPORT_FORMATS, EXPORTING, INTEREST, LEARNING, PREDICTING, READING, add_flags
from c45_polars.cli.streams import write_results
from c45_polars.parameters.learners import ESTIMATORS


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: Any = None) -> None:
        write_results(self.format_help())  # argparse would pass over a write that fails

    def error(self, message: str) -> NoReturn:
        if re.match("unrecognized arguments: [^-]", message):
            message += "\nPut quotes around a glob, and around a name with spaces."
        self.exit(2, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version  # slow to load

        write_results(f"c45 {version('c45-polars')}\n")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    # No abbreviations: a new flag would make an old one ambiguous.
    parser = _Parser(
        prog="c45",
        description="C4.5 decision trees and rules for Parquet, CSV, Excel and ARFF files.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *files: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(
            name, help=purpose, description=purpose.capitalize() + ".", allow_abbrev=False
        )
        for file in files:
            what = "a model file from 'c45 fit -o'" if file == "model" else "a table: a file, folder or glob"
            subparser.add_argument(file, metavar=file.upper(), help=what)
        if "data" in files:
            add_flags(subparser, "reading (worked out from the file unless given)", READING)
        return subparser

    fit = command("fit", "learn a model and print it", "data")
    splits = command("splits", "show how each attribute scores at the root, and why it lost", "data")
    for subparser in (fit, splits):
        subparser.add_argument("--target", metavar="COLUMN", help="the column to predict (the last)")
    fit.add_argument(
        "--learner",
        choices=list(ESTIMATORS),
        help="what to learn (c45; regression-tree for a target with fractions)",
    )
    fit.add_argument("--test", metavar="FILE", help="evaluate the model on this table")
    fit.add_argument(
        "--validation", metavar="FILE", help="gradient: stop when this table's loss no longer falls"
    )
    fit.add_argument("--cv", type=int, metavar="FOLDS", help="estimate the error by cross-validation")
    fit.add_argument(
        "--cv-by",
        metavar="COLUMN",
        help="keep each of its values in one fold; with dates, test on later ones",
    )
    fit.add_argument("-o", "--output", metavar="MODEL", help="save the model to this file")
    large = fit.add_argument_group("tables larger than memory")
    large.add_argument("--memory-limit", metavar="SIZE", help="learn in passes, within a size such as 1GB")
    large.add_argument("--scheduler", metavar="ADDRESS", help="learn on this Dask cluster's workers")
    for subparser in (fit, splits):
        add_flags(subparser, "learning (defaults in brackets)", LEARNING)

    predict = command("predict", "predict each row of a table, in order", "model", "data")
    predict.add_argument("--proba", action="store_true", help="add a p_<class> column for each class")
    predict.add_argument("--points", action="store_true", help="add a scorecard's total")
    explain = command("explain", "list the rules or the attributes behind each prediction", "model", "data")
    for subparser in (predict, explain):
        subparser.add_argument(
            "-o", "--output", metavar="OUT", help="a .csv or .parquet file (CSV on standard output)"
        )
        subparser.add_argument(
            "--keep",
            action="append",
            default=[],
            metavar="COLUMN",
            help="copy this input column to the output; repeatable",
        )
    explain.add_argument(
        "--by",
        choices=["rule", "attribute", "reason"],
        default="rule",
        help="leaves or rules, contributions, or those that push towards the class (rule)",
    )
    explain.add_argument(
        "--top", type=int, metavar="N", help="only the largest N attributes (all), or reasons (4)"
    )
    explain.add_argument(
        "--pos-label", metavar="LABEL", help="the class of those attributes or reasons (the rarest)"
    )

    evaluate = command("evaluate", "measure a saved model on a table with labels", "model", "data")
    evaluate.add_argument("--target", metavar="COLUMN", help="the column of labels (named as in training)")
    evaluate.add_argument("--pos-label", metavar="LABEL", help="the class for KS and the gains (the rarest)")
    for subparser in (fit, evaluate):
        subparser.add_argument("--sample-weight", metavar="COLUMN", help="a column of case weights")
        subparser.add_argument("--json", action="store_true", help="print the figures as JSON")

    monitor = command("monitor", "show how far a table's scores and columns have moved", "model", "data")
    monitor.add_argument("--reference", metavar="FILE", help="the table to compare with (the training data)")
    monitor.add_argument("--by", metavar="COLUMN", help="repeat for each of its values, such as the month")
    monitor.add_argument("-o", "--output", metavar="OUT", help="write the figures to a .csv or .parquet file")
    monitor.add_argument("--json", action="store_true", help="print the figures as JSON")
    monitor.set_defaults(cutoff=None)
    for subparser in (predict, explain, evaluate, monitor):
        add_flags(subparser, "predicting", PREDICTING)

    export = command("export", "write a saved model as SQL, a picture, a web page, PMML or ONNX", "model")
    export.add_argument("--to", required=True, choices=list(EXPORT_FORMATS))
    export.add_argument("-o", "--output", metavar="OUT", help="a file (standard output)")
    add_flags(export, "formats", EXPORTING)
    add_flags(export, "reading --data (worked out from the file unless given)", READING)

    show = command("show", "print a saved model in full", "model")
    add_flags(show, "rates", INTEREST)
    command("compile", "compile every kernel ahead of use, as for a container image")
    for subparser in (fit, predict, explain, evaluate, export, show):
        subparser.add_argument(
            "--cutoff", nargs=2, metavar=("LABEL", "P"), help="predict this label from this probability up"
        )
    return parser
