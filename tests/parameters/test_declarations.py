"""The constructors, the table of parameters and the manual agree."""

import ast
import inspect
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

from c45_polars.cli.arguments import build_parser
from c45_polars.cli.flags import LEARNING, given_parameters
from c45_polars.estimators.loading import LEARNERS
from c45_polars.parameters.declarations import PARAMETERS, check_parameters

MANUAL = (Path(__file__).parents[2] / "docs" / "parameters.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| `(\w+)`( †)? \| `([^`]+)` \|", MANUAL, re.MULTILINE)


def defaults(learner):
    return LEARNERS[learner]().get_params()


def test_the_table_has_the_constructors_parameters():
    assert {name for learner in LEARNERS for name in defaults(learner)} == set(PARAMETERS)


def test_the_manual_has_each_parameter_with_its_default():
    # Where learners differ, the manual gives the default of the first that has the parameter.
    expected = {}
    for learner in reversed(LEARNERS):
        expected |= defaults(learner)
    assert {name: ast.literal_eval(default) for name, _, default in ROWS} == expected
    assert {name for name, dagger, _ in ROWS if dagger} == set(defaults("id3"))


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_learner_has_a_flag_and_valid_defaults(learner):
    assert build_parser().parse_args(["fit", "t.csv", "--learner", learner]).learner == learner
    assert [
        name for name, value in defaults(learner).items() if not PARAMETERS[name].kind.accepts(value)
    ] == []


@pytest.mark.parametrize("learner", LEARNERS)
def test_choices_are_literal_types(learner):
    for name, argument in inspect.signature(LEARNERS[learner]).parameters.items():
        if words := PARAMETERS[name].kind.flag_settings.get("choices"):
            assert get_origin(argument.annotation) is Literal
            assert [choice or "none" for choice in get_args(argument.annotation)] == words
            for choice in filter(None, get_args(argument.annotation)):
                assert f'`"{choice}"`' in MANUAL


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--pruning none --no-laplace", {"pruning": None, "laplace": False}),
        ("--class-weight balanced", {"class_weight": "balanced"}),
        ("--class-weight a 2 --class-weight b 3", {"class_weight": {"a": 2, "b": 3}}),
        ("--cost a b 5 --costs b a 2", {"costs": {("a", "b"): 5, ("b", "a"): 2}}),
        ("--ordered size S M --ordered grade", {"ordered": {"size": ["S", "M"], "grade": []}}),
        ("--ignore none", {"ignore": ["none"]}),
    ],
)
def test_flags_become_parameters(flags, expected):
    assert given_parameters(build_parser().parse_args(["fit", "t.csv", *flags.split()]), LEARNING) == expected


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_wrong_value_is_named(name):
    for wrong in (["a", 1] if name in ("pos_label", "exposure") else "nonsense", float("nan"), np.zeros(2)):
        with pytest.raises(ValueError, match=f"^{name} must be"):
            check_parameters({name: wrong})


OTHER_VALUES = {
    "attribute_costs": {"x": 1},
    "class_weight": "balanced",
    **dict.fromkeys(["confidence", "learning_rate", "subsample", "max_features"], 0.1),
    "quantile": 0.9,
    "power": 1.2,
    "exposure": "x",
    "loss": "gamma",
    "scale": (600, 50, 20),
    "cuts": {"x": [1]},
    "special_values": {"x": [-7]},
    "attribute_cost_weight": 0.5,
    "costs": {(0, 1): 2},
    "monotonic": {"x": 1},
    **{name: ["x"] for name in ("categorical", "ignore", "ordered")},
}


def other_value(name, default):
    settings = PARAMETERS[name].kind.flag_settings
    if "choices" in settings and name not in OTHER_VALUES:
        return next(choice for choice in settings["choices"] if choice != default)
    if PARAMETERS[name].kind.accepts(True):
        return not default
    return OTHER_VALUES.get(name, 7)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_parameter_reaches_the_learner(learner):
    for name, default in defaults(learner).items():
        needed = {"rules": True} if (learner, name) == ("c50", "max_rules") else {}
        if loss := {"quantile": "quantile", "power": "tweedie", "exposure": "poisson"}.get(name):
            needed = {"loss": loss}
        usual, other = (
            LEARNERS[learner](**needed, **{name: own}) for own in (default, other_value(name, default))
        )
        assert (usual._learner() == other._learner()) == (name == "unseen"), (
            name
        )  # that applies at prediction
