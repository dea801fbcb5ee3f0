"""Running kernels as plain Python for as long as that is cheaper than compiling them.

Compiling is paid for once, and interpreting at every call. So a process interprets until that has
cost about as much as compiling would, or until it meets work that would cost more by itself.
"""

import functools
import math
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from c45_kernels.disk_cache import DiskCache

_ALLOWED_SECONDS = 4.0  # of interpreting; a little less than the default fit takes to compile
_LARGE_ARRAY = 20_000  # elements in one argument


class _Allowance:
    """The time that this process may still spend interpreting."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._lock = threading.Lock()

    def spend(self, seconds: float) -> None:
        with self._lock:
            self.seconds -= seconds


_allowance = _Allowance(_ALLOWED_SECONDS)


def stop_interpreting() -> None:
    """From now on, compile each kernel when it is called."""
    _allowance.spend(math.inf)


def expect_interpreting(seconds: float) -> None:
    """Compile the coming work if it would take this long interpreted, and that is more than is left."""
    if seconds > _allowance.seconds:
        stop_interpreting()


def _plain(result: Any) -> Any:
    """With Python's numbers in place of NumPy's, as a compiled kernel returns it."""
    if isinstance(result, tuple):
        return tuple(_plain(part) for part in result)
    return result.item() if isinstance(result, np.generic) else result


class Kernel:
    """A function, the Numba dispatcher that takes over from it, and that dispatcher's cache."""

    def __init__(self, function: Callable[..., Any], dispatcher: Any, cache: DiskCache) -> None:
        functools.update_wrapper(self, function)
        self.function, self.dispatcher, self.cache = function, dispatcher, cache

    def __call__(self, *arguments: Any) -> Any:
        if _allowance.seconds <= 0 or self._is_on_disk:
            return self.dispatcher(*arguments)
        if any(isinstance(argument, np.ndarray) and argument.size > _LARGE_ARRAY for argument in arguments):
            stop_interpreting()
            return self.dispatcher(*arguments)
        start = time.thread_time()
        with np.errstate(all="ignore"):  # compiled code does not warn either
            result = self.function(*arguments)
        _allowance.spend(time.thread_time() - start)
        return _plain(result)

    @functools.cached_property
    def _is_on_disk(self) -> bool:
        return self.cache.holder() is not None
