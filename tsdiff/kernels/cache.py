"""A disk cache of machine code that many processes can share.

numba's own cache misses a change in a callee's file, and two processes that save at once can
swap each other's code. Here each entry is one checksummed file, named after all it depends on.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def _folder() -> Path:
    digest = hashlib.sha256(f"{numba.__version__} {sys.version}".encode())
    package = Path(__file__).parents[1]
    # Kernels hold constants of the model too.
    for source in sorted([*package.glob("kernels/**/*.py"), *package.glob("model/*.py")]):
        digest.update(source.read_bytes())
    root = os.environ.get("TSDIFF_CACHE") or user_cache_path("tsdiff")
    return Path(root) / digest.hexdigest()[:16]


def _describe(argument: Any) -> str:
    """A numba type in full: its own name leaves out the module of a NamedTuple."""
    owner = getattr(argument, "instance_class", None)
    parts = ", ".join(map(_describe, getattr(argument, "types", ())))
    return f"{argument}{getattr(owner, '__module__', '')}({parts})"


class SourceKeyedCache:
    """What a numba dispatcher asks of its cache. A miss of any kind only costs a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    @property
    def cache_path(self) -> str:
        return str(_folder())

    def _path(self, signature: Any, codegen: Any) -> Path:
        identity = f"{[_describe(argument) for argument in signature]} {codegen.magic_tuple()}"
        return _folder() / f"{self._name}-{hashlib.sha256(identity.encode()).hexdigest()[:24]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba's cache also loads the compiler, which takes 0.5 s.
        with suppress(OSError):
            entry = self._path(signature, context.codegen()).read_bytes()
            checksum, payload = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Code from outside this folder is not in the folder's hash, and addresses do not keep.
        if compiled.library.has_dynamic_globals or not self._is_ours(signature):
            return
        payload = dumps(compiled._reduce())
        path = self._path(signature, compiled.codegen)
        draft = path.with_name(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _is_ours(self, signature: Any) -> bool:
        owners = (getattr(argument, "instance_class", None) for argument in signature)
        homes = [self._name, *(owner.__module__ for owner in owners if owner)]
        return all(home.startswith(f"{__package__}.") for home in homes)
