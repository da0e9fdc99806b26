"""How kernels are compiled, and where the machine code is kept."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

from tsdiff.kernels.cache import SourceKeyedCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Lane code allocates nothing, so it needs no reference counts.
_LANE_CODE = {"_nrt": False, "error_model": "numpy"}


def _cached(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    dispatcher._cache = SourceKeyedCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Array code that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, error_model="numpy")


def lane_kernel(function: Function) -> Function:
    """A kernel made of lane code, which may not allocate."""
    return _cached(function, **_LANE_CODE)


def inline(function: Function) -> Function:
    """Lane code that is copied into its callers."""
    return cast(Function, register_jitable(forceinline=True, **_LANE_CODE)(function))


def outlined(function: Function) -> Function:
    """Lane code that is long or seldom reached, and so is left to LLVM to call."""
    return cast(Function, register_jitable(**_LANE_CODE)(function))


def reordered(function: Function) -> Function:
    """Lane code whose sums may be taken in any order, which lets them vectorise.

    The order is fixed at compilation, so the bits agree on one kind of CPU.
    """
    options = {"fastmath": {"reassoc", "contract"}, **_LANE_CODE}
    return cast(Function, register_jitable(forceinline=True, **options)(function))


def implements(stage: Callable[..., Any], *owners: type) -> Callable[[Function], Function]:
    """Make a function the `stage` that runs when its first argument is one of these NamedTuples.

    Dispatch on a type compiles only what is used and, unlike a closure, hits the disk cache.
    """

    def register(function: Function) -> Function:
        def select(owner: Any, *_: Any) -> Function | None:
            return function if getattr(owner, "instance_class", None) in owners else None

        overload(stage, jit_options={"forceinline": True, **_LANE_CODE}, strict=False)(select)
        return function

    return register
