"""From flags to an estimator's parameters."""

from argparse import Namespace
from typing import Any

from c45_polars.cli.arguments import LEARNING, READING
from c45_polars.estimators.views import Estimator


def _amounts(flag: str, given: list[list[str]], keys: int = 1) -> dict[Any, float]:
    """Each use of the flag is `keys` names and a number."""
    amounts: dict[Any, float] = {}
    for words in given:
        try:
            (amount,) = map(float, words[keys:])
        except ValueError:
            names = "a name" if keys == 1 else "two labels"
            raise ValueError(f"{flag} takes {names} and a number, not {' '.join(words)!r}") from None
        amounts[words[0] if keys == 1 else tuple(words[:keys])] = amount
    return amounts


def parameters_from(arguments: Namespace, kind: type[Estimator]) -> dict[str, Any]:
    parameters = {name: value for name, value in vars(arguments).items() if name in LEARNING}
    for name in parameters.keys() - kind().get_params().keys():
        raise ValueError(f"--{name.replace('_', '-')} does not apply to the learner {kind._learner}")
    if given := parameters.get("ordered"):
        parameters["ordered"] = {column: levels for column, *levels in given}
    if given := parameters.get("attribute_costs"):
        parameters["attribute_costs"] = _amounts("--attribute-cost", given)
    if given := parameters.get("costs"):
        parameters["costs"] = _amounts("--cost", given, keys=2)
    if parameters.get("pruning") == "none":
        parameters["pruning"] = None
    if given := parameters.get("class_weight"):
        parameters["class_weight"] = (
            "balanced" if given == [["balanced"]] else _amounts("--class-weight", given)
        )
    return parameters


def reading_from(arguments: Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in READING}
