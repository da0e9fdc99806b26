from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.simulation.paths import frame_of, random_paths, reduced
from tsdiff.simulation.engines.paths import Paths
from tsdiff.simulation.figures import Figures

Z = stats.norm.ppf(0.975)


def test_bernoulli_counts_give_the_textbook_figures():
    """Eight rounds on three arms are full of ties, zero variances and arms with no pulls."""
    rng, count, gamma = np.random.default_rng(0), 20_000, 1 / 8
    p = np.array([[0.6], [0.3], [0.6]])
    pulls = rng.multinomial(8, [0.5, 0.3, 0.2], count).T
    wins = rng.binomial(pulls, p)
    # The kernels add in single precision.
    centred = (wins - p * pulls).astype(np.float32).astype(float) * gamma**0.5
    squares = (wins * (1 - p) ** 2 + (pulls - wins) * p**2).astype(np.float32).astype(float)
    frame = frame_of((0.6 - p[:, 0]) / gamma**0.5, gamma, [1.0])
    paths = Paths(gamma * pulls[None], centred[None], gamma * squares)
    found = Figures(frame, reduced(paths, frame), None).summary

    with np.errstate(all="ignore"):
        means = wins / pulls
        variances = means * (1 - means) / pulls
        z = np.nan_to_num(np.abs(means[0] - means[1]) / np.sqrt(variances[0] + variances[1]))
    leaders = means == np.nanmax(means, axis=0)
    errors = (means - p) / gamma**0.5
    assert_allclose(found["sample_mean_bias"], np.nanmean(errors, axis=1), atol=1e-7)
    assert_allclose(found["sample_mean_bias_se"], stats.sem(errors, 1, nan_policy="omit"), 1e-6)
    assert_allclose(found["coverage"], np.mean(np.abs(means - p) <= Z * variances**0.5, axis=1))
    assert_allclose(found["wrong_arm"], np.mean(leaders[1] / leaders.sum(axis=0)))
    assert_allclose(found["wald_rejection"], np.mean(z > Z))
    assert_allclose(found["wald_rejection_se"], stats.sem(z > Z))
    assert_allclose(found["wald_critical"], min(np.quantile(z, 0.95), 1000), rtol=2**-7)


@pytest.mark.parametrize("marginal", [1.0, 0.5])
def test_a_limit_that_does_not_adapt_has_the_normal_figures(marginal):
    frame = replace(frame_of([0, 0], 0), marginal=np.full(2, marginal))
    found = Figures(frame, reduced(random_paths(frame, 100_000), frame), None).summary
    level = 2 * stats.norm.sf(Z * marginal)
    expected = {"coverage": 1 - level, "wald_rejection": level, "wald_critical": Z / marginal}
    for name, value in (expected | {"sample_mean_bias": 0, "wrong_arm": 0}).items():
        assert np.all(np.abs(found[name] - value) <= 4 * found[f"{name}_se"]), name
    se = np.sqrt(0.95 * 0.05 / 100_000) / (2 * stats.norm.pdf(Z)) / marginal
    assert found["wald_critical_se"] == pytest.approx(se, rel=0.25)
