"""What an estimator of classes adds to the neutral one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.base import ClassifierMixin, clone

from c45_kernels.layout import Array
from c45_polars.estimators.exports import Exports
from c45_polars.estimators.oversight import Oversight
from c45_polars.estimators.views import Views
from c45_polars.model.model import Model
from c45_polars.model.task import Cutoff
from c45_polars.parameters.declarations import check_cutoff


class Classifier(ClassifierMixin, Views, Oversight, Exports):
    _attributes: ClassVar = {"classes_ : ndarray": "The labels present in training, sorted."}

    def _adopt(self, model: Model) -> Self:
        if self._parameters().get("class_weight") and model.classes.given_weights is None:
            model = replace(model, task=replace(model.classes, weights_stuck=True))
        self._labels = model.classes.values.to_numpy()
        self.classes_ = self._labels[model.classes.sorted_order]
        return super()._adopt(model)

    def predict(self, X: Any) -> Array:
        """Predict each row's label.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. Columns match by name, or by position where either side has no
            names.

        Returns
        -------
        ndarray of shape (rows,)
            The likeliest labels or, with `costs`, those of least expected cost. `with_cutoff` overrides both.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.predict(pl.DataFrame({"rain": [1, 20]})).tolist()
        ['yes', 'no']
        """
        reader = self._reader()
        chosen = reader.batch(X).classes()
        reader.warn_if_event_is_never_predicted()
        return self._labels.take(chosen)

    def _staged_labels(self, X: Any) -> Iterator[Array]:
        stages, classes = self._reader().batch(X).staged_answers(), self._fitted.classes
        return (self._labels.take(classes.choose(answers)) for answers in stages)

    def predict_proba(self, X: Any) -> Array:
        """Predict each row's class probabilities.

        A row with an unknown value takes every branch, and the answers are blended. On a scorecard, it
        meets only the conditions that say "unknown".

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. Columns match by name, or by position where either side has no
            names.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.predict_proba(pl.DataFrame({"rain": [1, None]})).tolist()
        [[0.0, 1.0], [0.5, 0.5]]
        """
        return self._reader().batch(X).probabilities()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure the accuracy on a table with labels.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. Columns match by name, or by position where either side has no
            names.
        y : str or array-like
            The name of the column of labels in `X`, or the labels.
        sample_weight : str or array-like, default=None
            The name of a column of case weights in `X`, or the weights. A row of weight k counts as k rows.

        Returns
        -------
        float
            The share of cases predicted correctly.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.score(days, "play")
        1.0
        """
        source, labels, weights = self._reader().labelled(X, y, sample_weight)
        return float(np.average(self.predict(source) == labels.to_numpy(), weights=weights))

    def with_cutoff(self, label: Any, probability: float) -> Self:
        """Copy a model of two classes, so that it predicts `label` from this probability up.

        Nothing is learned again, and the probabilities stay as they are. The cutoff takes the place of
        `costs` in the decision. It belongs to the fitted model: it is saved and exported, but `fit` and
        `clone` start without it.

        Parameters
        ----------
        label : object
            One of `classes_`.
        probability : float
            From 0 to 1. A row with exactly this probability gets `label`.

        Returns
        -------
        estimator
            A fitted copy. This estimator is unchanged.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> unsure = pl.DataFrame({"rain": [None, 8]})
        >>> model.predict(unsure).tolist(), model.with_cutoff("yes", 0.3).predict(unsure).tolist()
        (['no', 'no'], ['yes', 'no'])
        """
        model = self._fitted
        if len(model.classes) != 2:
            raise ValueError(
                f"a cutoff needs two classes, but {model.task.target!r} has {len(model.classes):,}"
            )
        check_cutoff(probability)
        cutoff = Cutoff(model.classes.required(label, "the cutoff's label"), float(probability))
        copy = clone(self)._adopt(replace(model, task=replace(model.classes, cutoff=cutoff)))
        copy._fitted_parameters = dict(self._fitted_parameters)
        return cast("Self", copy)
