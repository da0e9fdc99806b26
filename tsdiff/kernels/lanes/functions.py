"""Functions on lanes that are one or two instructions each."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from tsdiff.kernels import WIDTH
from tsdiff.kernels.lanes.operators import compare
from tsdiff.kernels.lanes.types import (
    DOUBLES,
    FLOATS,
    INTS,
    LONGS,
    MASK,
    WORDS,
    LanesType,
    call_real,
    common,
    instruction,
    is_real,
    repeated,
    spread,
    vector,
)


def _lanewise(lanes: LanesType | None, operands: Any, emit: Any, result: Any = None) -> Any:
    """The signature and code of `emit(builder, *operands as lanes)`."""
    if lanes is None:
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, operands, strict=True)
        return emit(builder, *(spread(context, builder, *pair, lanes) for pair in pairs))

    return (result or lanes)(*operands), lower


def _conversion(target: LanesType) -> Callable[..., Any]:
    """Scalars or other lanes as lanes of this type. Reals lose their fraction."""

    def convert(typing: Any, value: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given, kind = values[0], context.get_value_type(target)
            if not isinstance(value, LanesType) or given.type == kind:
                return spread(context, builder, given, value, target)
            if is_real(value):
                widen = builder.fpext if target == DOUBLES else builder.fptrunc
                return (widen if is_real(target) else builder.fptosi)(given, kind)
            if is_real(target):
                return (builder.sitofp if value in (INTS, LONGS) else builder.uitofp)(given, kind)
            return builder.zext(given, kind)

        return target(value), lower

    return instruction(convert)


floats, doubles = _conversion(FLOATS), _conversion(DOUBLES)
ints, words = _conversion(INTS), _conversion(WORDS)


@instruction
def bits_of(typing: Any, x: Any) -> Any:
    if x == DOUBLES:
        return _lanewise(x, (x,), lambda b, x: b.bitcast(x, vector(ir.IntType(64))), LONGS)
    return _lanewise(FLOATS, (x,), lambda b, x: b.bitcast(x, vector(ir.IntType(32))), INTS)


@instruction
def from_bits(typing: Any, x: Any) -> Any:
    if x == LONGS:
        return _lanewise(x, (x,), lambda b, x: b.bitcast(x, vector(ir.DoubleType())), DOUBLES)
    return _lanewise(INTS, (x,), lambda b, x: b.bitcast(x, vector(ir.FloatType())), FLOATS)


@instruction
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Two scalars give floats."""
    scalars = isinstance(yes, types.Number) and isinstance(no, types.Number)
    lanes = FLOATS if scalars else common(yes, no)
    return _lanewise(lanes, (mask, yes, no), lambda b, *values: b.select(*values))


def _extreme(symbol: str) -> Callable[..., Any]:
    """Where either value is NaN, the result is the second."""

    def extreme(typing: Any, x: Any, y: Any) -> Any:
        lanes: Any = common(x, y)
        return _lanewise(
            lanes, (x, y), lambda b, x, y: b.select(compare(b, lanes, symbol, x, y), x, y)
        )

    return instruction(extreme)


minimum, maximum = _extreme("<"), _extreme(">")


@instruction
def fma(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """x·y + z"""
    return _lanewise(common(x, y, z), (x, y, z), lambda b, *xyz: call_real(b, "fmuladd", *xyz))


@instruction
def sqrt(typing: Any, x: Any) -> Any:
    return _lanewise(common(x), (x,), lambda b, x: call_real(b, "sqrt", x))


@instruction
def floor(typing: Any, x: Any) -> Any:
    return _lanewise(common(x), (x,), lambda b, x: call_real(b, "floor", x))


@instruction
def high_product(typing: Any, x: Any, y: Any) -> Any:
    """The upper half of the 64-bit product of words."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        long = ir.IntType(64)
        product = builder.mul(builder.zext(x, vector(long)), builder.zext(y, vector(long)))
        return builder.trunc(builder.lshr(product, repeated(builder, long(32))), x.type)

    return _lanewise(WORDS, (x, y), emit)


@instruction
def any_lane(typing: Any, mask: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return _lanewise(
        MASK,
        (mask,),
        lambda b, m: b.icmp_unsigned("!=", b.bitcast(m, bits), bits(0)),
        types.boolean,
    )


@instruction
def every_lane(typing: Any) -> Any:
    """The mask that selects them all."""
    return MASK(), lambda *_: ir.Constant(vector(ir.IntType(1)), [1] * WIDTH)


@instruction
def lane_numbers(typing: Any) -> Any:
    return INTS(), lambda *_: ir.Constant(vector(ir.IntType(32)), list(range(WIDTH)))


@instruction
def lanes_of(typing: Any, scalar: Any) -> Any:
    """A scalar in every lane, with its own type."""
    return _lanewise(LanesType(scalar), (scalar,), lambda builder, lanes: lanes)
