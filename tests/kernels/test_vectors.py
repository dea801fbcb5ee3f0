"""Vector code gives what the plain functions beside it do, with AVX2 and without."""

import numba
import numpy as np
import pytest

from c45_kernels import vectors
from c45_kernels.gradient.binning import rank_values
from c45_kernels.instructions import scrambled
from c45_kernels.tree.list_vectors import ORDERS, masks_of, move_entries
from c45_kernels.vectors import add_to_rows, equal_rows, rows_among, rows_between


def words(bins, leaves, members, low, high):
    found = np.empty((len(bins) // 64, 4), np.uint64)
    for word in range(len(found)):
        at = 64 * word
        found[word, 0], found[word, 1] = equal_rows(leaves, at, 2), rows_between(bins, at, low, high)
        found[word, 2], found[word, 3] = rows_among(bins, at, members), scrambled(np.uint32(at * 77777))
        add_to_rows(leaves, at, found[word, 2], 7)
    return found


@pytest.mark.parametrize("avx2", [True, False])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_words(avx2, dtype, monkeypatch):
    if not avx2:
        monkeypatch.setattr(vectors, "_AVX2", "no such feature")
    compiled, rng = numba.njit(words), np.random.default_rng(0)
    for low, high in [(0, 0), (0, 255), (1, 127), (100, 200), (255, 255)]:
        bins, members = (rng.integers(256, size=size, dtype=np.uint8) for size in (4096, 32))
        ours = rng.integers(4, size=4096).astype(dtype)
        plain = ours.copy()
        assert (compiled(bins, ours, members, low, high) == words(bins, plain, members, low, high)).all()
        assert (ours == plain).all()


@pytest.mark.parametrize("seed", range(12))
def test_ranks_are_those_of_a_binary_search(seed):
    rng = np.random.default_rng(seed)
    values = np.append(
        rng.standard_cauchy(2000) ** (1 + seed % 3 * 20), [np.inf, -np.inf, np.nan, 0, 1e308, -1e308]
    )
    edges = np.unique(rng.choice(values[~np.isnan(values)], [0, 1, 40, 3000][seed % 4]))
    ranks = np.empty(len(values), np.int32)
    rank_values(values, np.append(edges, np.inf), np.empty(2 + 10 * seed, np.int32), ranks)
    assert (ranks == np.where(np.isnan(values), 0, 1 + edges.searchsorted(values))).all()


def moved(entries, bound):
    masks, target = np.empty(len(entries) // 8, np.int64), np.empty_like(entries)
    for eight in range(len(masks)):
        masks[eight] = masks_of(entries, 8 * eight, bound)
        move_entries(entries, 8 * eight, ~masks[eight] & 255, eight, bound, ORDERS, target, 8 * eight)
    return masks, target


@pytest.mark.parametrize("avx2", [True, False])
def test_entries_of_a_list(avx2, monkeypatch):
    if not avx2:
        monkeypatch.setattr(vectors, "_AVX2", "no such feature")
    entries = np.random.default_rng(0).integers(2**32, size=8000, dtype=np.uint32)
    for ours, plain in zip(numba.njit(moved)(entries, 2**31 + 6), moved(entries, 2**31 + 6), strict=True):
        assert (ours == plain).all()
