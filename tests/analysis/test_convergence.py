"""Diagnostics of ladders whose truth is known by construction."""

import json

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.ladders import GAMMAS, ladders, noisy
from tsdiff import InputError, diagnose
from tsdiff.analysis.convergence import DIAGNOSTICS
from tsdiff.analysis.ladders import Ladders
from tsdiff.analysis.verdicts import VERDICTS

pytestmark = pytest.mark.filterwarnings("error")

# Gaussian Thompson sampling with a N(0, 1) prior at Δ = 4.
FLIPPING_GAMMAS = 2.0 ** -np.arange(6, 15, 2)
FLIPPING = np.array([0.021, -0.016, -0.017, -0.010, -0.006])


def one(*args, tolerance=None, **kwargs):
    return diagnose(ladders(*args, **kwargs), tolerance).squeeze("case")


def share(flags):
    return float(np.mean(flags))


def test_whitening_inverts_the_covariance():
    own, shared = np.array([1.0, 2, 0.5, 3]), np.array([4.0, 3, 5, 0])
    ladder = Ladders(GAMMAS[:4], np.ones((1, 4)), np.hypot(own, shared)[None], shared[None])
    root = np.concatenate([ladder.whiten(unit) for unit in np.eye(4)])
    assert root @ root.T == pytest.approx(np.linalg.inv(np.diag(own**2) + np.outer(shared, shared)))


@given(
    rate=st.floats(-0.5, 2),
    scale=st.sampled_from([-3.0, -0.01, 0.2]),
    rounds=st.lists(st.integers(2, 40), min_size=3, max_size=12, unique=True),
)
def test_an_exact_power_law_is_recovered_on_any_spacing_and_order(rate, scale, rounds):
    gamma = 1.3 ** -np.array(rounds, float)
    found = one(gamma, scale * gamma**rate)
    assert found.rate == pytest.approx(rate, abs=1e-6)
    assert found.rate_scale == pytest.approx(scale, rel=1e-5)
    assert found.rate_gamma == gamma.max()


@pytest.mark.parametrize(
    ("rate", "bend", "own", "shared"),
    [
        (1, 0, 5e-4 * GAMMAS**0.5, 0),
        (1, 1, 5e-4 * GAMMAS**0.5, 0),
        (1, -3, 15e-4 * GAMMAS**0.5, 0),
        (1, 0, 1e-4, 3e-4),
        (0.5, -1, 5e-4, 1e-3),
    ],
)
def test_the_rates_interval_covers_the_asymptotic_rate(rate, bend, own, shared):
    found = diagnose(noisy(GAMMAS, 0.2 * GAMMAS**rate * (1 + bend * GAMMAS**rate), own, shared))
    fitted = np.isfinite(found.rate.values)
    assert share(fitted) > 0.95
    assert 0.92 < share((abs(found.rate - rate) < 1.96 * found.rate_se)[fitted]) < 0.98
    assert share(abs(found.bias_at_zero) < 1.96 * found.bias_at_zero_se) > 0.92


def test_ignoring_the_shared_error_would_break_the_fit():
    honest = noisy(GAMMAS, 0.2 * GAMMAS, 1e-5, 2e-4)
    naive = honest.assign(bias_shared_se=0.0)
    assert diagnose(honest).rate_se.median() < diagnose(naive).rate_se.median() / 2


@pytest.mark.parametrize("shared", [0, 2e-5])
@pytest.mark.parametrize(("rate", "bend"), [(1, 0.2), (1, 3), (0.5, 0.5)])
def test_exact_values_drop_large_gamma_and_keep_an_error_for_what_is_left(rate, bend, shared):
    gamma = 2.0 ** -np.arange(1, 10)
    found = one(gamma, 0.2 * gamma**rate / (1 - bend * gamma**rate / 2) + shared, 0, shared)
    assert abs(found.rate - rate) < 1.96 * found.rate_se < 0.03
    assert found.rate_gamma <= 1 / 16
    assert abs(found.bias_at_zero) < 1.96 * found.bias_at_zero_se < found.bias.min()


@pytest.mark.parametrize("own", [1e-6, 3e-4, 1e-3])
def test_a_change_of_sign_gets_no_rate_and_neither_extreme_verdict(own):
    found = diagnose(noisy(FLIPPING_GAMMAS, FLIPPING, own, own, count=300))
    assert np.isnan(found.rate).all()
    assert set(found.verdict.values) == {"converging"}
    assert "changes sign" in found.verdict_note.values[0]
    early = diagnose(noisy(FLIPPING_GAMMAS[:3], FLIPPING[:3], own, own, count=300))
    assert set(early.verdict.values) == {"unresolved"}
    assert all("add smaller γ" in note for note in early.verdict_note.values)


@pytest.mark.parametrize(
    "bias", [[0.016, 0.017, 0.010, 0.006], [0.04, 0.002, 0.03, 0.001], [0.2, 0.05, 0.03, 0.029]]
)
def test_no_rate_where_no_power_law_fits(bias):
    assert np.isnan(one(FLIPPING_GAMMAS[1:], bias, 1e-4).rate)


@pytest.mark.parametrize(
    ("bias", "own", "verdict", "words"),
    [
        (0.2 * GAMMAS, 1e-5, "converged", "From γ = 0.0312 down"),
        (0 * GAMMAS, 0, "converged", "From γ = 0.0625 down"),
        (0.004 + 0 * GAMMAS, 1e-4, "converged", "95%"),
        (0.05 + 0 * GAMMAS, 1e-3, "stalled", "heads for 0.05"),
        (-0.05 + 0.2 * GAMMAS, 0, "stalled", "heads for -0.05"),
        (0.006 + 4 * GAMMAS, 1e-6, "unresolved", "add smaller γ"),
        (0.001 / GAMMAS**0.5, 1e-4, "stalled", "beyond the tolerance"),
        (0.2 * GAMMAS**0.5, 1e-4, "converging", "The rate is 0.50"),
        (0.2 * GAMMAS**0.15, 1e-4, "converging", "The rate is 0.15"),
        (0.2 * GAMMAS, 0.02, "unresolved", "about 100 times"),
        (0.008 + 0 * GAMMAS, 1e-4, "unresolved", "add smaller γ"),
    ],
)
def test_verdicts(bias, own, verdict, words):
    found = one(GAMMAS, bias, own)
    assert found.verdict == verdict
    assert words in found.verdict_note.item()


def test_noise_alone_is_unresolved_even_when_it_is_shared():
    found = diagnose(noisy(GAMMAS, 0, 0.01, 0.03))
    assert share(found.verdict == "unresolved") > 0.99
    assert share(np.isfinite(found.rate)) < 0.01
    assert "limit_replicates" in found.verdict_note.values[0]


def test_good_gamma_needs_confidence_at_every_smaller_gamma():
    bias = [0, 0, 0.007, 0, 0, 0, 0]
    assert one(GAMMAS, bias, 1e-3).good_gamma == GAMMAS[3]
    assert one(GAMMAS, bias, 1e-4).good_gamma == GAMMAS[0]
    assert one(GAMMAS, bias, 1e-3, tolerance=0.01).good_gamma == GAMMAS[0]
    assert np.isnan(one(GAMMAS, bias, 5e-3).good_gamma)
    assert one(GAMMAS, [0, 0, 0, 0, 0.009, 0, 0], 1e-3).verdict == "unresolved"


def test_incomplete_comes_before_no_limit_and_keeps_its_partial_fit():
    status = ["done", "failed", "done", "done", "done", "done", "pending"]
    bias = np.where(np.equal(status, "done"), 0.2 * GAMMAS, np.nan)
    partial = one(GAMMAS, bias, 1e-5, status=status)
    assert (partial.verdict, partial.rate) == ("incomplete", pytest.approx(1))
    assert "1 pending and 1 failed" in partial.verdict_note.item()
    assert np.isnan(partial.good_gamma)
    bare = ladders(GAMMAS, np.zeros((2, 7)), status=[status, ["done"] * 7])[["status"]]
    found = diagnose(bare.assign(limit_note="no limit: ucb1 is an index policy"))
    assert found.verdict.values.tolist() == ["incomplete", "no limit"]
    assert "ucb1" in found.verdict_note.values[1]


@pytest.mark.parametrize(
    ("distance", "floor", "verdict"),
    [
        (0.1 * GAMMAS**0.5, 0.001, "converged"),
        (0.5 * GAMMAS**0.5, 0.001, "converging"),
        (0.05, 0.001, "stalled"),
        (0.008, 0.008, "unresolved"),
    ],
)
def test_with_no_regret_the_occupation_decides(distance, floor, verdict):
    distances = {"occupation_wasserstein": distance, "occupation_wasserstein_floor": floor}
    found = one(GAMMAS, 0 * GAMMAS, limit=0, **distances)
    assert (found.verdict, found.tolerance, found.bias_at_zero) == (verdict, 0.01, 0)
    assert "occupation" in found.verdict_note.item()
    assert np.isnan(found.rate)


@pytest.mark.parametrize("rungs", [1, 2])
def test_short_ladders_claim_nothing(rungs):
    found = one(GAMMAS[:rungs], 0.01 * GAMMAS[:rungs], 1e-6)
    assert (found.verdict, found.good_gamma) == ("unresolved", GAMMAS[0])
    assert "needs three γ" in found.verdict_note.item()
    assert np.isnan([found.rate, found.bias_at_zero]).all()


def test_with_no_gamma_axis_the_spec_gives_gamma():
    dataset = ladders([1], [[0.001], [0.1]], 1e-4).isel(gamma=0, drop=True)
    found = diagnose(dataset.assign_attrs(spec=json.dumps({"model": {"gamma": 0.01}})))
    np.testing.assert_equal(found.good_gamma.values, [0.01, np.nan])
    assert set(found.verdict.values) == {"unresolved"}


def test_a_limit_alone_asks_for_gamma():
    found = diagnose(xr.Dataset({"status": "done", "limit_regret_mean": ("time", [0.8])}))
    assert (found.verdict, found.tolerance) == ("unresolved", 0.008)
    assert "add a gamma axis" in found.verdict_note.item()


VALUES = st.sampled_from([np.nan, 0.0, 1e-300, 1e-9, 0.003, -0.003, 0.02, -0.5, 1e6])
ERRORS = st.sampled_from([np.nan, 0.0, 1e-12, 1e-4, 0.1])


@given(st.data(), st.integers(1, 9))
def test_each_ladder_is_judged_alone_whatever_it_holds(data, rungs):
    def table(values):
        row = st.lists(values, min_size=rungs, max_size=rungs)
        return np.array(data.draw(st.lists(row, min_size=3, max_size=3)))

    dataset = ladders(0.5 ** np.arange(rungs), table(VALUES), table(ERRORS), table(ERRORS))
    together = diagnose(dataset.transpose())[list(DIAGNOSTICS)]
    alone = diagnose(dataset.isel(case=1))[list(DIAGNOSTICS)]
    xr.testing.assert_allclose(together.isel(case=1), alone)
    assert set(together.verdict.values) <= set(VERDICTS)
    assert not any("nan" in note for note in together.verdict_note.values)


def test_bad_input():
    with pytest.raises(InputError, match="positive"):
        one(GAMMAS, GAMMAS, tolerance=np.nan)
    with pytest.raises(InputError, match="sweep"):
        diagnose(xr.Dataset())
