"""The random forest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from c45_polars.estimators.views import Estimator
from c45_polars.parameters.choices import CategoricalSplit, Criterion, MaxFeatures, Missing, Threshold, Unseen


class C45ForestClassifier(Estimator):
    """A random forest: the mean of unpruned C4.5 trees, each grown on a bootstrap sample of the cases.

    On a noisy table each node's probabilities are shrunk towards its parent's, by as much as suits the
    cases that the trees left out. `feature_importances_` is judged on those cases too, so noise earns
    nothing by having many values.

    A row of weight k is k cases, in the samples and in `oob_score_`, unless the weights are normalized.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees, up to 10,000.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        How many attributes each node draws: a function of their number, a count, a fraction, or all.
    criterion : {"gain_ratio", "gain"}, default="gain"
        Choose the highest gain ratio among tests of at least average gain, or the highest gain.
    min_cases : float, default=None
        The least weight that two branches of a test must each have. By default it is a fiftieth of the
        square root of the number of cases, and at least 1.
    categorical_split : {"multiway", "subset", "binary"}, default="subset"
        A branch for each category, a branch for each group of categories, or one category against the
        rest.
    threshold : {"observed", "midpoint"}, default="observed"
        A numeric test states the largest training value that does not exceed the cut's midpoint, or the
        midpoint itself.
    threshold_penalty : bool, default=True
        Charge a numeric test's gain for the choice of its cut.
    missing : {"distribute", "branch"}, default="branch"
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
    class_weight : "balanced" or dict, default=None
        Give every class the same total weight, or multiply by `{label: factor}`.
    normalize_weights : bool, default=False
        Rescale weights to a mean of 1. Set it for survey or money weights, since weights count as
        cases.
    costs : dict, default=None
        `{(actual, predicted): cost}`; other errors cost 1. `predict` gives the class of least expected
        cost.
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
        The number of leaves that have cases, summed over the trees.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import C45ForestClassifier
    >>> days = pl.DataFrame({"rain": range(40), "play": ["yes"] * 20 + ["no"] * 20})
    >>> model = C45ForestClassifier(n_estimators=10).fit(days, "play")
    >>> model.predict(pl.DataFrame({"rain": [1, 50]})).tolist()
    ['yes', 'no']
    """

    _learner = "forest"

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_features: MaxFeatures = "sqrt",
        criterion: Criterion = "gain",
        min_cases: float | None = None,
        categorical_split: CategoricalSplit = "subset",
        threshold: Threshold = "observed",
        threshold_penalty: bool = True,
        missing: Missing = "branch",
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        max_depth: int | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def oob_score_(self) -> float:
        """The out-of-bag accuracy: each training case is judged by the trees whose samples left it out.

        It is that of the likeliest class, before `class_weight`, `costs` or a cutoff.

        Returns
        -------
        float
            The share of those cases' weight that is predicted correctly; NaN if no case was left out.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45ForestClassifier
        >>> days = pl.DataFrame({"rain": [0, 9] * 20, "play": ["yes", "no"] * 20})
        >>> C45ForestClassifier(n_estimators=10).fit(days, "play").oob_score_
        1.0
        """
        score = self._fitted.oob_score
        return math.nan if score is None else score
