import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betaln, comb

from tests.lattice.enumeration import beta_lead, enumerated_law
from tsdiff import InputError, Model, solve
from tsdiff.model import Experiment
from tsdiff.simulation.lattice import ExactSampler, sampler
from tsdiff.simulation.lattice.choices import BetaChoice, Records

SIGNS = {"rewards": "rademacher"}
BETA = {"rewards": "bernoulli", "policy": "conjugate"}


def law_of(model):
    return ExactSampler(model, (1.0,)).laws[0]


@pytest.mark.parametrize(
    ("settings", "mean", "std", "error"),
    [
        ({"gamma": 2**-4, "delta": 2, **SIGNS}, 0.8164516287, None, 1e-10),
        ({"gamma": 2**-8, "delta": 2, **SIGNS}, 0.8049337171, None, 1e-10),
        ({"means": (0.5, 0.3), "horizon": 60, **BETA}, 3.09646290, 2.18131847, 1e-7),
        ({"means": (0.5, 0.3), "horizon": 60, "alpha": 0.5, **BETA}, 3.64281578, 1.73394998, 1e-7),
    ],
)
def test_reference_values(settings, mean, std, error):
    end = solve(Model(**settings)).sel(time=1)
    assert abs(end.regret_mean - mean) < error
    assert std is None or abs(end.regret_std - std) < error
    assert 0 < end.regret_se < 1e-7


def test_a_wrong_alpha_misses_the_reference():
    end = solve(Model(gamma=2**-4, delta=2, alpha=1.001, **SIGNS)).sel(time=1)
    assert abs(end.regret_mean - 0.8164516287) > 1e-5


@pytest.mark.parametrize(
    "settings",
    [
        {"gamma": 1 / 20, "delta": 3, "offset": 1, "sigma": (2, 0.5), "alpha": 0.7, **SIGNS},
        {"gamma": 1 / 12, "prior_precision": (0.3, 2), "prior_offset": (1, -1), **SIGNS},
        {"gamma": 1 / 12, "prior_precision": 0, "assumed_sigma": (1, 2), **SIGNS},
        {"gamma": 1 / 16, "warm_start": 0.5, "warm_shares": (0.3, 0.7), **SIGNS},
        {"gamma": 1 / 8, "initial_pulls": 3, "warm_start": 0.375, "rewards": "bernoulli"},
        {"means": (0.1, 0.9), "horizon": 24, "rewards": "bernoulli", "prior_mean": (0.9, 0.2)},
        {"means": (1, 0), "horizon": 20, "rewards": "bernoulli", "prior_variance": 0.1},
        {"means": (0.7, 0.4), "horizon": 6, "alpha": 0.37, "prior_a": (0.5, 2.2), **BETA},
        {"means": (0, 0.6), "horizon": 6, "alpha": 9.5, "initial_pulls": 1, **BETA},
        {"gamma": 1 / 5, "delta": 0.5, "prior_b": 3.5, **BETA},
    ],
)
def test_law_matches_an_enumeration(settings):
    model = Model(**settings)
    np.testing.assert_allclose(law_of(model), enumerated_law(model), rtol=0, atol=1e-11)


@given(
    means=st.tuples(st.floats(0, 1), st.floats(0, 1)),
    horizon=st.integers(1, 8),
    alpha=st.floats(0.01, 100),
    initial_pulls=st.integers(0, 2),
)
def test_any_small_experiment_matches_an_enumeration(means, horizon, alpha, initial_pulls):
    model = Model(
        means=means, horizon=horizon, alpha=alpha, initial_pulls=initial_pulls, rewards="bernoulli"
    )
    np.testing.assert_allclose(law_of(model), enumerated_law(model), rtol=0, atol=1e-12)


@pytest.mark.parametrize("alpha", [1e-3, 0.3, 1, 7.5])
@pytest.mark.parametrize("prior", [1e-3, 1, 40])
def test_arms_that_always_pay_make_a_polya_urn(alpha, prior):
    rounds, shape = 100, prior / alpha
    pulls = np.arange(rounds + 1)
    urn = np.exp(betaln(pulls + shape, rounds - pulls + shape) - betaln(shape, shape))
    law = law_of(Model(means=(1, 1), horizon=rounds, alpha=alpha, prior_a=prior, **BETA))
    np.testing.assert_allclose(law, comb(rounds, pulls) * urn, rtol=0, atol=1e-9)


@given(st.data(), st.integers(0, 512), st.sampled_from([0.05, 1.0, 3.3]))
def test_beta_chances_are_within_their_stated_error(data, pulls, alpha):
    counts = [(n, data.draw(st.integers(0, n))) for n in (pulls, 512 - pulls)]
    zero, one = (Records(np.array([n]), np.array([wins])) for n, wins in counts)
    experiment = Experiment(Model(means=(0.5, 0.5), horizon=512, alpha=alpha, **BETA))
    chance = np.empty((1, 1))
    BetaChoice(experiment, one).fill(zero, chance)
    shapes = [(1 + alpha * wins, 1 + alpha * (n - wins)) for n, wins in counts]
    assert abs(chance.item() - beta_lead(*shapes[0], *shapes[1])) < BetaChoice.error


def test_mass_that_is_left_out_counts_as_error(monkeypatch):
    model = Model(means=(0.6, 0.45), horizon=48, rewards="bernoulli")
    exact = solve(model)
    monkeypatch.setattr(sampler, "_STRAY", 1.5)
    pruned = solve(model)
    moved = abs(pruned.regret_mean - exact.regret_mean)
    assert moved[-1] > 1e-5
    assert (moved <= pruned.regret_se).all()


@pytest.mark.parametrize("gaps", [(0, 1), (1, 0)])
def test_dataset_agrees_with_its_distribution(gaps):
    result = solve(Model(gamma=0.03, delta=2, gaps=gaps, **SIGNS), checkpoints=[0.01, 0.5])
    end = result.sel(time=1)
    assert result["round"].values.tolist() == [0, 16, 33]
    np.testing.assert_allclose(result.occupation_mean.sum("arm"), 0.03 * result["round"])
    assert (result.regret_quantile[0] == 0).all()
    assert float((end.pmf * end.regret).sum()) == pytest.approx(float(end.regret_mean))
    np.testing.assert_allclose(end.cdf, end.pmf.cumsum(), atol=1e-14)
    lowest = end.regret.values[np.searchsorted(end.cdf, end.probability)]
    np.testing.assert_allclose(end.regret_quantile, lowest)


def test_a_checkpoint_is_the_end_of_a_shorter_experiment():
    half = solve(Model(means=(0.5, 0.3), horizon=20, **BETA)).regret_mean.sel(time=1)
    whole = solve(Model(means=(0.5, 0.3), horizon=40, **BETA)).regret_mean.sel(time=0.5)
    assert abs(half - whole) < 1e-9


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"gamma": 0.1}, "not gaussian"),
        ({"gamma": 0.1, "gaps": (0, 1, 2), **SIGNS}, "two arms"),
        ({"gamma": 0.1, "policy": "ucb1", **SIGNS}, "not ucb1"),
        ({"gamma": 0.1, "batch_size": 2, **SIGNS}, "batches"),
        ({"gamma": 1 / 513, **SIGNS}, "512 rounds"),
        ({"gamma": 1e-9, **SIGNS}, "512 rounds"),
        ({"gamma": 0.1, "initial_pulls": 1000, **SIGNS}, "512 rounds"),
        ({"gamma": 0.1, "alpha": 1e6, **BETA}, "narrow"),
    ],
)
def test_refuses_what_it_does_not_cover(settings, cause):
    assert not ExactSampler.worthwhile(Model(**settings))
    with pytest.raises(InputError, match=cause):
        solve(Model(**settings))


def test_sweeps_take_short_experiments_only():
    assert ExactSampler.worthwhile(Model(gamma=2**-8, **BETA))
    assert not ExactSampler.worthwhile(Model(gamma=2**-9, **SIGNS))
    solver = ExactSampler(Model(gamma=0.25, **SIGNS), (1.0,))
    assert pickle.loads(pickle.dumps(solver)) == solver


@pytest.mark.slow
@pytest.mark.parametrize("settings", [SIGNS, BETA])
def test_longest_experiment_keeps_its_mass(settings):
    end = solve(Model(gamma=2**-9, delta=0, **settings)).sel(time=1)
    assert abs(end.occupation_mean - 0.5).max() <= end.occupation_se.max() < 1e-8
