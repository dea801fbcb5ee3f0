"""C4.5's tree."""

from collections.abc import Mapping, Sequence
from typing import Any

from c45_polars.estimators.base import Estimator


class C45Classifier(Estimator):
    """A decision tree. With the defaults, it is the tree of C4.5 Release 8.

    docs/parameters.md explains each parameter.
    """

    _learner = "c45"

    def __init__(
        self,
        *,
        criterion: str = "gain_ratio",
        min_cases: float = 2,
        confidence: float = 0.25,
        pruning: str | None = "error",
        subtree_raising: bool = True,
        unseen: str = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        max_depth: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
