"""The commonest experiments, against the quickest of four ways to write them."""

from functools import partial

from benchmarks import measure
from benchmarks.baselines import with_jax, with_numba, with_numpy
from benchmarks.report import Report
from tsdiff.model import Experiment, Model, limit_of

TARGET = 10
EIGHT_GAPS = tuple(arm / 4 for arm in range(8))


def run(quick: bool) -> Report:
    rounds, replicates, widths = (128, 1024, (256,)) if quick else (1024, 2**18, (1024, 4096))
    report = Report.race("Headline", ("JAX", "numba", "NumPy", "diffrax"), unit="round or step")

    def timed(simulator, *arguments, **options):
        """Array code is quickest at a width that depends on the caches, so each is tried."""
        bound = partial(simulator, *arguments, **options)
        return [measure.baseline(bound, width, rounds, quick) for width in widths]

    def jax_variants(simulator, *arguments):
        generators = with_jax.GENERATORS
        return [each for bits in generators for each in timed(simulator, *arguments, bits=bits)]

    def rivals(name, *arguments):
        others = (timed(getattr(module, name), *arguments) for module in (with_numba, with_numpy))
        return [jax_variants(getattr(with_jax, name), *arguments), *others]

    for title, name, settings in (
        ("Gaussian", "gaussian", {}),
        ("Beta–Bernoulli", "beta", {"rewards": "bernoulli", "policy": "conjugate"}),
    ):
        for gaps in ((0, 1), EIGHT_GAPS):
            model = Model(gamma=1 / rounds, delta=2, gaps=gaps, **settings)
            ours, theirs = (
                measure.sampler(model, replicates, quick),
                rivals(name, Experiment(model)),
            )
            report.add_race(f"{title}, {len(gaps)} arms", ours, [*theirs, []], TARGET)

    model = Model(delta=2)
    ours, diffusion = measure.limit(model, "sde", replicates, rounds, quick), limit_of(model)
    diffrax = jax_variants(with_jax.diffrax_sde, diffusion, rounds)
    report.add_race("SDE, 2 arms", ours, [*rivals("sde", diffusion, rounds), diffrax], TARGET)
    return report
