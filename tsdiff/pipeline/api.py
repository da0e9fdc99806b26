"""Run a sweep, and read its results."""

import os
from typing import TYPE_CHECKING, Literal

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import Cluster, ClusterFile
from tsdiff.pipeline.spec import Spec, SpecSource
from tsdiff.pipeline.watcher import Unwatched, Watcher

if TYPE_CHECKING:
    import xarray as xr


def sweep(
    spec: SpecSource,
    out: str | os.PathLike[str],
    *,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    prefect: bool = True,
    watcher: Watcher | None = None,
) -> "xr.Dataset":
    """Compute what the store `out` lacks of `spec` (a path, a dict or a Spec).

    It runs on this machine unless given a Dask `scheduler`'s address or a `cluster` file. Bad
    input raises InputError, and a sweep that does not finish raises SweepError.
    """
    spec, watcher = Spec.of(spec), watcher or Unwatched()
    # Local workers start up while this process imports xarray and plans.
    with Cluster(ClusterFile.choose(scheduler, cluster, workers)) as cores:
        from tsdiff.pipeline.course import Course
        from tsdiff.pipeline.plan import SECONDS_FOR_PREFECT
        from tsdiff.pipeline.run import Run

        # Bad input is refused before the seconds that Prefect takes to load.
        with Course(Run(spec, out), cores, watcher, dashboard=prefect) as course:
            # Whichever takes longer, the sweep or Prefect's start, begins first.
            if not prefect or course.run.plan.seconds > SECONDS_FOR_PREFECT:
                course.start()
            if prefect:
                from tsdiff.pipeline.flow.script import record

                record(course)
            return course.outcome.result()


def load(store: str | os.PathLike[str], group: Literal["samples"] | None = None) -> "xr.Dataset":
    """A consistent snapshot of a store, in memory. A cell that is not done reads as NaN."""
    from tsdiff.pipeline.snapshot import snapshot

    if group not in (None, "samples"):
        raise InputError(f"A store has no group {group!r}: ask for 'samples', or for none.")
    return snapshot(store, group)
