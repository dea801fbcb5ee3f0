"""Timing one learner on one table, in a process of its own."""

import importlib.util
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

import psutil

Result = dict[str, Any]


def timed(work: Callable[[], Any], seconds: float = 4, most: int = 15) -> tuple[float, Any]:
    """The best time of as many runs as start within `seconds`, and the last result."""
    times: list[float] = []
    while sum(times) < seconds and len(times) < most:
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_mb(work: Callable[[], Any]) -> tuple[float, Any]:
    """How far resident memory rises while `work` runs, sampled every 2 ms, and its result."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.002):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = work()
    finally:
        done.set()
        watcher.join()
    return (max(samples) - samples[0]) / 1e6, result


def fit_figures(fit: Callable[[], Any]) -> tuple[Result, Any]:
    """Memory from the first run; time from the best, with repeats unless the first was long."""
    memory, (seconds, model) = peak_mb(lambda: timed(fit, most=1))
    if seconds < 8:
        seconds = min(seconds, timed(fit)[0])
    return {"seconds": seconds, "mb": memory}, model


def installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _answer(pipe: Any, function: Callable[..., Result], arguments: tuple[Any, ...]) -> None:
    os.setsid()  # so that a time limit also ends the programs that it starts
    warnings.simplefilter("ignore")
    pipe.send(function(*arguments))


def apart(function: Callable[..., Result], *arguments: Any, limit: float | None = None) -> Result:
    """Run `function` in a new process. A result that is missing has a "note" instead."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_answer, args=(theirs, function, arguments))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(limit) else {"note": f"over {limit:g} s"}
    except EOFError:
        return {"note": "failed"}
    finally:
        if process.is_alive() and process.pid:
            os.killpg(process.pid, signal.SIGKILL)
        process.join()


def markdown(header: list[str], rows: list[list[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
