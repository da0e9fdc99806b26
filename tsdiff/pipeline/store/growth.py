"""Whether a spec keeps every result that a store holds."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from tsdiff.errors import InputError
from tsdiff.kernels import REVISION
from tsdiff.model.settings import DEFAULTS
from tsdiff.pipeline.axes import label
from tsdiff.pipeline.spec import Spec
from tsdiff.pipeline.store.manifest import Manifest
from tsdiff.simulation.options import Options

_MAY_CHANGE = ("replicates", "limit_replicates", "target_se", "tolerance", "r0")


def _shown(value: Any) -> str:
    text = "unset" if value is None else label(value)
    text = text if len(text) <= 60 else f"{text[:57]}..."
    return f"[{text}]" if isinstance(value, tuple) else text


def _some(values: Iterable[Any]) -> str:
    shown = [_shown(value) for value in islice(values, 5)]
    return ", ".join(shown[:4]) + (", ..." if len(shown) > 4 else "")


def _differences(old: Spec, new: Spec) -> Iterator[str]:
    def change(name: str, before: Any, after: Any) -> str:
        return f"{name} is {_shown(before)} in the store and {_shown(after)} here"

    for name in Options.model_fields:
        if name not in _MAY_CHANGE and getattr(old, name) != getattr(new, name):
            yield change(name, getattr(old, name), getattr(new, name))
    if new.replicates < old.replicates:
        yield change("replicates", old.replicates, new.replicates) + " (it can only rise)"
    before, after = (spec.limit_replicates or spec.replicates for spec in (old, new))
    if after < before and (old.limit_replicates or new.limit_replicates):
        yield change("limit_replicates", before, after) + " (it can only rise)"
    if (new.target_se or -math.inf) > (old.target_se or -math.inf):
        yield change("target_se", old.target_se, new.target_se) + " (it can only fall)"
    for name in DEFAULTS:
        kept = set(new.values_of(name))
        if lost := [value for value in old.values_of(name) if value not in kept]:
            yield f"the store has {name} = {_some(lost)}; here it is {_some(new.values_of(name))}"
        if getattr(old.limit, name) != getattr(new.limit, name):
            yield change(f"limit.{name}", getattr(old.limit, name), getattr(new.limit, name))


def check_revision(stored: Manifest, where: str) -> None:
    if stored.kernel_revision != REVISION:
        raise InputError(
            f"{where} was computed with kernel revision {stored.kernel_revision}, and this is "
            f"revision {REVISION}. Its published results can be read, but it cannot grow: use "
            f"tsdiff {stored.tsdiff_version}, or write to another store."
        )


def check_growth(stored: Manifest, spec: Spec, where: str) -> None:
    check_revision(stored, where)
    if differences := list(_differences(stored.stored_spec(), spec)):
        raise InputError(
            f"This spec would drop or change results in {where}:\n"
            + "".join(f"  {difference}\n" for difference in differences)
            + "Restore those values, or write to another store."
        )
