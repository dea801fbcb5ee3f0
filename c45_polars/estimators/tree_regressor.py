"""One tree for a number."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from c45_polars.estimators.regressor import Regressor
from c45_polars.learn.number_tree.learner import NumberTreeLearner
from c45_polars.parameters.choices import LossName, Unseen


class TreeRegressor(Regressor):
    """One tree whose leaves predict a number. It chooses its own size.

    Each test has two branches, and sends unknown values down one of them. A leaf predicts its cases' mean or
    quantile, drawn towards its parent's as far as their difference may be chance.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import TreeRegressor
    >>> flats = pl.DataFrame({"rooms": [1, 3] * 60, "rent": [600, 900] * 60})
    >>> TreeRegressor().fit(flats, "rent").size_
    2
    """

    _learner_from = staticmethod(NumberTreeLearner.from_parameters)
    _meanings: ClassVar = {
        **Regressor._meanings,
        "max_leaves": "The number of leaves, up to 4,096, if the table has tests for so many. By default, "
        "cross-validation chooses it.",
        "min_cases": "About the fewest cases in a leaf; by default 3.",
    }

    def __init__(
        self,
        *,
        loss: LossName = "squared",
        quantile: float = 0.5,
        power: float = 1.5,
        exposure: str | None = None,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_cases: float | None = None,
        monotonic: Mapping[str, int] | None = None,
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        special_values: Mapping[str, Sequence[Any]] | None = None,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        normalize_weights: bool = False,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
