"""How every kernel is compiled and cached."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from c45_kernels.disk_cache import DiskCache
from c45_kernels.first_run import Kernel
from c45_kernels.linking import Linked, ShortPipeline

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so reference counting is off (`_nrt`): slices and calls are then free.
_FLAGS = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "no_cfunc_wrapper": True}

# Numba checks only a function's own file for changes, and would keep a stale copy of a callee.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:12]

KERNELS: list[Kernel] = []  # of the modules that have been imported


def kernel(function: Function) -> Function:
    """A function that Python calls. Once compiled, it releases the GIL and is cached on disk.

    Call it with one set of argument types only. A second set needs a `twin`.
    """
    if numba.config.DISABLE_JIT:
        return function
    function.__qualname__ += f"_{_VERSION}"  # names the cache file
    dispatcher = numba.njit(function, nogil=True, pipeline_class=ShortPipeline, **_FLAGS)
    cache = dispatcher._cache = DiskCache(cast(FunctionType, function), dispatcher.targetctx.codegen())
    KERNELS.append(Kernel(function, dispatcher, cache))
    return cast(Function, KERNELS[-1])


def twin(original: Function, name: str) -> Function:
    """The same kernel under another name, and so with cache files of its own.

    Numba numbers the files of one name without a lock. Two processes that compiled different argument
    types at the same moment could take the same number, and later load each other's code.
    """
    function = inspect.unwrap(original)
    copy = FunctionType(function.__code__, function.__globals__, name)
    copy.__qualname__ = name
    return kernel(cast(Function, copy))


def inner(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, Linked(function, **_FLAGS))


def inlined(function: Function) -> Function:
    """A step of a hot loop. It is compiled into its caller, so that naming it costs no time."""
    return cast(Function, Linked(function, forceinline=True, **_FLAGS))


def exact(function: Function) -> Function:
    """As `inner`, but a product is never fused with a sum. So it rounds as Python does, on any processor."""
    return cast(Function, Linked(function, **_FLAGS | {"fastmath": False}))


def exact_inlined(function: Function) -> Function:
    """Both `exact` and `inlined`."""
    return cast(Function, Linked(function, forceinline=True, **_FLAGS | {"fastmath": False}))


def rule(function: Function) -> Function:
    """A small function of numbers that both kernels and plain Python call."""
    return cast(Function, register_jitable(**_FLAGS)(function))
