"""ID3."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from c45_polars.estimators.views import Estimator
from c45_polars.parameters.choices import Missing, Unseen


class ID3Classifier(Estimator):
    """Quinlan's 1986 tree, for teaching: gain, a branch for every value (of numbers too), and no pruning.

    Parameters
    ----------
    missing : {"distribute", "branch"}, default="distribute"
        Share a case with an unknown value among the branches, or give unknown a branch of its own.
    unseen : {"unknown", "error"}, default="unknown"
        What a category that training never saw is at prediction.
    ignore : list of str, default=None
        Columns to leave out.
    keep_identifiers : bool, default=False
        Learn even from a column that only names its row.
    max_depth : int, default=None
        The most tests on a path.
    max_leaves : int, default=None
        Learn the best tree of at most this many leaves, by the pruning method's measure.
    laplace : bool, default=False
        A leaf gives (class weight + 1) / (weight + classes).
    class_weight : "balanced" or dict, default=None
        Give every class the same total weight, or multiply by `{label: factor}`.
    attribute_costs : dict, default=None
        `{column: cost}` of testing a column, which favours cheap tests. Other columns cost 0.
    attribute_cost_weight : float, default=1.0
        From 0 to 1: how much `attribute_costs` count.
    n_jobs : int, default=None
        Threads: None for all cores, -2 for all but one. It never changes a result.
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
    >>> from c45_polars import ID3Classifier
    >>> days = pl.DataFrame({"sky": ["sun", "sun", "rain"], "play": ["yes", "yes", "no"]})
    >>> print(ID3Classifier().fit(days, "play").to_text())
    sky = rain: no (1)
    sky = sun: yes (2)
    """

    _learner = "id3"

    def __init__(
        self,
        *,
        missing: Missing = "distribute",
        unseen: Unseen = "unknown",
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        laplace: bool = False,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        attribute_costs: Mapping[str, float] | None = None,
        attribute_cost_weight: float = 1.0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
