"""A saved model of each version and kind, with the answers that it gave when it was saved."""

import numpy as np
import polars as pl
from sklearn.base import is_regressor

from tables import DATA

SAVED = sorted((DATA / "models").glob("*.json"))
ROWS = pl.read_parquet(DATA / "models" / "rows.parquet")


def answers_of(model):
    return model.predict(ROWS) if is_regressor(model) else model.predict_proba(ROWS)


def assert_gives_saved_answers(model, path):
    saved = pl.read_csv(path.with_suffix(".csv"))
    if is_regressor(model):
        np.testing.assert_allclose(model.predict(ROWS), saved["prediction"], rtol=1e-12)
    else:
        np.testing.assert_allclose(model.predict_proba(ROWS), saved.drop("prediction").to_numpy(), atol=1e-12)
        assert model.predict(ROWS).tolist() == saved["prediction"].to_list()
