"""Codes such as -7, in every learner and export."""

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, ScorecardClassifier, load
from c45_polars.estimators.loading import LEARNERS
from engines import ENGINES, assert_agrees
from pmml_engines import QUIET, through_pmml
from tables import loans

pytestmark = pytest.mark.filterwarnings("ignore:this scorecard predicts")

TRAIN, CODES = loans(1500, 0), {"months": [-7, -8]}
ROWS = loans(40, 1).drop("bad").with_columns(pl.col("months").replace(dict.fromkeys(range(10), -8)))


def fitted(name, table=TRAIN):
    model = LEARNERS[name](special_values=CODES)
    return model.set_params(**{"n_estimators": 3} if name == "forest" else {}).fit(table, "bad")


@pytest.mark.parametrize("name", sorted(LEARNERS.keys() - {"id3"}))
def test_a_code_meets_no_threshold(name):
    """So it makes no difference whether it lies below or above the other values."""
    moved = pl.col("months").replace(-7, 999)
    other = (
        fitted(name).set_params(special_values={"months": [999, -8]}).fit(TRAIN.with_columns(moved), "bad")
    )
    method = "predict_proba" if hasattr(other, "classes_") else "predict"
    assert (getattr(fitted(name), method)(TRAIN) == getattr(other, method)(TRAIN.with_columns(moved))).all()


def test_a_code_is_exempt_from_monotonic_and_tested_by_itself():
    model = ScorecardClassifier(special_values=CODES, monotonic={"months": False}).fit(loans(6000, 0), "bad")
    rows = pl.DataFrame({"months": [-7, 0, 20, 40, 59], "arrears": "no", "income": 60.0, "age": 50})
    chances = model.predict_proba(rows)[:, 1]
    assert (np.diff(chances[1:]) <= 0).all()
    assert chances[0] < chances[-1]
    assert "months = -7" in model.to_text() or "months != -7" in model.to_text()
    assert len(model.feature_importances_) == 4


@pytest.mark.parametrize("engine", sorted(ENGINES.keys() - {"spark"}))
@pytest.mark.parametrize("name", ["c45", "rules", "scorecard", "forest"])
def test_exports_agree(name, engine, tmp_path):
    fitted(name).save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert model.special_values == CODES
    assert_agrees(engine, model, ROWS)


@QUIET
@pytest.mark.parametrize("consumer", ["pypmml", "jpmml"])
def test_pmml_agrees(consumer):
    model = fitted("scorecard")
    np.testing.assert_allclose(through_pmml(consumer, model, ROWS)[1], model.predict_proba(ROWS), atol=1e-9)


def test_passes_give_the_same_tree_and_profile():
    model = C45Classifier(special_values=CODES).fit(TRAIN.lazy(), "bad", memory_limit="50MB")
    assert model._file_text() == fitted("c45")._file_text()
