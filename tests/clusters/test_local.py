import os
import signal
import sys

import psutil
import pytest
from distributed import Client

from tests.clusters.clients import connect
from tests.clusters.processes import Running, alive, environment, eventually, free_port, listening
from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import connection, expect

UNGUARDED = """
import time
from tests.clusters.clients import connect

print("top of the script", flush=True)
with connect(workers=2) as client:
    busy = client.map(time.sleep, [600, 601])
    print("connected", flush=True)
    time.sleep(600)
"""


def test_local_workers_are_private_replaced_and_gone_at_the_end(capfd):
    before = psutil.Process().children(recursive=True)
    with connect(workers=2) as client:
        pids = client.run(os.getpid)
        assert len({os.getpid(), *pids.values()}) == 3
        assert all(address.startswith("tls://127.0.0.1:") for address in pids)
        started = [p for p in psutil.Process().children(recursive=True) if p not in before]
        assert listening([psutil.Process(), *started]) == {"127.0.0.1"}
        with pytest.raises(OSError, match=r"(?i)connect|closed"):
            Client(client.scheduler.address.replace("tls", "tcp"), timeout=0.3).close()
        capfd.readouterr()

        lost, pid = pids.popitem()
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: len(client.nthreads().keys() - {lost}) == 2)
        assert client.submit(pow, 2, 10).result() == 1024
        started = [p for p in psutil.Process().children(recursive=True) if p not in before]
    assert not alive(started)
    assert capfd.readouterr() == ("", "")


def test_a_script_needs_no_guard_and_kill_9_orphans_nothing(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    with Running(sys.executable, "script.py", folder=tmp_path, env=environment(tmp_path)) as script:
        eventually(lambda: "connected" in script.output)
        assert len(script.family()) == 4
        script.process.kill()
        eventually(lambda: not script.family(), 10)
        assert script.output == "top of the script\nconnected\n"


@pytest.mark.parametrize(
    "address", ["tcp://127.0.0.1:{}", "tls://127.0.0.1:{}", "http://127.0.0.1:{}"]
)
def test_a_scheduler_that_is_not_there(monkeypatch, address):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with (
        pytest.raises(InputError, match="Cannot connect to the Dask scheduler"),
        connect(scheduler=address.format(free_port())),
    ):
        pass


def test_any_cluster_class_gets_tls_and_grows_with_the_work(tmp_path):
    path = tmp_path / "cluster.toml"
    path.write_text(
        'class = "distributed.LocalCluster"\nworkers = 3\n[options]\nn_workers = 0\n'
        'processes = false\nhost = "127.0.0.1"\nscheduler_kwargs = { dashboard = false }'
    )
    with connect(cluster=path) as client:
        assert client.scheduler.address.startswith("tls://")
        assert client.submit(pow, 2, 10).result() == 1024
        assert len(client.nthreads()) == 1
        expect(client, 1e6)
        eventually(lambda: len(client.nthreads()) == 3)
        assert listening([psutil.Process()]) == {"127.0.0.1"}
