"""C4.5's tree and rules."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from c45_polars.estimators.classifier import Classifier
from c45_polars.learn import presets
from c45_polars.parameters.choices import CategoricalSplit, Criterion, Missing, Pruning, Threshold, Unseen


class C45Classifier(Classifier):
    """A decision tree. With the defaults, it is the tree of C4.5 Release 8.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import C45Classifier
    >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
    >>> model = C45Classifier().fit(days, "play")
    >>> print(model.to_text())
    rain <= 2: yes (3)
    rain > 2: no (3)
    """

    _learner_from = staticmethod(presets.c45)

    def __init__(
        self,
        *,
        criterion: Criterion = "gain_ratio",
        min_cases: float = 2,
        confidence: float = 0.25,
        pruning: Pruning = "error",
        subtree_raising: bool = True,
        categorical_split: CategoricalSplit = "multiway",
        threshold: Threshold = "observed",
        threshold_penalty: bool = True,
        missing: Missing = "distribute",
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        special_values: Mapping[str, Sequence[Any]] | None = None,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        monotonic: Mapping[str, Any] | None = None,
        laplace: bool = False,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        attribute_costs: Mapping[str, float] | None = None,
        attribute_cost_weight: float = 1.0,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())


class C45RulesClassifier(Classifier):
    """C4.5's ordered list of rules: the first rule that a row meets classifies it.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import C45RulesClassifier
    >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
    >>> model = C45RulesClassifier().fit(days, "play")
    >>> model.predict(pl.DataFrame({"rain": [1, 20]})).tolist()
    ['yes', 'no']
    """

    _learner_from = staticmethod(presets.c45_rules)
    _size_meaning = "The number of rules, besides the default."

    def __init__(
        self,
        *,
        criterion: Criterion = "gain_ratio",
        min_cases: float = 2,
        confidence: float = 0.25,
        categorical_split: CategoricalSplit = "multiway",
        threshold: Threshold = "observed",
        threshold_penalty: bool = True,
        missing: Missing = "distribute",
        unseen: Unseen = "unknown",
        categorical: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        keep_identifiers: bool = False,
        special_values: Mapping[str, Sequence[Any]] | None = None,
        ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        max_depth: int | None = None,
        max_rules: int | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        normalize_weights: bool = False,
        costs: Mapping[tuple[Any, Any], float] | None = None,
        attribute_costs: Mapping[str, float] | None = None,
        attribute_cost_weight: float = 1.0,
        n_jobs: int | None = None,
        random_state: int | None = 0,
        progress: bool | None = None,
    ) -> None:
        self._keep(locals())
