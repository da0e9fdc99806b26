"""Simulate one model on the calling thread, with the jobs and summaries of a sweep."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import Field

from tsdiff.errors import InputError
from tsdiff.model import Model
from tsdiff.model.fields import Whole
from tsdiff.model.limit import caveat
from tsdiff.model.usage import is_gaussian_sampler
from tsdiff.simulation.datasets import checked, diffusion_of, labelled
from tsdiff.simulation.figures import Figures, kept_samples
from tsdiff.simulation.frame import Measures, marginal_of
from tsdiff.simulation.jobs import Form, LimitJob, PathJob, SamplerJob
from tsdiff.simulation.options import Options
from tsdiff.simulation.variables import COORDINATE_NAMES, SAMPLES

MAX_STEPS = 10**6


class _LimitOptions(Options):
    form: Form = "sde"
    steps: Annotated[Whole, Field(ge=1, le=MAX_STEPS)] | None = None


def _run(job: PathJob, model: Model, options: Options, **attrs: Any) -> xr.Dataset:
    frame, statistics = job.frame, job.run(0, options.replicates)
    summary = Figures(frame, statistics, lattice=None).summary
    attrs |= {"seed": options.seed, "replicates": options.replicates}
    dataset = labelled(summary, model, options, attrs, limit=isinstance(job, LimitJob))
    if not options.keep_samples:
        return dataset
    for name, values in kept_samples(frame, statistics).items():
        dims, about = SAMPLES[name].dims, {"long_name": SAMPLES[name].long_name}
        samples = xr.Variable(dims, values, about)
        dataset[name] = samples if options.keep_paths else samples.isel(time=-1)
    replicates = np.arange(dataset.sizes["replicate"])
    about = {"long_name": COORDINATE_NAMES["replicate"]}
    return dataset.assign_coords(replicate=("replicate", replicates, about))


def simulate(
    model: Model,
    replicates: int = 10_000,
    seed: int = 0,
    *,
    checkpoints: int | Sequence[float] = 16,
    keep_samples: int = 0,
    keep_paths: bool = False,
    processes: bool = False,
) -> xr.Dataset:
    """The regret, occupation and reward of a sampler over time, and inference at its end.

    `checkpoints` are fractions of the experiment, or a number of equal parts. The first
    `keep_samples` replicates are also returned one by one, as `regret`, `occupation` and `noise`:
    at the end or, with `keep_paths`, at every checkpoint. `processes` adds the selection
    martingale M and the innovation B of Gaussian Thompson sampling.
    """
    options = checked(
        Options,
        model,
        replicates=replicates,
        seed=seed,
        checkpoints=checkpoints,
        keep_samples=keep_samples,
        keep_paths=keep_paths,
        processes=processes,
    )
    if options.processes and not is_gaussian_sampler(model):
        raise InputError(
            f"M and B belong to Gaussian Thompson sampling, not to policy = {model.policy!r} "
            f"with {model.rewards} rewards: leave out processes."
        )
    job = SamplerJob(
        model,
        options.processes,
        checkpoints=options.checkpoints,
        seed=options.seed,
        measures=Measures.of(options, model.arms),
    )
    return _run(job, model, options)


def simulate_limit(
    model: Model,
    replicates: int = 10_000,
    seed: int = 0,
    *,
    checkpoints: int | Sequence[float] = 16,
    keep_samples: int = 0,
    keep_paths: bool = False,
    form: Form = "sde",
    steps: int | None = None,
) -> xr.Dataset:
    """What `simulate` approaches as γ → 0. The model needs no γ.

    `form` picks the SDE or the stochastic ODE, which have one law. `steps` overrides the solver's
    choice of time steps; either way `regret_se` counts the step error.
    """
    options = checked(
        _LimitOptions,
        model,
        replicates=replicates,
        seed=seed,
        checkpoints=checkpoints,
        keep_samples=keep_samples,
        keep_paths=keep_paths,
        form=form,
        steps=steps,
    )
    job = LimitJob(
        diffusion_of(model),
        marginal_of(model),
        options.form,
        options.steps,
        checkpoints=options.checkpoints,
        seed=options.seed,
        measures=Measures.of(options, model.arms),
    )
    return _run(job, model, options, form=job.form, steps=job.steps_taken, limit_note=caveat(model))
