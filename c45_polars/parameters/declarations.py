"""Every learning parameter, declared once for the checks, the flags, their help and the model file.

The defaults are in the constructors, where scikit-learn reads them. What a parameter does to a fit is in
`learn/presets.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from c45_polars.parameters import choices
from c45_polars.parameters.kinds import (
    CLASS_WEIGHTS,
    COLUMN_COSTS,
    COLUMNS,
    DIRECTIONS,
    ERROR_COSTS,
    FEATURE_COUNT,
    ORDERS,
    SEED,
    SWITCH,
    Kind,
    number,
    one_of,
    optional,
    whole_number,
)

MOST_TRIALS = 1000
MOST_TREES = 10_000


@dataclass(frozen=True)
class Parameter:
    kind: Kind
    help: str  # of the flag, with the default in brackets
    singular_flag: str | None = None  # the usual spelling, where each use of the flag gives one item
    predicting: bool = False  # whether the commands that predict take it too


# In the order of `c45 fit --help`.
PARAMETERS = {
    "criterion": Parameter(one_of(choices.Criterion), "how tests are compared (gain_ratio)"),
    "min_cases": Parameter(
        optional(number("a number above 0", lambda cases: cases > 0)),
        "least weight in two branches of a test (2; forest: by the table's size), "
        "or under a scorecard's rule (20)",
    ),
    "confidence": Parameter(
        number("a fraction between 0 and 1, such as 0.25", lambda level: 0 < level < 1, "CF"),
        "between 0 and 1; lower prunes more (0.25)",
    ),
    "pruning": Parameter(one_of(choices.Pruning), "how the grown tree is cut back (error)"),
    "subtree_raising": Parameter(SWITCH, "let pruning put a branch in its parent's place (on)"),
    "max_depth": Parameter(
        optional(whole_number("a whole number, 0 or more", lambda depth: depth >= 0)), "most tests on a path"
    ),
    "max_leaves": Parameter(
        optional(whole_number("a whole number, 1 or more", lambda leaves: leaves >= 1)),
        "the best tree of at most this many leaves",
    ),
    "max_rules": Parameter(
        optional(whole_number("a whole number, 0 or more", lambda rules: rules >= 0)),
        "most rules, besides the default or base (scorecard: 24)",
    ),
    "max_conditions": Parameter(
        whole_number("a whole number, 1 or more", lambda conditions: conditions >= 1),
        "scorecard: most conditions in a rule (3)",
    ),
    "monotonic": Parameter(
        DIRECTIONS, "that label's probability never falls as the column rises; repeatable"
    ),
    "categorical": Parameter(COLUMNS, "take this column's numbers as categories; repeatable"),
    "ignore": Parameter(COLUMNS, "leave this column out; repeatable"),
    "keep_identifiers": Parameter(SWITCH, "learn even from a column that only names its row (off)"),
    "class_weight": Parameter(CLASS_WEIGHTS, "or 'balanced'; repeatable"),
    "categorical_split": Parameter(
        one_of(choices.CategoricalSplit), "tests on categories (multiway; c50: subset)"
    ),
    "ordered": Parameter(
        ORDERS, "categories that are cut like numbers, lowest first; an Enum needs no levels; repeatable"
    ),
    "threshold": Parameter(one_of(choices.Threshold), "the value that a numeric test states (observed)"),
    "threshold_penalty": Parameter(SWITCH, "charge a numeric test for the choice of its cut (on)"),
    "missing": Parameter(one_of(choices.Missing), "where unknown values go (distribute)"),
    "laplace": Parameter(SWITCH, "smooth the leaves' probabilities (off)"),
    "attribute_costs": Parameter(
        COLUMN_COSTS, "the cost of testing a column; repeatable", singular_flag="--attribute-cost"
    ),
    "attribute_cost_weight": Parameter(
        number("a number from 0 to 1", lambda weight: 0 <= weight <= 1, "W"),
        "from 0 to 1: how much those costs count (1)",
    ),
    "normalize_weights": Parameter(SWITCH, "rescale the weights to a mean of 1 (off)"),
    "costs": Parameter(ERROR_COSTS, "the cost of one kind of error (1); repeatable", singular_flag="--cost"),
    "rules": Parameter(SWITCH, "c50: voting rules instead of a tree (off)"),
    "trials": Parameter(
        whole_number(f"a whole number from 1 to {MOST_TRIALS}", lambda trials: 1 <= trials <= MOST_TRIALS),
        "c50: boosting trials (1)",
    ),
    "winnow": Parameter(SWITCH, "c50: drop unhelpful attributes first (off)"),
    "global_pruning": Parameter(SWITCH, "c50: a last pruning of the whole tree (on)"),
    "n_estimators": Parameter(
        whole_number(f"a whole number from 1 to {MOST_TREES:,}", lambda trees: 1 <= trees <= MOST_TREES),
        "forest: trees (100)",
    ),
    "max_features": Parameter(
        FEATURE_COUNT, "forest: attributes that a node draws: a number, a fraction, sqrt or log2 (sqrt)"
    ),
    "random_state": Parameter(
        SEED,
        "for the steps that draw at random (0)",
    ),
    "progress": Parameter(optional(SWITCH), "show progress (on a terminal)"),
    "unseen": Parameter(
        one_of(choices.Unseen), "what a new category is at prediction (unknown)", predicting=True
    ),
    "n_jobs": Parameter(
        optional(whole_number("a whole number other than 0", lambda threads: threads != 0)),
        "threads (all cores)",
        predicting=True,
    ),
}


def check_parameters(parameters: Mapping[str, Any]) -> None:
    for name, value in parameters.items():
        kind = PARAMETERS[name].kind
        if not kind.accepts(value):
            raise ValueError(f"{name} must be {kind.wanted}, not {value!r}")
