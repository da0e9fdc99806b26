"""Datasets with a known bias, shaped as a sweep's are."""

import numpy as np
import xarray as xr

GAMMAS = 2.0 ** -np.arange(4, 11)


def ladders(gamma, bias, own=0.0, shared=0.0, *, limit=0.8, status="done", **more):
    """A ladder for each row of `bias`, along the axis `case`."""
    bias = np.atleast_2d(bias)
    cells = {
        "bias": bias,
        "bias_se": np.hypot(own, shared),
        "bias_shared_se": shared,
        "status": np.array(status, object),
        **more,
    }
    variables = {
        name: (("case", "gamma"), np.broadcast_to(values, bias.shape))
        for name, values in cells.items()
    }
    variables["limit_regret_mean"] = (("case", "time"), np.outer(np.ones(len(bias)), [0.1, limit]))
    return xr.Dataset(variables, {"gamma": gamma, "case": range(len(bias)), "time": [0.5, 1.0]})


def noisy(gamma, truth, own, shared=0.0, count=2000):
    random = np.random.default_rng(0)
    noise = own * random.normal(size=(count, len(gamma))) + shared * random.normal(size=(count, 1))
    return ladders(gamma, truth + noise, own, shared)
