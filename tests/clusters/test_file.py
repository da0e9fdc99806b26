import json

import pytest
from dask_jobqueue import SLURMCluster
from hypothesis import given
from hypothesis import strategies as st

from tests.clusters.clients import connect
from tests.clusters.processes import ROOT
from tsdiff.errors import InputError
from tsdiff.pipeline.clusters import ClusterFile
from tsdiff.pipeline.clusters.managed import safe_options

SLURM = 'class = "dask_jobqueue.SLURMCluster"\n'


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "cluster.toml").write_bytes(text.encode(encoding))
        return tmp_path / "cluster.toml"

    return write


def test_the_example_reads_the_same_as_windows_saves_it(written):
    example = ROOT / "deploy/slurm/cluster.toml"
    clean = ClusterFile.read(example)
    assert (clean.workers, clean.patience, clean.options["cores"]) == (256, 7200, 16)
    assert (
        ClusterFile.read(written(example.read_text().replace("\n", "\r\n"), "utf-8-sig")) == clean
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no settings"),
        ("workers: 2", "not valid TOML.*line 1"),
        ("worker = 2", "unknown key worker .*workers"),
        ("workers = 0", "workers: .* greater than or equal to 1"),
        ("workers = true", "workers: .* integer"),
        ("patience = nan", "patience: .* finite"),
        (SLURM + "cores = 4", r"unknown key cores .*\[options\]"),
        (SLURM + "[options]\nworkers = 4", "move it above"),
        (SLURM + 'scheduler = "tcp://127.0.0.1:1"', "either scheduler"),
        ("[options]\ncores = 4", "add class"),
        ('scheduler = "a"\n[tls]\nca_file = "a"\ncert = "b"', "tls.key: .*required"),
        ('scheduler = "a"\n[tls]\nca_file = "a"\ncert = "b"\nkey = "c"', "existing PEM"),
    ],
)
def test_a_bad_file_names_its_fault(written, text, message):
    with pytest.raises(InputError, match=message):
        ClusterFile.read(written(text))


def test_a_file_that_cannot_be_read(written, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        ClusterFile.read(tmp_path / "missing.toml")
    with pytest.raises(InputError, match="save it as UTF-8"):
        ClusterFile.read(written("workers = 2", "utf-16"))


def test_certificates_are_found_beside_the_file(written, tmp_path):
    (tmp_path / "a.pem").touch()
    path = written('scheduler = "a"\n[tls]\nca_file = "a.pem"\ncert = "a.pem"\nkey = "a.pem"')
    assert ClusterFile.choose(cluster=path).tls.key == tmp_path / "a.pem"


def test_the_commands_options_combine_with_the_file(written):
    chosen = ClusterFile.choose(cluster=written(SLURM + "workers = 8\npatience = 5"), workers=3)
    assert (chosen.workers, chosen.patience) == (3, 5)
    with pytest.raises(InputError, match="not both"):
        ClusterFile.choose("tcp://127.0.0.1:1", written("workers = 1"))
    with pytest.raises(InputError, match="its own workers"):
        ClusterFile.choose("tcp://127.0.0.1:1", workers=2)


@given(
    key=st.sampled_from(["workers", "patience", "encrypt", "tls", "options", "token", "tls.key"]),
    shape=st.sampled_from([lambda s: s, lambda s: [s], lambda s: s * 100]),
)
def test_no_message_repeats_a_value(tmp_path_factory, key, shape):
    path = tmp_path_factory.getbasetemp() / "secret.toml"
    path.write_text(f"{SLURM}{key} = {json.dumps(shape('hunter2'))}")
    with pytest.raises(InputError) as raised:
        ClusterFile.read(path)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('class = "dask_jobqueue.SlurmCluster"', "Cannot import.*SLURMCluster"),
        ('class = "SLURMCluster"', "full name"),
        ('class = "pathlib.Path"', "not a Dask cluster class"),
        ('class = "distributed.deploy.Cluster"', "cannot turn on TLS"),
        (SLURM, "workers = N"),
        (SLURM + "workers = 2\n[options]\nsecurity = false", "encrypt = false"),
        (SLURM + "workers = 2\n[options]", "cores and memory"),
        (
            SLURM + 'workers = 2\n[options]\ncores = 1\nmemory = "1GB"'
            '\nqeue = "a"\njob_script_prologue = ["export KEY=hunter2"]',
            "unexpected keyword argument 'qeue'",
        ),
        (
            SLURM + "workers = 2\n[options]\ncores = 1"
            '\nmemory = "1 hunter2"\njob_script_prologue = ["hunter2"]',
            r"Could not interpret '1\*\*\*",
        ),
    ],
)
def test_a_class_that_cannot_start(written, monkeypatch, tmp_path, text, message):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with pytest.raises(InputError, match=message) as raised, connect(cluster=written(text)):
        pass
    assert "hunter2" not in str(raised.value)


def test_a_queue_on_a_real_network_keeps_tls_and_private_http(written, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    text = 'workers = 8\n[options]\ncores = 4\ninterface = "ib0"\nworker_extra_args = ["--a"]'
    options = safe_options(SLURMCluster, ClusterFile.read(written(SLURM + text)), None)
    assert (options["security"], options["protocol"], options["processes"]) == (True, "tls", 4)
    assert options["scheduler_options"] == {"dashboard_address": "127.0.0.1:0"}
    assert " ".join(options["worker_extra_args"]).endswith("--dashboard-address 127.0.0.1:0 --a")
