"""Field types for what users type: strict about kind, relaxed about list, tuple or array."""

from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Discriminator, Field, Tag

MAX_ARMS = 1000
MAX_ROUNDS = 10**9
MAX_LIST = 10**6
# Squares and ratios of scales up to this one stay well inside single precision.
MAX_SCALE = 1e6


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _whole(value: Any) -> Any:
    value = _plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _sequence(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, set | frozenset):
        raise ValueError("a set has no order: give a list")
    return value


def _shape(value: Any) -> str:
    return "list" if isinstance(_plain(value), list | tuple) else "number"


_FINITE = Field(strict=True, allow_inf_nan=False)
_PLAIN = BeforeValidator(_plain)
Item = TypeVar("Item")

Real = Annotated[float, _FINITE, Field(ge=-(MAX_SCALE**2), le=MAX_SCALE**2), _PLAIN]
Location = Annotated[float, _FINITE, Field(ge=-MAX_SCALE, le=MAX_SCALE), _PLAIN]
Scale = Annotated[float, _FINITE, Field(ge=1 / MAX_SCALE, le=MAX_SCALE), _PLAIN]
Positive = Annotated[float, _FINITE, Field(gt=0, le=MAX_SCALE**2), _PLAIN]
NonNegative = Annotated[float, _FINITE, Field(ge=0, le=MAX_SCALE**2), _PLAIN]
Fraction = Annotated[float, _FINITE, Field(gt=0, le=1), _PLAIN]
Shape = Annotated[float, _FINITE, Field(ge=1e-3, le=MAX_SCALE), _PLAIN]
Whole = Annotated[int, Field(strict=True), BeforeValidator(_whole)]
Rounds = Annotated[Whole, Field(ge=1, le=MAX_ROUNDS)]
Flag = Annotated[bool, Field(strict=True), _PLAIN]

Listed = Annotated[
    tuple[Item, ...], Field(min_length=1, max_length=MAX_LIST), BeforeValidator(_sequence)
]
EachArm = Annotated[
    tuple[Item, ...], Field(min_length=2, max_length=MAX_ARMS), BeforeValidator(_sequence)
]
# One value for all arms, or a list with one for each.
PerArm = Annotated[
    Annotated[Item, Tag("number")] | Annotated[EachArm[Item], Tag("list")], Discriminator(_shape)
]
