import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from tests.kernels.probes import compiled
from tsdiff.kernels.chances import chances, contest_of
from tsdiff.kernels.lanes import WIDTH, rows_of


@compiled
def fill(contest, means, variances, p):
    chances(contest, rows_of(means), rows_of(variances), rows_of(p))


def ours(means, deviations):
    def lanes(values):
        return np.repeat(np.float32(values)[:, None], WIDTH, axis=1)

    p = lanes(means)
    fill(contest_of(len(means)), lanes(means), lanes(np.square(deviations)), p)
    return p[:, 0].astype(float)


def by_quadrature(means, deviations):
    """Gauss–Legendre on panels that are cut at every half deviation of every arm."""
    means, deviations = np.float32(means).astype(float)[:, None], np.array(deviations)[:, None]
    cuts = np.unique(means + deviations * np.arange(-12, 12.5, 0.5))
    nodes, weights = np.polynomial.legendre.leggauss(5)
    halves = np.diff(cuts)[:, None] / 2
    z = ((cuts[:-1, None] + halves * (1 + nodes)).ravel() - means) / deviations
    below = special.log_ndtr(z)
    density = np.exp(-(z**2) / 2 + below.sum(0) - below) / deviations / np.sqrt(2 * np.pi)
    return density @ (halves * weights).ravel()


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(-4, 2)), min_size=2, max_size=9))
def test_chances_are_right_when_deviations_differ_a_millionfold(arms):
    means, deviations = [m for m, _ in arms], [10**power for _, power in arms]
    np.testing.assert_allclose(ours(means, deviations), by_quadrature(means, deviations), atol=3e-6)


@pytest.mark.parametrize("arms", [3, 8, 100])
def test_chances_are_right_among_close_rivals(arms):
    random = np.random.default_rng(arms)
    means, deviations = random.normal(size=arms) / 2, random.uniform(0.9, 1.1, arms)
    np.testing.assert_allclose(ours(means, deviations), by_quadrature(means, deviations), atol=3e-6)


def test_a_starved_arm_keeps_its_tiny_chance():
    means, deviations = [0, 0.5, -700], [0.1, 0.1, 100]
    assert ours(means, deviations)[2] == pytest.approx(
        by_quadrature(means, deviations)[2], rel=1e-3
    )
