"""A run's stages in order, on their own thread. A flow only watches, so Prefect delays nothing."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self

import xarray as xr

from tsdiff.pipeline.clusters import Cluster
from tsdiff.pipeline.errors import SweepError
from tsdiff.pipeline.run import Run
from tsdiff.pipeline.watcher import Failure, Progress, Watcher


class Course:
    """It begins with `start`. Leaving the `with` block stops it, and waits until it has."""

    def __init__(self, run: Run, cluster: Cluster, watcher: Watcher, *, dashboard: bool) -> None:
        self.run, self._cluster, self._watcher = run, cluster, watcher
        self._wants_dashboard = dashboard
        self.stop = threading.Event()
        self.prepared: Future[None] = Future()
        self.computed: Future[None] = Future()
        self.published: Future[xr.Dataset] = Future()
        # The dataset, once it is known to be complete.
        self.outcome: Future[xr.Dataset] = Future()
        self.dashboard = ""
        self.latest: Progress | None = None
        self._is_connected = False
        self._under_way = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def start(self) -> None:
        """Returns once the stages have loaded their libraries: two threads must not race to."""
        if self._thread.ident is None:
            self._thread.start()
        self._under_way.wait()

    def finish(self) -> None:
        if self._thread.is_alive() and not self.outcome.done():
            self.stop.set()
            # A scheduler that has not answered yet leaves nothing to wind down.
            if self._is_connected or not self._cluster.settings.scheduler:
                self.outcome.exception()

    def progress(self, progress: Progress) -> None:
        self.latest = progress
        self._under_way.set()
        self._watcher.progress(progress)

    def failure(self, failure: Failure) -> None:
        self._watcher.failure(failure)

    def _end_if_stopped(self) -> None:
        if self.stop.is_set():
            raise SweepError("The run was cancelled.")

    def _follow(self) -> None:
        try:
            # A run that cannot reach its cluster must not take the store from one that can.
            with self._cluster.connected(dashboard=self._wants_dashboard) as client:
                self._is_connected = True
                self._end_if_stopped()
                if self._wants_dashboard:
                    with suppress(KeyError):  # Dask's template may name a variable that is unset.
                        self.dashboard = client.dashboard_link
                self.run.prepare(self.stop)
                self.prepared.set_result(None)
                self.run.compute(client, self, self.stop, self._cluster.settings.patience)
            self.computed.set_result(None)
            self.published.set_result(self.run.publish())
            self._end_if_stopped()
            self.run.check()
            self.outcome.set_result(self.published.result())
        except BaseException as error:
            stages: tuple[Future[Any], ...] = (self.prepared, self.computed, self.published)
            for stage in (*stages, self.outcome):
                if not stage.done():
                    stage.set_exception(error)
        finally:
            self._under_way.set()
