"""What runs on a worker. It takes and returns bytes, and needs no file system."""

import pickle
import platform
import time
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import tsdiff
import tsdiff.kernels
from tsdiff.pipeline.errors import SweepError, cause_of
from tsdiff.pipeline.store.packs import Pack, Span

if TYPE_CHECKING:
    from tsdiff.simulation.jobs import Job


class Outcome(NamedTuple):
    pack: Pack | None
    # Why blocks failed, by their place in the task.
    causes: dict[int, str]
    seconds: float


def version() -> str:
    return f"tsdiff {tsdiff.__version__} (kernel revision {tsdiff.kernels.REVISION})"


@cache
def hardware() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def order(blocks: Sequence[tuple["Job", int, int]]) -> tuple[str, bytes]:
    """The arguments of a task. Jobs go as bytes, which Dask does not search or unpack."""
    return version(), pickle.dumps(blocks)


def _accept(expected: str, blocks: bytes) -> list[tuple["Job", int, int]]:
    if version() != expected:
        raise SweepError(
            f"A worker has {version()}, and this run has {expected}: install the same on both."
        )
    return list(pickle.loads(blocks))


def warm_up(expected: str, blocks: bytes) -> Outcome:
    for job, _, _ in _accept(expected, blocks):
        job.warm_up()
    return Outcome(None, {}, 0.0)


def compute(expected: str, blocks: bytes) -> Outcome:
    computed, causes = [], {}
    accepted = _accept(expected, blocks)
    began = time.perf_counter()
    for place, (job, start, stop) in enumerate(accepted):
        try:
            computed.append((Span(job.key, start, stop), job.run(start, stop).to_bytes()))
        except Exception as error:  # The task's other blocks are still good.
            causes[place] = cause_of(error)
    pack = Pack.of(computed, hardware()) if computed else None
    return Outcome(pack, causes, time.perf_counter() - began)
