import numpy as np
import pytest
from scipy import special

from tests.kernels.probes import on_lanes
from tsdiff.kernels.elementary import (
    chi_square,
    exp,
    expm1,
    half_circle,
    log,
    log1p,
    normal_tail,
    tail_beyond,
)
from tsdiff.kernels.lanes import floats

ULP = 2.0**-23
TINY = np.geomspace(1e-20, 0.9, 5000)


@pytest.mark.parametrize(
    ("ours", "truth", "points", "ulps"),
    [
        (lambda x: log(x), np.log, np.r_[np.geomspace(1e-37, 1e37, 9999), 1 + TINY, 1 - TINY], 2),
        (lambda x: log1p(x), np.log1p, np.r_[TINY, -TINY, 1 / TINY], 3),
        (
            lambda x: chi_square(x),
            lambda x: -2 * np.log(x / 2**31),
            np.geomspace(1, 2**31, 9999),
            3,
        ),
        (lambda x: exp(x), np.exp, np.linspace(-87, 87, 99_999), 2),
        (lambda x: expm1(x), np.expm1, np.r_[TINY, -TINY, np.linspace(-20, 20, 9998)], 5),
        (lambda x: normal_tail(x)[0], lambda z: special.ndtr(-abs(z)), np.linspace(-3, 3, 9999), 8),
        (
            lambda x: tail_beyond(x, floats(4.0)),
            lambda x: special.ndtr(-abs(x) / 2),
            np.linspace(-6, 6, 9999),
            8,
        ),
        (
            lambda x: tail_beyond(x, floats(4.0)),
            lambda x: special.ndtr(-np.minimum(x / 2, 12)),
            np.r_[np.linspace(6, 24, 9999), 25, 1e10, 1e30],
            48,
        ),
        # Rounding z²/2 alone costs z²/4 units.
        (lambda x: normal_tail(x)[0], lambda z: special.ndtr(-z), np.linspace(3, 12, 9999), 48),
    ],
)
def test_relative_error(ours, truth, points, ulps):
    points = np.float32(points).astype(float)
    np.testing.assert_allclose(on_lanes(ours)(points), truth(points), rtol=ulps * ULP)


def test_half_circle():
    y = np.float32(np.linspace(-1, 1, 9999)).astype(float)
    sine, cosine = on_lanes(lambda y: half_circle(y)[0]), on_lanes(lambda y: half_circle(y)[1])
    np.testing.assert_allclose(sine(y), np.sin(np.pi / 2 * y), atol=2 * ULP)
    np.testing.assert_allclose(cosine(y), np.cos(np.pi / 2 * y), atol=2 * ULP)
