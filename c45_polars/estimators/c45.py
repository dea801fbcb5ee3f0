"""C4.5's tree and rules."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from c45_polars.estimators.views import Estimator
from c45_polars.parameters.choices import CategoricalSplit, Criterion, Missing, Pruning, Threshold, Unseen


class C45Classifier(Estimator):
    """A decision tree. With the defaults, it is the tree of C4.5 Release 8.

    Parameters
    ----------
    criterion : {"gain_ratio", "gain"}, default="gain_ratio"
        Choose the highest gain ratio among tests of at least average gain, or the highest gain.
    min_cases : float, default=2
        The least weight that two branches of a test must each have.
    confidence : float, default=0.25
        Between 0 and 1; lower prunes more.
    pruning : {"error", "pessimistic", "reduced_error", "probability", None}, default="error"
        How the grown tree is cut back: by a confidence limit on its errors, by their standard error, on
        a held-out third of the cases, or by description length. Use "probability" to rank rare events.
    subtree_raising : bool, default=True
        Under `pruning="error"`, a node's largest branch may take its place.
    categorical_split : {"multiway", "subset", "binary"}, default="multiway"
        A branch for each category, a branch for each group of categories, or one category against the
        rest.
    threshold : {"observed", "midpoint"}, default="observed"
        A numeric test states the largest training value that does not exceed the cut's midpoint, or the
        midpoint itself.
    threshold_penalty : bool, default=True
        Charge a numeric test's gain for the choice of its cut.
    missing : {"distribute", "branch"}, default="distribute"
        Share a case with an unknown value among the branches, or give unknown a branch of its own.
    unseen : {"unknown", "error"}, default="unknown"
        What a category that training never saw is at prediction.
    categorical : list of str, default=None
        Numeric or temporal columns to take as categories.
    ignore : list of str, default=None
        Columns to leave out.
    keep_identifiers : bool, default=False
        Learn even from a column that only names its row.
    ordered : dict or list of str, default=None
        `{column: [levels, lowest first]}`, or a list of Enum columns. They are cut like numbers.
    max_depth : int, default=None
        The most tests on a path.
    max_leaves : int, default=None
        Learn the best tree of at most this many leaves, by the pruning method's measure.
    monotonic : dict, default=None
        `{column: label}`: that label's probability never falls as the column rises. For a single tree and
        two classes.
    laplace : bool, default=False
        A leaf gives (class weight + 1) / (weight + classes).
    class_weight : "balanced" or dict, default=None
        Give every class the same total weight, or multiply by `{label: factor}`.
    normalize_weights : bool, default=False
        Rescale weights to a mean of 1. Set it for survey or money weights, since weights count as
        cases.
    costs : dict, default=None
        `{(actual, predicted): cost}`; other errors cost 1. `predict` gives the class of least expected
        cost.
    attribute_costs : dict, default=None
        `{column: cost}` of testing a column, which favours cheap tests. Other columns cost 0.
    attribute_cost_weight : float, default=1.0
        From 0 to 1: how much `attribute_costs` count.
    n_jobs : int, default=None
        Threads: None for all cores, -2 for all but one. It never changes a result.
    random_state : int or None, default=0
        The seed of the steps that draw at random; None for a fresh one.
    progress : bool, default=None
        Show a bar on standard error after two seconds. None shows it on a terminal or in a notebook.

    Attributes
    ----------
    classes_ : ndarray
        The labels present in training, sorted.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray
        Their names, if they have any.
    size_ : int
        The number of leaves that have cases.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import C45Classifier
    >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
    >>> model = C45Classifier().fit(days, "play")
    >>> print(model.to_text())
    rain <= 2: yes (3)
    rain > 2: no (3)
    """

    _learner = "c45"

    def __init__(
        self,
        *,
        criterion: Criterion = "gain_ratio",
        min_cases: float = 2,
        confidence: float = 0.25,
        pruning: Pruning = "error",
        subtree_raising: bool = True,
        categorical_split: CategoricalSplit = "multiway",
        threshold: Threshold = "observed",
        threshold_penalty: bool = True,
        missing: Missing = "distribute",
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        monotonic: Mapping[str, Any] | None = None,
        laplace: bool = False,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        attribute_costs: Mapping[str, float] | None = None,
        attribute_cost_weight: float = 1.0,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())


class C45RulesClassifier(Estimator):
    """C4.5's ordered list of rules: the first rule that a row meets classifies it.

    Parameters
    ----------
    criterion : {"gain_ratio", "gain"}, default="gain_ratio"
        Choose the highest gain ratio among tests of at least average gain, or the highest gain.
    min_cases : float, default=2
        The least weight that two branches of a test must each have.
    confidence : float, default=0.25
        Between 0 and 1; lower prunes more.
    categorical_split : {"multiway", "subset", "binary"}, default="multiway"
        A branch for each category, a branch for each group of categories, or one category against the
        rest.
    threshold : {"observed", "midpoint"}, default="observed"
        A numeric test states the largest training value that does not exceed the cut's midpoint, or the
        midpoint itself.
    threshold_penalty : bool, default=True
        Charge a numeric test's gain for the choice of its cut.
    missing : {"distribute", "branch"}, default="distribute"
        Share a case with an unknown value among the branches, or give unknown a branch of its own.
    unseen : {"unknown", "error"}, default="unknown"
        What a category that training never saw is at prediction.
    categorical : list of str, default=None
        Numeric or temporal columns to take as categories.
    ignore : list of str, default=None
        Columns to leave out.
    keep_identifiers : bool, default=False
        Learn even from a column that only names its row.
    ordered : dict or list of str, default=None
        `{column: [levels, lowest first]}`, or a list of Enum columns. They are cut like numbers.
    max_depth : int, default=None
        The most tests on a path.
    max_rules : int, default=None
        Learn the best set of at most this many rules, besides the default.
    class_weight : "balanced" or dict, default=None
        Give every class the same total weight, or multiply by `{label: factor}`.
    normalize_weights : bool, default=False
        Rescale weights to a mean of 1. Set it for survey or money weights, since weights count as
        cases.
    costs : dict, default=None
        `{(actual, predicted): cost}`; other errors cost 1. `predict` gives the class of least expected
        cost.
    attribute_costs : dict, default=None
        `{column: cost}` of testing a column, which favours cheap tests. Other columns cost 0.
    attribute_cost_weight : float, default=1.0
        From 0 to 1: how much `attribute_costs` count.
    n_jobs : int, default=None
        Threads: None for all cores, -2 for all but one. It never changes a result.
    random_state : int or None, default=0
        The seed of the steps that draw at random; None for a fresh one.
    progress : bool, default=None
        Show a bar on standard error after two seconds. None shows it on a terminal or in a notebook.

    Attributes
    ----------
    classes_ : ndarray
        The labels present in training, sorted.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray
        Their names, if they have any.
    size_ : int
        The number of rules, besides the default.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import C45RulesClassifier
    >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
    >>> model = C45RulesClassifier().fit(days, "play")
    >>> model.predict(pl.DataFrame({"rain": [1, 20]})).tolist()
    ['yes', 'no']
    """

    _learner = "rules"

    def __init__(
        self,
        *,
        criterion: Criterion = "gain_ratio",
        min_cases: float = 2,
        confidence: float = 0.25,
        categorical_split: CategoricalSplit = "multiway",
        threshold: Threshold = "observed",
        threshold_penalty: bool = True,
        missing: Missing = "distribute",
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        max_depth: int | None = None,
        max_rules: int | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        attribute_costs: Mapping[str, float] | None = None,
        attribute_cost_weight: float = 1.0,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
