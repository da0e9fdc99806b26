"""The body of every flow: a run's stages as Prefect tasks.

A Prefect task costs fifty times what a Dask task does, so the blocks are plain Dask futures.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import xarray as xr
from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.states import Cancelled, Completed, Failed

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import ClusterFile, connected
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.flow import artifacts
from tsdiff.pipeline.flow.reporter import Reporter
from tsdiff.pipeline.run import Run
from tsdiff.pipeline.watcher import Watcher

Result = TypeVar("Result")


def _as_task(name: str, stage: Callable[[], Result]) -> Result:
    # With no arguments and no result, there is nothing for Prefect to hash, walk or send.
    @task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False, retries=0)
    def run() -> None:
        results.append(stage())

    results: list[Result] = []
    run()
    return results[0]


class Stages:
    def __init__(self, run: Run, cluster: ClusterFile) -> None:
        self.run = run
        self.cluster = cluster
        self.stop = threading.Event()
        # Known before Prefect is told, which may take long or fail.
        self.outcome: Future[xr.Dataset] = Future()

    def perform(self, watcher: Watcher, *, has_worker: bool) -> State[Any]:
        """Call inside a flow, and return its result as the flow's.

        On Cancel, a Prefect worker sends its run a signal. Any other run has to keep asking.
        """
        store = self.run.location.name
        with Reporter(watcher, None if has_worker else self.stop) as reporter:
            try:
                get_run_logger().info("%d cells, stored in %s", self.run.spec.cells, store)
                _as_task("Prepare the store", lambda: self.run.prepare(self.stop))
                _as_task("Compute on Dask", lambda: self._compute(reporter))
                dataset = _as_task("Publish the dataset", self.run.publish)
                if self.stop.is_set():
                    raise SweepError("The run was cancelled.")
                _as_task("Tabulate and plot", lambda: self._show(dataset, reporter))
                self.run.check()
            except BaseException as error:
                self.outcome.set_exception(error)
                if not isinstance(error, InputError | SweepError):
                    raise
                return (Cancelled if self.stop.is_set() else Failed)(message=str(error))
            self.outcome.set_result(dataset)
        return Completed(message=f"The results are in {store}")

    def _compute(self, reporter: Reporter) -> None:
        if self.stop.is_set():
            return
        with connected(self.cluster, dashboard=True) as client:
            if link := client.dashboard_link:
                reporter.show(artifacts.dashboard(link))
            self.run.compute(client, reporter, self.stop, self.cluster.patience)

    def _show(self, dataset: xr.Dataset, reporter: Reporter) -> None:
        for artifact in artifacts.results(dataset, self.run.location.name):
            reporter.show(artifact)
