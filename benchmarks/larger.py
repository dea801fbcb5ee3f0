"""Fits in passes, under a memory limit and on Dask, beside the fit in memory and LightGBM's."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
import psutil

import workloads
from measure import Result, apart, installed, markdown
from peers import cell, ratio

FILE_ROWS = 1_000_000
FRAME, NO_LIMIT, DASK, LIGHTGBM = "in memory", "no limit", "Dask", "LightGBM"  # any other way is a limit
HEADER = ["Seconds", "Times in memory", "MB added", "Peak MB", "Disk GB", "Same model"]


@contextmanager
def _files(make: Callable[[int, int], pl.DataFrame], millions: float, seed: int) -> Iterator[str]:
    rows = round(millions * 1e6)
    with TemporaryDirectory() as folder:
        for number, start in enumerate(range(0, rows, FILE_ROWS)):
            frame = make(min(FILE_ROWS, rows - start), 100 * seed + number)
            frame.write_parquet(Path(folder, f"{number:03}.parquet"))
        yield str(Path(folder, "*.parquet"))


def _resident(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def _start_watching() -> float:
    """Forget the peak so far. Returns the MB that are resident."""
    from c45_polars.scale.memory import give_back_memory

    give_back_memory()
    Path("/proc/self/clear_refs").write_text("5")
    return _resident("VmRSS")


def _sent() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def _count_disk(stack: ExitStack, result: Counter[str]) -> None:
    from c45_polars.scale.spool import Spool

    def close(spool: Spool, original: Any = Spool.close) -> None:
        result["disk"] += spool.size
        original(spool)

    stack.enter_context(patch.object(Spool, "close", close))


def _digest(model: Any) -> str:
    """Of the whole file; or of a C4.5 tree's tests, since its weights may differ in their last digits."""
    if type(model).__name__ == "C45Classifier":
        tree = model.model_.members[0]
        text = repr(
            [getattr(tree, part).tolist() for part in ("attribute", "threshold", "parent", "outcome")]
        )
    else:
        text = model._file_text()
    return hashlib.sha256(text.encode()).hexdigest()


def _fit(files: str, learner: str, parameters: dict[str, Any], target: str, way: str) -> Result:
    import c45_polars

    model, result, client = getattr(c45_polars, learner)(**parameters), Counter[str](), None
    limit = None if way in (FRAME, NO_LIMIT, DASK) else way.removeprefix(f"{DASK}, ")
    with ExitStack() as stack:
        if way.startswith(DASK):
            from distributed import Client, LocalCluster

            cluster = LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        brief = {"n_estimators": 1, "max_leaves": 4, "max_rules": 2} if learner != "C45Classifier" else {}
        first = getattr(c45_polars, learner)()
        first.set_params(**{name: own for name, own in brief.items() if name in first.get_params()})
        small = None if way == FRAME else "100MB" if "Scorecard" in learner else "60MB"
        first.fit(workloads.floats(50_000), target, memory_limit=small, client=client)  # loads the kernels
        _count_disk(stack, result)
        before = client.run(_start_watching) if client else {"": _start_watching()}
        sent, start = _sent(), time.perf_counter()
        model.fit(
            pl.read_parquet(files) if way == FRAME else files, target, memory_limit=limit, client=client
        )
        seconds, sent = time.perf_counter() - start, _sent() - sent
        peaks = client.run(_resident, "VmHWM") if client else {"": _resident("VmHWM")}
    memory = {"mb": max(peaks.values()), "added": max(peaks[own] - before[own] for own in peaks)}
    return {**result, **memory, "seconds": seconds, "sent": sent, "model": _digest(model)}


def _lightgbm(files: str, rounds: int) -> Result:
    import lightgbm

    before, start = _resident("VmRSS"), time.perf_counter()
    frame = pl.read_parquet(files)
    table = lightgbm.Dataset(frame.drop("y").to_arrow(), (frame["y"] == "yes").to_numpy())
    del frame
    lightgbm.train({"objective": "binary", "num_leaves": 48, "verbose": -1}, table, rounds)
    return {
        "seconds": time.perf_counter() - start,
        "mb": _resident("VmHWM"),
        "added": _resident("VmHWM") - before,
    }


def _rows(
    name: str, files: str, learner: str, parameters: dict[str, Any], target: str, ways: list[str]
) -> list[list[str]]:
    results = {way: apart(_fit, files, learner, parameters, target, way) for way in ways if way != LIGHTGBM}
    if LIGHTGBM in ways and installed("lightgbm"):
        results[LIGHTGBM] = apart(_lightgbm, files, parameters["n_estimators"])
    whole, rows = results.get(FRAME, {}), []
    for way, own in results.items():
        same = own.get("note", "")
        if way != FRAME and "model" in own and "model" in whole:
            same = "yes" if own["model"] == whole["model"] else "NO"
        figures = [
            "under 1" if own.get("seconds", 1) < 1 else cell(own, "seconds", ".0f"),
            ratio(own, whole),
            cell(own, "added", ",.0f"),
            cell(own, "mb", ",.0f"),
        ]
        how = f"{way}; {own['sent'] / 1e9:.1f} GB sent" if way.startswith(DASK) and "sent" in own else way
        rows.append([name, how, *figures, cell(own, "disk", ".1f", 1e-9), same])
        print(*rows[-1], sep=" | ", flush=True)
    return rows


def large_gradients(seed: int, most_millions: float) -> str:
    boosting, ways = "GradientBoostedClassifier", [FRAME, NO_LIMIT, "300MB", DASK]
    with _files(workloads.floats, min(10, most_millions), seed) as files:
        rows = _rows("Boosting, 100 rounds", files, boosting, {"n_estimators": 100}, "y", [*ways, LIGHTGBM])
        rows += _rows("Scorecard", files, "ScorecardClassifier", {}, "y", [FRAME, "300MB", DASK])
        rows += _rows("Tree for a number", files, "TreeRegressor", {}, "x4", [FRAME, "300MB", DASK])
    if most_millions >= 50:
        with _files(workloads.floats, 50, seed) as files:
            rows += _rows(
                "Boosting, 20 rounds, 50 million",
                files,
                boosting,
                {"n_estimators": 20},
                "y",
                ["1GB", LIGHTGBM],
            )
    return markdown(["Learner", "How", *HEADER], rows)


def _many_classes(rows: int, seed: int) -> pl.DataFrame:
    """`gaps` with 300 overlapping classes."""
    frame, noise = workloads.gaps(rows, seed), np.random.default_rng(seed).integers(30, size=rows)
    places = frame["x1"].rank("ordinal").cast(pl.Int64) - 1
    return frame.with_columns(y=(places * 300 // rows + noise) % 300)


def large_trees(seed: int, most_millions: float) -> str:
    rows = []
    for table, make, millions, ways in (
        ("floats", workloads.floats, 10, [FRAME, "1GB", f"{DASK}, 1GB"]),
        ("floats", workloads.floats, 50, ["1GB"]),
        ("gaps", workloads.gaps, 3, [FRAME, "300MB"]),
        ("gaps with 300 classes", _many_classes, 0.1, [FRAME, "100MB"]),
    ):
        if millions <= most_millions:
            with _files(make, millions, seed) as files:
                rows += _rows(f"{table}, {millions} million", files, "C45Classifier", {}, "y", ways)
    return markdown(["Table", "How", *HEADER], rows)
