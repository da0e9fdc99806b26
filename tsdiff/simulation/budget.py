"""How many replicates each job of a cell gets. For `target_se` a pilot judges that, once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from tsdiff.simulation.engines.paths import LEAF
from tsdiff.simulation.estimates import Estimate, controlled_regret, coupled_bias, plain_regret
from tsdiff.simulation.frame import Measures
from tsdiff.simulation.jobs import CoupledJob, Job, PathJob, Work
from tsdiff.simulation.options import Options
from tsdiff.simulation.statistics import Solved, Statistics

# By the roles of their jobs.
Results = Mapping[str, Statistics]

PILOT_REPLICATES = 4096
# Fewer would say little about a law, or about an error.
FEWEST_REPLICATES = 1024
# A pilot's variance is itself uncertain, by about a tenth where the tails are heavy.
_MARGIN = 1.3


class _Share(NamedTuple):
    replicates: int
    # The squared error to expect from them.
    variance: float


def _share(pilot: Estimate, pilot_count: int, variance: float, cap: int) -> _Share:
    """The whole leaves that bring the squared error at the end down to `variance`."""
    fixed, of_one = pilot.fixed, pilot.falling * pilot_count
    # Where the step error alone nearly misses the target, there is no use in drowning the noise.
    allowed = max(variance - fixed, variance / 10)
    needed = cap if _MARGIN * of_one >= cap * allowed else _MARGIN * of_one / allowed
    count = min(LEAF * math.ceil(max(needed, FEWEST_REPLICATES) / LEAF), cap)
    return _Share(count, fixed + of_one / count)


@dataclass(frozen=True)
class Budget:
    jobs: Mapping[str, Job]
    options: Options

    def pilots(self) -> dict[str, Work]:
        if self.options.target_se is None:
            return {}
        jobs, pilots = self.jobs, {}
        lead = "coupled" if "coupled" in jobs else None if "exact_sampler" in jobs else "sampler"
        for role, job in jobs.items():
            if role == "exact_limit":
                pilots[f"pilot_{role}"] = Work(job, 1)
            elif role in (lead, "limit") and isinstance(job, PathJob | CoupledJob):
                if isinstance(job, PathJob):
                    job = replace(job, measures=Measures(job.measures.controls))
                pilots[f"pilot_{role}"] = Work(replace(job, pilot=True), self._pilot_count(role))
        return pilots

    def _cap(self, role: str) -> int:
        of_limit = role in ("limit", "matched", "ode")
        return (of_limit and self.options.limit_replicates) or self.options.replicates

    def _pilot_count(self, role: str) -> int:
        return min(PILOT_REPLICATES, self._cap(role))

    def _limit_share(self, pilots: Results, variance: float) -> _Share:
        """It must not depend on γ: a ladder shares one limit, and gives it half the variance."""
        pilot, half = pilots["pilot_limit"], variance / 2
        estimate = controlled_regret(pilot) if "sampler" in self.jobs else plain_regret(pilot)
        if "pilot_exact_limit" in pilots:
            error = pilots["pilot_exact_limit"].get("regret_error", Solved).values[-1]
            if error**2 <= half:
                return _Share(self._pilot_count("limit"), error**2)
        return _share(estimate, self._pilot_count("limit"), half, self._cap("limit"))

    def _counts(self, pilots: Results) -> tuple[int, int]:
        """The replicates of the cell's own jobs, and of the limit's."""
        cap, target = self.options.replicates, self.options.target_se
        if target is None:
            return cap, self._cap("limit")
        variance, limit = target**2, _Share(0, 0.0)
        if "pilot_limit" in pilots:
            limit = self._limit_share(pilots, variance)
        if "pilot_coupled" in pilots:
            pilot = coupled_bias(pilots["pilot_coupled"])
        elif "pilot_sampler" in pilots:
            pilot = controlled_regret(pilots["pilot_sampler"])
            variance = max(variance - limit.variance, variance / 4)
        else:
            return min(FEWEST_REPLICATES, cap), limit.replicates
        own = _share(pilot, self._pilot_count("sampler"), variance, cap)
        return own.replicates, limit.replicates

    def works(self, pilot_results: Results) -> dict[str, Work]:
        own, of_limit = self._counts(pilot_results)
        counts = {"sampler": own, "coupled": own, "limit": of_limit, "lattice": 1}
        return {role: Work(job, counts[job.kind]) for role, job in self.jobs.items()}
