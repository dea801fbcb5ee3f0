"""The scorecard."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from c45_polars.estimators.views import Estimator
from c45_polars.parameters.choices import Unseen


class ScorecardClassifier(Estimator):
    """A base and a few short rules, whose whole-number points add up to the probability.

    It suits noisy tables and rare events. With two classes the points are for the rarer one, whose
    probability is 1 / (1 + 2^(-total / 20)). With more, each class has points, and probabilities are in
    proportion to 2^(total / 20). An unknown value meets only the conditions that say so.

    Parameters
    ----------
    max_rules : int, default=24
        The most rules, besides the base; up to 200. It takes fewer if more do not help.
    max_conditions : int, default=3
        The most conditions in a rule.
    min_cases : float, default=20
        The least weight of the cases that meet a rule.
    monotonic : dict, default=None
        `{column: label}`: that label's probability never falls as the column rises. For two classes.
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
        The number of rules, without the base.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import ScorecardClassifier
    >>> late = [True] * 10 + [False] * 190 + [True] * 100 + [False] * 100
    >>> loans = pl.DataFrame({"debt": [10] * 200 + [50] * 200, "late": late})
    >>> model = ScorecardClassifier().fit(loans, "late")
    >>> model.predict_proba(pl.DataFrame({"debt": [10, 50]}))[:, 1].round(1).tolist()
    [0.1, 0.5]
    """

    _learner = "scorecard"

    def __init__(
        self,
        *,
        max_rules: int = 24,
        max_conditions: int = 3,
        min_cases: float = 20,
        monotonic: Mapping[str, Any] | None = None,
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
