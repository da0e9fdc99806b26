import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.simulation.paths import frame_of, random_paths, reduced
from tsdiff.simulation.engines.paths import Differences
from tsdiff.simulation.figures import Figures, kept_samples
from tsdiff.simulation.frame import Measures
from tsdiff.simulation.reducers import reduce_differences, reduce_paths
from tsdiff.simulation.statistics import Moments, Statistics
from tsdiff.simulation.tree import Merger, cover


def moments_of(values):
    """Of values[variable, replicate], as one group."""
    chunk = Differences(values[None, 0], values[None, 0], values[None, 1:])
    return reduce_differences([chunk], 0, values.shape[1]).get("controlled", Moments)


@given(st.integers(2, 5000), st.integers(1, 5000), st.integers(1, 7), st.integers(0, 900))
def test_blocks_chunks_and_storage_never_change_a_bit(replicates, largest, leaves, keep):
    frame = frame_of([0, 0.7, 2.1], 0.01)
    paths, measures = random_paths(frame, replicates), {"controls": True, "keep_samples": keep}
    merger = Merger()
    for start, stop in cover(0, replicates, largest):
        block = reduced(paths, frame, start, stop, leaves, **measures)
        merger.add(start, stop, Statistics.from_bytes(block.to_bytes()))
    assert merger.result().to_bytes() == reduced(paths, frame, leaves=32, **measures).to_bytes()


@given(st.integers(2, 3000), st.integers(1, 4))
def test_cross_moments_are_those_of_numpy(replicates, size):
    values = np.random.default_rng(replicates).normal(3, 1, (size, replicates)).cumsum(axis=0)
    table = moments_of(values).table[0]
    assert_allclose(table[:, -1], values.mean(axis=1), rtol=1e-13)
    assert_allclose(table[:, :-1], np.cov(values).reshape(size, size) * (replicates - 1), rtol=1e-9)


def test_a_tiny_deviation_survives_a_large_mean():
    noise = np.random.default_rng(0).integers(-1000, 1000, (1, 10_000)) * 2.0**-20
    assert_allclose(moments_of(1e6 + noise).std, noise.std(ddof=1), rtol=1e-8)


def test_a_constant_has_its_own_value_and_no_deviation():
    moments = moments_of(np.full((1, 1234), 0.1))
    assert (moments.mean[0], moments.std[0]) == (0.1, 0)


@pytest.mark.parametrize("arms", [2, 9])
def test_figures_and_samples_are_those_of_the_paths(arms):
    frame = frame_of(np.linspace(0, 3, arms), 0.02)
    paths = random_paths(frame, 1500)
    statistics = reduced(paths, frame, keep_samples=1100, keep_paths=True)
    summary, samples = Figures(frame, statistics, None).summary, kept_samples(frame, statistics)
    regret = frame.gaps @ paths.occupation
    reward = frame.drift[:, None] * paths.occupation + paths.centred_sum
    for name, values in {"regret": regret, "occupation": paths[0], "reward": reward}.items():
        assert_allclose(summary[f"{name}_mean"], values.mean(axis=-1), rtol=1e-10)
        assert_allclose(summary[f"{name}_std"], values.std(axis=-1, ddof=1), rtol=1e-10)
        assert_allclose(summary[f"{name}_se"], summary[f"{name}_std"] / 1500**0.5)
    assert_allclose(samples["regret"], regret.T[:1100])
    assert_array_equal(samples["noise"], paths.centred_sum.transpose(2, 0, 1)[:1100])


def test_memory_is_flat_in_replicates():
    frame = frame_of([0, 1], 0.01)
    chunk = random_paths(frame, 1024)

    def peak(chunks):
        tracemalloc.start()
        reduce_paths((chunk for _ in range(chunks)), frame, Measures(), 0, 1024 * chunks)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(300) < 1.1 * peak(3)
