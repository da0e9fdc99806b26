"""The axes of a grid: their values, order and labels."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from tsdiff.model.explain import explain
from tsdiff.model.settings import Settings
from tsdiff.pipeline.ranges import MAX_AXIS, expand

Axis = tuple[Any, ...]

_LONGEST_LABEL = 400
_WHOLE = ("horizon", "trials", "initial_pulls", "batch_size", "batches")


def type_of(setting: str) -> Any:
    """A setting's type with its checks."""
    field = Settings.model_fields[setting]
    return Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation


@cache
def _adapter(setting: str) -> TypeAdapter[Axis]:
    return TypeAdapter(tuple[type_of(setting), ...])  # type: ignore[arg-type, misc]


def takes_a_list(setting: str) -> bool:
    return "tuple[" in repr(Settings.model_fields[setting].annotation)


def is_numeric(axis: Axis) -> bool:
    return all(isinstance(value, int | float) for value in axis)


def label(value: Any) -> str:
    """A value as text: "0,1,2" for a list. A very long list is its start and a digest."""
    if not isinstance(value, tuple):
        return str(value).removesuffix(".0")
    text = ",".join(map(label, value))
    if len(text) <= _LONGEST_LABEL:
        return text
    start = ",".join(map(label, value[:3]))
    return f"{start},... ({len(value)} values, {hashlib.sha256(text.encode()).hexdigest()[:12]})"


def describe(cell: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in cell.items()) or "the only cell"


def checked_axis(setting: str, given: Any) -> Axis:
    """Numbers ascend; other values keep their order."""
    field = f"grid.{setting}"
    if isinstance(given, Mapping):
        try:
            given = expand(given, whole=setting in _WHOLE)
        except ValueError as error:
            raise ValueError(f"{field}: {error}") from None
    values = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(values, list | tuple | range):
        raise ValueError(f"{field}: an axis is a list: put it in brackets, or move it to [model]")
    if not 1 <= len(values) <= MAX_AXIS:
        raise ValueError(f"{field}: has {len(values):,} values: give from 1 to {MAX_AXIS:,}")
    try:
        axis = _adapter(setting).validate_python(tuple(values))
    except ValidationError as error:
        if all(problem["type"] == "tuple_type" for problem in error.errors()):
            raise ValueError(
                f"{field}: each value of this axis is itself a list: write [[...], [...]], or "
                "move a single list to [model]"
            ) from None
        raise ValueError(explain(error, within=field)) from None
    if None in axis:
        raise ValueError(f"{field}: an axis cannot hold None: remove it")
    [(commonest, times)] = Counter(axis).most_common(1)
    if times > 1:
        raise ValueError(f"{field}: {label(commonest)} is repeated: keep one")
    return tuple(sorted(axis)) if is_numeric(axis) else axis
