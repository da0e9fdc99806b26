import numpy as np
import pytest
from numpy.testing import assert_allclose

from tsdiff.simulation.engines.paths import Differences
from tsdiff.simulation.estimates import coupled_bias
from tsdiff.simulation.reducers import reduce_differences


def estimate(values, controls, step=0.0):
    """Each row of values[run, replicate] is an estimate of its own."""
    chunk = Differences(values, np.full_like(values, step), np.stack(controls, axis=1))
    return coupled_bias(reduce_differences([chunk], 0, values.shape[1]))


def draws(runs, replicates):
    x, z, noise = np.random.default_rng(0).standard_normal((3, runs, replicates))
    return 1 + 3 * x - z + 0.1 * noise * (1 + np.abs(x)), x, z


def test_the_estimate_is_the_intercept_of_least_squares():
    y, x, z = draws(1, 700)
    design = np.column_stack([np.ones(700), x[0], z[0]])
    fit, (squares,), *_ = np.linalg.lstsq(design, y[0])
    se = np.sqrt(squares / 697 * np.linalg.inv(design.T @ design)[0, 0])
    assert_allclose(estimate(y, [x, z])[:2], [[fit[0]], [se]], rtol=1e-9)


def test_constant_and_collinear_controls_change_nothing():
    y, x, z = draws(3, 1000)
    useless = [0 * x, 0 * x + 1e-17, -x.astype(np.float32), x + z]
    assert_allclose(estimate(y, [x, 1e-6 * z, *useless])[:2], estimate(y, [x, z])[:2], rtol=1e-5)


@pytest.mark.parametrize("replicates", [40, 150, 1000])
def test_the_error_is_honest(replicates):
    y, x, z = draws(2000, replicates)
    found = estimate(y, [x, z])
    covered = np.mean(np.abs(found.mean - 1) < 1.96 * found.se)
    assert abs(covered - 0.95) < 4 * np.sqrt(0.95 * 0.05 / 2000)


def test_few_replicates_are_not_regressed():
    y, x, z = draws(2, 20)
    assert_allclose(estimate(y, [x, z]).mean, y.mean(axis=1))


def test_a_control_whose_rare_rewards_never_came_is_not_used():
    pulls = np.random.default_rng(0).binomial(16, 0.5, (1, 500)).astype(float)
    found = estimate(pulls, [-1e-4 * pulls])
    assert abs(found.mean[0] - 8) < 4 * found.se[0]


def test_the_step_error_is_added_in_quadrature():
    y, x, z = draws(1, 500)
    assert_allclose(estimate(y, [x, z], -0.01).se, np.hypot(estimate(y, [x, z]).se, 0.01))
