"""C4.5 decision trees for Polars and Parquet.

The names in `__all__` are the whole public interface. They load on first use, so that
`c45 --help` need not wait for Numba and scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from c45_polars.parameters.learners import ESTIMATORS

if TYPE_CHECKING:
    from c45_polars.data.reading import read_table
    from c45_polars.estimators.c45 import C45Classifier, C45RulesClassifier
    from c45_polars.estimators.c50 import C50Classifier
    from c45_polars.estimators.forest import C45ForestClassifier
    from c45_polars.estimators.gradient import GradientBoostedClassifier, GradientBoostedRegressor
    from c45_polars.estimators.id3 import ID3Classifier
    from c45_polars.estimators.loading import load
    from c45_polars.estimators.scorecard import ScorecardClassifier, ScorecardRegressor
    from c45_polars.estimators.splits import split_report
    from c45_polars.estimators.tree_regressor import TreeRegressor

__all__ = [
    "C45Classifier",
    "C45ForestClassifier",
    "C45RulesClassifier",
    "C50Classifier",
    "GradientBoostedClassifier",
    "GradientBoostedRegressor",
    "ID3Classifier",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "TreeRegressor",
    "load",
    "read_table",
    "split_report",
]

_HOMES = {
    **{path.split(".")[1]: f"estimators.{path.split('.')[0]}" for path in ESTIMATORS.values()},
    "load": "estimators.loading",
    "read_table": "data.reading",
    "split_report": "estimators.splits",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
