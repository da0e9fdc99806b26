"""Parameter sweeps of Thompson sampling against its diffusion limit."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `import tsdiff` and `tsdiff --help` stay instant.
_HOMES = {
    "InputError": "tsdiff.errors",
    "Model": "tsdiff.model",
    "simulate": "tsdiff.simulation.api",
    "simulate_limit": "tsdiff.simulation.api",
    "solve": "tsdiff.simulation.exact",
    "solve_limit": "tsdiff.simulation.exact",
    "ABTest": "tsdiff.analysis.ab_test",
    "diagnose": "tsdiff.analysis.convergence",
    "with_bounds": "tsdiff.analysis.bounds",
    "worst_case": "tsdiff.analysis.worst_case",
    "Spec": "tsdiff.pipeline.spec",
    "sweep": "tsdiff.pipeline.api",
    "load": "tsdiff.pipeline.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tsdiff' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
