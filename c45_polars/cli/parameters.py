"""From flags to an estimator's parameters."""

from argparse import Namespace
from typing import Any

from c45_polars.cli.arguments import LEARNING


def _amounts(flag: str, given: list[list[str]], keys: int = 1) -> dict[Any, float]:
    """Each use of the flag is `keys` names and a number."""
    amounts: dict[Any, float] = {}
    for words in given:
        try:
            (amount,) = map(float, words[keys:])
        except ValueError:
            raise ValueError(
                f"{flag} takes {'a name' if keys == 1 else 'two labels'} and a number, not {' '.join(words)!r}"
            ) from None
        amounts[words[0] if keys == 1 else tuple(words[:keys])] = amount
    return amounts


def parameters_from(arguments: Namespace) -> dict[str, Any]:
    parameters = {name: value for name, value in vars(arguments).items() if name in LEARNING}
    if parameters.get("pruning") == "none":
        parameters["pruning"] = None
    if given := parameters.get("class_weight"):
        parameters["class_weight"] = (
            "balanced" if given == [["balanced"]] else _amounts("--class-weight", given)
        )
    return parameters
