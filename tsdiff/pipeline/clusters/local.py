"""The default cluster: a scheduler in this process and a worker process for each core.

Dask's LocalCluster imports the user's script again in every worker, which needs a `__main__`
guard and pays for all imports once a core. Here one helper process imports, then forks.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from distributed import Client

LOOPBACK = "127.0.0.1"
# Dask's HTTP ports have no password. This is where they go on every cluster that tsdiff starts.
PRIVATE_HTTP = f"{LOOPBACK}:0"
LEAN = {
    "distributed.worker.profile.enabled": False,
    "distributed.worker.http.routes": [],
    "distributed.admin.system-monitor.gil.enabled": False,
}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Nursery:
    """The helper process. It and its workers end when its input closes, so also on kill -9."""

    def __init__(self, workers: int | None) -> None:
        self._workers = workers
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.nursery"],
            stdin=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the driver, which then ends the rest.
        )

    def join(self, scheduler: Any) -> None:
        """Start the workers and wait until the scheduler has them all."""
        from dask.system import CPU_COUNT

        count = self._workers or CPU_COUNT
        assert self._process.stdin
        with suppress(BrokenPipeError):
            pickle.dump((scheduler.address, scheduler.security, count), self._process.stdin)
            self._process.stdin.flush()
        while len(scheduler.running) < count:
            if self._process.poll() is not None:
                raise RuntimeError("The local workers could not start: see their error above")
            time.sleep(0.005)

    def close(self) -> None:
        assert self._process.stdin
        self._process.terminate()
        with suppress(BrokenPipeError):
            self._process.stdin.close()
        self._process.wait()


@contextmanager
def local_scheduler(nursery: Nursery, dashboard: bool) -> Iterator["Client"]:
    import dask
    from distributed import Client, Scheduler, Security, SpecCluster

    # Loopback is open to every user of a login node, and whoever reaches a scheduler runs code.
    security = Security.temporary()
    options = {
        "host": LOOPBACK,
        "port": 0,
        "protocol": "tls",
        "security": security,
        "dashboard": dashboard,
        "dashboard_address": PRIVATE_HTTP,
    }
    pages = ["distributed.http.scheduler.info", "distributed.http.statics"] if dashboard else []
    with dask.config.set(LEAN | {"distributed.scheduler.http.routes": pages}):
        cluster = SpecCluster(scheduler={"cls": Scheduler, "options": options}, security=security)
    with cluster, Client(cluster, set_as_default=False) as client:
        try:
            nursery.join(cluster.scheduler)
            yield client
        finally:
            nursery.close()
