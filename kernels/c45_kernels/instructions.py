"""Processor instructions that Numba has no name for."""

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

if TYPE_CHECKING:

    def lowest_bit(word: Any) -> int: ...

    def bit_count(word: Any) -> int: ...

    def pick(condition: Any, if_true: Any, if_false: Any) -> int: ...

    def prefetch(array: Any, index: Any) -> None: ...

else:

    @intrinsic
    def lowest_bit(_context: Any, word: Any) -> Any:
        """The position of the lowest set bit."""

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

        return types.int64(word), generate

    @intrinsic
    def bit_count(_context: Any, word: Any) -> Any:
        return types.int64(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])

    @intrinsic
    def pick(_context: Any, _condition: Any, _if_true: Any, _if_false: Any) -> Any:
        """One of two integers, without the branch that the processor would mispredict."""

        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            chosen = builder.select(*arguments)
            chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
            return chosen

        return types.int64(types.boolean, types.int64, types.int64), generate

    @intrinsic
    def prefetch(_context: Any, array: Any, _index: Any) -> Any:
        """Start loading `array.flat[index]` into the cache."""

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            address = builder.gep(
                context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]]
            )
            shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
            function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
            read_keep_data = map(cgutils.int32_t, (0, 3, 1))
            builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *read_keep_data])
            return context.get_dummy_value()

        return types.void(array, types.int64), generate
