"""One cell of a grid: the jobs that it needs, and the summary that their results give."""

import reprlib
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from tsdiff.errors import InputError
from tsdiff.model import Diffusion, Experiment, Model, NoLimit, limit_of
from tsdiff.model.families import correlation_of
from tsdiff.model.limit import caveat
from tsdiff.model.numerics import Floats
from tsdiff.model.usage import is_gaussian_sampler
from tsdiff.simulation import variables
from tsdiff.simulation.budget import Budget, Results
from tsdiff.simulation.comparison import compare
from tsdiff.simulation.estimates import coupled_bias
from tsdiff.simulation.figures import Figures, kept_samples, shared_figures
from tsdiff.simulation.frame import Measures, marginal_of
from tsdiff.simulation.jobs import CoupledJob, Job, LatticeJob, LimitJob, PathJob, SamplerJob, Work
from tsdiff.simulation.laws import distances
from tsdiff.simulation.options import Options
from tsdiff.simulation.variables import Summary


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
        return Budget(self._jobs, self.options).pilots()

    def works(self, pilot_results: Results) -> dict[str, Work]:
        return Budget(self._jobs, self.options).works(pilot_results)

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
            return variables.NO_LIMIT + self._limit.reason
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
