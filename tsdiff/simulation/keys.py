"""The key under which a job's blocks are stored: a hash of all that affects them."""

import hashlib
import struct
from dataclasses import fields, is_dataclass
from typing import Any

from tsdiff.kernels import REVISION
from tsdiff.model import Model
from tsdiff.model.settings import DEFAULTS, PER_ARM
from tsdiff.simulation.frame import Measures


def _identity(value: Any) -> Any:
    """Plain data with a stable repr. Defaults are left out, so a new setting keeps old keys."""
    if isinstance(value, Model):
        given = value.changed()
        for name in given.keys() & PER_ARM:
            if isinstance(given[name], tuple) and len(set(given[name])) == 1:
                given[name] = given[name][0]
        return _named(given, DEFAULTS)
    if is_dataclass(value):
        defaults = {field.name: field.default for field in fields(value)}
        return _named({name: getattr(value, name) for name in defaults}, defaults)
    if isinstance(value, Measures):
        return _named(value._asdict(), value._field_defaults)
    if isinstance(value, tuple):
        return hashlib.sha256(struct.pack(f"<{len(value)}d", *value)).hexdigest()
    return value


def _named(values: dict[str, Any], defaults: dict[str, Any]) -> list[tuple[str, Any]]:
    return [(name, _identity(v)) for name, v in sorted(values.items()) if v != defaults[name]]


def key_of(kind: str, job: object) -> str:
    return hashlib.sha256(repr((kind, REVISION, _identity(job))).encode()).hexdigest()[:32]
