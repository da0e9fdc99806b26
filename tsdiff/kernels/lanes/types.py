"""The numba types of lanes and of rows of them, and their form in LLVM."""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from tsdiff.kernels import WIDTH

# For annotations: these values exist only in compiled code.
Lanes: TypeAlias = Any
Rows: TypeAlias = Any
Memory: TypeAlias = NDArray[Any]


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class RowsType(types.Type):  # type: ignore[misc]
    """A pointer to consecutive values of type `row`."""

    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"Rows({row})")


FLOATS, DOUBLES = LanesType(types.float32), LanesType(types.float64)
INTS, WORDS, MASK = LanesType(types.int32), LanesType(types.uint32), LanesType(types.boolean)
LONGS = LanesType(types.int64)


def vector(element: Any) -> Any:
    return ir.VectorType(element, WIDTH)


def _lanes_model(manager: Any, lanes: LanesType) -> Any:
    element = manager.lookup(lanes.dtype).get_value_type()
    return models.PrimitiveModel(manager, lanes, vector(element))


def _rows_model(manager: Any, rows: RowsType) -> Any:
    row = manager.lookup(rows.row).get_value_type()
    return models.PrimitiveModel(manager, rows, row.as_pointer())


register_model(LanesType)(_lanes_model)
register_model(RowsType)(_rows_model)


def common(*operands: Any) -> LanesType | None:
    """The one type of the lanes among these. Two kinds of lanes do not mix without a cast."""
    kinds = {
        operand for operand in operands if not isinstance(operand, types.Number | types.Boolean)
    }
    if len(kinds) != 1 or not isinstance(lanes := kinds.pop(), LanesType):
        return None
    truncates = not is_real(lanes) and any(isinstance(o, types.Float) for o in operands)
    return None if truncates else lanes


def is_real(lanes: LanesType) -> bool:
    return isinstance(lanes.dtype, types.Float)


def repeated(builder: Any, scalar: Any) -> Any:
    empty, index = ir.Constant(vector(scalar.type), None), ir.IntType(32)
    first = builder.insert_element(empty, scalar, index(0))
    return builder.shuffle_vector(first, empty, ir.Constant(vector(index), None))


def spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    """A value as lanes."""
    if isinstance(given, LanesType):
        return value
    return repeated(builder, context.cast(builder, value, given, lanes.dtype))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def call_real(builder: Any, name: str, *arguments: Any) -> Any:
    """One of LLVM's functions from real lanes to real lanes."""
    kind = arguments[0].type
    return call_llvm(
        builder, f"llvm.{name}.v{WIDTH}{kind.element.intrinsic_name}", kind, *arguments
    )


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    """A function for lane code, from one that gives its signature and the code to emit."""
    return intrinsic(typer)  # type: ignore[no-any-return]
