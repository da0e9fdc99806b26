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


_STAGES: dict[Callable[..., Any], dict[type, Callable[..., Any]]] = {}


def stage(default: Function) -> Function:
    """Lane code that the type of its first argument, a NamedTuple, may replace.

    Dispatch on a type compiles only what is used and, unlike a closure, hits the disk cache.
    """
    versions = _STAGES[default] = {}

    def select(owner: Any, *_: Any) -> Callable[..., Any]:
        return versions.get(owner.instance_class, default)

    overload(default, jit_options={"forceinline": True, **_LANE_CODE}, strict=False)(select)
    return default


def implements(replaced: Callable[..., Any], *owners: type) -> Callable[[Function], Function]:
    """Make a function the version of a `stage` that runs for these NamedTuples."""

    def register(function: Function) -> Function:
        _STAGES[replaced].update(dict.fromkeys(owners, function))
        return function

    return register
