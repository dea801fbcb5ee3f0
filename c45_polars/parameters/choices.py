"""The words that a parameter may be. Signatures, checks and flags all read them from here."""

from typing import Literal

Criterion = Literal["gain_ratio", "gain"]
Pruning = Literal["error", "pessimistic", "reduced_error", "probability", None]
CategoricalSplit = Literal["multiway", "subset", "binary"]
Threshold = Literal["observed", "midpoint"]
Missing = Literal["distribute", "branch"]
Unseen = Literal["unknown", "error"]
Dialect = Literal["duckdb", "sqlite", "postgres", "mysql", "spark", "snowflake", "bigquery", "tsql"]
Unknowns = Literal["blend", "null"]
FeatureRule = Literal["sqrt", "log2", None]
MaxFeatures = FeatureRule | int | float
LossName = Literal["squared", "quantile", "poisson", "gamma", "tweedie"]
