"""Flags that stand for arguments of the library. One that is not given keeps the library's default."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Collection
from typing import Any, get_args

from c45_polars.parameters.choices import Dialect, Unknowns
from c45_polars.parameters.declarations import PARAMETERS
from c45_polars.parameters.kinds import COLUMNS, SWITCH

Flags = dict[str, dict[str, Any]]  # argparse's settings, by the argument's name in Python


def _separator(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


LEARNING: Flags = {
    name: parameter.kind.flag_settings | {"help": parameter.help} for name, parameter in PARAMETERS.items()
}
PREDICTING: Flags = {name: LEARNING[name] for name, parameter in PARAMETERS.items() if parameter.predicting}
READING: Flags = {
    "separator": {"type": _separator, "metavar": "CHAR", "help": "between cells, or 'tab'"},
    "decimal_comma": SWITCH.flag_settings | {"help": "whether 1,234 is a little over one"},
    "null_values": {
        "action": "append",
        "metavar": "TEXT",
        "help": "means unknown, in place of ? and NA; repeatable",
    },
    "numeric": COLUMNS.flag_settings | {"help": "read this column as numbers, even 007; repeatable"},
    "has_header": SWITCH.flag_settings | {"help": "whether the first row names the columns"},
    "skip_rows": {"type": int, "metavar": "N", "help": "rows to drop under the header, such as units"},
    "encoding": {"metavar": "NAME", "help": "such as cp1250"},
    "sheet_name": {"metavar": "NAME", "help": "of a workbook (the first visible)"},
    "date_format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y"},
}
INTEREST: Flags = {"pos_label": {"metavar": "LABEL", "help": "the class whose rates are given"}}
EXPORTING: Flags = {
    **INTEREST,
    "table": {"metavar": "NAME", "help": "sql: the table to predict"},
    "data": {"metavar": "FILE", "help": "html: cases to measure the model on or, without labels, to monitor"},
    "by": {"metavar": "COLUMN", "help": "html: the period of each of those cases, such as the month"},
    "title": {"metavar": "TEXT", "help": "html: the heading"},
    "dialect": {"choices": get_args(Dialect), "help": "sql: the database (duckdb)"},
    "unknowns": {"choices": get_args(Unknowns), "help": "sql: for rows that need an unknown value (blend)"},
    "rule": SWITCH.flag_settings | {"help": "sql: add the number of each row's leaf or rule"},
    "points": SWITCH.flag_settings | {"help": "sql: add a scorecard's total"},
    "reasons": {"type": int, "metavar": "N", "help": "sql: add a scorecard's first N reasons"},
    "max_depth": {"type": int, "metavar": "N", "help": "svg and dot: the levels to show (4 and all)"},
}
# Each format of `c45 export`, with the flags that apply to it. The estimator's `to_<format>` writes it.
EXPORT_FORMATS = {
    "sql": ["table", "dialect", "unknowns", "rule", "points", "reasons"],
    "svg": ["max_depth", "pos_label"],
    "html": ["data", "by", "title", "pos_label"],
    "dot": ["max_depth"],
    "pmml": [],
    "onnx": [],
}


def _spellings(name: str) -> list[str]:
    """The usual one comes first."""
    flag = "--" + name.replace("_", "-")
    if name in PARAMETERS and (singular := PARAMETERS[name].singular_flag):
        return [singular, flag]
    return [flag]


def add_flags(parser: ArgumentParser, title: str, flags: Flags) -> None:
    group = parser.add_argument_group(title)
    for name, settings in flags.items():
        group.add_argument(*_spellings(name), dest=name, default=SUPPRESS, **settings)


def given_flags(arguments: Namespace, flags: Flags) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in flags}


def require_applicable(given: Collection[str], applicable: Collection[str], subject: str) -> None:
    stray = [name for name in given if name not in applicable]
    if stray:
        raise ValueError(f"{_spellings(stray[0])[-1]} does not apply to {subject}")


def given_parameters(arguments: Namespace, flags: Flags) -> dict[str, Any]:
    """The learning flags, as an estimator takes them."""
    return {
        name: PARAMETERS[name].kind.from_flag(_spellings(name)[0], parsed)
        for name, parsed in given_flags(arguments, flags).items()
    }
