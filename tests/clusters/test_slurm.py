import os

import psutil
import pytest
import xarray as xr

from tests.clusters.clients import connect
from tests.clusters.processes import ROOT, TSDIFF, Running, environment, eventually, listening
from tests.clusters.slurm import started
from tests.flow.prefect_server import ENDLESS, QUICK
from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import expect, scaling

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    with started(tmp_path_factory.mktemp("slurm")) as slurm, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", slurm.variables["SLURM_CONF"])
        patch.setattr(scaling, "SQUEUE_SECONDS", 1)
        patch.setattr(scaling, "IDLE_SECONDS", 1)
        yield slurm


@pytest.fixture
def cluster_file(tmp_path):
    def write(workers, cores=1, more=""):
        (tmp_path / "cluster.toml").write_text(
            f'class = "dask_jobqueue.SLURMCluster"\nworkers = {workers}\n[options]\n'
            f'cores = {cores}\nmemory = "2GB"\nscheduler_options = {{ host = "127.0.0.1" }}\n'
            f'log_directory = "{tmp_path}"\nshared_temp_directory = "{tmp_path}"\n{more}'
        )
        return tmp_path / "cluster.toml"

    return write


def test_jobs_follow_the_work_and_lost_ones_are_replaced(slurm, cluster_file, tmp_path):
    with connect(cluster=cluster_file(workers=7, cores=2)) as client:
        eventually(lambda: len(client.nthreads()) == 2)
        (first,) = slurm.jobs()
        assert all(address.startswith("tls://") for address in client.nthreads())
        workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
        assert listening([psutil.Process(), *workers, workers[0].parent()]) == {"127.0.0.1"}
        (key,) = tmp_path.glob(".*.key.*")
        assert key.stat().st_mode & 0o077 == 0

        # Seven cores allow three jobs of two, and the node runs two of them.
        expect(client, 1e6)
        eventually(lambda: len(client.nthreads()) == 4 and len(slurm.jobs()) == 3)
        (waiting,) = slurm.jobs("pending")
        slurm("scancel", first, waiting)
        eventually(lambda: len({*slurm.jobs()} - {first, waiting}) == 3)

        expect(client, 1)
        eventually(lambda: len(slurm.jobs()) == 1)
        assert client.submit(pow, 2, 10).result(60) == 1024
    assert not slurm.jobs()


def test_a_job_that_slurm_refuses(slurm, cluster_file):
    with (
        pytest.raises(InputError, match="invalid partition"),
        connect(cluster=cluster_file(1, more='queue = "nowhere"')),
    ):
        pass
    assert not slurm.jobs()


def test_jobs_that_die_at_once_end_the_run(slurm, cluster_file):
    with (
        connect(cluster=cluster_file(1, more='job_script_prologue = ["exit 1"]')) as client,
        pytest.raises(InputError, match="read their logs"),
    ):
        eventually(lambda: expect(client, 100))
    assert not slurm.jobs()


def test_the_driver_as_a_job_and_kill_9_of_a_driver(slurm, cluster_file, tmp_path):
    (tmp_path / "quick.toml").write_text(QUICK)
    (tmp_path / "endless.toml").write_text(ENDLESS)
    where = {"folder": tmp_path, "env": environment(tmp_path, **slurm.variables)}
    script = ROOT / "deploy/slurm/driver.sbatch"
    with Running("sbatch", script, "quick.toml", "a.zarr", cluster_file(2), **where) as sbatch:
        assert sbatch.process.wait(30) == 0
    eventually(lambda: not slurm.jobs(), 180)
    assert (xr.open_zarr(tmp_path / "a.zarr").status == "done").all()

    command = ("run", "endless.toml", "--out", "b.zarr", "--no-prefect", "--cluster")
    with Running(*TSDIFF, *command, cluster_file(1), **where) as driver:
        eventually(lambda: "Computing" in driver.output)
        assert slurm.jobs()
        driver.process.kill()
        eventually(lambda: not slurm.jobs(), 60)
