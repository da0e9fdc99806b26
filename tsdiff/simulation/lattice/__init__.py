"""Answers with no sampling noise, for two arms."""

from tsdiff.simulation.lattice.limit import ExactLimit
from tsdiff.simulation.lattice.sampler import ExactSampler

__all__ = ["ExactLimit", "ExactSampler"]
