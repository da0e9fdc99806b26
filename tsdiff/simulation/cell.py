"""One cell of a grid: the jobs that it needs, and the summary that their results give."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from tsdiff.errors import InputError
from tsdiff.model import Diffusion, Experiment, Model, NoLimit, limit_of
from tsdiff.model.families import correlation_of
from tsdiff.model.limit import caveat
from tsdiff.model.usage import is_gaussian_sampler
from tsdiff.simulation import variables
from tsdiff.simulation.budget import FEWEST_REPLICATES, PILOT_REPLICATES, Budget, budget
from tsdiff.simulation.comparison import compare
from tsdiff.simulation.engines.paths import Floats
from tsdiff.simulation.estimates import controlled_regret, coupled_bias, plain_regret
from tsdiff.simulation.figures import Figures, kept_samples, shared_figures
from tsdiff.simulation.frame import Measures, marginal_of
from tsdiff.simulation.jobs import CoupledJob, Job, LatticeJob, LimitJob, PathJob, SamplerJob, Work
from tsdiff.simulation.laws import distances
from tsdiff.simulation.options import Options
from tsdiff.simulation.statistics import Solved, Statistics
from tsdiff.simulation.variables import Summary

Results = Mapping[str, Statistics]


@lru_cache(maxsize=4096)
def _shared(job: Job) -> Job:
    """One object for equal jobs, so that a ladder works out its limit's key and cost once."""
    return job


@dataclass(frozen=True)
class Cell:
    """`limit_model` is the model with the spec's [limit] overrides.

    A model with neither γ nor a horizon has only its limit. The jobs' roles are sampler, limit,
    matched (the limit over the sampler's whole rounds, where that differs), coupled and ode, with
    exact_ before a lattice's and pilot_ before a pilot's.
    """

    model: Model
    limit_model: Model
    options: Options

    def __post_init__(self) -> None:
        self.options.check_size(self.model.arms)
        if not self._has_sampler and isinstance(self._limit, NoLimit):
            raise InputError(
                f"There is no gamma to simulate, and no limit: {self._limit.reason}. Set gamma."
            )

    @property
    def _has_sampler(self) -> bool:
        return self.model.gamma is not None or self.model.fixed_gap

    @cached_property
    def _limit(self) -> Diffusion | NoLimit:
        return limit_of(self.limit_model)

    @cached_property
    def _overrides(self) -> list[str]:
        if self.limit_model is self.model:
            return []
        ours, theirs = vars(self.model), vars(self.limit_model)
        return [name for name in ours if name != "gamma" and ours[name] != theirs[name]]

    def _lattice(self, role: str, subject: Model | Diffusion) -> dict[str, Job]:
        job = LatticeJob(subject, self.options.checkpoints)
        return {f"exact_{role}": _shared(job)} if self.options.exact and job.worthwhile else {}

    def _limit_job(self, diffusion: Diffusion) -> LimitJob:
        options = self.options
        return LimitJob(
            diffusion,
            marginal_of(self.limit_model),
            checkpoints=options.checkpoints,
            seed=options.seed,
            measures=Measures(controls=options.coupled),
        )

    def _comparison_jobs(self, limit: Diffusion) -> dict[str, Job]:
        model, options = self.model, self.options
        own_start = not {"warm_start", "warm_shares", "gaps"}.intersection(self._overrides)
        matched = limit.matched_to(Experiment(model), warm_start=own_start)
        jobs: dict[str, Job] = {}
        # With no gap there is no regret, and so no bias to measure.
        if options.coupled and any(limit.gaps) and len(limit.gaps) == model.arms:
            from tsdiff.simulation.engines.coupled import can_couple

            if can_couple(model):
                jobs["coupled"] = CoupledJob(
                    model, matched, checkpoints=options.checkpoints, seed=options.seed
                )
        if matched != limit:
            jobs |= {} if jobs else self._lattice("matched", matched)
            jobs["matched"] = _shared(self._limit_job(matched))
        return jobs

    @cached_property
    def _jobs(self) -> dict[str, Job]:
        model, options, limit = self.model, self.options, self._limit
        jobs: dict[str, Job] = {}
        if isinstance(limit, Diffusion):
            jobs |= {"limit": _shared(self._limit_job(limit)), **self._lattice("limit", limit)}
            if options.ode:
                ode = replace(self._limit_job(limit), form="ode", measures=Measures())
                jobs["ode"] = _shared(ode)
            if self._has_sampler:
                jobs |= self._comparison_jobs(limit)
        if self._has_sampler:
            jobs |= self._lattice("sampler", model)
            needed = "limit" in jobs and not {"coupled", "exact_sampler"} & jobs.keys()
            # S has mean zero only for independent rewards.
            controls = options.coupled and needed and not correlation_of(model)
            jobs["sampler"] = SamplerJob(
                model,
                options.processes and is_gaussian_sampler(model),
                checkpoints=options.checkpoints,
                seed=options.seed,
                measures=Measures.of(options, model.arms, controls),
            )
        return jobs

    def pilots(self) -> dict[str, Work]:
        """The work whose results set the counts. It has streams of its own."""
        if self.options.target_se is None:
            return {}
        jobs, pilots = self._jobs, {}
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

    def _limit_budget(self, pilots: Results, variance: float) -> Budget:
        """It must not depend on γ: a ladder shares one limit, and gives it half the variance."""
        pilot, share = pilots["pilot_limit"], variance / 2
        estimate = controlled_regret(pilot) if self._has_sampler else plain_regret(pilot)
        if "pilot_exact_limit" in pilots:
            error = pilots["pilot_exact_limit"].get("regret_error", Solved).values[-1]
            if error**2 <= share:
                return Budget(self._pilot_count("limit"), error**2)
        return budget(estimate, self._pilot_count("limit"), share, self._cap("limit"))

    def _counts(self, pilots: Results) -> tuple[int, int]:
        """The replicates of the cell's own jobs, and of the limit's."""
        cap, target = self.options.replicates, self.options.target_se
        if target is None:
            return cap, self._cap("limit")
        variance, limit = target**2, Budget(0, 0.0)
        if "pilot_limit" in pilots:
            limit = self._limit_budget(pilots, variance)
        if "pilot_coupled" in pilots:
            pilot = coupled_bias(pilots["pilot_coupled"])
        elif "pilot_sampler" in pilots:
            pilot = controlled_regret(pilots["pilot_sampler"])
            variance = max(variance - limit.variance, variance / 4)
        else:
            return min(FEWEST_REPLICATES, cap), limit.replicates
        own = budget(pilot, self._pilot_count("sampler"), variance, cap)
        return own.replicates, limit.replicates

    def works(self, pilot_results: Results) -> dict[str, Work]:
        own, of_limit = self._counts(pilot_results)
        counts = {"sampler": own, "coupled": own, "limit": of_limit, "lattice": 1}
        return {role: Work(job, counts[job.kind]) for role, job in self._jobs.items()}

    def names(self) -> list[str]:
        """The variables that this cell's summary holds."""
        jobs, names = self._jobs, {"limit_note"}
        sampler = jobs.get("sampler")
        for present, group in (
            (sampler, variables.OF_SAMPLER),
            (isinstance(sampler, SamplerJob) and sampler.processes, variables.PROCESSES),
            (sampler and "limit" in jobs, variables.COMPARISONS),
            ("limit" in jobs, variables.OF_LIMIT),
            ("ode" in jobs, variables.OF_ODE),
            ("exact_limit" in jobs, ["limit_check"]),
            (self.options.target_se, ["target_met"]),
        ):
            names.update(group if present else ())
        return [name for name in variables.VARIABLES if name in names]

    def _limit_note(self) -> str:
        if isinstance(self._limit, NoLimit):
            return f"no limit: {self._limit.reason}"
        given = (f"{n} = {reprlib.repr(getattr(self.limit_model, n))}" for n in self._overrides)
        overrides = f"[limit] sets {', '.join(given)}" if self._overrides else ""
        return "; ".join(filter(None, (caveat(self.limit_model), overrides)))

    def _figures(self, role: str, results: Results) -> Figures:
        job = self._jobs[role]
        assert isinstance(job, PathJob)
        return shared_figures(job, results[role], results.get(f"exact_{role}"))

    def _limit_summary(self, results: Results) -> Summary:
        limit = self._figures("limit", results)
        summary = {f"limit_{name}": value for name, value in limit.summary.items()}
        summary["limit_method"] = "lattice" if limit.is_solved else "sde"
        assert isinstance(self._limit, Diffusion)
        summary["limit_settling_time"] = self._limit.settling_time
        if limit.lattice is not None:
            summary["limit_check"] = limit.check
        if "ode" in self._jobs:
            ode = self._figures("ode", results)
            apart = distances(ode.laws[0], limit.laws[0])._asdict()
            found = {f"ode_{name}": value for name, value in (ode.summary | apart).items()}
            summary |= {name: found[name] for name in variables.OF_ODE}
        return summary

    def summarise(self, results: Results) -> Summary:
        jobs = self._jobs
        summary: Summary = {"limit_note": self._limit_note()}
        if "limit" in jobs:
            summary |= self._limit_summary(results)
        if "sampler" in jobs:
            sampler = self._figures("sampler", results)
            summary |= sampler.summary
            summary["round"] = (sampler.frame.times / sampler.frame.gamma).round()
            summary["replicates"] = float(sampler.count)
            summary["regret_method"] = "lattice" if sampler.is_solved else "simulation"
            if "limit" in jobs:
                limit = self._figures("matched" if "matched" in jobs else "limit", results)
                coupled = coupled_bias(results["coupled"]) if "coupled" in jobs else None
                summary |= compare(sampler, limit, coupled)
        if self.options.target_se is not None:
            judged = next(
                n for n in ("bias_path_se", "regret_se", "limit_regret_se") if n in summary
            )
            summary["target_met"] = float(summary[judged][-1] <= self.options.target_se)
        return summary

    def samples(self, results: Results) -> dict[str, Floats]:
        """The sampler's first replicates, as `variables.SAMPLES`."""
        job = self._jobs.get("sampler")
        if not isinstance(job, SamplerJob) or not self.options.keep_samples:
            return {}
        return kept_samples(job.frame, results["sampler"])
