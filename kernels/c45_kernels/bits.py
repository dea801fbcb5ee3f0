"""Processor instructions on 64-bit words that Numba has no name for."""

from typing import TYPE_CHECKING, Any

from numba import types
from numba.extending import intrinsic

if TYPE_CHECKING:

    def lowest_bit(word: Any) -> int: ...

else:

    @intrinsic
    def lowest_bit(_context: Any, word: Any) -> Any:
        """The position of the lowest set bit."""

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

        return types.int64(word), generate
