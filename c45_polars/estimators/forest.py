"""The random forest."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from c45_polars.estimators.classifier import Classifier
from c45_polars.learn.ensemble.forest import ForestLearner
from c45_polars.parameters.choices import CategoricalSplit, Criterion, MaxFeatures, Missing, Threshold, Unseen


class C45ForestClassifier(Classifier):
    """A random forest: the mean of unpruned C4.5 trees, each grown on a bootstrap sample of the cases.

    On a noisy table each node's probabilities are shrunk towards its parent's, by as much as suits the
    cases that the trees left out. `feature_importances_` is judged on those cases too, so noise earns
    nothing by having many values.

    A row of weight k is k cases, in the samples and in `oob_score_`, unless the weights are normalized.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import C45ForestClassifier
    >>> days = pl.DataFrame({"rain": range(40), "play": ["yes"] * 20 + ["no"] * 20})
    >>> model = C45ForestClassifier(n_estimators=10).fit(days, "play")
    >>> model.predict(pl.DataFrame({"rain": [1, 50]})).tolist()
    ['yes', 'no']
    """

    _learner_from = staticmethod(ForestLearner.from_parameters)
    _size_meaning = "The number of leaves that have cases, summed over the trees."
    _meanings: ClassVar = {
        "min_cases": "The least weight that two branches of a test must each have. By default it is a "
        "fiftieth of the square root of the number of cases, and at least 1.",
    }

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_features: MaxFeatures = "sqrt",
        criterion: Criterion = "gain",
        min_cases: float | None = None,
        categorical_split: CategoricalSplit = "subset",
        threshold: Threshold = "observed",
        threshold_penalty: bool = True,
        missing: Missing = "branch",
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        special_values: Mapping[str, Sequence[Any]] | None = None,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        max_depth: int | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def oob_score_(self) -> float:
        """The out-of-bag accuracy: each training case is judged by the trees whose samples left it out.

        It is that of the likeliest class, before `class_weight`, `costs` or a cutoff.

        Returns
        -------
        float
            The share of those cases' weight that is predicted correctly; NaN if no case was left out.

        Examples
        --------
        >>> import polars as pl
        >>> from c45_polars import C45ForestClassifier
        >>> days = pl.DataFrame({"rain": [0, 9] * 20, "play": ["yes", "no"] * 20})
        >>> C45ForestClassifier(n_estimators=10).fit(days, "play").oob_score_
        1.0
        """
        score = self._fitted.training.oob_score
        return math.nan if score is None else score
