"""The scorecard."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from c45_polars.estimators.classifier import Classifier
from c45_polars.learn.scorecard.learner import ScorecardLearner
from c45_polars.parameters.choices import Unseen


class ScorecardClassifier(Classifier):
    """A base and a few short rules, whose whole-number points add up to the probability.

    It suits noisy tables and rare events. With two classes the points are for the rarer one, whose
    probability is 1 / (1 + 2^(-total / 20)). With more, each class has points, and probabilities are in
    proportion to 2^(total / 20). An unknown value meets only the conditions that say so.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import ScorecardClassifier
    >>> late = [True] * 10 + [False] * 190 + [True] * 100 + [False] * 100
    >>> loans = pl.DataFrame({"debt": [10] * 200 + [50] * 200, "late": late})
    >>> model = ScorecardClassifier().fit(loans, "late")
    >>> model.predict_proba(pl.DataFrame({"debt": [10, 50]}))[:, 1].round(1).tolist()
    [0.1, 0.5]
    """

    _learner_from = staticmethod(ScorecardLearner.from_parameters)
    _size_meaning = "The number of rules, without the base."
    _meanings: ClassVar = {
        "max_rules": "The most rules, besides the base; up to 200. It takes fewer if more do not help.",
        "min_cases": "The least weight of the cases that meet a rule.",
        "monotonic": "`{column: label}`: that label's probability never falls as the column rises. For two "
        "classes.",
    }

    def __init__(
        self,
        *,
        max_rules: int = 24,
        max_conditions: int = 3,
        min_cases: float = 20,
        monotonic: Mapping[str, Any] | None = None,
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
