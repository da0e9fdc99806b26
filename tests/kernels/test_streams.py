import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.checks import ALLOWED
from tests.kernels.probes import compiled, sampler_of
from tsdiff.kernels.draws import integer_below, normal, uniform
from tsdiff.kernels.lanes import WIDTH, every_lane, lane_numbers, rows_of, words
from tsdiff.kernels.streams import (
    Purpose,
    StreamKey,
    new_stream,
    next_for_float,
    next_word,
    philox,
    restart,
)


@compiled
def fill_philox(counter, key, out):
    rows, (a, b, c, d) = rows_of(out), counter
    rows[0], rows[1], rows[2], rows[3] = philox((words(a), words(b), words(c), words(d)), key)


@compiled
def fill_from_1234(plus, out):
    stream = new_stream()
    for row in range(4):
        stream.state[row] = row + 1
    for row in range(len(out)):
        word = (
            words(next_for_float(stream, every_lane())) if plus else next_word(stream, every_lane())
        )
        rows_of(out)[row] = word


@compiled
def fill_words(key, first, idle_lane, out):
    stream = new_stream()
    restart(stream, key, first)
    next_word(stream, lane_numbers() != idle_lane)
    for row in range(len(out)):
        rows_of(out)[row] = next_word(stream, every_lane())


def words_of(key, first=0, count=64, idle_lane=-1):
    out = np.empty((count, WIDTH), np.uint32)
    fill_words(key, first, idle_lane, out)
    return out


# From the known-answer tests of Random123.
@pytest.mark.parametrize(
    ("counter", "key", "answer"),
    [
        ((0, 0, 0, 0), 0, (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
        ((0xFFFFFFFF,) * 4, -1, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
        (
            (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344),
            0x299F31D0_A4093822,
            (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
        ),
    ],
)
def test_philox_gives_the_known_answers(counter, key, answer):
    out = np.empty((4, WIDTH), np.uint32)
    fill_philox(counter, key, out)
    assert (answer == out.T).all()


# The output of the reference xoshiro128++ and xoshiro128+ from the state 1, 2, 3, 4.
@pytest.mark.parametrize(
    ("plus", "answer"),
    [
        (False, [641, 1573767, 3222811527, 3517856514, 836907274, 4247214768, 3867114732]),
        (True, [5, 12295, 25178119, 27286542, 39879690, 1140358681, 3276312097]),
    ],
)
def test_xoshiro_gives_the_known_answers(plus, answer):
    out = np.empty((len(answer), WIDTH), np.uint32)
    fill_from_1234(plus, out)
    assert (answer == out.T).all()


@given(st.integers(0, 2**63 - 2), st.integers(0, 2**30))
def test_neighbouring_streams_share_no_run_of_words(seed, group):
    key, first = StreamKey.of(seed, Purpose.SAMPLER, False, 0.25), group * WIDTH
    keys = [
        key,
        StreamKey.of(seed + 1, Purpose.SAMPLER, False, 0.25),
        StreamKey.of(seed ^ 2**40, Purpose.SAMPLER, False, 0.25),
        StreamKey.of(seed, Purpose.SAMPLER, True, 0.25),
        StreamKey.of(seed, Purpose.SDE, False, 0.25),
        StreamKey.of(seed, Purpose.SAMPLER, False, 0.125),
    ]
    starts = (first, first + WIDTH, first + 2**32)
    drawn = np.hstack([words_of(key, start) for key in keys for start in starts]).astype(np.uint64)
    pairs = drawn[:-1] << 32 | drawn[1:]
    assert len(np.unique(pairs)) == pairs.size


def test_an_idle_lane_keeps_its_place_and_moves_no_other():
    key = StreamKey.of(1, Purpose.SAMPLER, False)
    plain, idled = words_of(key), words_of(key, idle_lane=3)
    assert (idled[1:, 3] == plain[:-1, 3]).all()
    assert (np.delete(idled, 3, axis=1) == np.delete(plain, 3, axis=1)).all()


normals = sampler_of(lambda stream: normal(stream))


def test_normals_have_the_right_law_far_into_the_tails():
    edges = np.r_[-np.inf, np.linspace(-5, 5, 101), np.inf]
    counts = sum(np.histogram(normals(draws=2**15, seed=seed), edges)[0] for seed in range(8))
    expected = np.diff(stats.norm.cdf(edges)) * counts.sum()
    assert stats.chisquare(counts, expected).pvalue > 1e-4
    beyond = np.r_[:6, -6:0]
    assert (
        abs(counts[beyond].sum() - expected[beyond].sum()) < ALLOWED * expected[beyond].sum() ** 0.5
    )


@pytest.mark.parametrize("power", [1, 2])
def test_normals_are_uncorrelated_across_draws_replicates_and_seeds(power):
    z, other = normals(draws=4096) ** power, normals(draws=4096, seed=2) ** power
    for a, b in ((z[::2], z[1::2]), (z[1:-1:2], z[2::2]), (z[:, 1:], z[:, :-1]), (z, other)):
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < ALLOWED / a.size**0.5


def test_uniforms_and_integers_are_even():
    u = sampler_of(lambda stream: uniform(stream, every_lane()))().ravel()
    assert 0 < u.min() < u.max() <= 1
    assert stats.kstest(u, "uniform").pvalue > 1e-4
    drawn = sampler_of(lambda stream: integer_below(stream, every_lane(), words(7)))()
    counts = np.bincount(drawn.astype(int).ravel())
    assert len(counts) == 7
    assert stats.chisquare(counts).pvalue > 1e-4
