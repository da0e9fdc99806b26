"""With nothing configured: a local cluster and a temporary Prefect server."""

import signal
import sqlite3
import sys
from contextlib import suppress

import pytest
import xarray as xr

from tests.clusters.processes import TSDIFF, Running, environment, eventually, free_port, listening
from tests.flow.prefect_server import ENDLESS, QUICK, recorded

# No `__main__` guard, and inside an event loop as in a notebook. The hook notes every address.
SCRIPT = """
import asyncio, os, sys

hosts = set()
def note(event, arguments):
    if event == "socket.getaddrinfo":
        hosts.add(arguments[0])
    elif event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        hosts.add(arguments[1][0])
sys.addaudithook(note)

import tsdiff

async def cell():
    return tsdiff.sweep("my study.toml", out="out.zarr", workers=1)

print(asyncio.run(cell()).status.values, hosts - {"127.0.0.1", b"127.0.0.1"})
"""


def test_a_plain_script_records_a_run_in_silence(tmp_path):
    (tmp_path / "my study.toml").write_text(QUICK)
    (tmp_path / "script.py").write_text(SCRIPT)
    with Running(sys.executable, "script.py", folder=tmp_path, env=environment(tmp_path)) as script:
        addresses = set()
        eventually(
            lambda: (
                addresses.update(listening(script.family())) or script.process.poll() is not None
            ),
            240,
        )
        assert script.output == "['done' 'done' 'done'] set()\n"
        assert addresses == {"127.0.0.1"}
        assert not script.family()
    runs = recorded(tmp_path, "select name, state_name from flow_run")
    assert runs == [("my study → out.zarr", "Completed")]
    stages = ("Prepare the store", "Compute on Dask", "Publish the dataset", "Tabulate and plot")
    tasks = recorded(tmp_path, "select name, state_name from task_run order by start_time")
    assert tasks == [(stage, "Completed") for stage in stages]
    artifacts = dict(recorded(tmp_path, "select key, description from artifact"))
    assert artifacts.keys() == {"progress", "dask-dashboard", "convergence", "bias"}
    assert artifacts["progress"] == "3 of 3 cells done"


def test_importing_the_flow_turns_telemetry_off(tmp_path):
    env = {n: v for n, v in environment(tmp_path).items() if n != "DO_NOT_TRACK"}
    code = "import os, sys, tsdiff.pipeline.flow; print(os.environ['DO_NOT_TRACK'], 'prefect' in sys.modules)"  # noqa: E501
    with Running(sys.executable, "-c", code, folder=tmp_path, env=env) as script:
        script.process.wait(60)
        assert script.output == "1 False\n"


def is_recorded_as_computing(folder):
    query = (
        "select 1 from artifact join flow_run on flow_run_id = flow_run.id "
        "where state_name = 'Running' and key = 'progress'"
    )
    with suppress(sqlite3.OperationalError):  # The server has yet to make its tables.
        return recorded(folder, query)
    return False


@pytest.mark.services
def test_ctrl_c_and_kill_9_leave_no_process(tmp_path):
    (tmp_path / "spec.toml").write_text(ENDLESS)
    command = (*TSDIFF, "run", "spec.toml", "--out", "out.zarr", "--workers", 1)
    with Running(*command, folder=tmp_path, env=environment(tmp_path)) as run:
        eventually(lambda: is_recorded_as_computing(tmp_path))
        run.signal_group(signal.SIGINT)
        assert run.process.wait(15) == 1
        assert not run.family()
        assert run.output.endswith(
            "Stopped.\nWhat was computed is kept: the same command resumes.\n"
        )
    assert recorded(tmp_path, "select state_name from flow_run") == [("Cancelled",)]
    assert "pending" in xr.open_zarr(tmp_path / "out.zarr").status.values

    with Running(*command, folder=tmp_path, env=environment(tmp_path)) as run:
        eventually(lambda: is_recorded_as_computing(tmp_path))
        assert len(run.family()) == 4  # The driver, the server, the nursery and a worker.
        run.process.kill()
        eventually(lambda: not run.family(), 15)


@pytest.mark.services
def test_a_server_that_is_down_at_the_start_costs_only_the_record(tmp_path):
    (tmp_path / "spec.toml").write_text(QUICK)
    env = environment(tmp_path, PREFECT_API_URL=f"http://me:hunter2@127.0.0.1:{free_port()}/api")
    with Running(*TSDIFF, "run", "spec.toml", "--out", "out.zarr", folder=tmp_path, env=env) as run:
        assert run.process.wait(120) == 0
        assert "This run is not recorded in Prefect" in run.output
        assert "hunter2" not in run.output
