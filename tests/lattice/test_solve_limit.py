import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from tsdiff import InputError, Model, solve, solve_limit
from tsdiff.kernels.lattice.normal import normal_tail
from tsdiff.model import limit_of
from tsdiff.simulation.lattice import ExactLimit
from tsdiff.simulation.lattice.law import Law
from tsdiff.simulation.lattice.limit import QUICK, THOROUGH
from tsdiff.simulation.lattice.refinement import Effort

FLAT = {"prior_variance": 1}
UNEQUAL = {"alpha": 0.75, "prior_precision": 0.5, "assumed_sigma": 1.5, "sigma": (2, 0.5)}


def run(model, effort=QUICK, checkpoints=(0.1, 0.5, 1.0)):
    return ExactLimit(limit_of(model), checkpoints, effort).run()


def assert_within_errors(rough, fine):
    """Where the finer run is no better, the two errors add."""

    def allowed(name):
        return rough[name] + np.where(fine[name] > rough[name] / 4, fine[name], 0)

    assert (abs(rough["regret_mean"] - fine["regret_mean"]) <= allowed("regret_error")).all()
    assert (abs(rough["regret_std"] - fine["regret_std"]) <= allowed("regret_std_error")).all()
    first, second = (Law(each["law_points"], each["law_cdf"]) for each in (rough, fine))
    assert first.distance(second) <= allowed("law_error")


def test_normal_tail_is_accurate_far_out():
    points = np.linspace(-16, 16, 2001)
    tail = numba.njit(lambda x: normal_tail(x))
    tails = [tail(x) for x in points]
    np.testing.assert_allclose(tails, ndtr(-abs(points)), rtol=1e-12)
    np.testing.assert_allclose(tails, ndtr(-abs(points)), rtol=0, atol=1e-13)


@pytest.mark.parametrize(
    ("changes", "mean", "std"),
    [
        ({"delta": 2}, 0.80417242, 0.21931799),
        ({"delta": 8, "alpha": 0.5}, 2.53677007, 0.36809604),
        ({"delta": 4, "prior_precision": 0.25}, 1.07270090, 0.44993779),
        ({"delta": 2, "offset": 1}, 0.78656569, 0.24195503),
        ({"delta": 3, **UNEQUAL}, 1.27518627, 0.25753187),
    ],
)
def test_lattice_reference_values(changes, mean, std):
    end = solve_limit(Model(**changes)).sel(time=1)
    # The references are rounded to 10⁻⁸.
    assert abs(end.regret_mean - mean) <= end.regret_se + 1e-8 < 1e-6
    assert abs(end.regret_std - std) <= end.regret_std_se + 1e-8
    assert abs(end.regret_std - std) < 1e-6
    quick = run(Model(**changes))
    assert abs(quick["regret_mean"][-1] - mean) <= quick["regret_error"][-1] < 3e-4


@pytest.mark.parametrize(
    ("changes", "mean", "error"),
    [
        ({"delta": 4, "warm_start": 0.1, **FLAT}, 0.8256, 0.0007),
        ({"delta": 4, **FLAT}, 0.8358, 0.0009),
        ({"delta": 3, "policy": "bootstrap", "sigma": (1, 2), "warm_start": 0.2}, 0.9944, 0.0006),
    ],
)
def test_simulated_reference_values(changes, mean, error):
    end = solve_limit(Model(**changes), checkpoints=1).sel(time=1)
    assert abs(end.regret_mean - mean) < 3 * error
    assert end.regret_se < 1e-4


def test_a_wrong_alpha_misses_the_reference():
    wrong = run(Model(delta=2, alpha=1.01))
    assert abs(wrong["regret_mean"][-1] - 0.80417242) > 10 * wrong["regret_error"][-1]


def test_path_is_the_extrapolation_of_exact_samplers():
    # Fitting a polynomial in γ to `solve` shares no step with the limit's own lattice.
    gammas = 1 / np.array([24, 32, 48, 64, 96])
    models = [Model(gamma=gamma, delta=2, rewards="rademacher") for gamma in gammas]
    paths = [solve(model, checkpoints=8).regret_mean for model in models]
    limit = solve_limit(Model(delta=2), checkpoints=8)
    np.testing.assert_allclose(limit.regret_mean, np.polyfit(gammas, paths, 4)[-1], atol=1e-7)


@pytest.mark.parametrize(
    "changes",
    [
        {"delta": 4, "prior_precision": 0.001},
        {"delta": 4, **FLAT},
        {"delta": 4, "warm_start": 0.01, "warm_shares": (0.2, 0.8), **FLAT},
        {"delta": 128},
        pytest.param({"delta": 100, **FLAT}, marks=pytest.mark.slow),
        pytest.param({"delta": 4, "alpha": 4, **FLAT}, marks=pytest.mark.slow),
        pytest.param({"delta": 3, "prior_precision": (0, 1)}, marks=pytest.mark.slow),
        pytest.param({"delta": 2, "offset": 20}, marks=pytest.mark.slow),
    ],
)
def test_quick_errors_cover_the_distance_to_a_finer_run(changes):
    assert_within_errors(run(Model(**changes)), run(Model(**changes), THOROUGH))


MODELS = st.builds(
    Model,
    delta=st.sampled_from([-3, 0.5, 2, 6, 30]),
    alpha=st.sampled_from([0.1, 0.5, 1, 2, 6]),
    offset=st.sampled_from([-4, 0, 1]),
    prior_precision=st.sampled_from([0, 1e-4, 0.05, 1, 30, (0, 2)]),
    sigma=st.sampled_from([1, (0.5, 1.3)]),
    warm_start=st.sampled_from([0, 1e-5, 0.05, 0.45]),
    duration=st.sampled_from([0.5, 1, 10]),
)


@pytest.mark.slow
@settings(max_examples=30)
@given(MODELS)
def test_errors_of_any_model_cover_the_distance_to_a_finer_run(model):
    finest = run(model, Effort(tolerance=1e-9, budget=2.0, levels=7, fewest_points=32))
    assert_within_errors(run(model), finest)
    assert_within_errors(run(model, THOROUGH), finest)


@settings(max_examples=10)
@given(MODELS)
def test_swapping_the_arms_changes_nothing(model):
    each = model.each_arm
    swapped = model.replace(
        gaps=(1, 0),
        sigma=each(model.sigma)[::-1],
        prior_precision=each(model.prior_precision)[::-1],
    )
    first, second = run(model), run(swapped)
    moved = abs(first["regret_mean"] - second["regret_mean"])
    assert (moved <= first["regret_error"] + second["regret_error"] + 1e-14).all()


@pytest.mark.parametrize("gaps", [(0, 1), (1, 0)])
def test_distribution_has_the_mean_and_deviation(gaps):
    end = solve_limit(Model(delta=2, gaps=gaps), checkpoints=1).sel(time=1)
    chances, middles = np.diff(end.cdf), (end.regret.values[1:] + end.regret.values[:-1]) / 2
    assert chances.min() >= 0
    assert chances.sum() == pytest.approx(1)
    assert abs(chances @ middles - 0.80417242) < end.cdf_se < 1e-3
    assert abs(np.sqrt(chances @ (middles - 0.80417242) ** 2) - 0.21931799) < end.cdf_se


@pytest.mark.parametrize("changes", [{"policy": "uniform"}, {"warm_start": 1}])
def test_a_warm_start_that_never_ends_is_certain(changes):
    result = solve_limit(Model(delta=3, **changes))
    np.testing.assert_allclose(result.regret_mean, 1.5 * result.time)
    assert not result.regret_std.any()
    assert not result.regret_se.any()
    assert (result.regret.values.tolist(), result.cdf.values.tolist()) == ([1.5], [1])


def test_early_checkpoints_are_as_good_as_late_ones():
    times = (1e-300, 1e-9, 1e-4, 1.0)
    figures = run(Model(delta=2), checkpoints=times)
    # The arms start level, so the regret starts at the rate Δ/2.
    np.testing.assert_allclose(figures["regret_mean"][:3], times[:3], rtol=1e-4)
    assert (figures["regret_error"][1:] < 1e-3 * figures["regret_mean"][1:]).all()


@pytest.mark.parametrize(
    "changes",
    [
        {"delta": 1e6},
        {"delta": 1e6, "duration": 1e4, **FLAT},
        {"delta": 1e-300, "prior_precision": 1e-300},
        {"alpha": 1e6, "sigma": 1e6, "assumed_sigma": 1e-6},
        {"alpha": 1e-6, "prior_precision": 1e12},
        {"offset": 1e6, "prior_offset": (-1e6, 1e6)},
        {"warm_start": 1 - 1e-15},
        {"warm_start": 1e-300, **FLAT},
    ],
)
def test_extreme_settings_give_finite_answers_within_bounds(changes):
    model = Model(**changes)
    figures = run(model)
    assert all(np.isfinite(values).all() for values in figures.values())
    assert 0 <= figures["regret_mean"][-1] <= model.delta * model.duration
    assert (np.diff(figures["law_points"]) > 0).all()
    assert figures["law_cdf"][-1] == 1


def test_a_nearly_greedy_sampler_admits_a_large_error():
    model = Model(delta=2, alpha=1000, **FLAT)
    assert run(model)["regret_error"][-1] > 0.01
    assert not ExactLimit.worthwhile(limit_of(model))


def test_sweeps_take_the_usual_limits():
    assert ExactLimit.worthwhile(limit_of(Model(delta=2)))
    assert ExactLimit.worthwhile(limit_of(Model(delta=4, rewards="bernoulli", policy="conjugate")))
    assert not ExactLimit.worthwhile(limit_of(Model(gaps=(0, 1, 2))))


@pytest.mark.parametrize(
    ("changes", "cause"), [({"gaps": (0, 1, 2)}, "two arms"), ({"policy": "ucb1"}, "no limit")]
)
def test_refuses_what_it_does_not_cover(changes, cause):
    with pytest.raises(InputError, match=cause):
        solve_limit(Model(**changes))
