"""What C5.0 added."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

import polars as pl

from c45_kernels.layout import Array
from c45_polars.estimators.classifier import Classifier
from c45_polars.learn import presets
from c45_polars.parameters.choices import CategoricalSplit, Criterion, Missing, Pruning, Threshold, Unseen


class C50Classifier(Classifier):
    """A smaller tree in the manner of C5.0, or voting rules, with boosting and winnowing on request.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import C50Classifier
    >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
    >>> model = C50Classifier(rules=True).fit(days, "play")
    >>> model.predict(pl.DataFrame({"rain": [1, 20]})).tolist()
    ['yes', 'no']
    """

    _learner_from = staticmethod(presets.c50)
    _size_meaning = "The number of leaves that have cases, or of rules, summed over the trials."

    def __init__(
        self,
        *,
        rules: bool = False,
        trials: int = 1,
        winnow: bool = False,
        global_pruning: bool = True,
        criterion: Criterion = "gain_ratio",
        min_cases: float = 2,
        confidence: float = 0.25,
        pruning: Pruning = "error",
        subtree_raising: bool = True,
        categorical_split: CategoricalSplit = "subset",
        threshold: Threshold = "observed",
        threshold_penalty: bool = True,
        missing: Missing = "distribute",
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        special_values: Mapping[str, Sequence[Any]] | None = None,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        max_rules: int | None = None,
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

    # `rules` is both a parameter and a method. Reading it gives the method, and `get_params` the parameter.
    @property
    def rules(self) -> Callable[..., pl.DataFrame]:
        """The method `rules(X=None, y=None)`, which lists the leaves or rules as for any other model.

        Returns
        -------
        callable
            The method. Read the parameter of this name from `get_params()`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C50Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C50Classifier().fit(days, "play")
        >>> model.rules()["conditions"].to_list()
        ['rain <= 2', 'rain > 2']
        """
        return super().rules

    @rules.setter
    def rules(self, value: bool) -> None:
        self.__dict__["rules"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the constructor's arguments, `rules` among them.

        Parameters
        ----------
        deep : bool, default=True
            For scikit-learn; there are no inner estimators.

        Returns
        -------
        dict
            The values by name.

        Examples
        --------
        >>> from c45_polars import C50Classifier
        >>> C50Classifier(rules=True).get_params()["rules"]
        True
        """
        parameters: dict[str, Any] = super().get_params(deep)
        if "rules" in parameters:  # a subclass may not take it
            parameters["rules"] = self.__dict__["rules"]
        return parameters

    @property
    def winnowed_(self) -> list[str]:
        """The attributes that winnowing dropped.

        Returns
        -------
        list of str
            Empty without `winnow`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C50Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C50Classifier(winnow=True).fit(days, "play")
        >>> model.winnowed_
        []
        """
        return list(self._fitted.training.winnowed)

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Predict each row's label after each boosting trial.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. Columns match by name, or by position where either side has no
            names.

        Returns
        -------
        iterator of ndarray
            The labels by the first trial, the first two, and so on. The last are those of `predict`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C50Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C50Classifier().fit(days, "play")
        >>> [labels.tolist() for labels in model.staged_predict(pl.DataFrame({"rain": [1, 20]}))]
        [['yes', 'no']]
        """
        return self._staged_labels(X)
