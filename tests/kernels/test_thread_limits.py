"""How many threads a call takes when the process has only a share of the cores."""

import joblib
import pytest
from threadpoolctl import threadpool_limits

from c45_polars import team
from c45_polars.team import thread_count

LARGE = 10**9  # cells


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(team, "_cores", lambda: 8)
    monkeypatch.setattr(team, "_openmp_libraries", list)
    for name in team._LIMIT_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.mark.usefixtures("eight_cores")
@pytest.mark.parametrize("name", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"])
@pytest.mark.parametrize(("text", "allowed"), [("3", 3), ("4,2", 4), ("64", 8), ("0", 8), ("all", 8)])
def test_a_limit_holds_unless_a_number_of_threads_is_asked_for(name, text, allowed, monkeypatch):
    monkeypatch.setenv(name, text)
    assert [thread_count(n_jobs, LARGE) for n_jobs in (None, -1, -2, 6)] == [allowed, allowed, allowed - 1, 6]


def test_a_joblib_worker_keeps_to_its_share():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)(joblib.delayed(thread_count)(n, LARGE) for n in (None, 3)) == [1, 3]


def test_threadpoolctl_limits_it_for_a_while():
    before = thread_count(None, LARGE)
    with threadpool_limits(1):
        assert thread_count(None, LARGE) == 1
    assert thread_count(None, LARGE) == before
