"""A cluster that tsdiff starts from the class named in a cluster file, with safe defaults."""

import inspect
import ipaddress
import pkgutil
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from distributed import Client, Security
from platformdirs import user_cache_path, user_log_path

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters.file import Certificates, ClusterFile
from tsdiff.pipeline.clusters.local import LOOPBACK, PRIVATE_HTTP
from tsdiff.pipeline.clusters.scaling import QueueScaler, Scaler

# As it is imported, dask-jobqueue takes over Ctrl-C, or fails if this is not the main thread.
with patch("signal.signal"):
    from dask_jobqueue.core import JobQueueCluster

_SECRET_NAME = re.compile("pass|secret|token|key|auth|credential|env|prologue", re.IGNORECASE)


def security_from(files: Certificates) -> Security:
    own = {
        f"tls_{role}_{part}": str(getattr(files, part))
        for role in ("client", "scheduler", "worker")
        for part in ("cert", "key")
    }
    return Security(require_encryption=True, tls_ca_file=str(files.ca_file), **own)


@contextmanager
def managed_cluster(settings: ClusterFile) -> Iterator[tuple[Client, Scaler | None]]:
    cluster_class = _find_class(settings.cluster_class or "")
    security = security_from(settings.tls) if settings.tls else None
    options = safe_options(cluster_class, settings, security)
    with ExitStack() as stack:
        try:
            cluster = cluster_class(**options)
            stack.callback(cluster.close)
            client = stack.enter_context(Client(cluster, security=security, set_as_default=False))
            scaler = None
            if settings.workers:
                kind = QueueScaler if isinstance(cluster, JobQueueCluster) else Scaler
                scaler = stack.enter_context(kind(cluster, settings.workers))
        except Exception as error:
            # dask-jobqueue goes on to list every option.
            cause = str(error).partition(" Very likely")[0].strip()
            for secret in sorted(_secrets(settings.options), key=len, reverse=True):
                cause = cause.replace(secret, "***")
            raise InputError(
                f"{settings.cluster_class} could not start: {cause}\n"
                "Check [options] in the cluster file against that class's documentation."
            ) from None
        yield client, scaler


def safe_options(
    cluster_class: type, settings: ClusterFile, security: Security | None
) -> dict[str, Any]:
    """The file's options, over defaults that turn TLS on and keep HTTP on loopback."""
    options = settings.options
    accepted = inspect.signature(cluster_class).parameters
    if "security" in options:
        raise InputError("Leave out options.security: use [tls], or encrypt = false")
    if settings.encrypt and "security" in accepted:
        options = options | {"security": security or True}
    elif settings.encrypt and not security:
        raise InputError(
            f"tsdiff cannot turn on TLS for {settings.cluster_class}. Set it up in [options] and "
            "give the client's files in [tls], or write encrypt = false for a private network."
        )
    if issubclass(cluster_class, JobQueueCluster):
        if not settings.workers:
            raise InputError("Say how many cores to use at most: workers = N in the cluster file")
        return _queue_options(options)
    if "dashboard_address" in accepted:
        return {"dashboard_address": PRIVATE_HTTP} | options
    return options


def _queue_options(options: dict[str, Any]) -> dict[str, Any]:
    scheduler = options.get("scheduler_options", {})
    arguments = options.get("worker_extra_args", [])
    if not isinstance(scheduler, dict) or not isinstance(arguments, list):
        raise InputError("options.scheduler_options must be a table, and worker_extra_args a list")
    scheduler = {"dashboard_address": PRIVATE_HTTP} | scheduler
    if "interface" not in options | scheduler:
        scheduler.setdefault("host", socket.gethostname())
    private = ["--no-dashboard", "--dashboard-address", PRIVATE_HTTP]
    if "interface" not in options and _is_loopback(scheduler.get("host")):
        private += ["--host", LOOPBACK]
    defaults = {
        "job_name": "tsdiff",
        "processes": options.get("cores"),
        # With dask-jobqueue's "tls://", each worker looks up a route to a public address.
        "protocol": "tls" if "security" in options else "tcp",
        "log_directory": str(user_log_path("tsdiff")),
    }
    if "shared_temp_directory" not in options:
        # Workers read their key from a file there that only its owner can open.
        defaults["shared_temp_directory"] = str(user_cache_path("tsdiff", ensure_exists=True))
    merged = {"scheduler_options": scheduler, "worker_extra_args": private + arguments}
    return {name: value for name, value in defaults.items() if value} | options | merged


def _is_loopback(host: object) -> bool:
    try:
        return ipaddress.ip_address(socket.gethostbyname(str(host))).is_loopback if host else False
    except OSError:
        return False


def _find_class(name: str) -> type:
    example = 'such as class = "dask_jobqueue.SLURMCluster"'
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Cannot import the cluster class {name!r} ({error}). "
            f"Install its package and give its full name, {example}"
        ) from None
    if not (isinstance(found, type) and hasattr(found, "scale") and hasattr(found, "close")):
        raise InputError(f"{name!r} is not a Dask cluster class: name one, {example}")
    return found


def _secrets(value: Any, secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _secrets(item, secret or bool(_SECRET_NAME.search(name)))
    elif isinstance(value, list):
        for item in value:
            yield from _secrets(item, secret)
    elif secret and isinstance(value, str) and value:
        yield value
