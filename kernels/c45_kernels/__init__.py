"""Numba kernels of c45-polars: arrays in, arrays out. Not a public interface."""
