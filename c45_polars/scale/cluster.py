"""Shards on Dask workers. Each stays in its worker's process; if that dies, another makes the shard again."""

import asyncio
import math
import secrets
import threading
import time
import warnings
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker
from distributed.protocol.pickle import dumps, loads

from c45_polars.data.stream import Stream
from c45_polars.progress import Progress
from c45_polars.scale.shard import Call, Shard
from c45_polars.scale.subtrees import Columns, Job, Subtree

Result = TypeVar("Result")
_PATIENCE = 60  # seconds for a worker to appear
_MOST_LOSSES = 4  # in one step; more would suggest that the step itself kills workers
_LIMIT_IF_NONE = 2 * 10**9  # bytes that a worker without a memory limit is taken to have
_CHECK_SECONDS = 0.5  # between checks that the workers are still there
_TASK_SECONDS = 10.0  # between tasks, at most; a scheduler that sees none takes the cluster to be idle


class ShardLostError(Exception):
    """A worker has gone, or has come back without its shards."""


@dataclass
class _WorkerState:
    """What a worker holds for one fit. It does one thing at a time, so that the memory limit holds."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    shards: dict[int, Shard] = field(default_factory=dict)
    changes: Counter[int] = field(default_factory=Counter)  # how many each shard has had
    ended: bool = False


_FITS: dict[str, _WorkerState] = {}


@dataclass(frozen=True)
class _Message:
    """Brings one shard up to date in its worker, and then runs some work on it."""

    fit: str
    index: int
    start: Callable[[Progress], Shard] | None  # for a worker that does not have the shard yet
    since: int  # the number of changes before these
    changes: Sequence[Call]

    def __call__(self, work: Callable[..., Result], *exports: list[Columns]) -> Result:
        state = _FITS.setdefault(self.fit, _WorkerState())
        with state.lock:
            if self.start is not None and self.index not in state.shards and not state.ended:
                state.shards[self.index] = self.start(Progress(False))
            if self.index not in state.shards:
                raise ShardLostError
            shard = state.shards[self.index]
            try:  # a message that is sent again may hold changes that the shard has had
                shard.answer(self.changes[state.changes[self.index] - self.since :], ())
                state.changes[self.index] = max(state.changes[self.index], self.since + len(self.changes))
                return work(shard, *exports)
            finally:
                if state.ended:
                    shard.close()


class _Relay:
    """An actor. A call to one takes a third of the time that a task does."""

    def run(self, pickled: bytes) -> bytes:
        """The work's result and its error, so that any other error is known to be Dask's."""
        try:
            return bytes(dumps((loads(pickled)(), None)))
        except Exception as error:
            return bytes(dumps((None, error)))


def _answer(questions: Sequence[Call], is_brief: bool, shard: Shard) -> list[Any]:
    return shard.answer((), questions, is_brief)


def _finish(jobs: Sequence[Job], shard: Shard, *exports: list[Columns]) -> list[Subtree]:
    return [job.run(shard, columns) for job, *columns in zip(jobs, *exports, strict=True)]


def _forget(fit: str) -> None:
    state = _FITS.setdefault(fit, _WorkerState())
    state.ended = True
    while state.shards:
        _, shard = state.shards.popitem()
        shard.close()


def _workers(client: Client) -> dict[str, Any]:
    """What the scheduler knows of each worker, once there is one."""
    if not isinstance(client, Client):
        raise ValueError(f"client must be a dask.distributed.Client, not {client!r}")
    if not client.nthreads():
        warnings.warn(
            f"the Dask cluster has no workers: waiting up to {_PATIENCE} seconds for one", stacklevel=2
        )
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise ConnectionError(f"the Dask cluster has had no workers for {_PATIENCE} seconds") from None
    return dict(sorted(client.scheduler_info(n_workers=-1)["workers"].items()))


def usual_limit(client: Client) -> int:
    """Half of the smallest worker's memory, so that Dask does not pause it."""
    return int(min(worker["memory_limit"] or _LIMIT_IF_NONE for worker in _workers(client).values())) // 2


def _packs(jobs: Sequence[Job], most_rows: int) -> list[list[int]]:
    """The jobs' places in groups of up to `most_rows`, the fullest first."""
    packs: list[list[int]] = []
    sizes: list[int] = []
    for place in sorted(range(len(jobs)), key=lambda place: -jobs[place].rows):
        pack = next((i for i, size in enumerate(sizes) if size + jobs[place].rows <= most_rows), len(packs))
        if pack == len(packs):
            packs.append([])
            sizes.append(0)
        packs[pack].append(place)
        sizes[pack] += jobs[place].rows
    return [packs[i] for i in sorted(range(len(packs)), key=lambda i: -sizes[i])]


class Cluster:
    """A site with a shard for each worker that the cluster has at the start."""

    def __init__(
        self, client: Client, stream: Stream, batch_rows: int, n_jobs: int | None, progress: Progress
    ) -> None:
        self.client, self.progress, self.batch_rows, self.n_jobs = client, progress, batch_rows, n_jobs
        self._fit, self._workers = secrets.token_hex(8), _workers(client)
        self._places = list(self._workers)  # each shard's worker
        self.shards = len(self._places)
        self.threads = max(n_jobs or 0, *(own["nthreads"] for own in self._workers.values()))
        self._streams = stream.sharded(self.shards)
        self._changes: list[Call] = []
        self._sent: list[int | None] = [None] * self.shards  # changes that each is known to have had
        self._futures: list[Future] = []
        self._relays: dict[str, tuple[Future, Any]] = {}  # by worker
        self._last_task = time.monotonic()

    def _message(self, index: int) -> _Message:
        worker, sent = self._places[index], self._sent[index]
        threads = self.n_jobs or self._workers[worker]["nthreads"]
        start = (
            partial(Shard, index, self._streams[index], self.batch_rows, threads) if sent is None else None
        )
        return _Message(self._fit, index, start, sent or 0, self._changes[sent:])

    def _task(self, worker: str, *call: Any, **options: Any) -> Future:
        self._last_task, key = time.monotonic(), f"c45-{secrets.token_hex(8)}"
        return self.client.submit(*call, key=key, workers=[worker], **options)

    def _submit(self, index: int, work: Callable[..., Any], *exports: Future) -> Future:
        self._futures.append(self._task(self._places[index], partial(self._message(index), work), *exports))
        return self._futures[-1]

    def _relay(self, worker: str) -> Any:
        if worker not in self._relays:
            future = self._task(worker, _Relay, actor=True)
            self._relays[worker] = future, self._fetch(future)
        return self._relays[worker][1]

    def _relayed(self, work: Callable[..., Any]) -> list[Any]:
        with self.client.as_current():  # an actor looks for its client
            relays = [self._relay(worker) for worker in self._places]
            try:
                calls = [own.run(dumps(partial(self._message(i), work))) for i, own in enumerate(relays)]
                replies = [self._awaited(call) for call in calls]
            except Exception as error:
                raise ShardLostError from error
        results, errors = zip(*map(loads, replies), strict=True)
        for problem in filter(None, errors):
            raise problem
        return list(results)

    def _check_workers(self) -> None:
        """Called while waiting, because Dask would wait for ever for a worker that has gone."""
        if not self.client.nthreads().keys() >= set(self._places):
            raise ShardLostError

    def _wait_for(self, future: Future) -> None:
        """Return when the task has ended, and leave its result on the worker."""
        while True:
            try:
                future.exception(timeout=_CHECK_SECONDS)
                return
            except TimeoutError:
                self._check_workers()

    def _fetch(self, future: Future) -> Any:
        """The task's result, or its error raised here.

        `future.result(timeout)` will not do: the timeout cancels a request that all of the client's
        fetches share, and if that had not begun, every later fetch on the client fails.
        """
        return self._awaited(self.client.gather(future, asynchronous=True))

    def _awaited(self, awaitable: Awaitable[Result]) -> Result:
        async def result() -> Result:
            return await awaitable

        transfer = asyncio.run_coroutine_threadsafe(result(), self.client.loop.asyncio_loop)
        while not wait([transfer], timeout=_CHECK_SECONDS).done:
            self._check_workers()
        return transfer.result()

    def _results(self, futures: list[Future]) -> list[Any]:
        return [self._fetch(future) for future in futures]

    def _cancel(self) -> None:
        futures = self._futures + [future for future, _ in self._relays.values()]
        self._futures, self._relays = [], {}
        self.client.cancel(futures)

    def _surviving(self, step: Callable[[], Result]) -> Result:
        """Take a step, again if need be, with the shards of lost workers given to the least busy."""
        for _ in range(_MOST_LOSSES):
            try:
                result = step()
            except (ShardLostError, KilledWorker):
                self._cancel()
                self._workers, self._sent = _workers(self.client), [None] * self.shards
                for index, worker in enumerate(self._places):
                    if worker not in self._workers:
                        self._places[index] = min(self._workers, key=self._places.count)
            except CancelledError as error:
                raise ConnectionError(f"Dask cancelled the fit: {error}") from error
            else:
                self._futures, self._sent = [], [len(self._changes)] * self.shards
                return result
        raise ConnectionError(
            f"Dask workers died {_MOST_LOSSES} times in one step. If memory ran out, lower memory_limit"
        )

    def ask(
        self, changes: Sequence[Call], questions: Sequence[Call], is_brief: bool = False
    ) -> list[list[Any]]:
        self._changes += changes
        work = partial(_answer, questions, is_brief)

        def step() -> list[list[Any]]:
            if is_brief and None not in self._sent and time.monotonic() < self._last_task + _TASK_SECONDS:
                return self._relayed(work)
            return self._results([self._submit(index, work) for index in range(self.shards)])

        return self._surviving(step)

    def _wave(self, jobs: Sequence[Job], packs: list[list[int]]) -> list[list[Subtree]]:
        """One of the first packs for each worker. Their rows go from worker to worker."""
        finishers = list({worker: index for index, worker in enumerate(self._places)}.values())
        taken = [[jobs[place] for place in pack] for pack in packs[: len(finishers)]]
        exports = [
            [
                self._submit(i, partial(_answer, [job.export for job in pack], False))
                for i in range(self.shards)
            ]
            for pack in taken
        ]
        for future in chain.from_iterable(exports):
            self._wait_for(future)
        work = zip(finishers, taken, exports, strict=False)
        return self._results(
            [self._submit(index, partial(_finish, pack), *rows) for index, pack, rows in work]
        )

    def finish(self, changes: Sequence[Call], jobs: Sequence[Job], most_rows: int) -> list[Subtree]:
        self._changes += changes
        evenly = math.ceil(sum(job.rows for job in jobs) / self.shards)
        packs = _packs(jobs, min(most_rows, evenly))
        results: dict[int, Subtree] = {}
        while packs:
            for subtrees in self._surviving(partial(self._wave, jobs, packs)):
                pack = packs.pop(0)
                results.update(zip(pack, subtrees, strict=True))
                self.progress.advance(sum(jobs[place].rows for place in pack))
        return [results[place] for place in range(len(jobs))]

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be what failed
            self._cancel()
            self.client.run(_forget, self._fit, on_error="ignore")
