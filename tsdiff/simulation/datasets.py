"""The arguments of the Python functions, and the labelled Dataset that they return."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

import xarray as xr
from pydantic import ValidationError

from tsdiff import __version__
from tsdiff.errors import InputError
from tsdiff.kernels import REVISION
from tsdiff.model import Diffusion, Experiment, Model, NoLimit, limit_of
from tsdiff.model.explain import explain
from tsdiff.simulation.options import Options
from tsdiff.simulation.variables import COORDINATE_NAMES, VARIABLES, Summary, coordinates

Arguments = TypeVar("Arguments", bound=Options)


def checked(kind: type[Arguments], model: object, **arguments: Any) -> Arguments:
    if not isinstance(model, Model):
        raise InputError(
            f"model is a {type(model).__name__}: give a tsdiff.Model, such as Model(gamma=0.01)."
        )
    try:
        options = kind(**arguments)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    options.check_size(model.arms)
    return options


def diffusion_of(model: Model) -> Diffusion:
    limit = limit_of(model)
    if isinstance(limit, NoLimit):
        raise InputError(f"This model has no limit: {limit.reason}. Use tsdiff.simulate.")
    return limit


def labelled(
    summary: Summary, model: Model, options: Options, attrs: Mapping[str, Any], *, limit: bool
) -> xr.Dataset:
    """A limit has no rounds, and ignores the model's γ."""
    values = {
        name: (variable.dims, summary[name], {"long_name": variable.long_name})
        for name, variable in VARIABLES.items()
        if name in summary
    }
    used = {dimension for dims, _, _ in values.values() for dimension in dims}
    labels: dict[str, Any] = {
        name: (name, axis, {"long_name": COORDINATE_NAMES[name]})
        for name, axis in coordinates(options, model.arms).items()
        if name in used
    }
    if not limit:
        rounds = Experiment(model).rounds_at(options.checkpoints)
        labels["round"] = ("time", rounds, {"long_name": VARIABLES["round"].long_name})
        if model.gamma is not None:
            labels["gamma"] = ((), model.gamma, {"long_name": "γ"})
    versions = {"tsdiff_version": __version__, "kernel_revision": REVISION}
    return xr.Dataset(values, labels, {"model": json.dumps(model.changed()), **attrs, **versions})
