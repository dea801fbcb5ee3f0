"""Threads that belong to one call, for kernels that release the GIL.

Unlike in a thread pool, a thread that waits for jobs runs them too. So jobs can start jobs without
deadlock, and `n` threads means `n` busy cores, the caller's among them.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from typing import Any, Generic, Self, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_SHARED = 50_000  # table cells; with fewer, starting threads costs more than it saves
_LIMIT_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")  # joblib sets both in its workers
_cores = functools.cache(cpu_count)


@functools.cache
def _openmp_libraries() -> list[Any]:
    """Those that are loaded, such as scikit-learn's. `threadpoolctl.threadpool_limits` limits them all."""
    return list(ThreadpoolController().select(user_api="openmp").lib_controllers)


def _allowed_threads() -> int:
    """One for each core, unless the process has been given a smaller share."""
    cores = int(_cores())
    stated = (os.environ.get(name, "").partition(",")[0].strip() for name in _LIMIT_VARIABLES)
    limits = [int(text) for text in stated if text.isdecimal() and int(text) > 0]
    pooled = max((library.num_threads or cores for library in _openmp_libraries()), default=cores)
    return min(cores, pooled, *limits)


def thread_count(n_jobs: int | None, cells: int) -> int:
    """All that are allowed for None or -1, all but one for -2, and so on; one for a small table."""
    if cells < _LEAST_SHARED:
        return 1
    wanted = -1 if n_jobs is None else n_jobs
    return wanted if wanted > 0 else max(1, _allowed_threads() + 1 + wanted)


class Jobs(Generic[Result]):
    """Jobs that are waited for together."""

    def __init__(self, team: "Team", level: int) -> None:
        self.team, self.level = team, level
        self.results: list[Any] = []
        self.unfinished = 0

    def add(self, job: Callable[[], Result], *, last: bool = False) -> None:
        """The newest job is started first, unless it is to come `last`."""
        with self.team.changed:
            self.team.queue.insert(0 if last else len(self.team.queue), (self, len(self.results), job))
            self.results.append(None)
            self.unfinished += 1
            self.team.changed.notify_all()

    def withdraw(self) -> None:
        """Drop those that no thread has started. Do not `wait` after that."""
        with self.team.changed:
            self.team.queue[:] = [waiting for waiting in self.team.queue if waiting[0] is not self]

    def wait(self, leaving: int = 0) -> list[Result]:
        """Work until at most `leaving` of these jobs are unfinished. Results are in the order added."""
        self.team.work(self.level, lambda: self.unfinished <= leaving)
        return self.results


class Team:
    def __init__(self, size: int, within: "Team | None" = None) -> None:
        self.size, self._within = size, within
        self.changed = threading.Condition()
        self.queue: list[tuple[Jobs[Any], int, Callable[[], Any]]] = []
        self._stop: BaseException | None = None
        self._own = threading.local()

    def __enter__(self) -> Self:
        for _ in range(self.size - 1):
            threading.Thread(target=self._serve, name="c45", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.abandon()

    def abandon(self) -> None:
        """The threads stop when their kernel next pauses."""
        self._halt(InterruptedError())

    def check(self) -> None:
        """Raise if the work has failed or been abandoned. Call it between kernels."""
        if self._stop is not None:
            raise self._stop
        if self._within is not None:
            self._within.check()

    def each_alone(self) -> "Team":
        """A team in which each of these threads does its own work. It stops when this one does."""
        return Team(1, within=self)

    def jobs(self, urgency: int = 1) -> Jobs[Any]:
        """A thread that waits for these helps only with jobs that are as deeply nested, or as urgent."""
        return Jobs(self, getattr(self._own, "level", 0) + urgency)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        items = list(items)
        if self.size == 1 or len(items) == 1:
            return [function(item) for item in items]
        results: list[Any] = [None] * len(items)
        unclaimed = iter(range(len(items)))

        def drain() -> None:
            for index in unclaimed:
                self.check()
                results[index] = function(items[index])

        jobs = self.jobs(urgency=2)
        for _ in range(min(self.size, len(items))):
            jobs.add(drain)
        jobs.wait()
        return results

    def work(self, level: int, finished: Callable[[], bool]) -> None:
        while True:
            with self.changed:
                while True:
                    self.check()
                    if finished():
                        return
                    newest = (i for i in reversed(range(len(self.queue))) if self.queue[i][0].level >= level)
                    if (index := next(newest, None)) is not None:
                        break
                    self.changed.wait()
                jobs, place, job = self.queue.pop(index)
            outer, self._own.level = getattr(self._own, "level", 0), jobs.level
            jobs.results[place] = job()
            del job
            self._own.level = outer
            with self.changed:
                jobs.unfinished -= 1
                self.changed.notify_all()

    def _serve(self) -> None:
        try:
            self.work(0, lambda: False)
        except BaseException as error:  # the calling thread raises it
            self._halt(error)

    def _halt(self, error: BaseException) -> None:
        with self.changed:
            self._stop = self._stop or error
            self.queue.clear()
            self.changed.notify_all()
