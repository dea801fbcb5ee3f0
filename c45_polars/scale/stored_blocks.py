"""A shard's blocks of binned rows: in memory as far as there is room, and else on disk."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from c45_kernels.layout import Array
from c45_polars.data.exact import is_constant
from c45_polars.learn.gradient.blocks import Block
from c45_polars.scale.spool import Chunk, Spool
from c45_polars.team import Team

Result = TypeVar("Result")

WORKING = "working "  # starts the names of the arrays that every pass needs, which have first claim on memory
WORKING_BYTES = 10.2  # for each row
TALLIED_TREES = 16


@dataclass(frozen=True)
class _OnDisk:
    chunk: Chunk
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Lane:
    """One thread's blocks, with a file, buffers and a share of the memory that are all its own."""

    def __init__(self, room: float, reserved: float) -> None:
        """Of the `room`, in bytes, so much is `reserved` for the working arrays."""
        self.blocks: list[StoredBlock] = []
        self._room = {True: min(room, reserved), False: max(0, room - reserved)}
        self._spool: Spool | None = None
        self._buffers: dict[str, Array] = {}

    @property
    def spool(self) -> Spool:
        self._spool = self._spool or Spool([np.dtype(np.uint8)])
        return self._spool

    def takes(self, name: str, size: int) -> bool:
        """Claim so much memory, if there is room. A negative size gives it back."""
        if fits := size <= self._room[name.startswith(WORKING)]:
            self._room[name.startswith(WORKING)] -= size
        return fits

    def buffer(self, purpose: str, shape: tuple[int, ...], dtype: Any) -> Array:
        """It is overwritten by the next for the same purpose."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if purpose not in self._buffers or len(self._buffers[purpose]) < size:
            self._buffers[purpose] = np.empty(size, np.uint8)
        return np.asarray(self._buffers[purpose][:size].view(dtype).reshape(shape))

    def close(self) -> None:
        self.blocks.clear()
        self._buffers.clear()
        if self._spool is not None:
            self._spool.close()


class StoredBlock(Block):
    """Floats that are all the same take no room, and those that are classes take a byte each."""

    def __init__(self, block: Block, lane: Lane) -> None:
        super().__init__(block.first, block.rows, {})
        self.lane, self._on_disk, self._narrowed = lane, dict[str, _OnDisk](), dict[str, np.dtype[Any]]()
        for name, array in block.arrays.items():
            if array.dtype.kind == "f" and (array == array[0]).all():
                self[name] = np.broadcast_to(array[0], len(array))
            elif array.dtype.kind == "f" and (array == (narrow := array.clip(0, 255).astype(np.uint8))).all():
                self[name], self._narrowed[name] = narrow, array.dtype
            else:
                self[name] = array

    def __contains__(self, name: str) -> bool:
        return name in self.arrays or name in self._on_disk

    def __getitem__(self, name: str) -> Array:
        return (
            self._as_stored(name).astype(self._narrowed[name])
            if name in self._narrowed
            else self._as_stored(name)
        )

    def _as_stored(self, name: str) -> Array:
        if name in self.arrays:
            return self.arrays[name]
        stored = self._on_disk[name]
        array = np.empty(stored.shape, stored.dtype)
        self.lane.spool.read_at(stored.chunk.offset, array.reshape(-1))
        return array

    def __setitem__(self, name: str, array: Array) -> None:
        self._forget(name)
        if is_constant(array) or self.lane.takes(name, array.nbytes):
            self.arrays[name] = array
            return
        self._on_disk[name] = _OnDisk(self.lane.spool.allocate(array.nbytes), array.shape, array.dtype)
        self.give_back(name, np.ascontiguousarray(array))

    def _forget(self, name: str) -> None:
        self._on_disk.pop(name, None)
        self._narrowed.pop(name, None)
        if name in self.arrays and not is_constant(array := self.arrays.pop(name)):
            self.lane.takes(name, -array.nbytes)

    def drop(self, prefix: str) -> None:
        for name in [*self.arrays, *self._on_disk]:
            if name.startswith(prefix):
                self._forget(name)

    def _stretches(self, name: str, array: Array, lines: Iterable[int] | None) -> list[tuple[int, Array]]:
        offset = self._on_disk[name].chunk.offset
        return (
            [(offset, array.reshape(-1))]
            if lines is None
            else [(offset + i * array[i].nbytes, array[i]) for i in lines]
        )

    def lent(self, name: str, lines: Iterable[int] | None = None, purpose: str = "") -> Array:
        """For a kernel, until the next block is lent. If it is on disk, only these `lines` are read."""
        if name in self._narrowed or (name in self.arrays and is_constant(self.arrays[name])):
            return self._spelled_out(name, purpose or name)
        if name in self.arrays:
            return self.arrays[name]
        stored = self._on_disk[name]
        array = self.lane.buffer(purpose or name, stored.shape, stored.dtype)
        for stretch in self._stretches(name, array, lines):
            self.lane.spool.read_at(*stretch)
        return array

    def viewed(self, name: str) -> Array:
        """Bytes that a kernel will only read, and perhaps only here and there."""
        if name in self.arrays:
            return self.arrays[name]
        stored = self._on_disk[name]
        return self.lane.spool.mapped(stored.chunk.offset, stored.chunk.rows).reshape(stored.shape)

    def _spelled_out(self, name: str, purpose: str) -> Array:
        stored = self._as_stored(name)
        array = self.lane.buffer(purpose, stored.shape, self._narrowed.get(name, stored.dtype))
        array[:] = stored
        return array

    def give_back(self, name: str, array: Array, lines: Iterable[int] | None = None) -> None:
        """An array that was `lent`, in which these `lines` have changed."""
        if name in self._on_disk:
            for stretch in self._stretches(name, array, lines):
                self.lane.spool.write_at(*stretch)


class Store:
    """All of a shard's blocks, and how far the tree that is growing has got in them."""

    def __init__(self, lanes: int, room: float, rows: int) -> None:
        self.lanes = [Lane(room / lanes, rows * WORKING_BYTES / lanes) for _ in range(lanes)]
        self.stage: tuple[int, int] | None = None  # the packing's number, and the splits that have been made
        self.tallies = deque[Array](maxlen=TALLIED_TREES)  # of the last trees' leaves

    def add(self, block: Block) -> None:
        lane = min(self.lanes, key=lambda lane: sum(own.rows for own in lane.blocks))
        lane.blocks.append(StoredBlock(block, lane))

    def each_lane(self, work: Callable[[Lane], Result], team: Team) -> Sequence[Result]:
        return team.map(work, [lane for lane in self.lanes if lane.blocks])

    def close(self) -> None:
        for lane in self.lanes:
            lane.close()
