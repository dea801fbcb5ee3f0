"""`c45 compile`. Numba compiles a kernel for the types that it is called with, so this calls them all."""

import warnings
from collections import defaultdict
from os.path import commonpath

import numpy as np
import polars as pl

from c45_kernels.compiler import KERNELS
from c45_kernels.first_run import stop_interpreting
from c45_polars.cli.streams import print_results
from c45_polars.estimators.c45 import C45Classifier, C45RulesClassifier
from c45_polars.estimators.c50 import C50Classifier
from c45_polars.estimators.forest import C45ForestClassifier
from c45_polars.estimators.gradient import GradientBoostedClassifier, GradientBoostedRegressor
from c45_polars.estimators.scorecard import ScorecardClassifier, ScorecardRegressor
from c45_polars.estimators.tree_regressor import TreeRegressor

_LARGE_ROWS = 100_000  # enough to sort numbers, to grow subtrees apart, and to exceed the least memory limit
_SMALL_ROWS = 500
_MANY_CLASSES = 100


def _sample(rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    number, group, noise = rng.normal(size=rows), rng.integers(6, size=rows), rng.normal(size=rows)
    return pl.DataFrame(
        {
            "number": number,
            "group": pl.Series(group).cast(pl.String),
            "gaps": pl.Series(noise.round(1)).scatter(np.arange(0, rows, 10), None),
            "y": number + group % 2 + noise > 1,
        }
    )


def call_every_kernel() -> None:
    large, small = _sample(_LARGE_ROWS), _sample(_SMALL_ROWS)
    C45Classifier().fit(large, "y").predict(large)
    C45Classifier(max_depth=3).fit(large.lazy(), "y", memory_limit="10MB")
    GradientBoostedClassifier(n_estimators=1).fit(large.lazy(), "y", memory_limit="15MB")
    C45Classifier(categorical_split="subset", pruning="reduced_error").fit(small, "y").contributions(small)
    C45Classifier().fit(small, np.arange(_SMALL_ROWS) % _MANY_CLASSES).predict_proba(small)
    voting = [C50Classifier(rules=True), C50Classifier(rules=True, pruning="probability")]
    for learner in (
        C45RulesClassifier(),
        *voting,
        ScorecardClassifier(),
        C45ForestClassifier(),
        GradientBoostedClassifier(),
    ):
        learner.fit(small, "y").predict(small)
    for regressor in (TreeRegressor(), ScorecardRegressor(), GradientBoostedRegressor()):
        regressor.fit(small, "number").predict(small)


def _where_kept() -> str:
    """Raises unless a later process would find every kernel."""
    by_kind = defaultdict(list)
    for kernel in KERNELS:
        folder = kernel.cache.holder()
        if folder is None:
            reason = f" ({kernel.cache.failure.strerror})" if kernel.cache.failure else ""
            raise ValueError(
                f"the compiled kernels could not be kept in {kernel.cache.cache_path}{reason}: "
                "name another folder in NUMBA_CACHE_DIR"
            )
        by_kind[folder.kind].append(folder.path)
    return " and ".join(commonpath(paths) for paths in by_kind.values())


def compile_kernels() -> None:
    if not KERNELS:
        raise ValueError("nothing can be compiled while NUMBA_DISABLE_JIT is set")
    if any(kernel.cache.cache_path is None and kernel.cache.holder() is None for kernel in KERNELS):
        raise ValueError("there is no folder to keep compiled kernels in: name one in NUMBA_CACHE_DIR")
    stop_interpreting()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they would be about the sample
        call_every_kernel()
    print_results(f"The kernels are compiled, and kept under {_where_kept()}")
