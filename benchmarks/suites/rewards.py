"""Every other reward family under Gaussian Thompson sampling, against a plain numba loop."""

from benchmarks.plain.rewards import FAMILIES
from benchmarks.report import Report
from benchmarks.suites.policies import against_plain_loops

CASES = {name: {"rewards": name} for name in FAMILIES if name != "gaussian"}
CASES["sample"]["outcomes"] = tuple((k / 500) ** 2 for k in range(1000))


def run(quick: bool) -> Report:
    return against_plain_loops("Rewards, 2 arms", CASES, quick)
