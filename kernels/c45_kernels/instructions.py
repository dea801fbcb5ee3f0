"""Processor instructions that Numba has no name for.

Each is an ordinary Python function, which runs when a kernel is interpreted. Below it is the
instruction that takes its place when a kernel is compiled.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from c45_kernels.layout import Array, int64, uint32, uint64

_WORD = 2**64
_SCRAMBLES = ((0x9E3779B1, 15), (0x85EBCA77, 13), (0xC2B2AE3D, 16))  # odd factors, and folds


def compiles(function: Callable[..., Any], signature: Callable[..., Any]) -> Callable[..., Any]:
    """Make the decorated code generator stand for `function`. `signature` takes the arguments' types.

    Unlike `numba.extending.overload`, this leaves no wrapper to be compiled.
    """
    type_callable(function)(lambda _context: signature)
    return lower_builtin(function, types.VarArg(types.Any))  # type: ignore[no-any-return]


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of a uint64; 64 if it has none."""
    return int64(((int(word) & -int(word)) or _WORD).bit_length() - 1)


@compiles(lowest_bit, lambda word: types.int64(types.uint64))
def _lowest_bit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(types.boolean, False))


def without_lowest_bit(word: int) -> int:
    return uint64(int(word) & (int(word) - 1))


@compiles(without_lowest_bit, lambda word: types.uint64(types.uint64))
def _without_lowest_bit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.and_(arguments[0], builder.sub(arguments[0], arguments[0].type(1)))


def bit_count(word: int) -> int:
    """How many bits of a uint64 are set."""
    return int64(int(word).bit_count())


@compiles(bit_count, lambda word: types.int64(types.uint64))
def _bit_count(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


def pick(condition: Any, if_true: int, if_false: int) -> int:
    """One of two integers, without the branch that the processor would mispredict."""
    return int64(if_true if condition else if_false)


@compiles(pick, lambda condition, if_true, if_false: types.int64(types.boolean, types.int64, types.int64))
def _pick(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    chosen = builder.select(*arguments)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def prefetch(array: Array, index: int) -> None:
    """Start loading `array.flat[index]` into the cache. It is only a hint, which Python has no use for."""


@compiles(prefetch, lambda array, index: types.void(array, types.int64))
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.gep(array.data, [arguments[1]])
    shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    read_keep_data = map(cgutils.int32_t, (0, 3, 1))
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *read_keep_data])
    return context.get_dummy_value()


def multiply_add(a: int, b: int, c: int) -> int:
    """a * b + c as a uint64. It wraps around on purpose, which NumPy would warn of."""
    return uint64((int(a) * int(b) + int(c)) % _WORD)


@compiles(multiply_add, lambda a, b, c: types.uint64(types.uint64, types.uint64, types.uint64))
def _multiply_add(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.add(builder.mul(arguments[0], arguments[1]), arguments[2])


def distance(low: int, high: int) -> int:
    """high - low as a uint64, which holds the distance between any two int64. It wraps if high < low."""
    return uint64((int(high) - int(low)) % _WORD)


@compiles(distance, lambda low, high: types.uint64(types.uint64, types.uint64))
def _distance(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.sub(arguments[1], arguments[0])


def scrambled(number: int) -> int:
    """A uint32 hash of a number's low 32 bits. Numba would widen each step, and halve a vector's lanes."""
    bits = int(number)
    for factor, fold in _SCRAMBLES:
        bits = bits * factor % 2**32
        bits ^= bits >> fold
    return uint32(bits)


@compiles(scrambled, lambda number: types.uint32(types.uint32))
def _scrambled(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    bits = arguments[0]
    for factor, fold in _SCRAMBLES:
        bits = builder.mul(bits, bits.type(factor))
        bits = builder.xor(bits, builder.lshr(bits, bits.type(fold)))
    return bits
