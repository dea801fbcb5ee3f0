"""`apply` gives the heaviest line of the explanation."""

import polars as pl
import pytest

from c45_polars import ScorecardClassifier
from learners import KINDS, case


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_the_heaviest_leaf_or_rule(seed):
    model, fresh = case(seed)
    if isinstance(model, ScorecardClassifier):
        with pytest.raises(ValueError, match="explain lists"):
            model.apply(fresh)
        return
    lines = model.explain(fresh).drop_nulls("trial")  # a sum's base belongs to no tree
    if "weight" not in lines.columns:  # a row reaches one leaf of each of a sum's trees
        lines = lines.with_columns(weight=1.0)
    lines = lines.sort("row", "trial", -pl.col("weight").round(9), "rule", nulls_last=True)
    heaviest = lines.unique(["row", "trial"], keep="first", maintain_order=True)
    trials = lines["trial"].max()
    assert model.apply(fresh).shape == ((len(fresh), trials) if trials > 1 else (len(fresh),))
    assert model.apply(fresh).ravel().tolist() == heaviest["rule"].fill_null(0).to_list()
