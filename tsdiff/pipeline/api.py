"""Run a sweep, and read its results."""

import os
import threading
from functools import cache
from typing import TYPE_CHECKING, Literal

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import ClusterFile, connected
from tsdiff.pipeline.spec import Spec, SpecSource
from tsdiff.pipeline.watcher import Unwatched, Watcher

if TYPE_CHECKING:
    import xarray as xr

    from tsdiff.pipeline.run import Run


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
    settings = ClusterFile.choose(scheduler, cluster, workers)

    @cache
    def planned() -> "Run":
        from tsdiff.pipeline.run import Run

        return Run(spec, out)

    if prefect:
        run = planned()  # Bad input is refused before the seconds that Prefect takes to load.
        from tsdiff.pipeline.flow.script import run_recorded

        return run_recorded(run, settings, watcher)

    # Local workers start up while this process imports xarray and plans.
    with connected(settings, meanwhile=planned) as client:
        run = planned()
        run.prepare()
        run.compute(client, watcher, threading.Event(), settings.patience)
    dataset = run.publish()
    run.check()
    return dataset


def load(store: str | os.PathLike[str], group: Literal["samples"] | None = None) -> "xr.Dataset":
    """A consistent snapshot of a store, in memory. A cell that is not done reads as NaN."""
    from tsdiff.pipeline.snapshot import snapshot

    if group not in (None, "samples"):
        raise InputError(f"A store has no group {group!r}: ask for 'samples', or for none.")
    return snapshot(store, group)
