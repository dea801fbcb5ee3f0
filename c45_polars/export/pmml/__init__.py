"""The model as PMML."""
