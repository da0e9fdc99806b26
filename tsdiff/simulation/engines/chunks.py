"""Cutting a range of replicates into chunks whose paths stay in the processor's cache."""

import math
from collections.abc import Iterator

import numpy as np

from tsdiff.kernels.lanes import WIDTH, scratch
from tsdiff.model.numerics import Floats
from tsdiff.simulation.engines.paths import LEAF

# Kernels state their costs in nanoseconds on a quick core. A typical one takes this long for each.
NANOSECOND = 1.5e-9
_CHUNK_BYTES = 2**20
_CHUNK_SECONDS = 0.2
# Where a leaf's paths are larger than this, its moments are merged from its groups of lanes.
_LEAF_BYTES = 2**24


def chunks(
    start: int, stop: int, shape: tuple[int, ...], cost: float
) -> Iterator[tuple[int, int, Floats]]:
    """Each chunk's first replicate and length, with an array of this shape and a replicate axis."""
    values = math.prod(shape)
    # Python sees Ctrl-C only between chunks.
    most = min(_CHUNK_BYTES // (8 * values), int(_CHUNK_SECONDS / cost))
    size = max(most // LEAF, 1) * LEAF if 8 * values * LEAF <= _LEAF_BYTES else WIDTH
    memory = scratch(values * -(-min(size, stop - start) // WIDTH), np.float64)
    for first in range(start, stop, size):
        count = min(size, stop - first)
        padded = -(-count // WIDTH) * WIDTH
        yield first, count, memory[: values * padded].reshape(*shape, padded)
