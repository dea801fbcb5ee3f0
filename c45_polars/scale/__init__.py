"""Learning a tree from a table that does not fit in memory, here or on Dask workers."""
