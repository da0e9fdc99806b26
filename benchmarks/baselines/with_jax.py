"""JAX `scan` in float32, with replicates along the last axis, and diffrax for the SDE.

`bits` names one of JAX's random generators. Which is quickest depends on the machine.
"""

from functools import partial

import diffrax
import jax
import jax.numpy as jnp
from jax.scipy.special import ndtr

from benchmarks.measure import SEED
from tsdiff.model import Diffusion, Experiment

GENERATORS = ("threefry2x32", "rbg")


def _scan(step, state, key, count):
    keys = jax.random.split(key, count)
    return jax.lax.scan(lambda state, key: (step(state, key), None), state, keys)[0]


def _largest(draws):
    """One-hot, as a scatter would not vectorise."""
    return jnp.arange(len(draws))[:, None] == draws.argmax(0)


def _regret(experiment: Experiment, pulls):
    return experiment.gamma * jnp.array(experiment.gaps) @ pulls


@partial(jax.jit, static_argnums=(0, 1))
def _gaussian(experiment: Experiment, replicates: int, key):
    means, prior = jnp.array(experiment.means)[:, None], experiment.gaussian_posterior.weight[0]
    arms = len(means)

    def play(state, key):
        pulls, total = state
        variance = 1 / (pulls + prior)
        mean = total * variance
        noise = jax.random.normal(key, (2 if arms == 2 else arms + 1, replicates))
        if arms == 2:
            second = mean[1] - mean[0] > jnp.sqrt(variance[0] + variance[1]) * noise[1]
            pulled = jnp.stack([~second, second])
        else:
            pulled = _largest(mean + jnp.sqrt(variance) * noise[1:])
        return pulls + pulled, total + pulled * (means + noise[0])

    zeros = jnp.zeros((arms, replicates))
    return _regret(experiment, _scan(play, (zeros, zeros), key, experiment.rounds)[0])


def _gamma(key, shape):
    """Marsaglia and Tsang (2000) for shapes from 1, on whole arrays until every draw is accepted.

    `jax.random.gamma` runs a loop for each element.
    """
    d = shape - 1 / 3

    def attempt(state):
        key, draws = state
        key, for_normal, for_uniform = jax.random.split(key, 3)
        x = jax.random.normal(for_normal, d.shape)
        v = (1 + x * jax.lax.rsqrt(9 * d)) ** 3
        bound = x * x / 2 + d * (1 - v + jnp.log(v))
        accepted = jnp.log(jax.random.uniform(for_uniform, d.shape)) < bound
        return key, jnp.where((draws == 0) & accepted, d * v, draws)

    unfinished = lambda state: (state[1] == 0).any()  # noqa: E731
    return jax.lax.while_loop(unfinished, attempt, (key, jnp.zeros_like(d)))[1]


@partial(jax.jit, static_argnums=(0, 1))
def _beta(experiment: Experiment, replicates: int, key):
    means = jnp.array(experiment.means)[:, None]

    def play(shapes, key):
        for_draws, for_reward = jax.random.split(key)
        wins, losses = _gamma(for_draws, shapes)
        pulled = _largest(wins / losses)
        won = jax.random.uniform(for_reward, (replicates,)) < means
        return shapes + jnp.stack([pulled & won, pulled & ~won])

    shapes = _scan(play, jnp.ones((2, len(means), replicates)), key, experiment.rounds)
    return _regret(experiment, shapes.sum(0) - 2)


def _chances(occupation, total):
    variance = 1 / (occupation + 1)
    mean = total * variance
    first = ndtr((mean[0] - mean[1]) * jax.lax.rsqrt(variance[0] + variance[1]))
    return jnp.stack([first, 1 - first])


@partial(jax.jit, static_argnums=(0, 1, 2))
def _sde(diffusion: Diffusion, steps: int, replicates: int, key):
    drift = jnp.array(diffusion.drift)[:, None]

    def step(state, key):
        gain = _chances(*state) / steps
        noise = jnp.sqrt(gain) * jax.random.normal(key, gain.shape)
        return state[0] + gain, state[1] + drift * gain + noise

    zeros = jnp.zeros((2, replicates))
    return jnp.array(diffusion.gaps) @ _scan(step, (zeros, zeros), key, steps)[0]


class _DiagonalNoise(diffrax.ControlTerm):
    """Each arm of each replicate has its own Brownian motion, which moves only its total."""

    def prod(self, vf, control):
        return jnp.zeros_like(control), vf * control


@partial(jax.jit, static_argnums=(0, 1, 2))
def _diffrax(diffusion: Diffusion, steps: int, replicates: int, key):
    drift, zeros = jnp.array(diffusion.drift)[:, None], jnp.zeros((2, replicates))

    def rates(time, state, args):
        p = _chances(*state)
        return p, drift * p

    # The unsafe path draws each increment once, which is right for fixed steps, and quickest.
    path = diffrax.UnsafeBrownianPath(zeros.shape, key)
    noise = _DiagonalNoise(lambda time, state, args: jnp.sqrt(_chances(*state)), path)
    solution = diffrax.diffeqsolve(
        diffrax.MultiTerm(diffrax.ODETerm(rates), noise),
        diffrax.Euler(),
        t0=0.0,
        t1=1.0,
        dt0=1 / steps,
        y0=(zeros, zeros),
        adjoint=diffrax.ForwardMode(),
        max_steps=steps + 1,
    )
    return jnp.array(diffusion.gaps) @ solution.ys[0][-1]


def _seeded(simulator):
    return lambda *arguments, bits: simulator(*arguments, jax.random.key(SEED, impl=bits))


gaussian, beta, sde, diffrax_sde = map(_seeded, (_gaussian, _beta, _sde, _diffrax))
