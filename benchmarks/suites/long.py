"""A few very long replicates, which leave most vector lanes empty."""

from functools import partial

from benchmarks import measure
from benchmarks.baselines import with_numba
from benchmarks.report import Report
from tsdiff.model import Experiment, Model

REPLICATES = 10


def run(quick: bool) -> Report:
    rounds = 10**4 if quick else 10**7
    model, report = Model(gamma=1 / rounds, delta=2), Report.race("Long runs", ("plain loop",))
    plain = partial(with_numba.gaussian, Experiment(model))
    report.add_race(
        f"{REPLICATES} replicates of {rounds:,} rounds",
        measure.sampler(model, REPLICATES, quick),
        [[measure.baseline(plain, REPLICATES, rounds, quick)]],
        target=1,
    )
    return report
