"""Giving freed memory back to the system, which the allocators are slow to do."""

import ctypes
import platform

import pyarrow as pa

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def give_back_memory() -> None:
    pa.default_memory_pool().release_unused()
    if _GLIBC is not None:  # it keeps a heap for each thread, and trims only their ends
        _GLIBC.malloc_trim(0)
