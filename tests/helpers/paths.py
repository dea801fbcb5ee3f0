"""The engine's paths, and comparing each with the plain C4.5."""

import numpy as np

from c45_polars import C45Classifier
from c45_polars.learn.prepared import Tuning
from plain import Plain
from tables import assert_same_outline, outline

PATHS = {
    "default": Tuning(),
    "counted": Tuning(rows_per_value=0, panel_cells=2**16),
    "panels": Tuning(rows_per_value=0, panel_cells=100, step=50),
    "subtracted": Tuning(rows_per_value=0, panel_cells=300, counts_per_cell=0, shares=6, least_shared=0),
    "listed": Tuning(panel_cells=0, dense_classes=0, dense_counts=0),
    "shared": Tuning(rows_per_value=3, shares=12, least_shared=0, least_pruned_apart=3, step=50),
}


def compare(frame, weights, options, force, plain=Plain):
    expected = plain(frame, "y", weights, **options)
    rows = frame.filter(weights > 0)
    shares = np.array([expected.shares(row) for row in rows.to_dicts()])
    for path in PATHS:
        force(path)
        model = C45Classifier(n_jobs=3, **options).fit(frame, "y", weights)
        assert_same_outline(outline(model), expected.outline())
        np.testing.assert_allclose(model.predict_proba(rows), shares, atol=1e-9)
