"""The command line. This module imports nothing slow, so that --help is instant."""

import argparse
from typing import Any, NoReturn

_SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
_COLUMNS: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}

# The estimators' parameters. One that is not given keeps the estimator's default.
PREDICTING: dict[str, dict[str, Any]] = {
    "unseen": {"choices": ["unknown", "error"], "help": "what a new category is at prediction (unknown)"},
    "n_jobs": {"type": int, "metavar": "N", "help": "threads (all cores)"},
}
LEARNING: dict[str, dict[str, Any]] = {
    "criterion": {"choices": ["gain_ratio", "gain"], "help": "how tests are compared (gain_ratio)"},
    "min_cases": {"type": float, "metavar": "N", "help": "least weight in two branches of a test (2)"},
    "confidence": {"type": float, "metavar": "CF", "help": "between 0 and 1; lower prunes more (0.25)"},
    "pruning": {"choices": ["error", "none"], "help": "how the grown tree is cut back (error)"},
    "subtree_raising": _SWITCH | {"help": "let pruning put a branch in its parent's place (on)"},
    "max_depth": {"type": int, "metavar": "N", "help": "most tests on a path"},
    "categorical": _COLUMNS | {"help": "take this column's numbers as categories; repeatable"},
    "ignore": _COLUMNS | {"help": "leave this column out; repeatable"},
    "class_weight": {
        "action": "append",
        "nargs": "+",
        "metavar": ("LABEL", "WEIGHT"),
        "help": "or 'balanced'; repeatable",
    },
    "progress": _SWITCH | {"help": "show progress (on a terminal)"},
    **PREDICTING,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


def _add_flags(parser: argparse.ArgumentParser, title: str, flags: dict[str, dict[str, Any]]) -> None:
    group = parser.add_argument_group(title)
    for name, settings in flags.items():
        group.add_argument("--" + name.replace("_", "-"), default=argparse.SUPPRESS, **settings)


def build_parser() -> argparse.ArgumentParser:
    # No abbreviations: a new flag would make an old one ambiguous.
    parser = _Parser(
        prog="c45", description="C4.5 decision trees for Parquet and CSV files.", allow_abbrev=False
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *files: str) -> argparse.ArgumentParser:
        own = commands.add_parser(
            name, help=purpose, description=purpose.capitalize() + ".", allow_abbrev=False
        )
        for file in files:
            what = "a model file from 'c45 fit -o'" if file == "model" else "a table: a file, folder or glob"
            own.add_argument(file, metavar=file.upper(), help=what)
        return own

    fit = command("fit", "learn a model and print it", "data")
    fit.add_argument("--target", metavar="COLUMN", help="the column to predict (the last)")
    fit.add_argument("--sample-weight", metavar="COLUMN", help="a column of case weights")
    fit.add_argument("-o", "--output", metavar="MODEL", help="save the model to this file")
    _add_flags(fit, "learning (defaults in brackets)", LEARNING)

    predict = command("predict", "predict each row of a table, in order", "model", "data")
    predict.add_argument("--proba", action="store_true", help="add a p_<class> column for each class")
    predict.add_argument(
        "-o", "--output", metavar="OUT", help="a .csv or .parquet file (CSV on standard output)"
    )
    _add_flags(predict, "predicting", PREDICTING)

    command("show", "print a saved model in full", "model")
    return parser
