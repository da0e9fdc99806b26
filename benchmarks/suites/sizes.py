"""Gaussian sampling at sizes far from the headline's, against the plain loop."""

from functools import partial

from benchmarks import measure
from benchmarks.baselines import with_numba
from benchmarks.report import Report
from tsdiff.model import Experiment, Model

# Arms, rounds, replicates and checkpoints. The plain loop records only the end.
SIZES = (
    (2, 10**7, 10, 16),
    (2, 16, 10**8, 16),
    (2, 128, 10**6, 16),
    (100, 128, 10**4, 16),
    (100, 10**4, 10**3, 16),
    (2, 10**4, 10**4, 10**3),
    (2, 10**4, 10**4, 10**4),
)
# The plain loop's time is in proportion to its replicates, so it makes about this many draws.
_PLAIN_DRAWS = 2 * 10**8


def run(quick: bool) -> Report:
    report = Report.race("Other sizes", ("plain loop",))
    for arms, rounds, replicates, checkpoints in SIZES:
        if quick:
            rounds, replicates = min(rounds, 256), min(replicates, 256)
        model = Model(gamma=1 / rounds, delta=2, gaps=[2 * arm / arms for arm in range(arms)])
        plain = partial(with_numba.gaussian, Experiment(model))
        fewer = min(replicates, _PLAIN_DRAWS // (arms * rounds))
        report.add_race(
            f"{arms} arms, {replicates:,} × {rounds:,} rounds, {checkpoints:,} checkpoints",
            measure.sampler(model, replicates, quick, checkpoints),
            [[measure.baseline(plain, fewer, rounds, quick)]],
            target=1,
        )
    return report
