"""Bringing a team's threads to a board, where they share the steps of one kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from c45_kernels.board import close, is_closed
from c45_kernels.compiler import KERNELS
from c45_kernels.first_run import stop_interpreting
from c45_kernels.layout import Array
from c45_polars.team import Team


def places_for(threads: int) -> int:
    """How many of these threads can meet. With the compiler off, nothing is atomic."""
    return threads if KERNELS else 1


@contextmanager
def meeting(team: Team, board: Array, places: int, helper: Callable[[int], object]) -> Iterator[None]:
    """Meanwhile, threads that have nothing else to do call `helper`, each with its place, from 1 up."""

    def attend(worker: int) -> None:
        if not is_closed(board):
            helper(worker)

    jobs = team.jobs()
    try:
        for worker in range(1, places):
            stop_interpreting()
            jobs.add(partial(attend, worker), last=True)
        yield
    finally:
        close(board)
        jobs.withdraw()
