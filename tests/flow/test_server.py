"""A Prefect server with a password, a worker, the deployments, and Dask over TLS or on Slurm."""

import json
import signal
import subprocess
import sys
import tomllib
from datetime import UTC, datetime

import httpx
import pytest
import xarray as xr
import yaml

from tests.clusters import slurm as slurm_cluster
from tests.clusters.processes import ROOT, TSDIFF, Running, alive, eventually, free_port, listening
from tests.flow.prefect_server import ENDLESS, PASSWORD, QUICK, started

pytestmark = pytest.mark.services

# Freezes the server once it has the run: the worst outage, in which no request ever fails.
FREEZES_THE_SERVER = """
import os, signal, sys, tsdiff
from tests.flow.prefect_server import PASSWORD, Api, eventually
from tsdiff.pipeline.watcher import Unwatched

class Freezer(Unwatched):
    frozen = False

    def progress(self, progress):
        if not self.frozen:
            api = Api(os.environ["PREFECT_API_URL"].removesuffix("/api"), PASSWORD)
            eventually(lambda: api.artifacts(api.named("frozen.zarr")))
            os.kill(int(sys.argv[1]), signal.SIGSTOP)
            self.frozen = True
        if progress.done == progress.cells:
            print("computed", flush=True)

print(tsdiff.sweep("spec.toml", "frozen.zarr", workers=1, watcher=Freezer()).status.values)
"""
# Makes one γ fail on a real worker.
BREAKS_A_CELL = """
from tsdiff.simulation.engines.sampler import Sampler

def run(self, start, stop, original=Sampler.run):
    if self.model.gamma == 0.5:
        raise MemoryError("no room for <b>this</b>")
    return original(self, start, stop)

Sampler.run = run
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(folder):
    with started(folder) as server:
        yield server


@pytest.fixture(scope="module")
def api(server):
    return server[0]


@pytest.fixture(scope="module")
def env(server):
    return server[1]


@pytest.fixture(scope="module")
def dask_over_tls(folder, env):
    """As in the image: its keys, its Dask settings and its cluster file. Yields that file."""
    subprocess.run([ROOT / "deploy/make-secrets.sh", folder / "secrets"], check=True)
    port = free_port()
    for name in ("dask.yaml", "scheduler.toml"):
        text = (ROOT / "deploy" / name).read_text().replace("/run/dask", f"{folder}/secrets/dask")
        (folder / name).write_text(text.replace("dask-scheduler:8786", f"127.0.0.1:{port}"))
    (folder / "breaks.py").write_text(BREAKS_A_CELL)
    where = {"folder": folder, "env": env | {"DASK_CONFIG": str(folder / "dask.yaml")}}
    private = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")
    workers = ("--nworkers", 2, "--nthreads", 1, "--no-dashboard", "--preload", "breaks.py")
    with (
        Running("dask", "scheduler", "--protocol", "tls", "--port", port, *private, **where),
        Running("dask", "worker", f"tls://127.0.0.1:{port}", *workers, *private, **where) as pool,
    ):
        eventually(lambda: pool.output.count("Registered to") == 2)
        yield folder / "scheduler.toml"


@pytest.fixture(scope="module")
def deploy(folder, api, env, dask_over_tls):
    """Yields a function that starts a run of a deployment."""
    subprocess.run([ROOT / "deploy/prefect/register.sh"], env=env, check=True)
    own = {
        "TSDIFF_RESULTS": str(folder / "results"),
        "TSDIFF_CLUSTER": str(dask_over_tls),
        "PREFECT_WORKER_QUERY_SECONDS": "1",
    }

    def start(name, parameters, **more):
        deployment = api.get(f"/deployments/name/tsdiff-{name}/{name}")
        path = f"/deployments/{deployment['id']}/create_flow_run"
        return api.post(path, parameters=parameters, **more)

    command = ("prefect", "worker", "start", "--pool", "tsdiff")
    with Running(*command, folder=folder, env=env | own, cwd=ROOT) as start.worker:
        yield start


def test_a_scheduled_run_and_its_retry_share_a_store(folder, api, deploy):
    due = datetime(2026, 3, 1, 2, tzinfo=UTC).isoformat()
    state = {"type": "SCHEDULED", "state_details": {"scheduled_time": due}}
    run = deploy("sweep", {"spec": tomllib.loads(QUICK) | {"name": "../my study"}}, state=state)
    assert api.ending(run) == "Completed"
    store = folder / "results/my-study-2026-03-01-020000.zarr"
    assert api.named("my-study-2026-03-01-020000")["id"] == run["id"]
    assert (xr.open_zarr(store).status == "done").all()
    shown = api.artifacts(run)
    assert "1\\/16" in shown["convergence"]["data"]
    assert "data:image/png;base64,iVBOR" in shown["bias"]["data"]
    assert "http://127.0.0.1:" in shown["dask-dashboard"]["data"]

    blocks = {path for path in (store / "_tsdiff").rglob("*") if path.parent != store / "_tsdiff"}
    api.set_state(run, "SCHEDULED", force=True)
    assert api.ending(run) == "Completed"
    assert api.get(f"/flow_runs/{run['id']}")["run_count"] == 2
    assert list(store.parent.glob("my-study*")) == [store]
    assert blocks
    assert blocks == {p for p in (store / "_tsdiff").rglob("*") if p.parent != store / "_tsdiff"}


def test_the_cron_example_is_registered_once(api, env, deploy):
    subprocess.run([ROOT / "deploy/prefect/register.sh"], env=env, check=True)
    (schedule,) = api.get("/deployments/name/tsdiff-study/nightly-convergence")["schedules"]
    assert (schedule["schedule"]["cron"], schedule["active"]) == ("0 2 * * *", False)
    assert [a["name"] for a in api.post("/automations/filter")] == ["tsdiff-crash-dead-runs"]


def test_a_workers_error_is_shown_and_no_secret_is(folder, api, deploy):
    run = deploy("sweep", {"spec": tomllib.loads(QUICK.replace("0.125", "0.5")), "store": "broken"})
    assert api.ending(run) == "Failed"
    shown = api.artifacts(run)
    assert shown["progress"]["description"] == "2 of 3 cells done, 1 failed"
    assert r"no room for \<b\>this" in shown["failures"]["data"]
    eventually(lambda: "gamma = 0.5 failed" in str(api.of(run, "logs")))
    files = [path for path in (folder / "results/broken.zarr").rglob("*") if path.is_file()]
    public = json.dumps([api.get(f"/flow_runs/{run['id']}"), shown, api.of(run, "logs")]).encode()
    public += b"".join(path.read_bytes() for path in files) + deploy.worker.output.encode()
    assert PASSWORD.partition(":")[2].encode() not in public
    assert (folder / "secrets/dask/dask.key").read_bytes().splitlines()[1] not in public


def test_parameters_reach_no_file(folder, api, deploy):
    (folder / "data.csv").write_text("1\n2\n3\n")
    model = {"gamma": 0.5, "rewards": "sample", "outcomes": str(folder / "data.csv")}
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        deploy("sweep", {"spec": {"model": model}})
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        deploy("sweep", {"spec": tomllib.loads(QUICK), "store": "../elsewhere"})


def test_cancel_stops_a_deployed_run(api, deploy):
    before = deploy.worker.family()
    run = deploy("sweep", {"spec": tomllib.loads(ENDLESS)})
    api.wait_until_computing(run)
    driver = [process for process in deploy.worker.family() if process not in before]
    assert driver
    api.set_state(run, "CANCELLING")
    eventually(lambda: "Flow run was cancelled" in deploy.worker.output, 10)
    assert api.ending(run) == "Cancelled"
    eventually(lambda: not alive(driver), 10)


def test_cancel_stops_a_script_and_its_slurm_jobs(tmp_path, api, env):
    (tmp_path / "spec.toml").write_text(ENDLESS)
    example = (
        (ROOT / "deploy/slurm/cluster.toml")
        .read_text()
        .replace("= 16", "= 2")
        .replace("16GB", "2GB")
    )
    (tmp_path / "slurm.toml").write_text(example + 'scheduler_options = { host = "127.0.0.1" }')
    command = (*TSDIFF, "run", "spec.toml", "--out", "on-slurm.zarr", "--cluster", "slurm.toml")
    homes = {"XDG_STATE_HOME": str(tmp_path)}
    with (
        slurm_cluster.started(tmp_path) as slurm,
        Running(
            *command, "--workers", 6, folder=tmp_path, env=env | slurm.variables | homes
        ) as job,
    ):
        run = api.named("on-slurm")
        api.wait_until_computing(run)
        eventually(lambda: len(slurm.jobs()) == 3)
        assert listening(job.family()) == {"127.0.0.1"}
        api.set_state(run, "CANCELLING")
        assert job.process.wait(15) == 1
        assert "Error: The run was cancelled." in job.output
        assert (api.state(run), slurm.jobs(), job.family()) == ("Cancelled", [], [])


def test_the_automation_marks_only_a_dead_run_as_crashed(tmp_path, api, env):
    automation = yaml.safe_load((ROOT / "deploy/prefect/crash-dead-runs.yaml").read_text())
    automation["trigger"]["within"] = 20
    created = api.post("/automations/", **automation | {"name": "impatient"})
    (tmp_path / "spec.toml").write_text(ENDLESS)
    runs = {}
    for name, ending in (("stopped", signal.SIGINT), ("killed", signal.SIGKILL)):
        command = (*TSDIFF, "run", "spec.toml", "--out", f"{name}.zarr", "--workers", 1)
        with Running(*command, folder=tmp_path, env=env) as job:
            runs[name] = api.named(name)
            api.wait_until_computing(runs[name])
            job.signal_group(ending)
            job.process.wait(15)
    assert api.ending(runs["killed"]) == "Crashed"
    assert api.state(runs["stopped"]) == "Cancelled"
    api.http.delete(f"/automations/{created['id']}")


def test_a_spec_over_prefects_cap_is_recorded_as_a_subflow(tmp_path, api, env):
    (tmp_path / "script.py").write_text(
        "import numpy, prefect, tsdiff\n"
        "data = numpy.random.default_rng(0).normal(size=40_000).tolist()\n"
        "model = {'gamma': 0.5, 'rewards': 'sample', 'outcomes': data}\n"
        "@prefect.flow\n"
        "def mine():\n"
        "    tsdiff.sweep({'model': model, 'replicates': 300}, 'large.zarr', workers=1)\n"
        "mine()\n"
    )
    with Running(sys.executable, "script.py", folder=tmp_path, env=env) as script:
        assert script.process.wait(120) == 0
    run = api.named("large.zarr")
    assert run["state_name"] == "Completed"
    assert run["parent_task_run_id"]
    assert len(xr.open_zarr(tmp_path / "large.zarr").attrs["spec"]) > 512 * 1024


def test_an_outage_neither_stops_nor_holds_the_sweep(tmp_path, server):
    _, env, process = server
    (tmp_path / "spec.toml").write_text(QUICK)
    command = (sys.executable, "-c", FREEZES_THE_SERVER, process.process.pid)
    try:
        with Running(*command, folder=tmp_path, env=env) as script:
            eventually(lambda: "computed" in script.output, 45)  # A request times out after 60.
            assert script.process.wait(45) == 0
            assert script.output.splitlines()[-2:] == [
                "Prefect's server did not record how this run ended.",
                "['done' 'done' 'done']",
            ]
    finally:
        process.process.resume()
