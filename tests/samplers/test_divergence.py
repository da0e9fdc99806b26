import numpy as np
import pytest

from tests.kernels.probes import sampler_of
from tests.samplers.laws import law_of, plain_divergence, precise_divergence
from tsdiff import Model
from tsdiff.kernels.divergence import deviance
from tsdiff.kernels.lanes import WIDTH, floats, rows_of


@sampler_of
def _deviances(stream, x, others):
    y = rows_of(others)[0]
    return deviance(floats(x), y, y - x)


@pytest.mark.parametrize("x", [0.0, 2.0**-20, 1.0, 1e8])
def test_the_deviance_has_a_small_relative_error_near_and_far(x):
    steps = np.geomspace(1e-6, 8, WIDTH // 2)
    others = np.float32((x or 1) * np.exp(np.concatenate((steps, -steps))))
    poisson = Model(rewards="poisson")
    expected = [precise_divergence(poisson, x, y) if x else y for y in others.tolist()]
    found = _deviances(x, others, draws=1, replicates=WIDTH)[0]
    assert found == pytest.approx(expected, rel=3e-6, abs=0)


@pytest.mark.parametrize(
    "rewards", ["bernoulli", "binomial", "poisson", "geometric", "negative-binomial", "exponential"]
)
def test_the_divergences_that_other_tests_trust_are_expected_log_ratios(rewards):
    model = Model(rewards=rewards)
    near, far = law_of(model, 0.5), law_of(model, 0.75)
    name = "logpdf" if rewards == "exponential" else "logpmf"
    expected = near.expect(lambda x: getattr(near, name)(x) - getattr(far, name)(x))
    assert plain_divergence(model, 0.5, 0.75) == pytest.approx(expected)
    assert precise_divergence(model, 0.5, 0.75) == pytest.approx(expected)
