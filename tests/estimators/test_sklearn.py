import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from c45_polars import (
    C45Classifier,
    C45ForestClassifier,
    C45RulesClassifier,
    C50Classifier,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ID3Classifier,
    ScorecardClassifier,
    ScorecardRegressor,
    TreeRegressor,
)
from tables import random_table

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    "estimator",
    [
        C45Classifier(),
        C45RulesClassifier(),
        ID3Classifier(),
        C50Classifier(),
        C50Classifier(rules=True),
        C50Classifier(trials=3),
        GradientBoostedClassifier(),
        TreeRegressor(),
        pytest.param(ScorecardClassifier(), marks=pytest.mark.slow),
        pytest.param(ScorecardRegressor(), marks=pytest.mark.slow),
        pytest.param(GradientBoostedRegressor(), marks=pytest.mark.slow),
    ],
    ids=repr,
)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_check_forest():
    """Rows are drawn at random, so a weight of 2 is not quite a second copy, as in scikit-learn's forest."""
    results = check_estimator(C45ForestClassifier(n_estimators=5), on_fail=None)
    assert len(results) > 50
    failed = [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]
    assert [own for own in failed if "sample_weight_equivalence" not in own[0]] == []


def test_model_selection_on_strings_and_nulls():
    frame = random_table(1, 600).with_columns(hint=pl.when(pl.int_range(600) % 5 > 0).then(pl.col("y")))
    X, y = frame.drop("y"), frame["y"]
    pipeline = Pipeline([("same", FunctionTransformer()), ("tree", C45Classifier())])
    assert cross_val_score(pipeline, X, y, cv=3, error_score="raise").min() > 0.8
    search = GridSearchCV(pipeline, {"tree__max_depth": [0, 3]}, cv=3, n_jobs=2, error_score="raise").fit(
        X, y
    )
    assert search.best_params_ == {"tree__max_depth": 3}
