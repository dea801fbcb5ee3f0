"""What an estimator of a number adds to the neutral one."""

from typing import Any

from sklearn.base import RegressorMixin

from c45_kernels.layout import Array
from c45_polars.estimators.exports import Exports
from c45_polars.estimators.oversight import Oversight
from c45_polars.estimators.views import Views


class Regressor(RegressorMixin, Views, Oversight, Exports):
    def predict(self, X: Any) -> Array:
        """Predict each row's number, as an array."""
        return self._reader().batch(X).numbers()
