"""Real processes for tests. Each is ended by its id, along with those that it started."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
TSDIFF = (sys.executable, "-m", "tsdiff")
_NOT_INHERITED = ("PREFECT_", "DASK_", "SLURM_", "AWS_", "TSDIFF_RESULTS", "TSDIFF_CLUSTER")


def environment(folder: Path, **more: str) -> dict[str, str]:
    """Nothing of the developer's own set-up, and a Prefect home in the test's folder."""
    kept = {name: text for name, text in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    return kept | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin",
        "PYTHONPATH": str(ROOT),
        "PREFECT_HOME": str(folder / "prefect"),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        **more,
    }


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition: Callable[[], object], seconds: float = 90):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.2)
    return value


def alive(processes: list[psutil.Process]) -> list[psutil.Process]:
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def listening(processes: list[psutil.Process]) -> set[str]:
    addresses = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            addresses |= {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
    return addresses


class Running:
    """A command in the background, in a session of its own as if in a terminal."""

    def __init__(
        self, *command: object, folder: Path, env: dict[str, str], cwd: Path | None = None
    ):
        self._log = folder / f"{time.monotonic_ns()}.log"
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                list(map(str, command)),
                cwd=cwd or folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A shell's `&` would have it ignore Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self._known: list[psutil.Process] = [self.process]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.output[-4000:])

    @property
    def output(self) -> str:
        return self._log.read_text()

    def family(self) -> list[psutil.Process]:
        """It and the descendants that were ever seen, if they still run."""
        with suppress(psutil.NoSuchProcess):
            self._known += [p for p in self.process.children(True) if p not in self._known]
        return alive(self._known)

    def signal_group(self, number: int) -> None:
        self.family()
        os.killpg(self.process.pid, number)

    def kill(self) -> None:
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
