"""Moving a fitted model's decision, and giving the reasons for each prediction."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self, cast

import polars as pl
from sklearn.base import clone

from c45_kernels.layout import Array
from c45_polars.estimators.base import Classifier
from c45_polars.explain.contributions import Contributions
from c45_polars.explain.leaves import leaf_numbers
from c45_polars.model.cutoff import Cutoff
from c45_polars.model.interest import required_class


def check_cutoff(probability: Any) -> None:
    if isinstance(probability, bool) or not isinstance(probability, Real) or not 0 <= float(probability) <= 1:
        raise ValueError(f"a cutoff must be a probability from 0 to 1, not {probability!r}")


class Decisions(Classifier):
    """The methods that every estimator has for its decisions."""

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
        if len(model.labels) != 2:
            raise ValueError(f"a cutoff needs two classes, but {model.target!r} has {len(model.labels):,}")
        check_cutoff(probability)
        cutoff = Cutoff(required_class(model, label, "the cutoff's label"), float(probability))
        copy = clone(self)._adopt(replace(model, cutoff=cutoff))
        copy._fitted_parameters = dict(self._fitted_parameters)
        return cast("Self", copy)

    def apply(self, X: Any) -> Array:
        """Find each row's leaf or rule, by its number in `rules()`.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.

        Returns
        -------
        ndarray of shape (rows,), or (rows, trials) for an ensemble
            Where a row reaches several, the heaviest, and the first among equals. A category with no
            branch gives 0. A scorecard is refused, because its rules add up.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> C45Classifier().fit(days, "play").apply(pl.DataFrame({"rain": [20, 1]})).tolist()
        [2, 1]
        """
        if self._fitted.card is not None:
            raise ValueError("no one rule of a scorecard decides: explain lists all that each row meets")
        return leaf_numbers(self._scorer().batch(X))

    def contributions(self, X: Any, *, pos_label: Any = None, top: int | None = None) -> pl.DataFrame:
        """Give the reasons for each prediction: what each attribute adds to it.

        For trees these are exact Shapley values, where a set of attributes is worth the probability with
        all the others unknown. For a scorecard they are points, and a rule's points are divided equally
        among its attributes. A rule set is refused: `explain` lists its rules.

        Parameters
        ----------
        X : table
            Of any kind that `fit` takes.
        pos_label : label, default=None
            The class whose probability or points are explained; by default, the rarest in training.
        top : int, default=None
            Keep only this many attributes for each row, and the base.

        Returns
        -------
        polars.DataFrame
            `row`, `attribute`, `value` (as text) and `contribution`, the largest in size first. Each row
            ends with the base, whose `attribute` is null. Without `top`, a row's lines sum to its
            probability, or to its points.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45Classifier
        >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
        >>> model = C45Classifier().fit(days, "play")
        >>> model.contributions(pl.DataFrame({"rain": [1]}), pos_label="yes").rows()
        [(0, 'rain', '1', 0.5), (0, None, None, 0.5)]
        """
        scorer = self._scorer()
        return Contributions(scorer, pos_label, top)(scorer.batch(X))
