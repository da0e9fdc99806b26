"""A Prefect server on loopback that cannot outlive the process that started it."""

import gc
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any, Self

LOOPBACK = "127.0.0.1"
START_SECONDS = 120
STOP_SECONDS = 30


class NoServerError(RuntimeError):
    """Prefect has no server to record a run on."""


class Server:
    """It starts in the background. Without `ui` it only records, like Prefect's temporary one."""

    def __init__(self, settings: Mapping[str, str], *, port: int = 0, ui: bool = False) -> None:
        with socket.create_server((LOOPBACK, port)) as listener:
            self.url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
            self.api_url = f"{self.url}/api"
            own = {
                "PREFECT_API_URL": self.api_url,
                "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
                "PREFECT_SERVER_UI_ENABLED": str(ui),
                "PREFECT_SERVER_UI_API_URL": "/api",
                "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
                # By default any page in the user's browser may call the API.
                "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": self.url,
            }
            quiet = {"PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL", "PREFECT_LOGGING_LEVEL": "ERROR"}
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(listener.fileno()), *["ui"] * ui],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=None if ui else subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                env={**quiet, **os.environ, **settings, **own},
                start_new_session=True,  # It must survive Ctrl-C, to record it.
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_until_ready(self) -> None:
        """The port is open from the start, so one request waits for the server or its end."""
        import httpx

        try:
            health = httpx.get(f"{self.api_url}/health", timeout=START_SECONDS, trust_env=False)
            health.raise_for_status()
        except httpx.HTTPError:
            raise NoServerError(
                "Prefect's server did not start; `prefect server start` shows why"
            ) from None

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait()


def _serve(listener: int, ui: bool) -> None:
    gc.set_threshold(50_000)  # Loading Prefect makes millions of lasting objects.
    running: list[Any] = []

    def end_with_parent() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        # Once it has started it may be migrating or writing its database: let it finish.
        for server in running:
            server.should_exit = True
            time.sleep(STOP_SECONDS)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=not ui, final=True)
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2)
    running.append(uvicorn.Server(config))
    running[0].run(sockets=[socket.socket(fileno=listener)])
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), ui="ui" in sys.argv[2:])
