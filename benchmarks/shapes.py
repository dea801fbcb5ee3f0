"""How the fit scales, how it starts, and how it takes awkward tables."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

import workloads
from measure import Result, apart, fit_figures, markdown, timed
from peers import Tables


def _wide(columns: int, rows: int, seed: int) -> pl.DataFrame:
    """Copies of the 20 `floats` columns, each with noise of its own, so that the tree stays alike."""
    base, rng = workloads.floats(rows, seed), np.random.default_rng(seed)
    x = {f"x{j}": base[:, j % 20] + 0.01 * rng.standard_normal(rows, np.float32) for j in range(columns)}
    return pl.DataFrame(x | {"y": base["y"]})


def _identifiers(seed: int) -> pl.DataFrame:
    return workloads.floats(1_000_000, seed).select(
        pl.format("user{}", pl.int_range(pl.len())).alias("id"), pl.all()
    )


def _many_classes(seed: int) -> pl.DataFrame:
    digits = [
        (pl.col(f"x{j}") + 0.1 * pl.col(f"x{j + 3}")).rank("ordinal").sub(1) * 10 // pl.len() * 10**j
        for j in range(3)
    ]
    return workloads.floats(100_000, seed).with_columns(y=pl.sum_horizontal(digits))


def _half_null(seed: int) -> pl.DataFrame:
    frame, rng = workloads.floats(100_000, seed), np.random.default_rng(seed)
    return frame.with_columns(
        pl.when(pl.Series(rng.random(len(frame)) < 0.5)).then(x).alias(x) for x in frame.columns[:-1]
    )


SHAPES: dict[str, Callable[[int], pl.DataFrame]] = {
    "100,000 rows": lambda seed: workloads.floats(100_000, seed),
    "1 million rows": lambda seed: workloads.floats(1_000_000, seed),
    "10 million rows": lambda seed: workloads.floats(10_000_000, seed),
    "100,000 rows, 200 columns": lambda seed: _wide(200, 100_000, seed),
    "5,000 rows, 10,000 columns": lambda seed: _wide(10_000, 5_000, seed),
    "1 million rows, sorted": lambda seed: workloads.floats(1_000_000, seed).sort("y", "x0"),
    "1 million rows, and as many distinct texts": _identifiers,
    "100,000 rows, 1,000 classes": _many_classes,
    "100,000 rows, half of all values null": _half_null,
    "A chain 2,000 levels deep, 100,000 rows": lambda _: pl.select(x=pl.int_range(100_000)).with_columns(
        y=pl.col("x") // 50 % 2
    ),
}
MANY_FITS = "A thousand fits of 500 rows"


def _fit_shape(name: str, seed: int) -> Result:
    from c45_polars import C45Classifier

    small = workloads.floats(500, seed)
    model = C45Classifier().fit(small, "y")
    frame, fits = (small, 1000) if name == MANY_FITS else (SHAPES[name](seed), 1)
    result, _ = fit_figures(lambda: [model.fit(frame, "y") for _ in range(fits)])
    return result | {"size": model.size_, "frame_mb": frame.estimated_size() / 1e6}


def shapes(seed: int) -> str:
    rows, base = [], 0.0
    for name in [*SHAPES, MANY_FITS]:
        result = apart(_fit_shape, name, seed)
        base = base or result["seconds"]
        figures = (
            result["seconds"],
            result["seconds"] / base,
            result["size"],
            result["mb"],
            result["frame_mb"],
        )
        rows.append([name, *map(format, figures, (".3g", ".1f", ",", ",.0f", ",.0f"))])
    return markdown(
        ["Variation of `floats`", "Seconds", "Times the first", "Leaves", "Peak MB", "Frame MB"], rows
    )


def _serial_share(make: Callable[[], pl.DataFrame]) -> Result:
    """The part of a fit's processor time that only the calling thread can spend."""
    from c45_kernels.tree.growth import DONE, HAND_DOWN, SCORE, SPLIT, TALLY
    from c45_polars import C45Classifier
    from c45_polars.learn.tree.growing import Grower
    from c45_polars.team import Team

    frame, caller = make(), threading.current_thread()
    model, work = C45Classifier(n_jobs=2).fit(frame, frame.columns[-1]), Team.work
    depth, shared = 0, 0.0
    turns = [
        [timed(partial(C45Classifier(n_jobs=n).fit, frame, frame.columns[-1]), most=1)[0] for n in (1, 2)]
        for _ in range(6)
    ]
    one, two = np.min(turns, axis=0)

    def clocked(team: Team, *arguments: Any) -> None:
        nonlocal depth, shared
        own, start = threading.current_thread() is caller, time.thread_time()
        depth += own
        work(team, *arguments)
        depth -= own
        shared += (time.thread_time() - start) * (own and not depth)

    def step_by_step(grower: Grower, *_: Any) -> None:
        """One large node on this thread, so that no waiting is counted, and its shared steps can be timed."""
        nonlocal shared
        if grower.take(TALLY) == DONE:
            return
        for step in (SCORE, SPLIT, HAND_DOWN):
            start = time.thread_time()
            grower.take(step)
            shared += (time.thread_time() - start) * (step != SPLIT)

    with patch.object(Team, "work", clocked), patch.object(Grower, "grow_large", step_by_step):
        alone, total = time.thread_time(), time.process_time()
        model.fit(frame, frame.columns[-1])
        return {
            "gain": one / two,
            "share": (time.thread_time() - alone - shared) / (time.process_time() - total),
        }


def threads(tables: Tables) -> str:
    rows = []
    for name, make in tables.items():
        gain, share = apart(_serial_share, make).values()
        rows.append([name, f"{gain:.2f}", f"{share:.1%}", f"{1 / (share + (1 - share) / 16):.1f}"])
    return markdown(
        ["Table", "Two threads, times faster", "Serial share", "Speed-up that it allows on 16 cores"], rows
    )


def small() -> str:
    from sklearn.tree import DecisionTreeClassifier

    from c45_kernels.first_run import stop_interpreting
    from c45_polars import C45Classifier

    stop_interpreting()
    rows = []
    for name, frame in {"iris": workloads.iris(), "vehicle": workloads.vehicle()}.items():
        x, y = frame.drop("y").to_numpy(), frame["y"].rank("dense").to_numpy()
        fits = (
            partial(C45Classifier().fit, frame, "y"),
            partial(DecisionTreeClassifier(criterion="entropy").fit, x, y),
        )
        ours, theirs = np.min([[timed(fit)[0] for fit in fits] for _ in range(10)], axis=0)
        rows.append([name, len(frame), f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f}", f"{theirs / ours:.2f}"])
    return markdown(["Table", "Rows", "Milliseconds", "scikit-learn's entropy tree", "Times faster"], rows)


def start_up() -> str:
    with tempfile.TemporaryDirectory() as cache:

        def run(*arguments: str) -> Callable[[], Any]:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            return lambda: subprocess.run(
                [sys.executable, *arguments], env=environment, check=True, capture_output=True
            )

        imports = run("-c", "import numba, polars, pyarrow, sklearn.base")
        workloads.floats(100).write_csv(table := Path(cache) / "small.csv")
        fit = run("-m", "c45_polars", "fit", str(table))
        first = min(timed(fit, most=1)[0] for _ in range(3))  # it leaves the cache empty
        script = "import c45_polars; c45_polars.C45Classifier().fit({!r}, 'y')"
        workloads.floats(10_000).write_parquet(large := Path(cache) / "large.parquet")
        compiling = timed(run("-c", script.format(str(large))), most=1)[0]
        rest = timed(run("-m", "c45_polars", "compile"), most=1)[0]
        later, base = np.min([[timed(work, most=1)[0] for work in (fit, imports)] for _ in range(4)], axis=0)
    times = {
        "Importing the libraries": base,
        "`c45 fit` on 100 rows, nothing compiled": first,
        "A first fit of 10,000 rows, which compiles": compiling,
        "`c45 compile`, for the other kernels": rest,
        "`c45 fit` on 100 rows, all compiled": later,
    }
    return markdown(
        ["", "Seconds", "Times the import"], [[k, f"{v:.2f}", f"{v / base:.2f}"] for k, v in times.items()]
    )
