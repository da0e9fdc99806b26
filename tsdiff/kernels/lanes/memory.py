"""Lanes in memory. `rows[i]` reads or writes row i, and `rows + i` starts there.

Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import ArrayLike, DTypeLike

from tsdiff.kernels import WIDTH
from tsdiff.kernels.lanes.types import (
    FLOATS,
    INTS,
    LanesType,
    Memory,
    Rows,
    RowsType,
    common,
    instruction,
    repeated,
    spread,
    vector,
)

_CACHE_LINE = 64
_ALIGNMENT = 4


def scratch(rows: int, dtype: DTypeLike = np.float32) -> Memory:
    """Zeroed memory for this many rows, starting on a cache line."""
    size = rows * WIDTH * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + size].view(dtype)


def repeated_rows(values: ArrayLike) -> Memory:
    """A row of floats for each value. In a tight loop it is quicker to read than a scalar."""
    column = np.reshape(values, (-1, 1))
    memory = scratch(len(column))
    memory.reshape(-1, WIDTH)[:] = column
    return memory


def _data(context: Any, builder: Any, array: Any, value: Any) -> Any:
    return context.make_array(array)(context, builder, value).data


@instruction
def rows_of(typing: Any, array: Any) -> Any:
    """A contiguous array as rows of WIDTH values."""
    rows = RowsType(LanesType(array.dtype))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(
            _data(context, builder, array, *values), context.get_value_type(rows)
        )

    return (rows(array), lower) if array.layout == "C" else None


def on_stack(holder: type, *parts: tuple[int, Any]) -> Callable[[], Any]:
    """Lane code that makes a NamedTuple of rows, from each part's number of rows and their type.

    The rows last until the function that calls it returns, and LLVM can keep them in registers.
    """
    kind = types.NamedTuple([RowsType(row) for _, row in parts], holder)

    def lower(context: Any, builder: Any, *_: Any) -> Any:
        # Or vectors that LLVM spills to the stack would straddle cache lines.
        builder.function.attributes.alignstack = _CACHE_LINE
        builder.function.attributes.add("nounwind")  # llvmlite skips an empty set of attributes.
        rows = [(count, context.get_value_type(row)) for count, row in parts]
        rooms = [cgutils.alloca_once(builder, row, size=count) for count, row in rows]
        return context.make_tuple(builder, kind, rooms)

    return instruction(lambda typing: (kind(), lower))


class _Held(NamedTuple):
    rows: Rows


def in_registers(count: int) -> Callable[[], Any]:
    """Lane code whose `.rows` are floats that stay in registers, if every index is a constant."""
    return on_stack(_Held, (count, FLOATS))


def _type_getitem(rows: Any, index: Any) -> Any:
    return rows.row if isinstance(rows, RowsType) and isinstance(index, types.Integer) else None


def _type_setitem(rows: Any, index: Any, value: Any) -> Any:
    row = _type_getitem(rows, index)
    fits = row and (common(row, value) or not isinstance(row, LanesType))
    return types.none if fits else None


def _type_offset(rows: Any, index: Any) -> Any:
    return _type_getitem(rows, index) and rows


def _offset(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(values[0], [index], inbounds=True)


def _getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_offset(context, builder, signature, values), align=_ALIGNMENT)


def _setitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row, given = signature.args[0].row, signature.args[2]
    if isinstance(row, LanesType):
        value = spread(context, builder, values[2], given, row)
    else:
        value = context.cast(builder, values[2], given, row)
    builder.store(value, _offset(context, builder, signature, values), align=_ALIGNMENT)
    return context.get_dummy_value()


type_callable(operator.getitem)(lambda context: _type_getitem)
type_callable(operator.setitem)(lambda context: _type_setitem)
type_callable(operator.add)(lambda context: _type_offset)
lower_builtin(operator.getitem, RowsType, types.Integer)(_getitem)
lower_builtin(operator.setitem, RowsType, types.Integer, types.Any)(_setitem)
lower_builtin(operator.add, RowsType, types.Integer)(_offset)


def _load_each(builder: Any, base: Any, element: Any, positions: Any) -> Any:
    # Separate loads beat the gather instruction on AMD, and on Intel since its Downfall patch.
    base, lanes = builder.bitcast(base, element.as_pointer()), ir.Constant(vector(element), None)
    for lane, position in enumerate(_each(builder, positions)):
        value = builder.load(builder.gep(base, [position], inbounds=True))
        lanes = builder.insert_element(lanes, value, ir.IntType(32)(lane))
    return lanes


def _each(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_element(lanes, ir.IntType(32)(lane)) for lane in range(WIDTH)]


def _own_column(builder: Any, row_numbers: Any) -> Any:
    starts = builder.mul(row_numbers, repeated(builder, ir.IntType(32)(WIDTH)))
    return builder.add(starts, ir.Constant(row_numbers.type, list(range(WIDTH))))


@instruction
def gather(typing: Any, table: Any, index: Any) -> Any:
    """table[index] in each lane, from a contiguous array that they share."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        base = _data(context, builder, table, values[0])
        return _load_each(builder, base, context.get_value_type(table.dtype), values[1])

    return (LanesType(table.dtype)(table, index), lower) if index == INTS else None


@instruction
def gather_rows(typing: Any, rows: Any, index: Any) -> Any:
    """Each lane's own value in the row that it names."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_value_type(rows.row.dtype)
        return _load_each(builder, values[0], element, _own_column(builder, values[1]))

    return (rows.row(rows, index), lower) if index == INTS else None


@instruction
def scatter_rows(typing: Any, rows: Any, index: Any, value: Any) -> Any:
    """Write each lane's value to its own place in the row that it names."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        base = builder.bitcast(values[0], values[2].type.element.as_pointer())
        positions = _each(builder, _own_column(builder, values[1]))
        for position, each in zip(positions, _each(builder, values[2]), strict=True):
            builder.store(each, builder.gep(base, [position], inbounds=True))
        return context.get_dummy_value()

    return (types.none(rows, index, value), lower) if index == INTS and value == rows.row else None
