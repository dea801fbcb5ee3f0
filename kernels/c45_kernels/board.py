"""How threads share work inside a kernel, where a step may take only microseconds.

A leader posts a step in parts, on a *board*. Each worker has a queue there. It claims its own parts first,
which keeps the same rows in the same core's cache, and then those of the others. So nobody waits for a
thread that holds no part: on a busy machine, or if a helper never starts, the leader does it all.
"""

import os
import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from c45_kernels.compiler import inlined
from c45_kernels.instructions import compiles
from c45_kernels.layout import NONE, Array, int64

# A board is int64, with a counter at the start of each line. Two cache lines are fetched together.
_LINE = 16
_UNFINISHED, _CLOSED, _EACH, _QUEUES = 0, _LINE, 2 * _LINE, 3 * _LINE
_SPINS = 2000  # looks at the board, which take some microseconds, before other threads are let in


def new_board(workers: int) -> Array:
    return np.zeros(_QUEUES + workers * _LINE, np.int64)


def close(board: Array) -> None:
    """Send the helpers away."""
    board[_CLOSED] = 1


def is_closed(board: Array) -> bool:
    return bool(board[_CLOSED])


def _counter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]]
    )


def _read(board: Array, place: int) -> int:
    return int64(board[place])


@compiles(_read, lambda board, place: types.int64(board, types.int64))
def _read_atomically(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load_atomic(_counter(context, builder, signature, arguments), "acquire", 8)


def _write(board: Array, place: int, value: int) -> None:
    board[place] = value


@compiles(_write, lambda board, place, value: types.void(board, types.int64, types.int64))
def _write_atomically(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store_atomic(arguments[2], _counter(context, builder, signature, arguments), "release", 8)
    return context.get_dummy_value()


def _count_down(board: Array, place: int) -> int:
    """Returns what is left. Interpreted, it is for one thread only."""
    board[place] -= 1
    return int64(board[place])


@compiles(_count_down, lambda board, place: types.int64(board, types.int64))
def _count_down_atomically(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    one = context.get_constant(types.int64, 1)
    return builder.sub(
        builder.atomic_rmw("sub", _counter(context, builder, signature, arguments), one, "acq_rel"), one
    )


def _give_way() -> None:
    os.sched_yield()


@compiles(_give_way, lambda: types.void())
def _call_the_scheduler(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
    name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
    builder.call(
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(cgutils.int32_t, []), name), []
    )
    return context.get_dummy_value()


@inlined
def workers_of(board: Array) -> int:
    return (len(board) - _QUEUES) // _LINE


@inlined
def post(board: Array, each: int) -> None:
    """Offer `each` parts to every worker. They see all that the leader has written before."""
    board[_EACH], board[_UNFINISHED] = each, each * workers_of(board)
    for queue in range(_QUEUES, len(board), _LINE):
        _write(board, queue, each)


@inlined
def parts_of(board: Array) -> int:
    """Of the step that a part has been claimed from."""
    return int64(board[_EACH]) * workers_of(board)


@inlined
def next_part(board: Array, worker: int) -> int:
    """Claim a part. It is NONE for the leader, worker 0, once all are finished; for a helper, at closing."""
    workers, looks = workers_of(board), 0
    while True:
        for turn in range(worker, worker + workers):
            owner = turn if turn < workers else turn - workers
            if _read(board, _QUEUES + owner * _LINE) > 0:
                left = _count_down(board, _QUEUES + owner * _LINE)
                if left >= 0:
                    return int64((owner + 1) * board[_EACH] - 1 - left)
        if _read(board, _CLOSED) if worker else _read(board, _UNFINISHED) == 0:
            return NONE
        looks += 1
        if looks > _SPINS:
            _give_way()


@inlined
def finish_part(board: Array) -> None:
    _count_down(board, _UNFINISHED)
