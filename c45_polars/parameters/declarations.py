"""Every learning parameter, declared once for the checks, the flags, the docstrings and the model file.

The defaults are in the constructors, where scikit-learn reads them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from c45_polars.parameters import choices
from c45_polars.parameters.kinds import (
    CLASS_WEIGHTS,
    COLUMN,
    COLUMN_COSTS,
    COLUMNS,
    DIRECTIONS,
    ERROR_COSTS,
    FEATURE_COUNT,
    LABEL,
    ORDERS,
    SCALE,
    SEED,
    SWITCH,
    VALUES,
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
    meaning: str  # for the docstrings
    singular_flag: str | None = None  # the usual spelling, where each use of the flag gives one item
    predicting: bool = False  # whether the commands that predict take it too


# In the order of `c45 fit --help`.
PARAMETERS = {
    "criterion": Parameter(
        one_of(choices.Criterion),
        "how tests are compared (gain_ratio)",
        "Choose the highest gain ratio among tests of at least average gain, or the highest gain.",
    ),
    "min_cases": Parameter(
        optional(number("a number above 0", lambda cases: cases > 0)),
        "least weight in two branches of a test (2; forest: by the table's size), "
        "or under a scorecard's rule (20)",
        "The least weight that two branches of a test must each have.",
    ),
    "confidence": Parameter(
        number("a fraction between 0 and 1, such as 0.25", lambda level: 0 < level < 1, "CF"),
        "between 0 and 1; lower prunes more (0.25)",
        "Between 0 and 1; lower prunes more.",
    ),
    "pruning": Parameter(
        one_of(choices.Pruning),
        "how the grown tree is cut back (error)",
        "How the grown tree is cut back: by a confidence limit on its errors, by their standard error, on a"
        ' held-out third of the cases, or by description length. Use "probability" to rank rare events.',
    ),
    "subtree_raising": Parameter(
        SWITCH,
        "let pruning put a branch in its parent's place (on)",
        'Under `pruning="error"`, a node\'s largest branch may take its place.',
    ),
    "max_depth": Parameter(
        optional(whole_number("a whole number, 0 or more", lambda depth: depth >= 0)),
        "most tests on a path",
        "The most tests on a path.",
    ),
    "max_leaves": Parameter(
        optional(whole_number("a whole number, 1 or more", lambda leaves: leaves >= 1)),
        "the best tree of at most this many leaves",
        "Learn the best tree of at most this many leaves, by the pruning method's measure.",
    ),
    "max_rules": Parameter(
        optional(whole_number("a whole number, 0 or more", lambda rules: rules >= 0)),
        "most rules, besides the default or base (scorecard: 24)",
        "Learn the best set of at most this many rules, besides the default.",
    ),
    "max_conditions": Parameter(
        whole_number("a whole number, 1 or more", lambda conditions: conditions >= 1),
        "scorecard: most conditions in a rule (3)",
        "The most conditions in a rule.",
    ),
    "monotonic": Parameter(
        DIRECTIONS,
        "that label's probability never falls as the column rises; for a number, 1 (never falls) or "
        "-1 (never rises); repeatable",
        "`{column: label}`: that label's probability never falls as the column rises. For a single tree and"
        " two classes.",
    ),
    "pos_label": Parameter(
        LABEL,
        "scorecard: the class that the points are for (the rarer)",
        "The class that the points are for; by default the rarer of two.",
    ),
    "scale": Parameter(
        SCALE,
        "scorecard: TOTAL means ODDS to 1 against that class, and POINTS more double them",
        "Such as `(600, 50, 20)`: a total of 600 means odds of 50 to 1 against `pos_label`, and each 20 "
        "more double them. For two classes.",
    ),
    "cuts": Parameter(
        VALUES,
        "scorecard: the only thresholds that a column may have; repeatable",
        "`{column: [thresholds]}`: the only cuts that the column may have.",
    ),
    "special_values": Parameter(
        VALUES,
        "codes such as -7, which meet no threshold and are tested by themselves; repeatable",
        '`{column: [codes]}`, such as -7 for "never late". A code meets no threshold, is exempt from '
        "`monotonic`, and can be tested by itself.",
    ),
    "categorical": Parameter(
        COLUMNS,
        "take this column's numbers as categories; repeatable",
        "Numeric or temporal columns to take as categories.",
    ),
    "ignore": Parameter(
        COLUMNS,
        "leave this column out; repeatable",
        "Columns to leave out.",
    ),
    "keep_identifiers": Parameter(
        SWITCH,
        "learn even from a column that only names its row (off)",
        "Learn even from a column that only names its row.",
    ),
    "class_weight": Parameter(
        CLASS_WEIGHTS,
        "or 'balanced'; repeatable",
        "Give every class the same total weight, or multiply by `{label: factor}`.",
    ),
    "categorical_split": Parameter(
        one_of(choices.CategoricalSplit),
        "tests on categories (multiway; c50: subset)",
        "A branch for each category, a branch for each group of categories, or one category against the "
        "rest.",
    ),
    "ordered": Parameter(
        ORDERS,
        "categories that are cut like numbers, lowest first; an Enum needs no levels; repeatable",
        "`{column: [levels, lowest first]}`, or a list of Enum columns. They are cut like numbers.",
    ),
    "threshold": Parameter(
        one_of(choices.Threshold),
        "the value that a numeric test states (observed)",
        "A numeric test states the largest training value that does not exceed the cut's midpoint, or the "
        "midpoint itself.",
    ),
    "threshold_penalty": Parameter(
        SWITCH,
        "charge a numeric test for the choice of its cut (on)",
        "Charge a numeric test's gain for the choice of its cut.",
    ),
    "missing": Parameter(
        one_of(choices.Missing),
        "where unknown values go (distribute)",
        "Share a case with an unknown value among the branches, or give unknown a branch of its own.",
    ),
    "laplace": Parameter(
        SWITCH,
        "smooth the leaves' probabilities (off)",
        "A leaf gives (class weight + 1) / (weight + classes).",
    ),
    "attribute_costs": Parameter(
        COLUMN_COSTS,
        "the cost of testing a column; repeatable",
        "`{column: cost}` of testing a column, which favours cheap tests. Other columns cost 0.",
        singular_flag="--attribute-cost",
    ),
    "attribute_cost_weight": Parameter(
        number("a number from 0 to 1", lambda weight: 0 <= weight <= 1, "W"),
        "from 0 to 1: how much those costs count (1)",
        "From 0 to 1: how much `attribute_costs` count.",
    ),
    "normalize_weights": Parameter(
        SWITCH,
        "rescale the weights to a mean of 1 (off)",
        "Rescale weights to a mean of 1. Set it for survey or money weights, since weights count as cases.",
    ),
    "costs": Parameter(
        ERROR_COSTS,
        "the cost of one kind of error (1); repeatable",
        "`{(actual, predicted): cost}`; other errors cost 1. `predict` gives the class of least expected "
        "cost.",
        singular_flag="--cost",
    ),
    "rules": Parameter(
        SWITCH,
        "c50: voting rules instead of a tree (off)",
        "Learn unordered rules that vote, instead of a tree. `model.rules` is the method of that name; read"
        " the parameter from `get_params()`.",
    ),
    "trials": Parameter(
        whole_number(f"a whole number from 1 to {MOST_TRIALS}", lambda trials: 1 <= trials <= MOST_TRIALS),
        "c50: boosting trials (1)",
        "Boosting trials, up to 1,000. If boosting stops early, a warning says when and why.",
    ),
    "winnow": Parameter(
        SWITCH,
        "c50: drop unhelpful attributes first (off)",
        "First drop the attributes that do not help.",
    ),
    "global_pruning": Parameter(
        SWITCH,
        "c50: a last pruning of the whole tree (on)",
        "After pruning, cut the weakest subtrees while the added training errors stay within one standard "
        "error.",
    ),
    "n_estimators": Parameter(
        optional(
            whole_number(f"a whole number from 1 to {MOST_TREES:,}", lambda trees: 1 <= trees <= MOST_TREES)
        ),
        "forest: trees (100); gradient: rounds (until held-out cases say stop)",
        "The number of trees, up to 10,000.",
    ),
    "max_features": Parameter(
        FEATURE_COUNT,
        "attributes that a node draws: a fraction or, in a forest, a number, log2 or sqrt (sqrt)",
        "How many attributes each node draws: a function of their number, a count, a fraction, or all.",
    ),
    "learning_rate": Parameter(
        optional(number("a number from 0.0001 to 1", lambda rate: 1e-4 <= rate <= 1, "RATE")),
        "gradient: the part of its step that each tree takes (by the table's size)",
        "The part of its step that each tree takes. By default it follows the table's size.",
    ),
    "subsample": Parameter(
        optional(number("a share from 0.001 to 1", lambda share: 1e-3 <= share <= 1, "SHARE")),
        "gradient: the share of the rows that each tree learns from (by the table's size)",
        "The share of the rows that each tree learns from. By default it follows the table's size.",
    ),
    "l2": Parameter(
        optional(number("a number from 0 to 1e12", lambda ridge: 0 <= ridge <= 1e12)),
        "gradient: draws each leaf's value towards 0 (by the table's size)",
        "It is added to each leaf's sum of hessians, and so draws its value towards 0.",
    ),
    "loss": Parameter(
        one_of(choices.LossName),
        "regression: what is minimised; the last three have a log link (squared)",
        'What is minimised. "squared" gives the mean, and "quantile" a quantile. The others give a mean '
        'above 0, by factors: "poisson" for counts, "gamma" for amounts above 0, and "tweedie" for amounts '
        "that are often 0.",
    ),
    "quantile": Parameter(
        number("a number between 0 and 1, such as 0.9", lambda share: 0 < share < 1, "Q"),
        "under --loss quantile: the share of cases at or below the prediction (0.5)",
        'Under `loss="quantile"`, the share of the cases that are to lie at or below their prediction.',
    ),
    "power": Parameter(
        number("a number from 1 to 2, such as 1.5", lambda power: 1 <= power <= 2, "P"),
        "under --loss tweedie: from 1 (Poisson) to 2 (gamma) (1.5)",
        'Under `loss="tweedie"`, the power of the mean that the variance follows: from 1 (Poisson) to '
        "2 (gamma).",
    ),
    "exposure": Parameter(
        COLUMN,
        "under a log link: the column that the expected amount is proportional to",
        "Under a log link, the column that the expected amount is proportional to, like years of cover. It "
        "is never tested, and `predict` needs it.",
    ),
    "random_state": Parameter(
        SEED,
        "for the steps that draw at random (0)",
        "The seed of the steps that draw at random; None for a fresh one.",
    ),
    "progress": Parameter(
        optional(SWITCH),
        "show progress (on a terminal)",
        "Show a bar on standard error after two seconds. None shows it on a terminal or in a notebook.",
    ),
    "unseen": Parameter(
        one_of(choices.Unseen),
        "what a new category is at prediction (unknown)",
        "What a category that training never saw is at prediction.",
        predicting=True,
    ),
    "n_jobs": Parameter(
        optional(whole_number("a whole number other than 0", lambda threads: threads != 0)),
        "threads (all cores)",
        "Threads: None for all cores, -2 for all but one. It never changes a result.",
        predicting=True,
    ),
}


def check_parameters(parameters: Mapping[str, Any]) -> None:
    for name, value in parameters.items():
        kind = PARAMETERS[name].kind
        if not kind.accepts(value):
            raise ValueError(f"{name} must be {kind.wanted}, not {value!r}")


def check_cutoff(probability: Any) -> None:
    if isinstance(probability, bool) or not isinstance(probability, Real) or not 0 <= float(probability) <= 1:
        raise ValueError(f"a cutoff must be a probability from 0 to 1, not {probability!r}")
