"""Fitted models: immutable, and the one source of every answer."""
