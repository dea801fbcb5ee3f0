import gc
import math
import os
import shutil
import signal
from collections import Counter, defaultdict

import pytest

from c45_kernels.first_run import stop_interpreting
from c45_polars import team
from c45_polars.cli.main import main
from c45_polars.data import columns, lowering, matching
from c45_polars.learn import prepared
from c45_polars.learn.gradient import binning, binning_in_passes, boosting, quantiles
from c45_polars.learn.scorecard import basis
from c45_polars.learn.tree import pruning
from c45_polars.scale import exact_tree, in_passes, streamed
from c45_polars.scale.budget import BlockBudget, Budget
from c45_polars.scale.needs import Needs
from paths import PATHS

stop_interpreting()  # the tests are of compiled kernels, except where they start another process


_MOST_CASES = 8  # of one test, unless C45_ALL_CASES is set


def _most_varied(cases):
    """One at a time, the case whose arguments have been used least."""
    uses, chosen = Counter(), []

    def arguments(case):
        return [
            (name, value if isinstance(value, str | int) else id(value))
            for name, value in case.callspec.params.items()
        ]

    for _ in range(_MOST_CASES):
        chosen.append(
            min((c for c in cases if c not in chosen), key=lambda c: sum(map(uses.__getitem__, arguments(c))))
        )
        uses.update(arguments(chosen[-1]))
    return chosen


def pytest_collection_finish():
    gc.freeze()  # the libraries' objects, which every full collection would otherwise visit


def pytest_itemcollected(item):
    """For `--dist loadgroup`: a file's tests share their models, and one worker starts each Java engine."""
    engine = next((name for name in ("spark", "pypmml", "jpmml") if name in item.name), None)
    item.add_marker(pytest.mark.xdist_group(engine or item.path.stem))


def pytest_collection_modifyitems(config, items):
    """Keep a plain run short: of each test, the cases marked `quick` or else a few, and no slow test.

    `.ci/run` runs everything, `-k` all that it matches, and a named file its slow tests too.
    """
    if os.environ.get("C45_ALL_CASES") or config.option.keyword:
        return
    cases = defaultdict(list)
    for item in items:
        cases[item.path, item.originalname].append(item)
    left_out = set()
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        left_out.update(item for item in items if item.get_closest_marker("slow"))
    for own in cases.values():
        if len(own) > _MOST_CASES:
            quick = [item for item in own if item.get_closest_marker("quick")]
            left_out.update(set(own) - set(quick or _most_varied(own)))
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture
def force(monkeypatch):
    """Make small tables take one of the paths that large ones take."""

    def use(path):
        monkeypatch.setattr(prepared, "TUNING", PATHS[path])
        shared = path == "shared"
        monkeypatch.setattr(team, "_LEAST_SHARED", 0 if shared else 10**9)
        monkeypatch.setattr(lowering, "LEAST_SHARED_ROWS", 0)
        monkeypatch.setattr(columns, "_HASH_SIZES", (4,) if path in ("listed", "shared") else (4, 1024))
        monkeypatch.setattr(columns, "_WIDEST_SPAN", 4 if path in ("listed", "shared") else 1024)
        monkeypatch.setattr(columns, "_LEAST_VIEWED", 1 if shared else 10**9)
        monkeypatch.setattr(prepared, "_FEW_VALUES", 0)
        monkeypatch.setattr(matching, "_FEW_ROWS", 0 if shared else 64)
        monkeypatch.setattr(pruning, "_LEASE", 1 if shared else 64)

    return use


@pytest.fixture
def c45(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder. Gives (exit code, standard output, standard error)."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def ctrl_c():
    """Let Ctrl-C through even if the tests run as a background job, which ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def tiny(monkeypatch):
    """Make a fit in passes treat small tables as it does huge ones."""

    def use(fitting, batch=32):
        monkeypatch.setattr(exact_tree, "budget_for", lambda *_: Budget(fitting, 16, 20, 20_000))
        monkeypatch.setattr(in_passes, "batch_rows", lambda *_: batch)

    return use


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def as_if_large(monkeypatch):
    """Make the learners on gradients sample a few thousand rows, and keep them in many blocks on disk."""

    def use(batch=700, room=60_000, nodes=4):
        monkeypatch.setattr(in_passes, "batch_rows", lambda *_: batch)
        monkeypatch.setattr(Needs, "in_memory", lambda *_: math.inf)
        monkeypatch.setattr(streamed, "block_budget", lambda *_: BlockBudget(batch, room, 2, nodes, nodes))
        monkeypatch.setattr(basis, "BASIS_ROWS", 1500)
        monkeypatch.setattr(boosting, "_STRATIFIED_ROWS", 2900)
        for module in (binning, binning_in_passes):
            monkeypatch.setattr(module, "LEVEL_ROWS", 1000)
        monkeypatch.setattr(quantiles, "QUANTILE_ROWS", 1000)

    return use
