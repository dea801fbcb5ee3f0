"""Running the work on many nodes together, so that one message to a shard serves them all.

Work is written as generators. One yields a `Question` and is sent each shard's reply, yields a `Job` and
is sent its result, or yields a list of other generators and is sent what they return.
"""

import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar

from c45_polars.progress import Progress
from c45_polars.scale.shard import Call, Shard
from c45_polars.scale.subtrees import Job, Subtree
from c45_polars.team import thread_count

Result = TypeVar("Result")
NO_PILE = -1  # for a question about the user's table


@dataclass(frozen=True)
class Question:
    """A call that every shard answers, and that changes nothing."""

    call: Call
    pile: int  # that it reads
    rows: int
    reply_bytes: int = 0  # the most in one reply


Task: TypeAlias = Generator[Any, Any, Result]


class Site(Protocol):
    """Where the shards are."""

    shards: int
    threads: int  # the most that a shard has

    def ask(
        self, changes: Sequence[Call], questions: Sequence[Call], is_brief: bool = False
    ) -> list[list[Any]]:
        """Change every shard. Returns each one's replies. A brief message is one of thousands."""

    def finish(self, changes: Sequence[Call], jobs: Sequence[Job], most_rows: int) -> list[Subtree]:
        """Change every shard, and do the jobs with at most `most_rows` in any process at a time."""

    def close(self) -> None: ...


class LocalSite:
    """A site of one shard, in this process."""

    shards = 1

    def __init__(self, shard: Shard) -> None:
        self.shard, self.threads = shard, thread_count(shard.n_jobs, sys.maxsize)

    def ask(
        self, changes: Sequence[Call], questions: Sequence[Call], is_brief: bool = False
    ) -> list[list[Any]]:
        return [self.shard.answer(changes, questions, is_brief)]

    def finish(self, changes: Sequence[Call], jobs: Sequence[Job], most_rows: int) -> list[Subtree]:
        self.shard.answer(changes, ())
        return [job.run(self.shard, [job.export(self.shard)]) for job in jobs]

    def close(self) -> None:
        self.shard.close()


@dataclass
class _Running:
    """A task under way. Its result goes to `parent.results[place]`."""

    task: Task[Any]
    parent: "_Running | None" = None
    place: int = 0
    results: list[Any] = field(default_factory=list)
    awaited: int = 0


class Rounds:
    """Runs tasks, gathering what they wait for into as few passes as memory allows."""

    def __init__(self, site: Site, progress: Progress) -> None:
        self.site, self.progress = site, progress
        self.most_bytes = self.most_rows = 0  # of a shard's replies in a round, and of a process's jobs
        self._changes: list[Call] = []
        self._changed_rows = self._passes = 0

    def change(self, call: Call, rows: int = 0) -> None:
        """Have every shard make this call before it is next asked for anything."""
        self._changes.append(call)
        self._changed_rows += rows

    def at_once(self, call: Callable[[Shard], list[Result]]) -> list[Result]:
        """Every shard's replies to one question, in order. It is not shown as a pass."""
        changes, self._changes, self._changed_rows = self._changes, [], 0
        return [reply for (replies,) in self.site.ask(changes, [call], is_brief=True) for reply in replies]

    def in_a_pass(self, call: Callable[[Shard], list[Result]], rows: int) -> list[Result]:
        """As `at_once`."""
        changes = self._begin("reading", rows, rows)
        return [reply for (replies,) in self.site.ask(changes, [call]) for reply in replies]

    def _begin(self, doing: str, rows: int, work: int) -> list[Call]:
        self._passes += 1
        amount = f"{max(rows, self._changed_rows):,} rows" if rows or self._changed_rows else "the table"
        self.progress.start(f"Pass {self._passes}: {doing} {amount}", work + self._changed_rows)
        changes, self._changes, self._changed_rows = self._changes, [], 0
        return changes

    def _ask(self, waiting: list[tuple[_Running, Question]]) -> list[tuple[_Running, Any]]:
        """Put the newest questions first, so that work which holds memory gets finished."""
        newest, question = waiting.pop()
        asked = [(newest, question)]
        size = question.reply_bytes
        while waiting:
            _, next_question = waiting[-1]
            size += next_question.reply_bytes
            if size > self.most_bytes:
                break
            asked.append(waiting.pop())
        questions = [question for _, question in asked]
        rows = sum({question.pile: question.rows for question in questions}.values())
        changes = self._begin("reading", rows, sum(question.rows for question in questions))
        replies = self.site.ask(changes, [question.call for question in questions])
        return [(running, by_shard) for (running, _), *by_shard in zip(asked, *replies, strict=True)]

    def _finish(self, waiting: list[tuple[_Running, Job]]) -> list[tuple[_Running, Any]]:
        askers, jobs = zip(*waiting, strict=True)
        waiting.clear()
        rows = sum(job.rows for job in jobs)
        changes = self._begin("finishing subtrees of", rows, rows)
        return list(zip(askers, self.site.finish(changes, jobs, self.most_rows), strict=True))

    def run(self, task: Task[Result]) -> Result:
        ready: list[tuple[_Running, Any]] = [(_Running(task), None)]
        questions: list[tuple[_Running, Question]] = []
        jobs: list[tuple[_Running, Job]] = []
        while True:
            if not ready:  # jobs come last, when there are most of them to share out
                ready = self._ask(questions) if questions else self._finish(jobs)
            running, value = ready.pop()
            try:
                wanted = running.task.send(value)
            except StopIteration as stop:
                if (parent := running.parent) is None:
                    return stop.value  # type: ignore[no-any-return]
                parent.results[running.place] = stop.value
                parent.awaited -= 1
                if not parent.awaited:
                    ready.append((parent, parent.results))
                continue
            if isinstance(wanted, Question):
                questions.append((running, wanted))
            elif isinstance(wanted, Job):
                jobs.append((running, wanted))
            elif wanted:
                running.results, running.awaited = [None] * len(wanted), len(wanted)
                ready += [(_Running(child, running, place), None) for place, child in enumerate(wanted)]
            else:  # an empty list of tasks
                ready.append((running, []))


def run_job(job: Job) -> Task[Subtree]:
    """A task that waits for one job."""
    subtree: Subtree = yield job
    return subtree


def together(*tasks: Task[Result]) -> Task[list[Result]]:
    """A task that runs these in the same rounds."""
    results: list[Result] = yield list(tasks)
    return results
