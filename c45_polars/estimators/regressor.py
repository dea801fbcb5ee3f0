"""What an estimator of a number adds to the neutral one."""

from typing import Any, ClassVar

from sklearn.base import RegressorMixin

from c45_kernels.layout import Array
from c45_polars.estimators.exports import Exports
from c45_polars.estimators.oversight import Oversight
from c45_polars.estimators.views import Views


class Regressor(RegressorMixin, Views, Oversight, Exports):
    _meanings: ClassVar = {
        "monotonic": "`{column: 1}`: the prediction never falls as the column rises. With -1 it never rises, "
        "and with 0 it is free.",
        "normalize_weights": "Rescale weights to a mean of 1, so that the cases shown add up to the rows.",
    }

    def predict(self, X: Any) -> Array:
        """Predict each row's number.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. Columns match by name, or by position where either side has no
            names. It must have the column `exposure`, if the model has one.

        Returns
        -------
        ndarray of shape (rows,)
            The mean or the quantile, for the row's own exposure.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import TreeRegressor
        >>> flats = pl.DataFrame({"rooms": [1, 3] * 60, "rent": [600, 900] * 60})
        >>> TreeRegressor().fit(flats, "rent").predict(pl.DataFrame({"rooms": [1, 5]})).round(-2).tolist()
        [600.0, 900.0]
        """
        return self._reader().batch(X).numbers()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure R² on a table with the target.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.
        y : str or array-like
            The name of the target's column in `X`, or its values.
        sample_weight : str or array-like, default=None
            The name of a column of case weights in `X`, or the weights.

        Returns
        -------
        float
            The share of the target's variance that the predictions remove.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import TreeRegressor
        >>> flats = pl.DataFrame({"rooms": [1, 3] * 60, "rent": [600, 900] * 60})
        >>> round(TreeRegressor().fit(flats, "rent").score(flats, "rent"), 2)
        1.0
        """
        from sklearn.metrics import r2_score  # slow to load

        source, actual, weights = self._reader().labelled(X, y, sample_weight)
        return float(r2_score(actual.to_numpy(), self.predict(source), sample_weight=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self._parameters().get("loss") in ("poisson", "gamma", "tweedie")
        return tags
