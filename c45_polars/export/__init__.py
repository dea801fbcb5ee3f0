"""Other forms of a model, a module for each."""
