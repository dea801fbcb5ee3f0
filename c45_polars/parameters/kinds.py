"""The kinds of value that parameters have: how each is checked, and how it is typed as a flag."""

from argparse import BooleanOptionalAction
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, get_args

from c45_polars.parameters.choices import FeatureRule

_LARGEST = 1e300  # leaves room to add such numbers up; infinity and NaN fail the comparison too
_MOST_TOTAL, _MOST_DOUBLING = 10**6, 1000  # of a scorecard's scale

Uses = list[list[str]]  # the words after each use of a repeatable flag


def _as_parsed(flag: str, parsed: Any) -> Any:
    return parsed


@dataclass(frozen=True)
class Kind:
    typed: str  # as a docstring gives it
    accepts: Callable[[Any], bool]
    wanted: str  # completes "... must be"
    flag_settings: dict[str, Any]  # for argparse
    from_flag: Callable[[str, Any], Any] = _as_parsed  # from the flag's name and what argparse made of it


def _is_number(value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return bool(-_LARGEST < value < _LARGEST)  # type: ignore[operator]


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_boolean(value: Any) -> bool:
    import numpy as np  # slow to load, and --help checks no values

    return isinstance(value, bool | np.bool_)


def _is_seed(value: Any) -> bool:
    import numpy as np  # as above

    return isinstance(value, np.random.RandomState | np.random.Generator) or (_is_whole(value) and value >= 0)


def _are_names(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) and all(isinstance(name, str) for name in value)


def _are_orders(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(levels, list | tuple) for levels in value.values())
    return _are_names(value)


def _are_amounts(value: Any) -> bool:
    return isinstance(value, Mapping) and all(_is_number(amount) and amount >= 0 for amount in value.values())


def _are_class_weights(value: Any) -> bool:
    return value == "balanced" if isinstance(value, str) else _are_amounts(value)


def _are_error_costs(value: Any) -> bool:
    return _are_amounts(value) and all(isinstance(key, tuple) and len(key) == 2 for key in value)


def _are_directions(value: Any) -> bool:
    return isinstance(value, Mapping) and all(isinstance(column, str) for column in value)


def _parse_directions(flag: str, uses: Uses) -> dict[str, str]:
    return {words[0]: words[1] for words in uses}


def _are_lists_by_column(value: Any) -> bool:
    return _are_directions(value) and all(
        isinstance(own, list | tuple | set | range) for own in value.values()
    )


def _is_scale(value: Any) -> bool:
    if not (isinstance(value, list | tuple) and len(value) == 3 and all(map(_is_number, value))):
        return False
    total, odds, doubling = value
    return bool(abs(total) <= _MOST_TOTAL and odds > 0 and 1 <= doubling <= _MOST_DOUBLING)


def _parse_choice(flag: str, word: str) -> str | None:
    return None if word == "none" else word


def _parse_orders(flag: str, uses: Uses) -> dict[str, list[str]]:
    return {column: levels for column, *levels in uses}


def _parse_amounts(flag: str, uses: Uses) -> dict[str, float]:
    amounts = {}
    for words in uses:
        try:
            name, amount = words
            amounts[name] = float(amount)
        except ValueError:
            raise ValueError(f"{flag} takes a name and a number, not {' '.join(words)!r}") from None
    return amounts


def _parse_class_weights(flag: str, uses: Uses) -> str | dict[str, float]:
    return "balanced" if uses == [["balanced"]] else _parse_amounts(flag, uses)


def _parse_error_costs(flag: str, uses: Uses) -> dict[tuple[str, str], float]:
    costs = {}
    for words in uses:
        try:
            actual, predicted, cost = words
            costs[actual, predicted] = float(cost)
        except ValueError:
            raise ValueError(f"{flag} takes two labels and a number, not {' '.join(words)!r}") from None
    return costs


def _is_feature_count(value: Any) -> bool:
    if isinstance(value, str | None):
        return value in get_args(FeatureRule)
    return bool(value >= 1 if _is_whole(value) else _is_number(value) and 0 < value <= 1)


def _parse_feature_count(flag: str, word: str) -> str | float | None:
    if word.isdecimal():
        return int(word)
    try:
        return float(word)
    except ValueError:
        return _parse_choice(flag, word)


def _repeated(nargs: int | str, *metavar: str) -> dict[str, Any]:
    return {"action": "append", "nargs": nargs, "metavar": metavar}


def one_of(literal: Any) -> Kind:
    """The choices of a `Literal` type. As a flag, None is spelled "none"."""
    choices = get_args(literal)
    return Kind(
        typed="{" + ", ".join(map(repr, choices)).replace("'", '"') + "}",
        accepts=lambda value: isinstance(value, str | None) and value in choices,
        wanted=" or ".join(map(repr, choices)),
        flag_settings={"choices": ["none" if choice is None else choice for choice in choices]},
        from_flag=_parse_choice,
    )


def number(wanted: str, within: Callable[[Any], bool], metavar: str = "N") -> Kind:
    return Kind(
        "float",
        lambda value: _is_number(value) and within(value),
        wanted,
        {"type": float, "metavar": metavar},
    )


def whole_number(wanted: str, within: Callable[[Any], bool], metavar: str = "N") -> Kind:
    return Kind(
        "int", lambda value: _is_whole(value) and within(value), wanted, {"type": int, "metavar": metavar}
    )


def optional(kind: Kind) -> Kind:
    return replace(
        kind, accepts=lambda value: value is None or kind.accepts(value), wanted=f"{kind.wanted}, or None"
    )


SWITCH = Kind("bool", _is_boolean, "True or False", {"action": BooleanOptionalAction})
SEED = optional(
    Kind(
        "int or RandomState",
        _is_seed,
        "a whole number, 0 or more, or a NumPy RandomState",
        {"type": int, "metavar": "SEED"},
    )
)
FEATURE_COUNT = Kind(
    '{"sqrt", "log2"}, int, float or None',
    _is_feature_count,
    "'sqrt', 'log2', a whole number from 1, a fraction above 0 and up to 1, or None",
    {"metavar": "N"},
    _parse_feature_count,
)
COLUMNS = optional(
    Kind("list of str", _are_names, "a list of column names", {"action": "append", "metavar": "COLUMN"})
)
COLUMN = optional(Kind("str", lambda value: isinstance(value, str), "a column's name", {"metavar": "COLUMN"}))
ORDERS = optional(
    Kind(
        "dict or list of str",
        _are_orders,
        "{column: [levels, lowest first]} or a list of Enum columns",
        _repeated("+", "COLUMN", "LEVEL"),
        _parse_orders,
    )
)
CLASS_WEIGHTS = optional(
    Kind(
        '"balanced" or dict',
        _are_class_weights,
        "'balanced' or {label: weight} with no negative weight",
        _repeated("+", "LABEL", "WEIGHT"),
        _parse_class_weights,
    )
)
VALUES = optional(
    Kind("dict", _are_lists_by_column, "{column: [values]}", _repeated("+", "COLUMN", "VALUE"), _parse_orders)
)
LABEL = Kind(
    "label", lambda value: isinstance(value, Hashable) and value == value, "a label", {"metavar": "LABEL"}
)
SCALE = optional(
    Kind(
        "tuple",
        _is_scale,
        f"(total, odds, points to double), with a total within {_MOST_TOTAL:,}, odds above 0, "
        f"and from 1 to {_MOST_DOUBLING:,} points",
        {"nargs": 3, "type": float, "metavar": ("TOTAL", "ODDS", "POINTS")},
        lambda flag, parsed: tuple(parsed),
    )
)
DIRECTIONS = optional(
    Kind(
        "dict",
        _are_directions,
        "{column: label} or, for a number, {column: 1 or -1}",
        _repeated(2, "COLUMN", "LABEL"),
        _parse_directions,
    )
)
COLUMN_COSTS = optional(
    Kind(
        "dict",
        _are_amounts,
        "{column: cost} with no negative cost",
        _repeated(2, "COLUMN", "COST"),
        _parse_amounts,
    )
)
ERROR_COSTS = optional(
    Kind(
        "dict",
        _are_error_costs,
        "{(actual, predicted): cost} with no negative cost",
        _repeated(3, "ACTUAL", "PREDICTED", "COST"),
        _parse_error_costs,
    )
)
