"""The CPU time that a given `bias_se` costs, with and without shared Brownian paths."""

import math

import tsdiff
from benchmarks.measure import SEED, best_of
from benchmarks.report import MOST_ERRORS, Report, number, verdict
from tsdiff.model import Model, limit_of
from tsdiff.simulation.estimates import coupled_bias
from tsdiff.simulation.jobs import CoupledJob
from tsdiff.simulation.options import Options

TARGET = 30
BIAS_SE = 1e-5


def run(quick: bool) -> Report:
    exponent, replicates = (8, 1024) if quick else (12, 2**15)
    model = Model(gamma=2.0**-exponent, delta=2)
    job = CoupledJob(model, limit_of(model), checkpoints=Options().checkpoints, seed=SEED)
    seconds, bias = best_of(lambda: coupled_bias(job.run(0, replicates)), quick)
    coupled = seconds * (bias.se[-1] / BIAS_SE) ** 2

    def alone(simulate):
        """The result, and the time in which its error would fall to BIAS_SE."""
        seconds, dataset = best_of(lambda: simulate(model, 4 * replicates, SEED), quick)
        end = dataset.sel(time=1)
        return end, seconds * float(end.regret_std / BIAS_SE) ** 2 / (4 * replicates)

    (sampler, for_sampler), (limit, for_limit) = map(
        alone, (tsdiff.simulate, tsdiff.simulate_limit)
    )
    error = math.hypot(sampler.regret_se, limit.regret_se, bias.se[-1])
    apart = abs(float(sampler.regret_mean - limit.regret_mean) - bias.mean[-1]) / error
    report = Report(
        f"CPU seconds for bias_se = {BIAS_SE:g} at γ = 2^−{exponent}, scaled from a shorter run",
        ("", "seconds", "ratio", "target", "bias gap, SE"),
        [("coupled", number(coupled), "", "", "")],
        agreed=apart < MOST_ERRORS,
    )
    for name, cost in (
        # With the best split of time between the two.
        ("independent runs", (math.sqrt(for_sampler) + math.sqrt(for_limit)) ** 2),
        ("the sampler alone, given the limit", for_sampler),
    ):
        ratio = cost / coupled
        target = verdict(f"{TARGET}×", ratio >= TARGET)
        report.rows.append((name, number(cost), f"{number(ratio)}×", target, f"{apart:.1f}"))
    return report
