"""A sweep as a Prefect flow."""

import os
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import xarray as xr

    from tsdiff.pipeline.spec import Spec
    from tsdiff.pipeline.watcher import Watcher

# Prefect's client reports home as it is imported, so this comes before any module here.
os.environ.setdefault("DO_NOT_TRACK", "1")


def run_as_flow(
    spec: "Spec",
    out: str | os.PathLike[str],
    *,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    watcher: "Watcher",
) -> "xr.Dataset":
    """Run a sweep from this process, recorded on the configured server or a temporary one."""
    from tsdiff.pipeline.api import sweep
    from tsdiff.pipeline.clusters import ClusterFile
    from tsdiff.pipeline.run import Run

    # Bad input is refused before the seconds that Prefect takes to load.
    settings, run = ClusterFile.choose(scheduler, cluster, workers), Run(spec, out)
    from tsdiff.pipeline.flow.script import run_recorded
    from tsdiff.pipeline.flow.server import NoServerError

    try:
        return run_recorded(run, settings, watcher)
    except NoServerError as error:
        print(f"This run is not recorded in Prefect: {error}.", file=sys.stderr)
    where: Any = {"scheduler": scheduler, "cluster": cluster, "workers": workers}
    return sweep(spec, out, prefect=False, watcher=watcher, **where)
