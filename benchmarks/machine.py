"""One core, one instruction set, and a line that says which."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

# Only Linux lets a process choose its cores.
_CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
_HASWELL = "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sse4.2"


def _pin() -> None:
    if _CORES:
        os.sched_setaffinity(0, {max(_CORES)})


def prepare(*, avx2: bool) -> None:
    """Threads that start later, as JAX's do, inherit the one core."""
    _pin()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", JAX_PLATFORMS="cpu")
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    if avx2:
        os.environ["XLA_FLAGS"] += " --xla_cpu_max_isa=AVX2"
        os.environ.update(
            NUMBA_CPU_NAME="haswell",
            NUMBA_CPU_FEATURES=_HASWELL,
            NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR",
        )


@contextmanager
def every_core() -> Iterator[None]:
    """For child processes that run a cluster."""
    if _CORES:
        os.sched_setaffinity(0, _CORES)
    try:
        yield
    finally:
        _pin()


def describe(*, avx2: bool) -> str:
    from llvmlite import binding

    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    features = binding.get_host_cpu_features()
    vectors = "AVX2" if features.get("avx2") else platform.machine()
    if features.get("avx512f") and not avx2:
        vectors = "AVX-512"
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "jax", "diffrax"))
    return (
        f"{named[1] if named else platform.processor()} ({binding.get_host_cpu_name()}), compiled "
        f"for {vectors}, {f'on 1 of {len(_CORES)} cores' if _CORES else 'not pinned to a core'}. "
        f"Python {platform.python_version()}, {versions}."
    )
