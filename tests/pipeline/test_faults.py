"""Random kills of the driver, a worker or the scheduler. TSDIFF_KILLS=100 sets how many."""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from itertools import count

import pytest
import xarray as xr

import tsdiff
from tests.pipeline.sweeps import TSDIFF, assert_same_store, block_files, wait_until

SPEC = """
seed = 5
replicates = 20000
checkpoints = 2
coupled = false
exact = false
keep_samples = 2
[grid]
gamma = [5e-5, 5e-3, 0.5]
delta = [1, 2, 3, 4]
"""
VICTIMS = ("driver", "worker", "scheduler")
HTTP = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1"]


class Cast:
    """The processes of a run. Each is started again when it is needed and has ended."""

    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        self.log = (folder / "log").open("a")
        self.file = folder / "scheduler.json"

    def _keep(self, role, *command):
        if role not in self.processes or self.processes[role].poll() is not None:
            self.processes[role] = subprocess.Popen(
                list(map(str, command)), stdout=self.log, stderr=self.log, cwd=self.folder
            )

    def start(self, store):
        dask = [sys.executable, "-m", "dask"]
        if "scheduler" not in self.processes:
            self.file.unlink(missing_ok=True)
            self._keep(
                "scheduler", *dask, "scheduler", *HTTP, "--port", 0, "--scheduler-file", self.file
            )
            wait_until(lambda: self.file.exists() and self.file.read_text().rstrip().endswith("}"))
        address = json.loads(self.file.read_text())["address"]
        self._keep("worker", *dask, "worker", address, *HTTP, "--no-nanny", "--nthreads", 2)
        options = ["--out", store, "--scheduler", address, "--no-prefect"]
        self._keep("driver", *TSDIFF, "run", "spec.toml", *options)
        return self.processes["driver"]

    def kill(self, *roles):
        for role in roles:
            if process := self.processes.pop(role, None):
                process.kill()
                process.wait()


@pytest.fixture
def cast(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    (tmp_path / "spec.toml").write_text(SPEC)
    cast = Cast(tmp_path)
    with cast.log:
        yield cast
        cast.kill(*VICTIMS)


def test_random_kills_change_no_bit(cast, tmp_path):
    kills, rng = int(os.environ.get("TSDIFF_KILLS", 3)), random.Random(1)
    victims = [victim for _ in range(kills) for victim in rng.sample(VICTIMS, 3)][:kills]
    reference = tmp_path / "reference"
    whole, killed = tsdiff.sweep(tmp_path / "spec.toml", reference, prefect=False), Counter()

    def strike(store):
        """Kill the next victim soon after more work has landed. False if the run ended first."""
        landed, driver = len(block_files(store)), cast.start(store)
        wait_until(lambda: len(block_files(store)) > landed or driver.poll() is not None)
        time.sleep(rng.expovariate(5))
        if driver.poll() is not None:
            return False
        cast.kill(victim := victims.pop())
        killed[victim] += 1
        if victim == "scheduler":
            assert driver.wait(60) in (0, 1)
            cast.kill("worker")
        found = tsdiff.load(store)
        xr.testing.assert_equal(found.bias, whole.bias.where(found.status == "done"))
        return True

    for attempt in count():
        store = tmp_path / f"store-{attempt}"
        while victims and strike(store):
            pass
        assert cast.start(store).wait(300) == 0, (tmp_path / "log").read_text()[-3000:]
        assert_same_store(store, reference)
        if not victims:
            break
    assert killed.total() == kills
