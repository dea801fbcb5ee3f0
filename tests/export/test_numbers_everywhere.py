"""A regressor's exports equal `predict`."""

import duckdb
import numpy as np
import polars as pl
import pytest

from amounts import KINDS, fitted
from engines import ENGINES, assert_agrees, on_engines
from pmml_engines import CONSUMERS, QUIET, through_pmml

pytestmark = [pytest.mark.filterwarnings("ignore:categories not seen"), QUIET]

BY_LINK = [kind for kind in KINDS if kind.endswith(("squared", "poisson"))]


@pytest.mark.parametrize(("engine", "kind"), on_engines(BY_LINK, spark=slice(1, None, 2)))
def test_every_engine_agrees(engine, kind):
    assert_agrees(engine, *fitted(kind))


@pytest.mark.parametrize("kind", sorted(set(KINDS) - set(BY_LINK)))
def test_the_other_losses(kind):
    assert_agrees("duckdb", *fitted(kind))


@pytest.mark.parametrize("kind", BY_LINK)
@pytest.mark.parametrize("consumer", CONSUMERS)
def test_pmml_agrees(consumer, kind):
    model, new = fitted(kind)
    np.testing.assert_allclose(through_pmml(consumer, model, new.drop("y"))[0], model.predict(new), rtol=1e-9)


@pytest.mark.parametrize("engine", sorted(set(ENGINES) - {"spark"}))
def test_an_exposure_that_predict_refuses_gives_no_prediction(engine):
    model, new = fitted("card poisson")
    rows = new[:4].with_columns(years=pl.Series([None, 0, -1, 0.5], dtype=pl.Float64))
    found = ENGINES[engine](model, rows.with_row_index("place").cast({"place": pl.Int64}))
    np.testing.assert_allclose(np.array(found, float)[:, 0], [np.nan] * 3 + [model.predict(rows[3:])[0]])


def test_a_trees_query_can_name_the_leaf():
    model, new = fitted("tree poisson")
    found = duckdb.sql(model.to_sql("new", rule=True)).pl()
    assert found["rule"].to_list() == model.explain(new)["rule"].to_list()


@pytest.mark.parametrize("kind", ["card squared", "card poisson"])
def test_a_cards_query_gives_its_reasons(kind):
    model, new = fitted(kind)
    found = duckdb.sql(model.to_sql("new", reasons=1)).pl().with_row_index("row").drop_nulls("reason_1")
    assert (
        found.select("row", "reason_1").rows() == model.reasons(new, top=1).select("row", "attribute").rows()
    )
