"""Fits in passes, under a memory limit and on Dask, beside the fit in memory."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
import psutil

import workloads
from measure import Result, apart, markdown
from peers import cell, ratio

FILE_ROWS = 1_000_000
# Tables that would fit in memory, under limits that make them take every path.
SMALL: dict[str, tuple[Callable[[], pl.DataFrame], str]] = {
    "floats": (lambda: workloads.floats(100_000), "5MB"),
    "gaps": (lambda: workloads.gaps(100_000), "10MB"),
    "flights": (workloads.flights, "30MB"),
    "fars": (workloads.fars, "10MB"),
    "sylva": (workloads.sylva, "10MB"),
}


@contextmanager
def _files(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        for number, frame in enumerate(frames):
            frame.write_parquet(Path(folder, f"{number:03}.parquet"))
        yield str(Path(folder, "*.parquet"))


def _use() -> Result:
    """This process's peak resident memory, and what it has read from files."""
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    return {"mb": peak / 1e6, "read": psutil.Process().io_counters().read_chars}


def _watch(stack: ExitStack, result: Counter[str]) -> None:
    """Count passes, levels and temporary data, and the bytes that cross the loopback interface."""
    from c45_polars.scale.rounds import Rounds
    from c45_polars.scale.spool import Spool
    from c45_polars.scale.trunk import Trunk

    def a_pass(kind: str) -> None:
        original = getattr(Rounds, kind)

        def counted(*arguments: Any) -> Any:
            before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
            replies = original(*arguments)
            result.update({"passes": 1, kind: psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before})
            return replies

        stack.enter_context(patch.object(Rounds, kind, counted))

    def grow(trunk: Trunk, cases: Any, depth: int, tested_above: Any, original: Any = Trunk.grow) -> Any:
        if cases.rows > trunk.rows_in_memory:
            result["levels"] = max(result["levels"], depth + 1)
        return original(trunk, cases, depth, tested_above)

    def close(spool: Spool, original: Any = Spool.close) -> None:
        result["disk"] = spool.size
        original(spool)

    a_pass("_ask")
    a_pass("_finish")
    stack.enter_context(patch.object(Trunk, "grow", grow))
    stack.enter_context(patch.object(Spool, "close", close))


def _fit(files: str, limit: str | None = None, workers: int = 0) -> Result:
    from c45_polars import C45Classifier

    target, result, client = pl.scan_parquet(files).collect_schema().names()[-1], Counter[str](), None
    with ExitStack() as stack:
        if workers:
            from distributed import Client, LocalCluster

            cluster = LocalCluster(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        C45Classifier().fit(workloads.floats(2_000), "y", memory_limit="1MB", client=client)  # loads kernels
        _watch(stack, result)
        before, start = _use(), time.perf_counter()
        model = C45Classifier().fit(files, target, memory_limit=limit, client=client)
        seconds, use = time.perf_counter() - start, _use()
        if client:
            use = {"mb": max(own["mb"] for own in client.run(_use).values()), "client_mb": use["mb"]}
        else:
            use["read"] -= before["read"]
    tree = model.model_.members[0]
    shape = [getattr(tree, part).tolist() for part in ("attribute", "threshold", "parent", "outcome")]
    digest = hashlib.sha256(repr(shape).encode()).hexdigest()
    return {**result, **use, "seconds": seconds, "size": model.size_, "tree": digest}


def _same(result: Result, in_memory: Result) -> str:
    if "tree" not in result or "tree" not in in_memory:
        return result.get("note", "")
    return "yes" if result["tree"] == in_memory["tree"] else "NO"


def small_limits() -> str:
    rows = []
    for name, (make, limit) in SMALL.items():
        frame = make()
        with _files(frame.iter_slices(len(frame) // 4 + 1)) as files:
            whole, here, dask = apart(_fit, files), apart(_fit, files, limit), apart(_fit, files, limit, 2)
        row = [name, f"{len(frame):,}", limit, cell(here, "levels", "d"), cell(here, "passes", ",")]
        for result in (here, dask):
            row += [cell(result, "seconds", ".3g"), _same(result, whole)]
        rows.append(row)
    header = ["Table", "Rows", "Limit", "Levels", "Passes", "Seconds", "Same tree"]
    return markdown([*header, "Two workers, seconds", "Same tree"], rows)


def _many_classes(rows: int, seed: int) -> pl.DataFrame:
    """`gaps` with 300 overlapping classes."""
    frame, noise = workloads.gaps(rows, seed), np.random.default_rng(seed).integers(30, size=rows)
    places = frame["x1"].rank("ordinal").cast(pl.Int64) - 1
    return frame.with_columns(y=(places * 300 // rows + noise) % 300)


def large_tables(seed: int, most_millions: float) -> str:
    times, costs = [], []
    for table, make, millions, ways in (
        ("floats", workloads.floats, 10, [(None, 0), ("1GB", 0), ("1GB", 1), ("1GB", 2)]),
        ("floats", workloads.floats, 50, [("1GB", 0)]),
        ("gaps", workloads.gaps, 3, [(None, 0), ("1GB", 0)]),
        ("gaps with 300 classes", _many_classes, 0.1, [(None, 0), ("100MB", 0)]),
    ):
        if millions > most_millions:
            continue
        rows = round(millions * 1e6)
        sizes = [min(FILE_ROWS, rows - start) for start in range(0, rows, FILE_ROWS)]
        with _files(make(size, 100 * seed + number) for number, size in enumerate(sizes)) as files:
            results = {way: apart(_fit, files, *way) for way in ways}
        whole = results.get((None, 0), {})
        for (limit, workers), own in results.items():
            how = f"Dask, {workers} × {limit}" if workers else limit or "in memory"  # noqa: RUF001
            name = f"{table}, {millions} million, {how}"
            figures = [cell(own, "seconds", ".0f"), ratio(own, whole), cell(own, "mb", ",.0f")]
            figures += [cell(own, "client_mb", ",.0f"), cell(own, "size", ","), _same(own, whole)]
            times.append([name, *figures])
            if limit and "levels" in own:
                sent = [f"{own['_ask'] / own['levels'] / 1e6:,.0f}", f"{own['_finish'] / 1e6:,.0f}"]
                disk = [cell(own, key, ",.1f", 1e-9) for key in ("disk", "read")]
                costs.append([name, own["levels"], own["passes"], *disk, *(sent if workers else ["", ""])])
    return "\n\n".join(
        [
            markdown(
                [
                    "Rows and limit",
                    "Seconds",
                    "Times in memory",
                    "Peak MB",
                    "Client's MB",
                    "Leaves",
                    "Same tree",
                ],
                times,
            ),
            markdown(
                ["", "Levels", "Passes", "Disk GB", "GB read", "MB sent per level", "MB sent for subtrees"],
                costs,
            ),
        ]
    )
