"""What a seeded set of models says. Run as a program, it writes that to the file that it is given."""

import pickle
import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

import large_cases
import learners
from c45_kernels.first_run import stop_interpreting
from c45_polars import C45Classifier, C50Classifier, GradientBoostedClassifier, ScorecardClassifier
from c45_polars.data import columns
from c45_polars.learn import prepared
from c45_polars.learn.scorecard import smoothing
from c45_polars.scale import exact_tree, in_passes
from c45_polars.scale.budget import Budget
from paths import PATHS
from tables import random_table


def _answer(model, rows):
    return model.to_text(), model.predict_proba(rows)


def answers():
    """The text and the probabilities of every kind of learner, in memory and in passes."""
    found = {}
    for seed, kind in enumerate(learners.KINDS):
        if isinstance(kind, ScorecardClassifier):  # interpreted, its table would take minutes
            continue
        with mock.patch.object(prepared, "TUNING", list(PATHS.values())[seed % len(PATHS)]):
            found[f"in memory {seed}"] = _answer(*learners.case.__wrapped__(seed))
    frame = large_cases.many_branches(0, 0.1)[:250]
    frame = frame.with_columns(
        huge=np.random.default_rng(0).integers(-(2**63), 2**63, 250),
        endless=pl.when(pl.col("x").abs() > 1).then(pl.col("x") * np.inf).otherwise("x"),
    )
    with mock.patch.object(smoothing, "_MOST_ROUNDS", 3):
        for classes in (2, 3):
            rows = random_table(classes, 80).with_columns(y=pl.col("y").rank("dense") % classes)
            card = ScorecardClassifier(max_rules=3, max_conditions=2, min_cases=3).fit(rows, "y")
            boosted = GradientBoostedClassifier(n_estimators=3, monotonic={"x": 1} if classes == 2 else None)
            rows = rows.with_columns(x=pl.int_range(80) % 7)
            found[f"boosted {classes}"] = _answer(boosted.fit(rows, "y", np.linspace(0.5, 2, 80)), rows)
            found[f"scorecard of {classes}"] = _answer(card, rows)
    with mock.patch.object(columns, "_HASH_SIZES", (4,)):  # so that the values are sorted
        for learner in (C45Classifier(), C50Classifier(rules=True, pruning="probability")):
            found[f"sorted {learner}"] = _answer(learner.fit(frame, "y"), frame)
    with (
        mock.patch.object(exact_tree, "budget_for", lambda *_: Budget(30, 16, 20, 20_000)),
        mock.patch.object(in_passes, "batch_rows", lambda *_: 40),
    ):
        for seed in range(len(large_cases.LEARNERS)):
            frame, make = large_cases.case(seed, 100)
            model = make().fit(frame.lazy(), "y", "w", memory_limit="1MB")
            found[f"in passes {seed}"] = _answer(model, frame)
    return found


if __name__ == "__main__":
    stop_interpreting()  # only NUMBA_DISABLE_JIT decides
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", UserWarning)
    Path(sys.argv[1]).write_bytes(pickle.dumps(answers()))
