"""Python's operators on lanes. Integers wrap, and reals round as IEEE 754 says."""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable

from tsdiff.kernels.lanes.types import MASK, LanesType, call_real, common, is_real, spread

Emit = Callable[[Any, LanesType, Any, Any], Any]


def _binary(function: Any, emit: Emit, result: LanesType | None = None) -> None:
    def typer(left: Any, right: Any) -> LanesType | None:
        lanes = common(left, right)
        return lanes and (result or lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = common(*signature.args)
        assert lanes
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, lanes, *(spread(context, builder, *pair, lanes) for pair in pairs))

    type_callable(function)(lambda context: typer)
    for scalar in (types.Number, types.Boolean):
        lower_builtin(function, LanesType, scalar)(lower)
        lower_builtin(function, scalar, LanesType)(lower)
    lower_builtin(function, LanesType, LanesType)(lower)


def _arithmetic(real: str, signed: str, unsigned: str) -> Emit:
    def emit(builder: Any, lanes: LanesType, left: Any, right: Any) -> Any:
        whole = signed if getattr(lanes.dtype, "signed", False) else unsigned
        name = real if is_real(lanes) else whole
        if not name:
            raise TypeError(f"{lanes} does not have this operator")
        return getattr(builder, name)(left, right)

    return emit


def compare(builder: Any, lanes: LanesType, symbol: str, left: Any, right: Any) -> Any:
    if is_real(lanes):
        return builder.fcmp_ordered(symbol, left, right)
    method = builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned
    return method(symbol, left, right)


def _comparison(symbol: str) -> Emit:
    return lambda builder, lanes, left, right: compare(builder, lanes, symbol, left, right)


def _unary(function: Any, emit: Callable[[Any, LanesType, Any], Any]) -> None:
    type_callable(function)(lambda context: lambda value: common(value))
    lower_builtin(function, LanesType)(
        lambda context, builder, signature, values: emit(builder, *signature.args, *values)
    )


for _name, _instructions in {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", "", ""),
    "and": ("", "and_", "and_"),
    "or": ("", "or_", "or_"),
    "xor": ("", "xor", "xor"),
    "lshift": ("", "shl", "shl"),
    "rshift": ("", "ashr", "lshr"),
}.items():
    _binary(getattr(operator, f"__{_name}__"), _arithmetic(*_instructions))
    _binary(getattr(operator, f"__i{_name}__"), _arithmetic(*_instructions))

for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _binary(getattr(operator, _name), _comparison(_symbol), MASK)

_unary(operator.invert, lambda builder, lanes, x: builder.not_(x))
_unary(operator.neg, lambda builder, lanes, x: (builder.fneg if is_real(lanes) else builder.neg)(x))
_unary(abs, lambda builder, lanes, x: call_real(builder, "fabs", x))
