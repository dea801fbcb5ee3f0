"""ID3."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from c45_polars.estimators.classifier import Classifier
from c45_polars.learn import presets
from c45_polars.parameters.choices import Missing, Unseen


class ID3Classifier(Classifier):
    """Quinlan's 1986 tree, for teaching: gain, a branch for every value (of numbers too), and no pruning.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import ID3Classifier
    >>> days = pl.DataFrame({"sky": ["sun", "sun", "rain"], "play": ["yes", "yes", "no"]})
    >>> print(ID3Classifier().fit(days, "play").to_text())
    sky = rain: no (1)
    sky = sun: yes (2)
    """

    _learner_from = staticmethod(presets.id3)

    def __init__(
        self,
        *,
        missing: Missing = "distribute",
        unseen: Unseen = "unknown",
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        special_values: Mapping[str, Sequence[Any]] | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        laplace: bool = False,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        attribute_costs: Mapping[str, float] | None = None,
        attribute_cost_weight: float = 1.0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
