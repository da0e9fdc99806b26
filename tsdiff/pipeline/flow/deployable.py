"""The flows that a server starts. Anyone who can start a run chooses its parameters, so these
name no path and no cluster. Those come from the environment of the worker:

TSDIFF_RESULTS  the folder or s3:// address under which stores go (default: results)
TSDIFF_CLUSTER  a cluster file (default: the worker's own cores)
TSDIFF_SPECS    a folder of specs to offer beside the studies that come with tsdiff
"""

import os
import re
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from prefect import flow
from prefect.runtime import flow_run
from pydantic import Field

from tsdiff.pipeline.clusters import Cluster, ClusterFile
from tsdiff.pipeline.course import Course
from tsdiff.pipeline.flow.form import SpecForm
from tsdiff.pipeline.flow.stages import follow
from tsdiff.pipeline.run import Run
from tsdiff.pipeline.spec import Spec
from tsdiff.pipeline.studies import studies
from tsdiff.pipeline.watcher import Unwatched


def offered_studies() -> dict[str, Path]:
    own = Path(folder).glob("*.toml") if (folder := os.environ.get("TSDIFF_SPECS")) else []
    return studies() | {path.stem: path for path in sorted(own)}


if TYPE_CHECKING:
    StudyName = str
else:
    StudyName = Literal[tuple(offered_studies())]
StoreName = Annotated[str, Field(pattern=r"^(\w[\w.-]*)?$", max_length=120)]


def store_name(study: str, chosen: str) -> str:
    """A retry keeps its run's scheduled time, so it finds the same store and resumes."""
    if chosen:
        return chosen.removesuffix(".zarr")
    stem = re.sub(r"\W+", "-", study)[:50].strip("-") or "sweep"
    return f"{stem}-{flow_run.scheduled_start_time.astimezone(UTC):%Y-%m-%d-%H%M%S}"


def _run(spec: Spec, name: str) -> Any:
    results = os.environ.get("TSDIFF_RESULTS") or "results"
    store = f"{results.rstrip('/')}/{name}.zarr"
    with (
        Cluster(ClusterFile.choose(cluster=os.environ.get("TSDIFF_CLUSTER") or None)) as cluster,
        Course(Run(spec, store), cluster, Unwatched(), dashboard=True) as course,
    ):
        course.start()
        return follow(course, has_worker=True)


def _name_of_sweep() -> str:
    return store_name(flow_run.parameters["spec"].name, flow_run.parameters["store"])


def _name_of_study() -> str:
    return store_name(flow_run.parameters["name"], flow_run.parameters["store"])


@flow(name="tsdiff-sweep", flow_run_name=_name_of_sweep)
def sweep(spec: SpecForm, store: StoreName = "") -> Any:
    """Sweep Thompson sampling against its diffusion limit, over a grid of settings.

    Args:
        spec: What to sweep.
        store: The name of a store to resume or grow. By default, a new one for this run.
    """
    return _run(spec, store_name(spec.name, store))


@flow(name="tsdiff-study", flow_run_name=_name_of_study)
def study(name: StudyName, store: StoreName = "") -> Any:
    """Run a ready spec.

    Args:
        name: Which study.
        store: The name of a store to resume or grow. By default, a new one for this run.
    """
    return _run(Spec.read(offered_studies()[name]), store_name(name, store))
