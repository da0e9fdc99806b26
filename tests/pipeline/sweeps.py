"""Small specs, and ways to run and inspect them."""

import re
import subprocess
import sys
import threading
import time
from pathlib import Path

from tsdiff.pipeline.run import Run
from tsdiff.pipeline.store.packs import Pack

# Two kernels serve all of these: the Gaussian sampler and the two-arm SDE.
CHEAP = {"seed": 3, "checkpoints": 2, "coupled": False, "exact": False}
SMALL = CHEAP | {
    "replicates": 700,
    "keep_samples": 5,
    "grid": {"gamma": [0.25, 0.0625], "delta": [2, 1]},
}
LARGER = SMALL | {
    "replicates": 1500,
    "grid": {"gamma": [0.25, 0.125, 0.0625], "delta": [0.5, 2, 1], "alpha": [0.5, 1]},
}
TSDIFF = [sys.executable, "-m", "tsdiff"]


class Recorder:
    def __init__(self, on_progress=lambda progress: None):
        self.reports, self.failures = [], []
        self._on_progress = on_progress

    def progress(self, progress):
        self.reports.append(progress)
        self._on_progress(progress)

    def failure(self, failure):
        self.failures.append(failure)


def run_on(client, spec, store, watcher=None, stop=None, patience=60):
    run = Run(spec, store)
    run.prepare()
    run.compute(client, watcher or Recorder(), stop or threading.Event(), patience)
    run.publish()
    return run


def tsdiff(*arguments, **options):
    command = [*TSDIFF, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def block_files(store):
    return sorted(Path(store).glob("_tsdiff/blocks/*.blocks"))


def spans(files):
    packs = (Pack(path.name, path.read_bytes()) for path in files)
    return [span for pack in packs for span, _, _ in pack.contents()[1]]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_same_store(store, reference):
    """The datasets are the same files, byte for byte. A kill can leave a draft, named with #."""
    found, expected = (
        {name: data for name, data in contents(path).items() if not re.search("_tsdiff|#", name)}
        for path in (store, reference)
    )
    assert "status/zarr.json" in expected
    assert [name for name in found | expected if found.get(name) != expected.get(name)] == []


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
