"""Keeping compiled kernels on disk. The cache only saves time, so no fault in it is an error.

Numba's own cache passes over a folder that it cannot write to, however complete. It raises if a write fails,
and it runs whatever machine code a damaged file holds.
"""

import hashlib
import pickle
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import caching
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

_SEAL_BYTES = hashlib.sha256().digest_size


class Folder(caching.IndexDataCacheFile):  # type: ignore[misc]
    """One kernel's index and data files in one folder. A file whose checksum is wrong counts as absent.

    An entry's key is its argument types and its processor.
    """

    def __init__(self, locator: Any, name: str) -> None:
        self.path: str = locator.get_cache_path()
        self.kind = type(locator)  # the folders of one kind lie together
        super().__init__(self.path, name, locator.get_source_stamp())

    def has_code_for(self, processor: Any) -> bool:
        return any(self.code(key) is not None for key in self._load_index() if key[1] == processor)

    def code(self, key: Any) -> bytes | None:
        """An index that was written afresh may name a file that holds another entry."""
        own_key, code = self.load(key) or (None, None)
        return code if own_key == key else None

    def keep(self, key: Any, code: bytes) -> None:
        self.save(key, (key, code))

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(repr((numba.__version__, self._source_stamp)).encode() + content).digest()

    def _read(self, path: str) -> Any:
        try:
            sealed = Path(path).read_bytes()
        except OSError:
            return None
        seal, content = sealed[:_SEAL_BYTES], sealed[_SEAL_BYTES:]
        return pickle.loads(content) if seal == self._seal(content) else None

    def _write(self, path: str, value: Any) -> None:
        content = dumps(value)
        with self._open_for_write(path) as file:
            file.write(self._seal(content) + content)

    def _load_index(self) -> Any:
        return self._read(self._index_path) or {}

    def _save_index(self, entries: Any) -> None:
        self._write(self._index_path, entries)

    def _load_data(self, name: str) -> Any:
        return self._read(self._data_path(name))

    def _save_data(self, name: str, data: Any) -> None:
        self._write(self._data_path(name), data)


def _usual_folders(function: FunctionType, name: str) -> list[Folder]:
    """Where Numba looks, in its order: NUMBA_CACHE_DIR, beside the source, and the user's own cache."""
    source = function.__code__.co_filename
    kinds = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
    if numba.config.CACHE_DIR:
        kinds.insert(0, caching.UserProvidedCacheLocator)
    return [Folder(kind(function, source), name) for kind in kinds] if Path(source).exists() else []


class DiskCache(caching.NullCache):  # type: ignore[misc]
    """It writes to the first folder that allows it, and also reads the read-only ones before that."""

    def __init__(self, function: FunctionType, codegen: Any) -> None:
        module, python = Path(function.__code__.co_filename).stem, sys.implementation.cache_tag
        name = f"{module}.{function.__qualname__}-{python}{getattr(sys, 'abiflags', '')}"
        self._codegen = codegen
        self._writable: Folder | None = None
        with suppress(RuntimeError):  # there is none
            self._writable = Folder(caching.CompileResultCacheImpl(function).locator, name)
        self._folders = list(takewhile(lambda f: f.path != self.cache_path, _usual_folders(function, name)))
        if self._writable is not None:
            self._folders.append(self._writable)
        self.failure: OSError | None = None  # of the last write

    @property
    def cache_path(self) -> str | None:
        """The folder that is written to."""
        return None if self._writable is None else self._writable.path

    def holder(self) -> Folder | None:
        """The folder that has the kernel, undamaged and compiled for this processor."""
        processor = self._codegen.magic_tuple()
        return next((folder for folder in self._folders if folder.has_code_for(processor)), None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for folder in self._folders:
            if (code := folder.code((signature, self._codegen.magic_tuple()))) is not None:
                return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._writable is None or result.library.has_dynamic_globals:  # those are this process's addresses
            return
        try:
            Path(self._writable.path).mkdir(parents=True, exist_ok=True)
            self._writable.keep((signature, self._codegen.magic_tuple()), dumps(result._reduce()))
        except OSError as error:
            self.failure = error
