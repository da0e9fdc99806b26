"""One way in to every kind of cluster. Dask is imported late, so local workers start first."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Self
from weakref import WeakKeyDictionary

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters.file import ClusterFile
from tsdiff.pipeline.clusters.local import Nursery, local_scheduler

if TYPE_CHECKING:
    from distributed import Client

    from tsdiff.pipeline.clusters.scaling import Scaler

CONNECT_SECONDS = 10

_scalers: "WeakKeyDictionary[Client, Scaler]" = WeakKeyDictionary()


class Cluster:
    """Local workers begin to load at once. No other kind is touched before `connected`."""

    def __init__(self, settings: ClusterFile) -> None:
        self.settings = settings
        is_local = not (settings.scheduler or settings.cluster_class)
        self._nursery = Nursery(settings.workers) if is_local else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._nursery:
            self._nursery.close()

    @contextmanager
    def connected(self, *, dashboard: bool = False) -> Iterator["Client"]:
        """A quiet client, once. Whatever was started for it ends with the block.

        Local workers are all there on entry; other clusters may have none yet. The local
        cluster's dashboard takes about a second to import, so it has one only on request.
        """
        with _quiet_dask(), ExitStack() as stack:
            if self._nursery:
                yield stack.enter_context(local_scheduler(self._nursery, dashboard))
            elif self.settings.scheduler:
                yield stack.enter_context(_existing(self.settings))
            else:
                from tsdiff.pipeline.clusters.managed import managed_cluster

                client, scaler = stack.enter_context(managed_cluster(self.settings))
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
