"""Time one way of simulating, and keep its answer so that it can be checked."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

import tsdiff
from tsdiff.model import Experiment, Model

Result = TypeVar("Result")
# Takes a number of replicates, and returns each one's final regret.
Simulator = Callable[[int], ArrayLike]

SEED = 1


class Measured(NamedTuple):
    nanoseconds: float  # for one round, or step, of one replicate
    mean: float
    se: float

    def errors_from(self, other: "Measured") -> float:
        """The difference in mean regret, in standard errors."""
        return (self.mean - other.mean) / math.hypot(self.se, other.se, 1e-9)


def best_of(work: Callable[[], Result], quick: bool) -> tuple[float, Result]:
    """The shortest of a few runs. The first one compiles, and does not count."""
    result, best = work(), math.inf
    for _ in range(1 if quick else 3):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def generator() -> np.random.Generator:
    """NumPy's quickest bit generator."""
    return np.random.Generator(np.random.SFC64(SEED))


def baseline(simulator: Simulator, replicates: int, rounds: int, quick: bool) -> Measured:
    seconds, regrets = best_of(lambda: np.asarray(simulator(replicates), np.float64), quick)
    se = regrets.std(ddof=1) / math.sqrt(replicates)
    return Measured(1e9 * seconds / (replicates * rounds), regrets.mean(), se)


def _measured(seconds: float, dataset, rounds: int) -> Measured:
    end, work = dataset.sel(time=1), dataset.attrs["replicates"] * rounds
    return Measured(1e9 * seconds / work, float(end.regret_mean), float(end.regret_se))


def sampler(model: Model, replicates: int, quick: bool, checkpoints: int = 16) -> Measured:
    """`simulate` as users call it, with its checkpoints, quantiles and inference."""
    seconds, dataset = best_of(
        lambda: tsdiff.simulate(model, replicates, SEED, checkpoints=checkpoints), quick
    )
    return _measured(seconds, dataset, Experiment(model).rounds)


def limit(model: Model, form: str, replicates: int, steps: int, quick: bool) -> Measured:
    """The time includes the second solve, with longer steps, that estimates the step error."""
    seconds, dataset = best_of(
        lambda: tsdiff.simulate_limit(model, replicates, SEED, form=form, steps=steps), quick
    )
    return _measured(seconds, dataset, dataset.attrs["steps"])
