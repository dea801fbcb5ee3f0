"""Readers for the files that people have, a module for each format."""
