"""Draws from one arm's posterior, after given rewards."""

import numpy as np

from tests.kernels.probes import sampler_of
from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import WIDTH, rows_of
from tsdiff.kernels.policies import policy_of, score, singles
from tsdiff.kernels.policies.general import draw_mean
from tsdiff.kernels.rewards import rewards_of
from tsdiff.kernels.tally import Tally
from tsdiff.model import Experiment


@inline
def _tally(pivot, scale, known, zeros):
    return Tally(1, pivot, scale, rows_of(zeros), rows_of(known), rows_of(zeros), rows_of(zeros))


@sampler_of
def scores(stream, rule, memory):
    return score(rule, stream, _tally(*memory), 0, 0)


@sampler_of
def means_from(stream, rule, memory, origin):
    """The general policy's draws, less an origin that keeps their digits in float32."""
    return draw_mean(rule, stream, _tally(*memory), 0) - origin


def after(model, pulls, mean=0.0, scatter=0.0, counts=()):
    """The rule, and the memory of a tally for arm 0. Numbers may differ from lane to lane."""
    experiment = Experiment(model)
    rewards = rewards_of(experiment)
    x = (mean - rewards.pivot[0]) / rewards.scale[0]
    fields = (pulls, pulls * x, scatter / rewards.scale[0] ** 2 + pulls * x**2, *counts)
    known = singles([np.broadcast_to(field, WIDTH) for field in fields])
    memory = (singles(rewards.pivot), singles(rewards.scale), known, np.zeros_like(known))
    return policy_of(experiment, rewards).rule, memory
