"""Random draws: seeds, and which cases are set aside."""

import numpy as np

from c45_kernels.layout import SCATTER, Array


def stratified(labels: Array, folds: int, seed: int | None) -> Array:
    """A random fold for each case, with every class shared out evenly."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    fold = np.empty(len(labels), np.int64)
    fold[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % folds
    return fold


def seed_from(random_state: int | np.random.RandomState | np.random.Generator | None) -> int | None:
    """As in scikit-learn, each fit draws afresh from a generator."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    return random_state


def drawn_seed(random_state: int | None) -> int:
    return int(np.random.default_rng(random_state).integers(2**62))


def member_seed(seed: int, number: int) -> int:
    """For one of several trees that are learned under `seed`."""
    return int(np.random.default_rng([seed, number]).integers(2**62))


def chances(first: int, rows: int, seed: int, each: int = 1) -> Array:
    """Draws from 0 to 1, `each` for every row from `first` on. They depend only on a row's number."""
    return np.random.Generator(np.random.PCG64(seed).advance(first * each)).random(rows * each)


def held_out(labels: Array, seed: int, earlier: Array | None = None) -> Array:
    """Mark one at random of each three consecutive cases of a class, but never its first or second.

    A table can be marked in pieces: `earlier` says how many cases of each class came before these.
    """
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    rank = np.empty(len(labels), np.int64)
    rank[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    three, place = np.divmod(rank if earlier is None else rank + earlier[labels], 3)
    mixed = ((three << 16) + labels + seed).view(np.uint64)
    for _ in range(3):
        mixed = (mixed ^ (mixed >> 31)) * np.uint64(SCATTER)
    return np.asarray(place == np.where(three, (mixed >> 40).view(np.int64) % 3, 2))
