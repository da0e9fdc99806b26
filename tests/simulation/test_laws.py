import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from tests.simulation.paths import frame_of, random_paths, reduced
from tsdiff.simulation.binning import common_step
from tsdiff.simulation.engines.paths import Paths
from tsdiff.simulation.figures import Figures
from tsdiff.simulation.laws import Law, distances, tails
from tsdiff.simulation.variables import PROBABILITIES


def figures_and_regret(frame, replicates, **arguments):
    paths = random_paths(frame, replicates, **arguments)
    return Figures(frame, reduced(paths, frame), None), frame.gaps @ paths.occupation


def quantiles(regret):
    # Just below each probability, so that its rounding does not move NumPy to the next replicate.
    below = np.array(PROBABILITIES) * (1 - 1e-12)
    return np.quantile(regret, below, axis=1, method="inverted_cdf").T


@given(st.integers(2, 2000), st.integers(1, 20), st.floats(1e-3, 1e3))
def test_quantiles_of_a_short_experiment_are_its_atoms(replicates, half, delta):
    frame = frame_of(delta * np.array([0, 0.2, 0.3]), 0.5 / half)
    figures, regret = figures_and_regret(frame, replicates)
    assert_allclose(figures.summary["regret_quantile"], quantiles(regret), rtol=1e-12)


@given(st.integers(2, 2000), st.sampled_from([0, 1e-2, 1e-4, 1e-8]), st.sampled_from([0.3, 1e5]))
def test_quantiles_are_within_a_bin_and_the_observed_range(replicates, gamma, concentration):
    frame = frame_of([0, 1, np.pi], gamma)
    figures, regret = figures_and_regret(frame, replicates, concentration=concentration)
    found, wanted = figures.summary["regret_quantile"], quantiles(regret)
    assert_allclose(found[0], wanted[0], rtol=2**-7, atol=1e-9)
    assert_allclose(found[1], wanted[1], rtol=2**-10, atol=1e-9)
    assert (found[:, 0] >= regret.min(axis=1) * (1 - 1e-15)).all()
    assert (found[:, -1] <= regret.max(axis=1) * (1 + 1e-15)).all()
    assert (np.diff(found) >= 0).all()


@pytest.mark.parametrize(
    ("values", "step"),
    [([0, 2], 2), ([0, 0.8 - 0.7, 0.8 - 0.5], 0.1), ([6, 0, 4], 2), ([1, np.pi], 0), ([0, 0], 0)],
)
def test_common_step(values, step):
    assert common_step(values) == pytest.approx(step)


@pytest.mark.parametrize("gamma", [2**-4, 1e-3, 2**-12, 1e-6, 0])
def test_distances_are_those_of_scipy_to_a_small_part_of_their_floor(gamma):
    ours, regret = figures_and_regret(frame_of([0, 2], gamma), 50_000, seed=1)
    theirs, other = figures_and_regret(frame_of([0, 2], 0), 30_000, seed=2)
    found = distances(ours.laws[0], theirs.laws[0])
    wasserstein = stats.wasserstein_distance(regret[-1], other[-1])
    ks = stats.ks_2samp(regret[-1], other[-1], method="asymp").statistic
    assert abs(found.wasserstein - wasserstein) < 0.02 * found.wasserstein_floor
    assert abs(found.ks - ks) < 0.1 * found.ks_floor


def test_floors_and_tail_errors_are_what_two_samples_of_one_law_give():
    frame, runs, probabilities = frame_of([0, 2], 0), 150, np.array([0.1, 0.5, 0.9])
    found, scores = [], []
    for seed in range(runs):
        ours = figures_and_regret(frame, 2000, seed=2 * seed)[0].laws[0]
        theirs = figures_and_regret(frame, 1000, seed=2 * seed + 1)[0].laws[0]
        found.append(distances(ours, theirs))
        tail, se = tails(ours, theirs, probabilities)
        scores.append((tail - (1 - probabilities)) / se)
    wasserstein, wasserstein_floor, ks, ks_floor = np.transpose(found)
    for ratio in (wasserstein / wasserstein_floor, ks / ks_floor):
        assert abs(ratio.mean() - 1) < 4 * stats.sem(ratio)
    assert_allclose(np.sqrt(np.mean(np.square(scores), axis=0)), 1, atol=4 / np.sqrt(2 * runs))


def constant_laws(frame, share):
    occupation = frame.times[:, None, None] * np.repeat([[1 - share], [share]], 300, axis=1)
    paths = Paths(occupation, 0 * occupation, occupation[-1])
    return Figures(frame, reduced(paths, frame), None).laws


@pytest.mark.parametrize("gaps", [[0, 0], [0, 3]])
def test_one_atom_is_at_no_distance_from_itself_despite_rounding(gaps):
    sampler = constant_laws(frame_of(gaps, 0.1), 0.5)
    limit = constant_laws(frame_of(gaps, 0), 0.5 - 1e-9)
    for ours, theirs in zip(sampler, limit, strict=True):
        assert distances(ours, theirs) == (0, 0, 0, 0)
        assert not tails(ours, theirs, np.array([0.5]))[0]


def test_distances_that_are_known_in_closed_form():
    uniform = Law(np.array([0.0, 1.0]), np.array([0.0, 1.0]))
    assert distances(Law.atom(0.25), Law.atom(1.0)) == (0.75, 0, 1, 0)
    assert distances(Law.atom(0.25), uniform) == (0.3125, 0, 0.75, 0)
    assert distances(uniform.mapped(1.5, -2), uniform) == (0.25, 0, 0.25, 0)
