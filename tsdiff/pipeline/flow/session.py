"""Prefect as a guest in the user's process: with a server, silent, and quick to leave."""

import atexit
import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    get_current_settings,
    temporary_settings,
)

from tsdiff.pipeline.flow.server import Server

DRAIN_SECONDS = 5


@contextmanager
def session(meanwhile: Callable[[], None]) -> Iterator[None]:
    """A temporary server starts during `meanwhile`. Raises NoServerError if it does not."""
    current = get_current_settings()
    server = None
    updates: dict[Any, str] = {}
    if not current.api.url:
        settings = current.to_environment_variables(exclude_unset=True)
        server, password = _temporary_server(*settings.items())
        updates = {PREFECT_API_URL: server.api_url, PREFECT_API_AUTH_STRING: password}
    meanwhile()
    try:
        with _quiet():  # Most of Prefect loads here, while the server starts.
            if server:
                server.wait_until_ready()
            with temporary_settings(updates):
                yield
    finally:
        # These hooks run last first, so this precedes those of the services that a flow starts.
        threading._register_atexit(_leave)  # type: ignore[attr-defined]


@cache
def _temporary_server(*settings: tuple[str, str]) -> tuple[Server, str]:
    """One for the life of the process, so that a notebook waits for it once."""
    password = f"tsdiff:{secrets.token_urlsafe()}"  # Loopback is open to the machine's other users.
    server = Server(dict(settings) | {"PREFECT_SERVER_API_AUTH_STRING": password})
    atexit.register(server.close)
    return server, password


def _not_from_prefect(record: logging.LogRecord) -> bool:
    return not record.name.startswith(("prefect", "EventsWorker", "APILogWorker"))


def _consoles() -> list[logging.Handler]:
    return [*logging.getLogger().handlers, *logging.getLogger("prefect._internal").handlers]


@contextmanager
def _quiet() -> Iterator[None]:
    """Prefect's logs go to its server only."""
    import prefect.main  # noqa: F401  (its import sets up the handlers)

    for console in _consoles():
        console.addFilter(_not_from_prefect)
    try:
        yield
    finally:
        for console in _consoles():
            console.removeFilter(_not_from_prefect)


def _leave() -> None:
    """At exit Prefect waits without limit to send what it has queued, and has no setting for it."""
    for console in _consoles():
        console.addFilter(_not_from_prefect)
    with suppress(ImportError, AttributeError):
        from prefect._internal.concurrency.services import _active_services

        services = list(_active_services)
        wait([service._drain(at_exit=True) for service in services], DRAIN_SECONDS)
        for service in services:
            service._done_event.set()  # type: ignore[union-attr]
