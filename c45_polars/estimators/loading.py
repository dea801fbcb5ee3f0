"""Opening a saved model."""

import os
from importlib import import_module

from c45_polars.estimators.classifier import Classifier
from c45_polars.estimators.regressor import Regressor
from c45_polars.estimators.saved_parameters import read_parameters
from c45_polars.model.file.document import read_model
from c45_polars.parameters.learners import ESTIMATORS

AnyEstimator = Classifier | Regressor


def _estimator_at(path: str) -> type[AnyEstimator]:
    module, name = path.split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)  # type: ignore[no-any-return]


LEARNERS = {name: _estimator_at(path) for name, path in ESTIMATORS.items()}


def load(path: str | os.PathLike[str]) -> AnyEstimator:
    """Open a saved model.

    Parameters
    ----------
    path : str or path-like
        A file from `save` or `c45 fit -o`.

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    ValueError
        If the file is damaged or from a newer release.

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
    model, learner, parameters = read_model(path)
    if learner not in LEARNERS:
        raise ValueError(f"{path} is damaged or from a newer release: it names the learner {learner!r}")
    try:
        estimator = LEARNERS[learner](**read_parameters(parameters, model))
        estimator._learner()
        return estimator._adopt(model)
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"{path} is damaged or from a newer release: {error}") from error
