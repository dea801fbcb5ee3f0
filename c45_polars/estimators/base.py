"""Fitting, predicting and saving, as all the estimators do them."""

import os
from functools import cache, partial
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from c45_kernels.layout import Array
from c45_polars.data.examples import Roles, read_examples
from c45_polars.data.files import replacing
from c45_polars.data.formats.options import Reading
from c45_polars.data.sources import Source, open_source
from c45_polars.data.target import with_declared_weights
from c45_polars.estimators.saved_parameters import write_parameters
from c45_polars.evaluation.measuring import measure
from c45_polars.evaluation.result import Evaluation
from c45_polars.learn.fitting import fit_model
from c45_polars.learn.holdout import seed_from
from c45_polars.learn.presets import PRESETS, Recipe
from c45_polars.model.file.document import model_text, parse_model
from c45_polars.model.file.first_pickles import model_from_first_pickle
from c45_polars.model.model import Model
from c45_polars.model.predictor import Predictor
from c45_polars.model.scorer import Scorer
from c45_polars.parameters.declarations import check_parameters

_FROM_THE_MODEL = (
    "_model",
    "_cached_predictor",
    "_labels",
    "classes_",
    "n_features_in_",
    "size_",
    "feature_names_in_",
)


def _open_for(roles: Roles, X: Any, **reading: Any) -> Source:
    categories = {*(roles.categorical or ()), *(roles.ordered or ())}
    return open_source(X, Reading(may_be_text=categories, **reading))


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass names its learner and lists its parameters. `learn/presets.py` says what they do."""

    _learner: ClassVar[str]  # its name on the command line and in a model file
    unseen: str
    n_jobs: int | None

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store the constructor's arguments unchanged, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        """Of the learner's parameters. A user's subclass may have others, or fewer."""
        ours = next(own for own in cls.__mro__ if "_learner" in vars(own))
        return {name: own.default for name, own in signature(ours).parameters.items()}

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn would read the signature anew at every call, which slows a small fit."""
        return list(super()._get_param_names())

    def _parameters(self) -> dict[str, Any]:
        return {name: self.__dict__.get(name, default) for name, default in self._defaults().items()}

    def _recipe(self) -> Recipe:
        parameters = self._parameters()
        check_parameters(parameters)
        if "random_state" in parameters:
            parameters["random_state"] = seed_from(parameters["random_state"])
        return PRESETS[self._learner](parameters)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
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
            The name of the column of labels in `X`, or the labels.
        sample_weight : str or array-like, default=None
            The name of a column of case weights in `X`, or the weights. A row of weight k counts as k rows.
        memory_limit : str or int, default=None
            A size such as "1GB", or a number of bytes. The same tree is then learned in passes over the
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
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> C45Classifier().fit(days, "play").size_
        2
        >>> C45Classifier().fit(days.drop("play"), days["play"]).size_
        2
        """
        recipe = self._recipe()
        source = _open_for(recipe.roles, X, n_jobs=self.n_jobs)
        source, sample_weight = with_declared_weights(source, y, sample_weight, recipe.roles.ignore)
        if memory_limit is None and client is None:
            self._adopt(fit_model(read_examples(source, y, sample_weight, recipe.roles), recipe))
        else:
            from c45_polars.scale.in_passes import fit_in_passes

            self._adopt(fit_in_passes(source, y, sample_weight, recipe, memory_limit, client))
        if "random_state" in self._fitted_parameters:  # the seed that a generator gave
            self._fitted_parameters["random_state"] = recipe.random_state
        return self

    def _adopt(self, model: Model) -> Self:
        self._model = model
        self._cached_predictor = cache(partial(Predictor, model))  # made at the first prediction
        self._fitted_parameters = self._parameters()
        self._labels = model.classes.to_numpy()
        self.classes_ = self._labels[model.sorted_order]
        self.n_features_in_ = len(model.inputs)
        self.size_ = model.size
        if model.named:
            self.feature_names_in_ = np.array(model.inputs, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        return self

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")

    @property
    def _fitted(self) -> Model:
        self._require_fitted()
        return self._model

    def _scorer(self) -> Scorer:
        self._require_fitted()
        return Scorer(self._cached_predictor(), self.unseen, self.n_jobs, type(self).__name__)

    @property
    def feature_importances_(self) -> Array:
        """Each input column's share of the information gained; for rules, of the cases.

        For a scorecard, it is the share of how far the rules move the cases' points from the average.
        For a forest, it is the share of what the tests gain on the cases that their trees left out.

        Returns
        -------
        ndarray of shape (n_features_in_,)
            0 for a column that is never tested.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.feature_importances_.tolist()
        [1.0]
        """
        return self._fitted.importances()

    def _training_source(self, X: Any, **reading: Any) -> Source:
        return _open_for(self._recipe().roles, X, n_jobs=self.n_jobs, **reading)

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
        scorer = self._scorer()
        chosen = scorer.batch(X).classes()
        scorer.warn_if_event_is_never_predicted()
        return self._labels.take(chosen)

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
        return self._scorer().batch(X).probabilities()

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
        source, labels, weights = self._scorer().labelled(X, y, sample_weight)
        return float(np.average(self.predict(source) == labels.to_numpy(), weights=weights))

    def evaluate(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, pos_label: Any = None
    ) -> Evaluation:
        """Measure the errors, the ranking, the probabilities and each leaf or rule on a table with labels.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes. A LazyFrame, Parquet file or Arrow file is read in batches, unless
            the labels or weights are given as values.
        y : str or array-like, default=None
            The labels of `X`, or their column; by default, the one named as the target was.
        sample_weight : str or array-like, default=None
            The name of a column of case weights in `X`, or the weights. A row of weight k counts as k rows.
        pos_label : label, default=None
            The class that KS, the gains and the rates speak of; by default, the rarest in training.

        Returns
        -------
        Evaluation
            It prints as a report. `to_dict()` gives the figures, and `gains`, `calibration` and `segments`
            are Polars frames.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> later = pl.DataFrame({"rain": [0, 1, 8, 9], "play": ["yes", "no", "no", "no"]})
        >>> evaluation = model.evaluate(later, pos_label="yes")
        >>> evaluation.to_dict()["error_rate"]
        0.25
        >>> evaluation.segments.select("conditions", "training_rate", "rate").rows()
        [('rain <= 2', 1.0, 0.5), ('rain > 2', 0.0, 0.0)]
        """
        scorer = self._scorer()
        y = scorer.model.target if y is None else y
        return measure(scorer, scorer.open(X, y if isinstance(y, str) else None), y, sample_weight, pos_label)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `load`.

        Parameters
        ----------
        path : str or path-like
            The file to write. If writing fails, an earlier file stays whole.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> import polars as pl
        >>> from c45_polars import C45Classifier, load
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> with TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/model.json")
        ...     loaded = load(f"{folder}/model.json")
        >>> loaded.size_
        2
        """
        text = self._file_text()
        with replacing(path) as temporary:
            temporary.write_text(text, "ascii")

    def _file_text(self) -> str:
        model = self._fitted
        parameters = self._fitted_parameters | {
            name: getattr(self, name) for name in ("unseen", "n_jobs", "progress")
        }
        return model_text(model, self._learner, write_parameters(parameters, model))

    def __getstate__(self) -> dict[str, Any]:
        """The parameters and the model file's contents, so that a pickle lasts as long as that file does."""
        state = {name: value for name, value in self.__dict__.items() if name not in _FROM_THE_MODEL}
        if self.__sklearn_is_fitted__():
            state["_model_file"] = model_text(self._model, self._learner, {})
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if "_model" in state:  # the first release pickled the model's objects, and whatever they had cached
            state["_model_file"] = model_text(model_from_first_pickle(state.pop("_model")), self._learner, {})
        text = state.pop("_model_file", None)
        defaults = self._defaults()  # for parameters that are newer than the pickle
        self.__dict__.update(defaults | state)
        if text is not None:
            self._adopt(parse_model(text, "the pickled model")[0])
            self._fitted_parameters = defaults | state["_fitted_parameters"]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
