"""The random numbers alone: no sampler that draws them can be quicker."""

import numba

from benchmarks.measure import SEED, best_of
from benchmarks.report import Report, number
from tsdiff.kernels.compiler import inline
from tsdiff.kernels.draws import gamma, normal, uniform
from tsdiff.kernels.lanes import WIDTH, every_lane, floats, rows_of, scratch
from tsdiff.kernels.streams import Purpose, StreamKey, new_stream, restart

DRAWS = {
    "uniform": lambda stream, shape: uniform(stream, every_lane()),
    "normal: two in a round of two Gaussian arms": lambda stream, shape: normal(stream),
    "gamma, shape 100: two for each Beta arm": lambda stream, shape: gamma(stream, shape),
}


def _nanoseconds(draw, count: int, quick: bool) -> float:
    draw = inline(draw)

    @numba.njit(_nrt=False, error_model="numpy")
    def total(key, out):
        stream, rows, so_far = new_stream(), rows_of(out), floats(0.0)
        restart(stream, key, 0)
        for _ in range(count):
            so_far += draw(stream, rows[0])
        rows[1] = so_far

    key, out = StreamKey.of(SEED, Purpose.SAMPLER, False), scratch(2)
    out[:] = 100
    return 1e9 * best_of(lambda: total(key, out), quick)[0] / (count * WIDTH)


def run(quick: bool) -> Report:
    count = 2**10 if quick else 2**22
    rows = [(name, number(_nanoseconds(draw, count, quick))) for name, draw in DRAWS.items()]
    return Report("Random numbers alone", ("", "ns a draw"), rows)
