"""One way in to every kind of cluster. Dask is imported late, so local workers start first."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters.file import ClusterFile
from tsdiff.pipeline.clusters.local import Nursery, local_scheduler

if TYPE_CHECKING:
    from distributed import Client

    from tsdiff.pipeline.clusters.scaling import Scaler

CONNECT_SECONDS = 10

_scalers: "WeakKeyDictionary[Client, Scaler]" = WeakKeyDictionary()


def connect(
    *,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
    workers: int | None = None,
) -> AbstractContextManager["Client"]:
    return connected(ClusterFile.choose(scheduler, cluster, workers))


@contextmanager
def connected(
    settings: ClusterFile,
    *,
    dashboard: bool = False,
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator["Client"]:
    """A quiet client. Whatever was started for it ends with the block.

    Local workers are all there on entry; other clusters may have none yet. The local cluster's
    dashboard takes about a second to import, so it has one only on request. `meanwhile` is called
    while local workers load, and before any other cluster is touched.
    """
    with ExitStack() as stack:
        is_local = not (settings.scheduler or settings.cluster_class)
        nursery = stack.enter_context(Nursery(settings.workers)) if is_local else None
        meanwhile()
        stack.enter_context(_quiet_dask())
        if nursery:
            yield stack.enter_context(local_scheduler(nursery, dashboard))
        elif settings.scheduler:
            yield stack.enter_context(_existing(settings))
        else:
            from tsdiff.pipeline.clusters.managed import managed_cluster

            client, scaler = stack.enter_context(managed_cluster(settings))
            if scaler:
                _scalers[client] = scaler
            yield client


def expect(client: "Client", cpu_seconds: float) -> None:
    """Say how much work is left, for a cluster that scales. It returns at once.

    Raises InputError if the cluster has found that its workers cannot start.
    """
    if scaler := _scalers.get(client):
        scaler.expect(cpu_seconds)


def _existing(settings: ClusterFile) -> "Client":
    from distributed import Client

    from tsdiff.pipeline.clusters.managed import security_from

    try:
        return Client(
            settings.scheduler,
            security=settings.tls and security_from(settings.tls),
            timeout=CONNECT_SECONDS,
            set_as_default=False,
        )
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot connect to the Dask scheduler at {settings.scheduler}: "
            f"{error.__cause__ or error}\nCheck that it runs and that the address looks like "
            "tcp://HOST:8786. A tls:// address needs a cluster file with [tls]."
        ) from None


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Silence Dask, unless its own logging is configured: failures reach the user as results."""
    import dask
    import distributed  # noqa: F401  (its import sets the levels that are changed here)

    names = ("distributed", "distributed.client", "distributed.gc", "tornado.application", "bokeh")
    configured = "logging" in dask.config.config
    levels = {} if configured else {log: log.level for log in map(logging.getLogger, names)}
    for log in levels:
        log.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)
