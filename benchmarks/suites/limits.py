"""The other solvers of the limit, against a plain numba loop of the same scheme."""

from functools import partial

from benchmarks import measure
from benchmarks.plain.limit import solve
from benchmarks.report import Report
from tsdiff.model import Model, limit_of


def run(quick: bool) -> Report:
    report = Report.race("Limit solvers", ("plain loop",), unit="step")
    steps = 32 if quick else 256
    for form, arms, replicates in (
        ("sde", 3, 2**16),
        ("sde", 8, 2**14),
        ("ode", 2, 2**18),
        ("ode", 8, 2**14),
    ):
        model = Model(delta=2, gaps=tuple(arm / (arms - 1) for arm in range(arms)))
        ours, theirs = (512, 256) if quick else (replicates, replicates // 16)
        plain = partial(solve, limit_of(model), form, steps)
        report.add_race(
            f"{form.upper()}, {arms} arms",
            measure.limit(model, form, ours, steps, quick),
            [[measure.baseline(plain, theirs, steps, quick)]],
            target=4,
        )
    return report
