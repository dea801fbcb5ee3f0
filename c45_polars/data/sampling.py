"""A few rows that stand for a table."""

import numpy as np

from c45_kernels.layout import SCATTER, Array

SAMPLED_ROWS = 5000  # chance then adds about 0.002 to a stability index


def sampled_rows(rows: int, most: int = SAMPLED_ROWS) -> Array:
    """In order, one from each of `most` equal stretches. Its place there follows no period of the table."""
    if rows <= most:
        return np.arange(rows)
    stretches = np.arange(most + 1)
    starts, scattered = (
        stretches * rows // most,
        (stretches[:-1].astype(np.uint64) * SCATTER) >> np.uint64(40),
    )
    return np.asarray(starts[:-1] + (scattered.astype(np.int64) * np.diff(starts) >> 24))


def quota_for(sizes: Array, budget: int) -> int:
    """The most rows of one group that keep a sample within the budget. Smaller groups are taken whole."""
    sizes = np.sort(sizes)
    left = budget - np.concatenate([[0], np.cumsum(sizes)[:-1]])
    return max(1, int((left // np.arange(len(sizes), 0, -1)).max()))
