"""Run tsdiff's commands as users do, each in a new process that may use every core."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from benchmarks import machine

Tables = dict[str, Any]


class Workshop:
    """A folder for specs and stores, with a Prefect home of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._sweeps = folder, 0
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        self._environment["PREFECT_HOME"] = str(folder / "prefect")

    def python(self, *arguments: str, **environment: str) -> tuple[float, str]:
        """The wall time of a new process, and what it printed."""
        with machine.every_core():
            start = time.perf_counter()
            done = subprocess.run(
                [sys.executable, *arguments],
                env=self._environment | environment,
                capture_output=True,
                text=True,
            )
            seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(f"python {' '.join(arguments)} failed:\n{done.stderr}")
        return seconds, done.stdout

    @property
    def last_store(self) -> Path:
        return self.folder / f"{self._sweeps}.zarr"

    def sweep(self, tables: Tables, *options: str) -> float:
        """The wall time of `tsdiff run`, into an empty store."""
        self._sweeps += 1
        spec = self.last_store.with_suffix(".toml")
        spec.write_text(_toml(tables))
        command = ("-m", "tsdiff", "run", str(spec), "--out", str(self.last_store))
        return self.python(*command, *options)[0]

    @contextmanager
    def serving(self) -> Iterator[Callable[[Tables], float]]:
        """Runs `tsdiff serve`, and gives the wall time from asking it for a sweep to its end."""
        command = [sys.executable, "-m", "tsdiff", "serve", "--port", "0"]
        with machine.every_core():
            server = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self._environment | {"PREFECT_LOGGING_LEVEL": "ERROR"},
                stdout=subprocess.PIPE,
                text=True,
            )
        try:
            url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            with httpx.Client(base_url=f"{url}/api", timeout=60, trust_env=False) as api:
                yield partial(_deployed, api)
        finally:
            server.terminate()
            server.communicate()


def _deployed(api: httpx.Client, tables: Tables) -> float:
    deployment = api.get("/deployments/name/tsdiff-sweep/local").raise_for_status().json()["id"]
    start, request = time.perf_counter(), {"parameters": {"spec": tables}}
    made = api.post(f"/deployments/{deployment}/create_flow_run", json=request)
    run = made.raise_for_status().json()
    while run["state_type"] in ("SCHEDULED", "PENDING", "RUNNING"):
        time.sleep(0.5)
        run = api.get(f"/flow_runs/{run['id']}").raise_for_status().json()
    if run["state_type"] != "COMPLETED":
        raise RuntimeError(f"The deployed sweep did not finish: {run['state']['message']}")
    return time.perf_counter() - start


def _toml(tables: Tables, prefix: str = "") -> str:
    return "".join(
        _toml(value, f"{name}.")
        if isinstance(value, dict)
        else f"{prefix}{name} = {json.dumps(value)}\n"
        for name, value in tables.items()
    )
