"""Fitting and saving, which are the same whatever is predicted."""

import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from c45_kernels.layout import Array
from c45_polars.data.examples import open_training_table
from c45_polars.data.files import replacing
from c45_polars.data.sources import Source
from c45_polars.data.stream import is_large_parquet
from c45_polars.data.target import with_declared_weights
from c45_polars.estimators.docstrings import completed
from c45_polars.estimators.saved_parameters import write_parameters
from c45_polars.evaluation.measuring import measure
from c45_polars.evaluation.result import Evaluation
from c45_polars.learn.holdout import seed_from
from c45_polars.learn.learner import Learner, Parameters, RowsLearner
from c45_polars.model.file.document import model_text, parse_model
from c45_polars.model.file.first_pickles import model_from_first_pickle
from c45_polars.model.model import Model
from c45_polars.model.predictor import Predictor
from c45_polars.model.reader import BatchReader
from c45_polars.parameters.declarations import check_parameters
from c45_polars.parameters.learners import ESTIMATORS

_FROM_THE_MODEL = (
    "model_",
    "_cached_predictor",
    "_labels",
    "classes_",
    "n_features_in_",
    "size_",
    "feature_names_in_",
)


def _is_better_streamed(learner: Learner[Any], source: Source, y: Any, sample_weight: Any) -> bool:
    """Whether the table should go straight into bins, even without a limit."""
    are_names = isinstance(y, str) and isinstance(sample_weight, str | None)
    return isinstance(learner, RowsLearner) and are_names and is_large_parquet(source)


class Estimator(BaseEstimator):
    """A subclass lists its parameters in its constructor, and says how they make a learner."""

    _learner_from: Callable[[Parameters], Learner[Any]]  # a static method
    # For its docstring:
    _meanings: ClassVar[Mapping[str, str]] = {}  # of the parameters that mean something else for it
    _size_meaning: ClassVar[str] = "The number of leaves that have cases."
    _attributes: ClassVar[Mapping[str, str]] = {}  # that its task adds

    unseen: str
    n_jobs: int | None

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        if "_learner_from" in vars(cls) and cls.__doc__:
            attributes = {
                **cls._attributes,
                "n_features_in_ : int": "The number of input columns.",
                "feature_names_in_ : ndarray": "Their names, if they have any.",
                "size_ : int": cls._size_meaning,
                "model_ : object": "The model in the package's own form, which may change in any release.",
            }
            cls.__doc__ = completed(cls.__doc__, cls._defaults(), cls._meanings, attributes)

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store the constructor's arguments unchanged, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    @classmethod
    def _ours(cls) -> type:
        """This class or, for a user's subclass, the one of this package that it derives from."""
        return next(own for own in cls.__mro__ if "_learner_from" in vars(own))

    @classmethod
    def _learner_name(cls) -> str:
        return next(name for name, path in ESTIMATORS.items() if path.endswith(f".{cls._ours().__name__}"))

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        """Of the learner's parameters. A user's subclass may have others, or fewer."""
        return {name: own.default for name, own in signature(cls._ours()).parameters.items()}

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn would read the signature anew at every call, which slows a small fit."""
        return list(super()._get_param_names())

    def _parameters(self) -> dict[str, Any]:
        return {name: self.__dict__.get(name, default) for name, default in self._defaults().items()}

    def _learner(self) -> Learner[Any]:
        parameters = self._parameters()
        check_parameters(parameters)
        if "random_state" in parameters:
            parameters["random_state"] = seed_from(parameters["random_state"])
        return self._learner_from(parameters)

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
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> C45Classifier().fit(days, "play").size_
        2
        >>> C45Classifier().fit(days.drop("play"), days["play"]).size_
        2
        """
        return self._fit_by(self._learner(), X, y, sample_weight, memory_limit, client)

    def _fit_by(
        self,
        learner: Learner[Any],
        X: Any,
        y: Any,
        sample_weight: Any,
        memory_limit: str | int | None,
        client: Any,
    ) -> Self:
        source = open_training_table(X, learner.options, n_jobs=self.n_jobs)
        source, sample_weight = with_declared_weights(source, y, sample_weight, learner.options.ignore)
        if (
            memory_limit is None
            and client is None
            and not _is_better_streamed(learner, source, y, sample_weight)
        ):
            self._adopt(learner.learn(learner.read(source, y, sample_weight)))
        else:
            from c45_polars.scale.in_passes import fit_in_passes

            self._adopt(fit_in_passes(source, y, sample_weight, learner, memory_limit, client))
        if "random_state" in self._fitted_parameters:  # the seed that a generator gave
            self._fitted_parameters["random_state"] = learner.random_state
        return self

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self._cached_predictor = cache(partial(Predictor, model))  # made at the first prediction
        self._fitted_parameters = self._parameters()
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
        return self.model_

    def _reader(self) -> BatchReader:
        self._require_fitted()
        return BatchReader(self._cached_predictor(), self.unseen, self.n_jobs, type(self).__name__)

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
        reader = self._reader()
        y = reader.model.task.target if y is None else y
        return measure(reader, reader.open(X, y if isinstance(y, str) else None), y, sample_weight, pos_label)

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
            temporary.write_text(text, "utf-8")

    def _file_text(self) -> str:
        model = self._fitted
        parameters = self._fitted_parameters | {
            name: getattr(self, name) for name in ("unseen", "n_jobs", "progress")
        }
        return model_text(model, self._learner_name(), write_parameters(parameters, model))

    def __getstate__(self) -> dict[str, Any]:
        """The parameters and the model file's contents, so that a pickle lasts as long as that file does."""
        state = {name: value for name, value in self.__dict__.items() if name not in _FROM_THE_MODEL}
        if self.__sklearn_is_fitted__():
            state["_model_file"] = model_text(self.model_, self._learner_name(), {})
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if "_model" in state:  # the first release pickled the model's objects, and whatever they had cached
            state["_model_file"] = model_text(
                model_from_first_pickle(state.pop("_model")), self._learner_name(), {}
            )
        text = state.pop("_model_file", None)
        defaults = self._defaults()  # for parameters that are newer than the pickle
        self.__dict__.update(defaults | state)
        if text is not None:
            self._adopt(parse_model(text, "the pickled model").model)
            self._fitted_parameters = defaults | state["_fitted_parameters"]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
