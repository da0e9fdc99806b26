"""Prefect's UI with tsdiff's flows served, on one machine."""

import asyncio
import logging
import os
from collections.abc import Callable
from pathlib import Path

from prefect.runner import Runner
from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    PREFECT_UI_URL,
    get_current_settings,
    temporary_settings,
)
from prefect.types.entrypoint import EntrypointType

from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import ClusterFile
from tsdiff.pipeline.flow.server import Server


def serve(
    *,
    port: int,
    results: str,
    cluster: Path | None,
    specs: Path | None,
    ready: Callable[[str], None],
) -> None:
    """Run until interrupted. `ready` gets the UI's address."""
    ClusterFile.choose(cluster=cluster)
    # Each run is a process of its own, which inherits these.
    os.environ["TSDIFF_RESULTS"] = results if "://" in results else str(Path(results).absolute())
    for name, path in (("TSDIFF_CLUSTER", cluster), ("TSDIFF_SPECS", specs)):
        os.environ[name] = str(path.absolute()) if path else ""
    current = get_current_settings()
    try:
        server = Server(current.to_environment_variables(exclude_unset=True), port=port, ui=True)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port} ({cause}): choose another --port") from None
    with server:
        from tsdiff.pipeline.flow.deployable import study, sweep

        server.wait_until_ready()
        password = current.server.api.auth_string
        with temporary_settings(
            {
                PREFECT_API_URL: server.api_url,
                PREFECT_UI_URL: server.url,
                PREFECT_API_AUTH_STRING: password and password.get_secret_value(),
            }
        ):
            # One run at a time: each takes all the cores.
            runner = Runner(name="tsdiff", limit=1, query_seconds=2)
            for flow in (sweep, study):
                runner.add_flow(flow, "local", entrypoint_type=EntrypointType.MODULE_PATH)
            logging.getLogger("prefect.runner").setLevel(logging.WARNING)  # It logs every poll.
            ready(server.url)
            asyncio.run(runner.start())
