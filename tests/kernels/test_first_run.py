"""Interpreting while that is cheaper than compiling, and `c45 compile`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from c45_kernels import first_run
from c45_kernels.first_run import Kernel, expect_interpreting

GOLF = Path(__file__).parents[2] / "examples" / "golf.csv"
pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def _squares(values):
    total = values[0] * values[0]
    for value in values[1:]:
        total += value * value
    return total, total > 0


@pytest.fixture
def squares(monkeypatch):
    """A kernel in a process that may interpret for 3 seconds, of which each call takes one."""
    monkeypatch.setattr(first_run, "_allowance", first_run._Allowance(3))
    monkeypatch.setattr(first_run, "time", SimpleNamespace(thread_time=count().__next__))
    return Kernel(_squares, numba.njit(_squares), SimpleNamespace(holder=lambda: None))


def test_repeated_calls_lead_to_compiling(squares):
    compiled = []
    for _ in range(5):
        assert repr(squares(np.arange(4))) == "(14, True)"
        compiled.append(bool(squares.dispatcher.signatures))
    assert compiled == [False, False, False, True, True]


def test_threads_cross_the_switch(squares):
    with ThreadPoolExecutor(4) as pool:
        totals = [total for total, _ in pool.map(squares, [np.full(500, i) for i in range(40)])]
    assert totals == [500 * i * i for i in range(40)]
    assert len(squares.dispatcher.signatures) == 1


def test_a_large_array_compiles_at_once(squares):
    assert squares(np.ones(100_000)) == (100_000, True)
    assert squares.dispatcher.signatures


@pytest.mark.parametrize("seconds", [2, 4])
def test_long_work_compiles_at_once(squares, seconds):
    expect_interpreting(seconds)
    squares(np.arange(4))
    assert bool(squares.dispatcher.signatures) == (seconds > 3)


@pytest.mark.filterwarnings("error")
def test_an_overflow_is_as_silent_as_in_compiled_code(squares):
    assert squares(np.array([1e200])) == (np.inf, True)
    assert not squares.dispatcher.signatures


def test_a_first_fit_compiles_nothing_and_prints_the_same(c45, tmp_path):
    arguments = ["fit", str(GOLF), "--progress"]
    first = subprocess.run(
        [sys.executable, "-m", "c45_polars", *arguments],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert not list(tmp_path.rglob("*.nbi"))
    assert "Compiling" not in first.stderr
    assert first.stdout == c45(*arguments)[1]


_AFTER_COMPILE = """
import importlib, pkgutil, c45_kernels
from c45_kernels.compiler import KERNELS
from c45_polars.cli.main import main
assert main(["compile"]) == 0
for module in pkgutil.walk_packages(c45_kernels.__path__, "c45_kernels."):
    importlib.import_module(module.name)
print([kernel.__name__ for kernel in KERNELS if not kernel.dispatcher.signatures])
"""
_FROM_DISK = f"""
from c45_kernels import first_run
from c45_polars import C45Classifier
allowed = first_run._allowance.seconds
C45Classifier().fit({str(GOLF)!r}, "play").predict({str(GOLF)!r})
print(allowed - first_run._allowance.seconds)
"""


@pytest.mark.slow
def test_compile_leaves_no_kernel_out_and_later_runs_interpret_nothing():
    def last_line(script):
        run = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, check=True)
        return run.stdout.splitlines()[-1]

    assert last_line(_AFTER_COMPILE) == "[]"
    assert last_line(_FROM_DISK) == "0.0"
