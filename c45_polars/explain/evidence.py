"""Weight of evidence and information value, as credit analysts define them."""

import numpy as np

from c45_kernels.layout import Array

_LEAST_CASES = 0.5  # of either class in a band, or its weight of evidence would be infinite


def evidence(events: Array, others: Array) -> tuple[Array, Array]:
    """For each band of one column, ln(share of the others / share of the events), and its part of the IV."""
    with np.errstate(invalid="ignore", divide="ignore"):
        bad, good = (np.where(own > 0, own, _LEAST_CASES) / own.sum() for own in (events, others))
        is_defined = (events + others > 0) & np.isfinite(bad + good)
        weights = np.where(is_defined, np.log(good / bad), np.nan)
        return weights, (good - bad) * weights
