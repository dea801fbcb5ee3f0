"""Rows on disk, in one temporary file. It has no name, so it goes with the process however that ends."""

import mmap
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c45_kernels.layout import Array

LABELS, WEIGHTS = -2, -1  # the columns after the attributes' keys


@dataclass(eq=False)
class Chunk:
    """Some rows, a column after another. Its space is used again once nothing refers to it."""

    offset: int
    rows: int
    is_even: bool = False  # all its weights are 1, and have not been written


Pile = list[tuple[Chunk, float]]  # cases: chunks, each with a factor on its weights


def batches(pile: Pile, rows: int) -> Iterator[Pile]:
    """Neighbouring chunks, together as long as they have no more than `rows`."""
    start = held = 0
    for index, (chunk, _) in enumerate(pile):
        if held and held + chunk.rows > rows:
            yield pile[start:index]
            start, held = index, 0
        held += chunk.rows
    if held:
        yield pile[start:]


class Spool:
    """The file, and which stretches of it are free."""

    def __init__(self, types: Sequence[np.dtype[Any]]) -> None:
        """Those of the columns."""
        self._types = list(types)
        sizes = np.array([dtype.itemsize for dtype in self._types])
        self._starts = (np.cumsum(sizes) - sizes).tolist()  # bytes of a row before each column
        self._width = int(sizes.sum())
        self._file = tempfile.TemporaryFile(prefix="c45-")  # noqa: SIM115
        self._lock = threading.Lock()
        self._holes: list[tuple[int, int]] = []  # (start, end), in order
        self._freed: list[tuple[int, int]] = []
        self.size = 0

    @property
    def columns(self) -> range:
        return range(len(self._types))

    def _merge_holes(self) -> None:
        freed = [self._freed.pop() for _ in range(len(self._freed))]
        holes, self._holes = sorted(self._holes + freed), []
        for start, end in holes:
            if self._holes and self._holes[-1][1] == start:
                start, _ = self._holes.pop()
            self._holes.append((start, end))

    def _take_space(self, size: int) -> int:
        """The offset of `size` bytes: in the first hole that has room, or else at the end of the file."""
        if self._freed:
            self._merge_holes()
        for index, (start, end) in enumerate(self._holes):
            if end - start == size:
                del self._holes[index]
                return start
            if end - start > size:
                self._holes[index] = (start + size, end)
                return start
        start = self.size
        self.size += size
        return start

    def allocate(self, rows: int) -> Chunk:
        needed = rows * self._width
        offset = self._take_space(needed)
        chunk = Chunk(offset, rows)
        weakref.finalize(chunk, self._freed.append, (offset, offset + needed))
        return chunk

    def write(self, chunk: Chunk, column: int, values: Array) -> None:
        if column == self.columns[WEIGHTS] and (values == 1).all():
            chunk.is_even = True
            return
        self.write_at(
            chunk.offset + chunk.rows * self._starts[column],
            np.ascontiguousarray(values, self._types[column]),
        )

    def read_at(self, offset: int, values: Array) -> None:
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(values.data)

    def mapped(self, offset: int, size: int) -> Array:
        """Without a copy. These bytes take memory only where they are read, and until they are dropped."""
        start = offset - offset % mmap.ALLOCATIONGRANULARITY
        pages = mmap.mmap(self._file.fileno(), offset + size - start, offset=start)
        return np.frombuffer(pages, np.uint8, size, offset - start)

    def write_at(self, offset: int, values: Array) -> None:
        try:
            with self._lock:
                self._file.seek(offset)
                self._file.write(values.data)
                self._file.flush()
        except OSError as error:
            raise OSError(
                f"cannot write temporary data in {tempfile.gettempdir()}: {error.strerror}. "
                "Make room there, or set TMPDIR to another folder"
            ) from error

    def read(self, pile: Pile, column: int) -> Array:
        values = np.empty(sum(chunk.rows for chunk, _ in pile), self._types[column])
        start, are_weights = 0, column in (WEIGHTS, self.columns[WEIGHTS])
        for chunk, factor in pile:
            stretch = values[start : start + chunk.rows]
            if are_weights and chunk.is_even:
                stretch.fill(factor)
            else:
                self.read_at(chunk.offset + chunk.rows * self._starts[column], stretch)
                if are_weights and factor != 1:
                    stretch *= factor
            start += chunk.rows
        return values

    def close(self) -> None:
        with self._lock:
            self._file.raw.close()  # not the buffer, which would try again to write to a full disk
