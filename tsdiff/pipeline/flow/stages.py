"""The body of every flow: a run's stages as Prefect tasks.

A Prefect task costs fifty times what a Dask task does, so the blocks are plain Dask futures.
"""

from collections.abc import Callable
from concurrent.futures import Future
from importlib import import_module
from typing import Any, TypeVar

import xarray as xr
from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.states import Cancelled, Completed, Failed

from tsdiff.errors import InputError
from tsdiff.pipeline.course import Course
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.flow import artifacts
from tsdiff.pipeline.flow.reporter import Reporter

Result = TypeVar("Result")


def _as_task(name: str, stage: Callable[[], Result]) -> Result:
    # With no arguments and no result, there is nothing for Prefect to hash, walk or send.
    @task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False, retries=0)
    def run() -> None:
        results.append(stage())

    results: list[Result] = []
    run()
    return results[0]


def follow(course: Course, *, has_worker: bool, followed: Future[None] | None = None) -> State[Any]:
    """Call inside a flow, and return its result as the flow's.

    On Cancel, a Prefect worker sends its run a signal. Any other run has to keep asking.
    `followed` is completed before the server is told the end, which may take long or fail.
    """
    store = course.run.location.name
    with Reporter(course, asks_for_cancel=not has_worker) as reporter:

        def show(dataset: xr.Dataset) -> None:
            for artifact in artifacts.results(dataset, store):
                reporter.show(artifact)

        try:
            get_run_logger().info("%d cells, stored in %s", course.run.spec.cells, store)
            _as_task("Prepare the store", course.prepared.result)
            import_module("tsdiff.report.plots")  # matplotlib loads while the workers compute.
            _as_task("Compute on Dask", course.computed.result)
            dataset = _as_task("Publish the dataset", course.published.result)
            if not course.stop.is_set():
                _as_task("Tabulate and plot", lambda: show(dataset))
            course.outcome.result()
        except (InputError, SweepError) as error:
            return (Cancelled if course.stop.is_set() else Failed)(message=str(error))
        finally:
            if followed:
                followed.set_result(None)
    return Completed(message=f"The results are in {store}")
