"""The figures of one sampler or limit: simulated, or from a lattice where its error is smaller."""

import math
from collections.abc import Callable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from tsdiff.model.numerics import Floats
from tsdiff.simulation.binning import Binned, Binning
from tsdiff.simulation.estimates import Estimate, controlled_regret, plain_regret, step_error
from tsdiff.simulation.frame import Frame
from tsdiff.simulation.inference import critical_probabilities, inference
from tsdiff.simulation.jobs import PathJob
from tsdiff.simulation.laws import KOLMOGOROV_MEAN, Law
from tsdiff.simulation.statistics import Histogram, Kept, Moments, Solved, Statistics
from tsdiff.simulation.variables import PROBABILITIES, Summary

# A lattice this exact is taken even where every replicate agreed, and so showed no error.
_EXACT = 1e-9


def _is_better(error: Floats | float, se: Floats | float) -> Floats:
    return np.asarray(error <= np.maximum(se, _EXACT))


class Figures:
    def __init__(self, frame: Frame, statistics: Statistics, lattice: Statistics | None) -> None:
        self.frame, self.lattice = frame, lattice
        # A new object, or the cache below would keep its own key alive.
        self._statistics = Statistics(statistics.parts)
        self._binned = Binned(Binning(frame), statistics.get("histogram", Histogram))
        self.count = self._binned.count

    def _solved(self, name: str) -> Floats:
        assert self.lattice is not None
        return self.lattice.get(name, Solved).values

    def with_unseen(self, regret: Estimate) -> Estimate:
        """With at least the error that events too rare to have been seen could cause."""
        least = self.frame.unseen_occupation(self.count) * self.frame.gaps.max()
        return regret._replace(se=np.maximum(regret.se, least))

    @cached_property
    def simulated(self) -> Summary:
        statistics, frame = self._statistics, self.frame
        # The step error is measured on the regret, and the largest gap turns that into occupation.
        step = np.reshape(step_error(statistics), (-1, 1)) / (frame.gaps.max() or math.inf)
        regret = self.with_unseen(plain_regret(statistics))
        quantiles = self._binned.quantiles(
            np.array(PROBABILITIES + critical_probabilities(self.count))
        )
        figures = {
            "regret_mean": regret.mean,
            "regret_se": regret.se,
            "regret_std": statistics.get("regret", Moments).std,
            "regret_quantile": quantiles[: len(frame.times), :-3],
            **inference(statistics.get("inference", Moments), quantiles[-1, -3:]),
        }
        for name in ("occupation", "reward", "selection", "innovation"):
            if name in statistics:
                moments = statistics.get(name, Moments)
                figures[f"{name}_mean"] = moments.mean.reshape(-1, frame.arms)
                figures[f"{name}_std"] = moments.std.reshape(-1, frame.arms)
        for name, error in (("occupation", step), ("reward", step * frame.drift)):
            figures[f"{name}_se"] = np.hypot(figures[f"{name}_std"] / math.sqrt(self.count), error)
        least = frame.unseen_occupation(self.count)[:, None]
        figures["occupation_se"] = np.maximum(figures["occupation_se"], least)
        for name in ("sample_mean_bias", "sample_mean_bias_se"):
            figures[name][list(frame.starved)] = np.nan
        return figures

    @cached_property
    def summary(self) -> Summary:
        figures = dict(self.simulated)
        if self.lattice is None:
            return figures
        for name in ("regret", "occupation"):
            se = figures[f"{name}_se"]
            of_mean = of_std = _is_better(self._solved(f"{name}_error"), se)
            # A limit's lattice can have the mean right and the deviation far off.
            if f"{name}_std_error" in self.lattice:
                of_std = _is_better(self._solved(f"{name}_std_error"), se)
            for ours, theirs in (("mean", "mean"), ("std", "std"), ("se", "error")):
                solved = self._solved(f"{name}_{theirs}")
                better = of_std if ours == "std" else of_mean
                figures[f"{name}_{ours}"] = np.where(better, solved, figures[f"{name}_{ours}"])
        if self._has_solved_law:
            figures["regret_quantile"] = figures["regret_quantile"].copy()
            figures["regret_quantile"][-1] = self.laws[0].quantile(np.array(PROBABILITIES))
        return figures

    @property
    def is_solved(self) -> bool:
        """Whether the regret at the end comes from the lattice."""
        se = self.simulated["regret_se"][-1]
        return self.lattice is not None and bool(_is_better(self._solved("regret_error")[-1], se))

    @property
    def check(self) -> float:
        """The simulated regret at the end less the lattice's, in standard errors."""
        difference = self.simulated["regret_mean"][-1] - self._solved("regret_mean")[-1]
        se = math.hypot(self.simulated["regret_se"][-1], self._solved("regret_error")[-1])
        return float(difference / max(se, _EXACT))

    @cached_property
    def best_regret(self) -> Estimate:
        """The mean regret with the least error, for the bias."""
        simulated = self.with_unseen(controlled_regret(self._statistics))
        if self.lattice is None:
            return simulated
        error = self._solved("regret_error")
        better = _is_better(error, simulated.se)
        mean = np.where(better, self._solved("regret_mean"), simulated.mean)
        method = "lattice" if better[-1] else simulated.method
        return Estimate(mean, np.where(better, error, simulated.se), method)

    @cached_property
    def regret_curve(self) -> Callable[[Floats], Floats]:
        """`best_regret` between the checkpoints."""
        from scipy.interpolate import PchipInterpolator

        times, means = np.append(0, self.frame.times), np.append(0, self.best_regret.mean)
        curve: Callable[[Floats], Floats] = PchipInterpolator(times, means)
        return curve

    @property
    def _has_solved_law(self) -> bool:
        noise = KOLMOGOROV_MEAN / math.sqrt(self.count)
        return self.lattice is not None and float(self._solved("law_error")) <= noise

    @cached_property
    def laws(self) -> list[Law]:
        """Of the regret at the end, and then of each arm's occupation."""
        frame = self.frame
        if not self._has_solved_law:
            return self._binned.laws(range(len(frame.times) - 1, len(frame.times) + frame.arms))
        points, end = self._solved("law_points"), frame.times[-1]
        cdf = np.maximum.accumulate(np.clip(self._solved("law_cdf"), 0, 1))
        # A sampler's CDF steps at each point, and a limit's rises from the point before.
        starts = points if frame.gamma else np.append(points[0], points[:-1])
        first = Law.of_spans(starts, points, cdf / cdf[-1], error=float(self._solved("law_error")))
        regret = first.mapped(frame.gaps[1] * end, frame.gaps[0] - frame.gaps[1])
        return [regret, first, first.mapped(end, -1)]


_FIGURES: WeakKeyDictionary[Statistics, Figures] = WeakKeyDictionary()


def shared_figures(job: PathJob, statistics: Statistics, lattice: Statistics | None) -> Figures:
    """Figures that last as long as their statistics, so that a ladder works out its limit once."""
    figures = _FIGURES.get(statistics)
    if figures is None or figures.lattice is not lattice:
        figures = _FIGURES[statistics] = Figures(job.frame, statistics, lattice)
    return figures


def kept_samples(frame: Frame, statistics: Statistics) -> dict[str, Floats]:
    """The variables of `SAMPLES`."""
    occupation, centred = statistics.get("kept", Kept).values.transpose(1, 0, 2, 3)
    return {
        "regret": (occupation * frame.gaps).sum(axis=-1),
        "occupation": occupation.copy(),
        "noise": centred * frame.per_sigma,
    }
