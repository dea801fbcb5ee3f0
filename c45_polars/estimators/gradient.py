"""Gradient-boosted trees."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

from c45_kernels.layout import Array
from c45_polars.estimators.base import Estimator
from c45_polars.estimators.classifier import Classifier
from c45_polars.estimators.regressor import Regressor
from c45_polars.learn.gradient.classifying import GradientLearner
from c45_polars.learn.gradient.regressing import GradientNumberLearner
from c45_polars.learn.gradient.validation import Validation
from c45_polars.parameters.choices import LossName, Unseen


class Boosting(Estimator):
    """What gradient boosting adds to an estimator, whatever it predicts."""

    _size_meaning = "The number of leaves, summed over the trees."
    _meanings: ClassVar = {
        "n_estimators": "The number of rounds, up to 10,000; with `validation`, the most. By default, "
        "held-out cases say when to stop.",
        "max_leaves": "The most leaves in a tree, up to 4,096. By default it follows the table's size.",
        "max_features": "The share of the columns that each node may test. By default it follows the table.",
        "min_cases": "About the fewest cases in a leaf. By default it follows the table's size.",
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        validation: Any = None,
        memory_limit: str | int | None = None,
        client: Any = None,
    ) -> Self:
        """Learn from a table.

        Parameters
        ----------
        X : table
            A Polars DataFrame or LazyFrame, a path or glob, an Arrow table or stream, a pandas frame or a
            NumPy array. Nulls and NaN are unknown values.
        y : str or array-like
            The name of the target's column in `X`, or its values.
        sample_weight : str or array-like, default=None
            The name of a column of case weights in `X`, or the weights.
        validation : table, default=None
            A table with the target's column, by which to stop. Without one, the fit holds rows out by
            itself, unless `n_estimators` is given.
        memory_limit : str or int, default=None
            A size such as "1GB", or a number of bytes. The same model is then learned in passes over the
            table, which need not fit in memory.
        client : distributed.Client, default=None
            Learn in passes on this Dask cluster's workers.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import GradientBoostedClassifier
        >>> days = pl.DataFrame({"rain": range(40), "play": ["yes"] * 20 + ["no"] * 20})
        >>> model = GradientBoostedClassifier(n_estimators=20)
        >>> model.fit(days[::2], "play", validation=days[1::2]).n_estimators_
        20
        """
        learner = self._learner()
        if validation is not None:
            given = validation if isinstance(validation, Validation) else Validation(validation)
            learner = replace(learner, validation=given)  # type: ignore[call-arg]
        return self._fit_by(learner, X, y, sample_weight, memory_limit, client)

    @property
    def n_estimators_(self) -> int:
        """The number of rounds that were kept. With more than two classes, a round has a tree for each.

        Returns
        -------
        int
            At least 1.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import GradientBoostedClassifier
        >>> days = pl.DataFrame({"rain": range(40), "play": ["yes"] * 20 + ["no"] * 20})
        >>> GradientBoostedClassifier(n_estimators=3).fit(days, "play").n_estimators_
        3
        """
        return len(self._fitted.members) // len(self._fitted.combination.base)


class GradientBoostedClassifier(Boosting, Classifier):
    """A sum of small trees, in log odds. It is usually the most accurate learner, and needs no tuning.

    Each test sends unknown values down one side, so nothing is blended. The model is the same on any number
    of threads.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import GradientBoostedClassifier
    >>> days = pl.DataFrame({"rain": range(40), "play": ["yes"] * 20 + ["no"] * 20})
    >>> model = GradientBoostedClassifier().fit(days, "play")
    >>> model.predict(pl.DataFrame({"rain": [1, 50]})).tolist()
    ['yes', 'no']
    """

    _learner_from = staticmethod(GradientLearner.from_parameters)
    _meanings: ClassVar = Boosting._meanings | {
        "monotonic": "`{column: label}`: that label's probability never falls as the column rises. For two "
        "classes.",
    }

    def __init__(
        self,
        *,
        n_estimators: int | None = None,
        learning_rate: float | None = None,
        max_leaves: int | None = None,
        max_features: float | None = None,
        subsample: float | None = None,
        l2: float | None = None,
        min_cases: float | None = None,
        max_depth: int | None = None,
        monotonic: Mapping[str, Any] | None = None,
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

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Predict after each round.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.

        Yields
        ------
        ndarray of shape (rows,)
            The labels by the first round, the first two, and so on. The last are those of `predict`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import GradientBoostedClassifier
        >>> days = pl.DataFrame({"rain": range(40), "play": ["yes"] * 20 + ["no"] * 20})
        >>> model = GradientBoostedClassifier(n_estimators=2).fit(days, "play")
        >>> [labels.tolist() for labels in model.staged_predict(days[:1])]
        [['yes'], ['yes']]
        """
        return self._staged_labels(X)


class GradientBoostedRegressor(Boosting, Regressor):
    """A sum of small trees, for a number. It is usually the most accurate regressor, and needs no tuning.

    Each test sends unknown values down one side. The model is the same on any number of threads.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import GradientBoostedRegressor
    >>> flats = pl.DataFrame({"rooms": [1, 3] * 60, "rent": [600, 900] * 60})
    >>> GradientBoostedRegressor().fit(flats, "rent").predict(flats[:2]).round(-1).tolist()
    [600.0, 900.0]
    """

    _learner_from = staticmethod(GradientNumberLearner.from_parameters)
    _meanings: ClassVar = Boosting._meanings | Regressor._meanings

    def __init__(
        self,
        *,
        loss: LossName = "squared",
        quantile: float = 0.5,
        power: float = 1.5,
        exposure: str | None = None,
        n_estimators: int | None = None,
        learning_rate: float | None = None,
        max_leaves: int | None = None,
        max_features: float | None = None,
        subsample: float | None = None,
        l2: float | None = None,
        min_cases: float | None = None,
        max_depth: int | None = None,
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

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Predict after each round.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.

        Yields
        ------
        ndarray of shape (rows,)
            The numbers by the first round, the first two, and so on. The last are those of `predict`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import GradientBoostedRegressor
        >>> flats = pl.DataFrame({"rooms": [1, 3] * 60, "rent": [600, 900] * 60})
        >>> model = GradientBoostedRegressor(n_estimators=2, learning_rate=0.5, subsample=1, l2=0)
        >>> [round(rents[0]) for rents in model.fit(flats, "rent").staged_predict(flats[:1])]
        [675, 638]
        """
        batch = self._reader().batch(X)
        exposures = batch.exposures()
        return (exposures * rates[:, 0] for rates in batch.staged_answers())
