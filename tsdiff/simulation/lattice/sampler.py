"""The exact law of a two-arm sampler with two-point rewards: a finite Markov chain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsdiff.errors import InputError
from tsdiff.kernels.lattice.sampler import pull_arm_one, pull_arm_zero
from tsdiff.model import Experiment, Model
from tsdiff.model.experiment import warm_shares
from tsdiff.model.numerics import Floats, Integers
from tsdiff.simulation.lattice.choices import BetaChoice, GaussianChoice, Records, logit_nodes
from tsdiff.simulation.lattice.figures import Figures, moment_figures

MAX_LATTICE_ROUNDS = 512
# Quadrature nodes of a Beta posterior: the table of arm 1 holds this many for each of its states.
MAX_NODES = 2000
_WORTHWHILE_ROUNDS = 256
_WORTHWHILE_NODES = 400
# By Hoeffding's bound, successes stray this many √pulls from their mean with chance 3·10⁻¹⁴.
_STRAY = 4.0


def _length(model: Model) -> int:
    return Experiment(model).rounds + 2 * model.initial_pulls


def _nodes(model: Model) -> int:
    return 2 * logit_nodes(Experiment(model))[1] + 1 if model.policy == "conjugate" else 0


def _obstacle(model: Model) -> str | None:
    if model.arms != 2:
        return f"covers two arms, and this model has {model.arms}"
    if model.rewards not in ("rademacher", "bernoulli"):
        return f"covers rademacher and bernoulli rewards, not {model.rewards}"
    if model.policy not in ("gaussian", "conjugate"):
        return f"covers the gaussian and conjugate policies, not {model.policy}"
    if Experiment(model).batched:
        return "does not cover batches"
    if _length(model) > MAX_LATTICE_ROUNDS:
        return (
            f"covers up to {MAX_LATTICE_ROUNDS} rounds, initial pulls included, and this model "
            f"has {_length(model):,}"
        )
    if _nodes(model) > MAX_NODES:
        return "cannot resolve Beta posteriors as narrow as this alpha and prior make them"
    return None


def _likely_successes(pulls: Integers, success: float) -> list[Integers]:
    """The lowest and highest counts to keep. No state is more likely than its successes are."""
    stray = _STRAY * np.sqrt(pulls) if 0 < success < 1 else 0
    lowest = np.maximum(np.ceil(success * pulls - stray), 0)
    highest = np.minimum(np.floor(success * pulls + stray), pulls)
    return [lowest.astype(np.int64), highest.astype(np.int64)]


def _binomial(pulls: int, success: float) -> Floats:
    law = np.ones(1)
    for _ in range(pulls):
        law = np.convolve(law, [1 - success, success])
    return law


@dataclass(frozen=True)
class ExactSampler:
    model: Model
    checkpoints: tuple[float, ...]

    def __post_init__(self) -> None:
        if obstacle := _obstacle(self.model):
            raise InputError(f"The exact solver {obstacle}: use tsdiff.simulate.")

    @classmethod
    def worthwhile(cls, model: Model) -> bool:
        return (
            _obstacle(model) is None
            and _length(model) <= _WORTHWHILE_ROUNDS
            and _nodes(model) <= _WORTHWHILE_NODES
        )

    @property
    def cost(self) -> float:
        rounds = _length(self.model)
        states = min(rounds**4 / 24, 8 * rounds**3)
        return 5e-5 * rounds + states * (2.5e-9 + 3e-11 * _nodes(self.model))

    def warm_up(self) -> None:
        tiny = Model(means=(0.5, 0.5), horizon=2, rewards="bernoulli", policy=self.model.policy)
        ExactSampler(tiny, (1.0,)).run()

    @cached_property
    def _experiment(self) -> Experiment:
        return Experiment(self.model)

    @property
    def _choice(self) -> type[BetaChoice] | type[GaussianChoice]:
        return BetaChoice if self.model.policy == "conjugate" else GaussianChoice

    def _visits(self) -> Floats:
        """[n, m]: the chance that round n + m ends with n pulls of arm 0 and m of arm 1."""
        experiment, initial = self._experiment, self.model.initial_pulls
        rounds, shares = experiment.rounds, warm_shares(self.model)
        success = experiment.means if self.model.rewards == "bernoulli" else (0.5, 0.5)
        pulls = np.arange(initial, initial + rounds + 2)
        first, last = _likely_successes(pulls, success[0])
        lowest, highest = _likely_successes(pulls[:-1], success[1])
        starts = np.concatenate([[0], np.cumsum(highest - lowest + 1)])
        counts = np.repeat(np.arange(rounds + 1), np.diff(starts))
        successes = np.arange(starts[-1]) - (starts[:-1] - lowest)[counts]
        choice = self._choice(experiment, Records(initial + counts, successes))

        # Two buffers take turns: the mass, and the chances that the next mass then overwrites.
        shapes = [(last[n] - first[n] + 1, starts[rounds + 1 - n]) for n in range(rounds + 2)]
        buffers = np.zeros((2, max(rows * columns for rows, columns in shapes)))

        def table(buffer: int, n: int) -> Floats:
            return np.reshape(buffers[buffer % 2, : shapes[n][0] * shapes[n][1]], shapes[n])

        table(0, 0)[:, : starts[1]] = np.outer(
            _binomial(initial, success[0])[first[0] : last[0] + 1],
            _binomial(initial, success[1])[lowest[0] : highest[0] + 1],
        )
        visits = np.zeros((rounds + 1, rounds + 1))
        for n in range(rounds + 1):
            mass, chances, left = table(n, n), table(n + 1, n), rounds + 1 - n
            own = np.arange(first[n], last[n] + 1)
            choice.fill(Records(np.full_like(own, pulls[n]), own), chances)
            if n < experiment.warm_rounds:
                warm = counts[: starts[experiment.warm_rounds - n]]
                chances[:, : len(warm)] = n / shares[0] <= warm / shares[1]
            visits[n, :left] = pull_arm_one(mass, chances, starts[: left + 1], lowest, success[1])
            pull_arm_zero(mass, first[n + 1] - first[n], success[0], table(n + 1, n + 1))
        return visits

    @cached_property
    def laws(self) -> Floats:
        """[checkpoint, n]: the chance of n pulls of arm 0."""
        pulls = np.arange(self._experiment.rounds + 1)
        others = self._experiment.rounds_at(self.checkpoints)[:, None] - pulls
        return np.where(others >= 0, self._visits()[pulls, np.maximum(others, 0)], 0.0)

    def run(self) -> Figures:
        experiment, laws = self._experiment, self.laws
        rounds, pulls = experiment.rounds_at(self.checkpoints), np.arange(experiment.rounds + 1)
        total = laws.sum(axis=1)
        # The mass that was left out, and the chance that any round's choice differs.
        missing = np.abs(1 - total) + rounds * self._choice.error
        both = np.array([np.broadcast_to(pulls, laws.shape), rounds[:, None] - pulls])
        means = (laws * both).sum(axis=2) / total
        deviation = np.sqrt((laws * (pulls - means[0, :, None]) ** 2).sum(axis=1) / total)
        gamma = experiment.gamma
        return {
            **moment_figures(
                experiment.gaps, gamma * means.T, gamma * deviation, gamma * rounds * missing
            ),
            "law_points": gamma * pulls,
            "law_cdf": np.cumsum(laws[-1]) / np.cumsum(laws[-1])[-1],
            "law_error": np.array(missing[-1]),
        }
