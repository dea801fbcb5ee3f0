"""Tests of 64 rows at once. The answer is a *word*: a uint64 whose bit i is for the row `start + i`.

As in `instructions.py`, each is a plain function, and below it the vector code that takes its place.
The arrays must reach to `start + 64`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from c45_kernels.instructions import compiles
from c45_kernels.layout import Array, uint64

WORD = 64  # rows
SET_BYTES = 32  # of a set of bytes: b is in it if bit b % 8 of its byte b // 8 is set

_BYTE, _INDEX, _BITS = ir.IntType(8), ir.IntType(32), ir.IntType(WORD)
_AVX2 = "+avx2"
_LANES = 32  # bytes in an AVX2 register, which looks up within each half


def has_avx2(context: Any) -> bool:
    return _AVX2 in context.codegen().magic_tuple()[2]


def _word(marks: Array) -> int:
    return uint64(np.packbits(marks, bitorder="little").view("<u8")[0])


def address_of(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int = WORD) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), lanes).as_pointer())


def _rows(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The vector that the first two arguments, an array and a start, stand for."""
    return builder.load(address_of(context, builder, signature.args[0], *arguments[:2]), align=1)


def _shuffled(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes)))


def repeated(builder: Any, number: Any, kind: Any) -> Any:
    one = builder.insert_element(kind(None), builder.trunc(number, kind.element), _INDEX(0))
    return _shuffled(builder, one, one, [0] * kind.count)


def _as_word(builder: Any, marks: Any) -> Any:
    """Through empty assembly. If LLVM saw where the bits came from, it would keep them apart, one by one."""
    return builder.asm(ir.FunctionType(_BITS, [_BITS]), "", "=r,0", [builder.bitcast(marks, _BITS)], False)


def equal_rows(values: Array, start: int, value: int) -> int:
    """The rows that hold `value`."""
    return _word(values[start : start + WORD] == value)


@compiles(equal_rows, lambda values, start, value: types.uint64(values, types.int64, types.int64))
def _equal_rows(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values = _rows(context, builder, signature, arguments)
    equal = builder.icmp_unsigned("==", values, repeated(builder, arguments[2], values.type))
    return _as_word(builder, equal)


def rows_between(bins: Array, start: int, low: int, high: int) -> int:
    """The rows whose value is from `low` to `high`, which is no less."""
    own = bins[start : start + WORD]
    return _word((low <= own) & (own <= high))


@compiles(rows_between, lambda bins, start, low, high: types.uint64(bins, *[types.int64] * 3))
def _rows_between(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bins = _rows(context, builder, signature, arguments)
    low, high = (repeated(builder, end, bins.type) for end in arguments[2:])
    return _as_word(builder, builder.icmp_unsigned("<=", builder.sub(bins, low), builder.sub(high, low)))


def rows_among(bins: Array, start: int, members: Array) -> int:
    """The rows whose byte is in the set `members`, which is uint8 [SET_BYTES]."""
    return _word(np.unpackbits(members, bitorder="little")[bins[start : start + WORD]])


def _looked_up(context: Any, builder: Any, table: Any, places: Any) -> Any:
    """For each of _LANES places under 16, its byte of a table whose two halves are the same."""
    if has_avx2(context):
        shape = ir.FunctionType(table.type, [table.type] * 2)
        shuffle = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.avx2.pshuf.b")
        return builder.call(shuffle, [table, places])
    found = table
    for lane in map(_INDEX, range(_LANES)):
        byte = builder.extract_element(table, builder.extract_element(places, lane))
        found = builder.insert_element(found, byte, lane)
    return found


@compiles(rows_among, lambda bins, start, members: types.uint64(bins, types.int64, members))
def _rows_among(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows, kind = _rows(context, builder, signature, arguments), ir.VectorType(_BYTE, _LANES)
    members = builder.load(
        address_of(context, builder, signature.args[2], arguments[2], _BITS(0), _LANES), align=1
    )
    tables = [_shuffled(builder, members, members, [*range(half, half + 16)] * 2) for half in (0, 16)]
    bits, halves = kind([1 << lane % 8 for lane in range(_LANES)]), []
    for first in (0, _LANES):
        bins = _shuffled(builder, rows, rows, range(first, first + _LANES))
        places = builder.and_(builder.lshr(bins, kind([3] * _LANES)), kind([15] * _LANES))
        low, high = (_looked_up(context, builder, table, places) for table in tables)
        byte = builder.select(builder.icmp_signed("<", bins, kind(None)), high, low)
        bit = _looked_up(context, builder, bits, builder.and_(bins, kind([7] * _LANES)))
        halves.append(builder.icmp_unsigned("==", builder.and_(byte, bit), bit))
    return _as_word(builder, _shuffled(builder, halves[0], halves[1], range(WORD)))


def add_to_rows(values: Array, start: int, rows: int, value: int) -> None:
    """Add `value` to the word's `rows`."""
    marks = np.unpackbits(np.array([rows], "<u8").view(np.uint8), bitorder="little")
    values[start : start + WORD][marks.view(np.bool_)] += values.dtype.type(value)


@compiles(
    add_to_rows, lambda values, start, rows, value: types.void(values, types.int64, types.uint64, types.int64)
)
def _add_to_rows(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = address_of(context, builder, signature.args[0], *arguments[:2])
    old = builder.load(address, align=1)
    # Each lane picks its bit out of a copy of the word.
    size = old.type.element.width
    pieces = builder.bitcast(arguments[2], ir.VectorType(old.type.element, WORD // size))
    bits = old.type([1 << lane % size for lane in range(WORD)])
    copies = _shuffled(builder, pieces, pieces, [lane // size for lane in range(WORD)])
    marks = builder.icmp_unsigned("==", builder.and_(copies, bits), bits)
    added = builder.select(marks, repeated(builder, arguments[3], old.type), old.type(None))
    builder.store(builder.add(old, added), address, align=1)
    return context.get_dummy_value()
