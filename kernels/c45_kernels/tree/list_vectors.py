"""Eight entries of a list at once. Bit i of a mask is for the entry `start + i`.

As in `vectors.py`, each is a plain function, and below it the vector code that takes its place.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from c45_kernels.instructions import compiles
from c45_kernels.layout import Array, int64
from c45_kernels.vectors import address_of, has_avx2, repeated

LANES = 8

_PLACES = np.arange(LANES)
# For each mask, the lanes that it has, and then the others.
ORDERS = (
    np.argsort(~(np.arange(2**LANES)[:, None] >> _PLACES) & 1, axis=1, kind="stable")
    .astype(np.uint32)
    .ravel()
)
_ENTRIES, _MASK, _WIDE = ir.VectorType(ir.IntType(32), LANES), ir.IntType(LANES), ir.IntType(64)


def _loaded(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    return builder.load(address_of(context, builder, kind, array, start, LANES), align=1)


def masks_of(entries: Array, start: int, bound: int) -> int:
    """The mask of the entries that are under `bound`, and above it that of those with a `first` mark."""
    own = entries[start : start + LANES].astype(np.int64)
    return int64(((own < bound) << _PLACES).sum() + ((own & 1) << (_PLACES + LANES)).sum())


@compiles(masks_of, lambda entries, start, bound: types.int64(entries, types.int64, types.int64))
def _masks_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    entries = _loaded(context, builder, signature.args[0], *arguments[:2])
    under = builder.icmp_unsigned("<", entries, repeated(builder, arguments[2], _ENTRIES))
    marked = builder.trunc(entries, ir.VectorType(ir.IntType(1), LANES))
    low, high = (builder.zext(builder.bitcast(own, _MASK), _WIDE) for own in (under, marked))
    both = builder.or_(low, builder.shl(high, _WIDE(LANES)))
    return builder.asm(ir.FunctionType(_WIDE, [_WIDE]), "", "=r,0", [both], False)  # as `vectors._as_word`


def move_entries(
    entries: Array, start: int, chosen: int, marks: int, less: int, orders: Array, target: Array, to: int
) -> None:
    """Write the `chosen` entries at `to`, less an even number and with these `marks`; then the others."""
    own = (entries[start : start + LANES].astype(np.int64) & ~1 | (marks >> _PLACES) & 1) - less
    target[to : to + LANES] = own[orders[LANES * chosen : LANES * (chosen + 1)]].astype(np.uint32)


@compiles(
    move_entries,
    lambda entries, start, chosen, marks, less, orders, target, to: types.void(
        entries, *[types.int64] * 4, orders, target, types.int64
    ),
)
def _move_entries(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    entries, start, chosen, marks, less, orders, target, to = arguments
    own = builder.and_(_loaded(context, builder, signature.args[0], entries, start), _ENTRIES([-2] * LANES))
    bits = builder.lshr(repeated(builder, marks, _ENTRIES), _ENTRIES(list(range(LANES))))
    own = builder.sub(
        builder.or_(own, builder.and_(bits, _ENTRIES([1] * LANES))), repeated(builder, less, _ENTRIES)
    )
    order = _loaded(context, builder, signature.args[5], orders, builder.mul(chosen, _WIDE(LANES)))
    if has_avx2(context):
        shape = ir.FunctionType(_ENTRIES, [_ENTRIES] * 2)
        moved = builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.avx2.permd"), [own, order]
        )
    else:
        moved = own
        for lane in map(_WIDE, range(LANES)):
            entry = builder.extract_element(own, builder.extract_element(order, lane))
            moved = builder.insert_element(moved, entry, lane)
    builder.store(moved, address_of(context, builder, signature.args[6], target, to, LANES), align=1)
    return context.get_dummy_value()
