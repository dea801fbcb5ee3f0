"""The scorecards."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from c45_kernels.layout import Array
from c45_polars.estimators.classifier import Classifier
from c45_polars.estimators.regressor import Regressor
from c45_polars.learn.scorecard.learner import NumberCardLearner, ScorecardLearner
from c45_polars.parameters.choices import LossName, Unseen


class ScorecardClassifier(Classifier):
    """A base and a few short rules, whose whole-number points add up to the probability.

    It suits noisy tables and rare events. With two classes the points are for the rarer one, whose
    probability is 1 / (1 + 2^(-total / 20)). With more, each class has points, and probabilities are in
    proportion to 2^(total / 20). An unknown value meets only the conditions that say so.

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

    _learner_from = staticmethod(ScorecardLearner.from_parameters)
    _size_meaning = "The number of rules, without the base."
    _meanings: ClassVar = {
        "max_rules": "The most rules, besides the base; up to 200. It takes fewer if more do not help.",
        "min_cases": "The least weight of the cases that meet a rule.",
        "monotonic": "`{column: label}`: that label's probability never falls as the column rises. For two "
        "classes.",
    }

    def __init__(
        self,
        *,
        max_rules: int = 24,
        max_conditions: int = 3,
        min_cases: float = 20,
        monotonic: Mapping[str, Any] | None = None,
        pos_label: Any = None,
        scale: tuple[float, float, float] | None = None,
        cuts: Mapping[str, Sequence[Any]] | None = None,
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        special_values: Mapping[str, Sequence[Any]] | None = None,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())

    def points(self, X: Any) -> Array:
        """Add up each row's points.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.

        Returns
        -------
        ndarray of shape (rows,), or (rows, classes) for more than two
            Whole numbers, with the classes in the order of `classes_`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import ScorecardClassifier
        >>> late = [True] * 10 + [False] * 190 + [True] * 100 + [False] * 100
        >>> loans = pl.DataFrame({"debt": [10] * 200 + [50] * 200, "late": late})
        >>> model = ScorecardClassifier(scale=(600, 50, 20)).fit(loans, "late")
        >>> (model.points(pl.DataFrame({"debt": [10, 50]})) > 530).tolist()
        [True, False]
        """
        totals = self._reader().batch(X).points()
        return totals[:, 0] if len(self.classes_) == 2 else totals


class ScorecardRegressor(Regressor):
    """A base and a few short rules. Each adds an amount or, under a log link, multiplies by a factor.

    The amounts and factors are round, and the model is exactly what it prints. An unknown value meets only
    the conditions that say so.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import ScorecardRegressor
    >>> flats = pl.DataFrame({"rooms": [1, 3] * 60, "rent": [600, 900] * 60})
    >>> ScorecardRegressor(loss="gamma").fit(flats, "rent").predict(flats[:2]).round(-1).tolist()
    [600.0, 900.0]
    """

    _learner_from = staticmethod(NumberCardLearner.from_parameters)
    _size_meaning = ScorecardClassifier._size_meaning
    _meanings: ClassVar = {
        **ScorecardClassifier._meanings,
        **Regressor._meanings,
        "loss": 'What is minimised. Under "squared" the rules add amounts. Under "poisson" (for counts), '
        '"gamma" (for amounts above 0) and "tweedie" (for amounts that are often 0), they multiply by '
        "factors.",
    }

    def __init__(
        self,
        *,
        loss: LossName = "squared",
        power: float = 1.5,
        exposure: str | None = None,
        max_rules: int = 24,
        max_conditions: int = 3,
        min_cases: float = 20,
        monotonic: Mapping[str, int] | None = None,
        cuts: Mapping[str, Sequence[Any]] | None = None,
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
