"""Calling lane code from a test."""

import numba
import numpy as np

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import WIDTH, floats, rows_of
from tsdiff.kernels.streams import Purpose, StreamKey, new_stream, restart

compiled = numba.njit(_nrt=False, error_model="numpy")


def on_lanes(function):
    """Lane code from floats to floats, as a function of an array."""
    function = inline(function)

    @compiled
    def fill(given, out):
        for row in range(len(given) // WIDTH):
            rows_of(out)[row] = function(rows_of(given)[row])

    def apply(values):
        given = np.resize(np.float32(values), -(-len(values) // WIDTH) * WIDTH)
        out = np.empty_like(given)
        fill(given, out)
        return out[: len(values)].astype(float)

    return apply


def sampler_of(function):
    """Lane code `function(stream, *parameters)`, as a function that returns [draw, replicate]."""
    function = inline(function)

    @inline
    def fill_from(stream, key, parameters, out):
        groups = out.shape[1] // WIDTH
        for group in range(groups):
            restart(stream, key, group * WIDTH)
            for draw in range(len(out)):
                rows_of(out)[draw * groups + group] = floats(function(stream, *parameters))

    @compiled
    def fill(key, parameters, out):
        fill_from(new_stream(), key, parameters, out)

    def sample(*parameters, draws=1024, replicates=256, seed=1):
        out = np.empty((draws, replicates), np.float32)
        fill(StreamKey.of(seed, Purpose.SAMPLER, False), parameters, out)
        return out.astype(float)

    return sample
