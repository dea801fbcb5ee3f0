"""What boosting keeps for each row, by name. In memory there is one block; in passes there are many."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from c45_kernels.layout import Array

Result = TypeVar("Result")

BY_ROW, BY_COLUMN = "by row", "by column"  # these six as in `Cases`
TARGETS, WEIGHTS, SIZES, FOLDS = "targets", "weights", "sizes", "folds"
JUDGING = "judging"  # the weights of a validation table's rows, whose other weights are 0
VALIDATION = 255  # their fold


class Block:
    """Consecutive rows. An array that is changed must be set again."""

    def __init__(self, first: int, rows: int, arrays: dict[str, Array]) -> None:
        self.first, self.rows, self.arrays = first, rows, arrays

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def __setitem__(self, name: str, array: Array) -> None:
        self.arrays[name] = array

    def drop(self, prefix: str) -> None:
        for name in list(self.arrays):
            if name.startswith(prefix):
                del self.arrays[name]


class Blocks(Protocol):
    """Work may be sent to other processes."""

    def summed(self, work: Callable[[Block], Result]) -> Result:
        """The results for all the blocks, `added` in any order. The work must change nothing."""

    def change(self, work: Callable[[Block], None]) -> None: ...
