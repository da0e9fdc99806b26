import numpy as np
import pytest

from tests.kernels.probes import sampler_of
from tests.samplers.laws import law_of, plain_divergence, precise_divergence
from tsdiff import Model
from tsdiff.kernels.divergence import divergence, likelihood_of
from tsdiff.kernels.lanes import WIDTH, rows_of

MEANS = [
    (Model(rewards="bernoulli"), [1e-6, 0.3, 0.999]),
    (Model(rewards="binomial", trials=1000), [0.01, 400, 999]),
    (Model(rewards="poisson"), [1e-6, 1, 1e4]),
    (Model(rewards="geometric"), [1e-6, 1, 1e4]),
    (Model(rewards="negative-binomial", successes=0.01), [1e-3, 1, 1e4]),
    (Model(rewards="negative-binomial", successes=1e4), [1e-3, 1e4]),
    (Model(rewards="exponential"), [1e-6, 1, 1e6]),
]
_probe = sampler_of(
    lambda stream, likelihood, a, b, gap: divergence(
        likelihood, rows_of(a)[0], rows_of(b)[0], rows_of(gap)[0]
    )
)


def lane_divergence(model, a, b):
    rows = [np.resize(np.float32(values), WIDTH) for values in (a, b, b - a)]
    return _probe(likelihood_of(model), *rows, draws=1, replicates=WIDTH)[0, : len(b)]


@pytest.mark.parametrize(("model", "means"), MEANS, ids=repr)
def test_the_relative_error_is_small_near_and_far(model, means):
    steps = np.geomspace(1e-6, 8, WIDTH // 2)
    top = {"bernoulli": 1, "binomial": model.trials}.get(model.rewards, np.inf)
    for a in np.float32(means).astype(float):
        b = np.float32(a * np.exp(np.concatenate((steps, -steps)))).astype(float)
        b = b[b < top]
        expected = [precise_divergence(model, a, other) for other in b]
        assert lane_divergence(model, a, b) == pytest.approx(expected, rel=3e-6, abs=0)


@pytest.mark.parametrize("model", [model for model, _ in MEANS[:4]], ids=repr)
def test_it_is_the_expected_log_ratio_also_from_a_mean_of_zero(model):
    counts, others = np.arange(200), np.array([0.25, 0.75])
    for a in (0.0, 0.5):
        chances = law_of(model, a).pmf(counts)
        seen = counts[chances > 0]
        logs = [law_of(model, a).logpmf(seen) - law_of(model, b).logpmf(seen) for b in others]
        expected = np.array(logs) @ chances[seen]
        assert lane_divergence(model, a, others) == pytest.approx(expected, rel=3e-6)
        assert plain_divergence(model, a, others) == pytest.approx(expected)


def test_a_mean_at_the_end_of_its_range_is_far_from_all_but_itself():
    found = lane_divergence(Model(rewards="bernoulli"), 1.0, np.array([1.0, 0.5, 0.0]))
    assert found[:2] == pytest.approx([0, np.log(2)])
    assert 80 < found[2] < np.inf
