"""The binomial draw on lanes, against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.kernels.probes import sampler_of
from tests.samplers.laws import SIGMAS, assert_follows, assert_frequencies
from tsdiff.kernels.binomial import binomial
from tsdiff.kernels.lanes import WIDTH, rows_of


@sampler_of
def _less_offset(stream, table):
    rows = rows_of(table)
    return binomial(stream, rows[0], rows[1], rows[2]) - rows[3]


def draw(trials, favourable, possible, **size):
    """Each argument is one number, or one for each lane."""
    # The probe returns float32, so take off the mean on the way.
    offset = np.int64(trials) * favourable // np.maximum(possible, 1)
    table = np.array([np.broadcast_to(x, WIDTH) for x in (trials, favourable, possible, offset)])
    draws = _less_offset(table.astype(np.int32), **size)
    return draws + np.resize(offset, draws.shape[1])


@pytest.mark.parametrize(
    ("trials", "favourable", "possible"),
    [
        (1, 1, 3),
        (7, 5, 7),
        (19, 1, 2),
        (20, 1, 2),
        (33, 10, 33),
        (200, 190, 200),
        (1000, 1, 100),
        (1000, 337, 1001),
        (10**6, 1, 3),
        (10**9, 1, 10**9),
        (10**9, 9, 10**9),
        (10**9, 10, 10**9),
        (10**9, 10**9 - 25, 10**9),
        (10**9, 1, 2),
        (10**9 + 7, 123_456_789, 10**9 + 7),
    ],
)
def test_draws_are_binomial(trials, favourable, possible):
    draws, law = (
        draw(trials, favourable, possible, draws=4096),
        stats.binom(trials, favourable / possible),
    )
    assert_follows(draws, law)
    assert abs(draws.mean() - law.mean()) < SIGMAS * law.std() / draws.size**0.5
    # Coarse rounding would favour some counts, which the distribution function would not show.
    near = np.arange(-8, 9) + round(law.mean())
    assert_frequencies([np.sum(draws == k) for k in near], draws.size, law.pmf(near))


def test_each_lane_has_its_own_law_and_stream():
    trials = np.resize([0, 5, 40, 10**5], WIDTH)
    mixed = draw(trials, 3, 10)
    for lane in range(4):
        assert np.array_equal(mixed[:, lane::4], draw(trials[lane], 3, 10)[:, lane::4])


@given(st.integers(0, 10**9), st.integers(0, 10**9), st.integers(0, 10**9))
def test_draws_are_possible(trials, favourable, others):
    possible = favourable + others
    draws = draw(trials, favourable, possible, draws=8, replicates=WIDTH)
    least, most = stats.binom(trials, favourable / max(possible, 1)).support()
    assert least <= draws.min() <= draws.max() <= most
    if possible and not favourable * others:
        assert np.all(draws == (trials if favourable else 0))
