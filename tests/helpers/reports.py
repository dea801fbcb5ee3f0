"""Tables and models for the tests of the report."""

import numpy as np
import polars as pl

from c45_polars import (
    C45Classifier,
)


def loans(seed, rows=3000):
    rng = np.random.default_rng(seed)
    sex, age = rng.choice(["F", "M"], rows), rng.integers(18, 80, rows)
    region = rng.choice(["north", "south", "east", "west"], rows)
    chance = 0.03 + 0.6 * ((sex == "M") & (age < 30)) + 0.3 * ((sex == "F") & (region == "west"))
    status = np.where(rng.random(rows) < chance, "bad", "good")
    return pl.DataFrame({"sex": sex, "age": age, "region": region, "status": status})


def months():
    """Without labels. From the fourth month on, the applicants are younger."""
    frame = loans(2, 6000).drop("status").with_columns(month=1 + pl.int_range(6000) // 1000)
    return frame.with_columns(pl.when(pl.col("month") > 3).then(pl.col("age") // 2 + 9).otherwise("age"))


def tree_of(leaves):
    codes = np.arange(2 * leaves) // 2
    frame = pl.DataFrame({"shop": [f"s{code}" for code in codes], "y": codes % 3 == 0})
    return C45Classifier(pruning=None).fit(frame, "y")


def rules_on_page(model):
    rules = model.rules()
    return 0 if rules["trial"].max() > 1 or hasattr(model, "n_estimators_") else len(rules)
