import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.pipeline.sweeps import TSDIFF, block_files, tsdiff, wait_until
from tsdiff import Spec, __version__, load
from tsdiff.cli import main
from tsdiff.pipeline.run import Run

SPEC = """
name = "[bold]mine[/oops] :smile:"
replicates = 3000
coupled = false
exact = false
[grid]
gamma = [0.25, 0.125]
"""


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC)
    return tmp_path / "spec.toml"


@pytest.fixture
def call(monkeypatch, capsys):
    """The command line in this process: its exit status, output and errors."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["tsdiff", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


def test_help_loads_nothing_heavy(call):
    assert call("--version") == (0, f"tsdiff {__version__}\n", "")
    result = tsdiff("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "status" in result.stdout
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pydantic", "dask", "prefect"}


def test_init_writes_a_spec_and_never_overwrites(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert call("init")[0] == 0
    assert "gamma" in Spec.read("convergence.toml").grid
    (tmp_path / "convergence.toml").write_text("mine")
    code, _, errors = call("init")
    assert (code, (tmp_path / "convergence.toml").read_text()) == (2, "mine")
    assert "--out" in errors
    assert "choose one of" in call("init", "../nothing")[2]
    assert "convergence" in call("init", "--list")[1]


def test_plan_shows_the_work_and_the_share_of_the_coupling(call, spec):
    spec.write_text(SPEC.replace("coupled = false", ""))
    code, output, _ = call("plan", spec, "--workers", 3)
    assert code == 0
    assert "[bold]mine[/oops] :smile:: 2 cells (2 gamma)" in output
    rows = {line.split()[0]: line.split() for line in output.splitlines() if "%" in line}
    assert {kind: row[1] for kind, row in rows.items()} == {
        "sampler": "2",
        "coupled": "2",
        "limit": "1",
    }
    assert sum(int(row[-1][:-1]) for row in rows.values()) == pytest.approx(100, abs=1)
    assert "on 3 cores" in output


def test_an_ascii_locale_is_no_obstacle(spec):
    spec.write_text(SPEC + "delta = [1, 2]")
    result = tsdiff("plan", spec, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "4 cells (2 gamma ? 2 delta)" in result.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\ngama = [1]", "did you mean gamma"),
        ("[grid\n", "not valid TOML"),
        ("[grid]\ngamma = [1/16]", "0.0625, not 1/16"),
        ("", "is empty"),
        ("[model]\nrewards = 'bernoulli'\ngamma = 1", "The mean of arm 1"),
    ],
)
def test_a_bad_spec_exits_with_2_before_any_work(call, spec, text, message):
    spec.write_text(text)
    code, output, errors = call("run", spec, "--out", spec.parent / "store")
    assert (code, output) == (2, "")
    assert message in errors
    assert errors.count("\n") == 1
    assert not (spec.parent / "store").exists()


def test_status_of_a_store_that_is_missing_or_unfinished(call, spec):
    store = spec.parent / "store"
    assert call("status", store)[0] == 2
    Run(spec, store).prepare()
    code, output, _ = call("status", store)
    assert code == 0
    assert "0 done, 0 failed, 2 pending" in output


def test_a_terminal_gets_a_bar_and_a_table_that_fits(spec):
    store = spec.parent / "[red]results"
    ours, theirs = pty.openpty()
    command = [*TSDIFF, "run", spec, "--out", store, "--no-prefect", "--workers", "1"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "60"}
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the terminal has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    text = shown.decode()
    assert process.returncode == 0
    assert "━" in text
    assert "2/2 cells" in text
    assert "verdict" in text
    assert "Wasserstein" in text
    assert not any("Wasserstein" in line and "verdict" in line for line in text.splitlines())
    assert f"Results: {store}" in text
    assert not any(noise in text for noise in ("INFO", "WARNING", "Warning", "distributed"))


@pytest.mark.parametrize(
    "sign", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_a_signal_stops_the_run_and_leaves_no_process(spec, sign):
    spec.write_text(SPEC.replace("3000", "1e8\nlimit_replicates = 300").replace("0.25", "1e-4"))
    store = spec.parent / "store"
    command = [*TSDIFF, "run", spec, "--out", store, "--no-prefect", "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: block_files(store))
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(sign)
            errors = process.communicate(timeout=15)[1]
        finally:
            process.kill()
    assert process.returncode == 1
    assert errors.endswith("Stopped.\nWhat was computed is kept: the same command resumes.\n")
    assert "Traceback" not in errors
    assert children
    assert not psutil.wait_procs(children, timeout=2)[1]


def test_a_disk_that_refuses_writes_ends_the_run_and_loses_nothing(call, spec):
    store = spec.parent / "store"
    spec.write_text(SPEC.replace("3000", "3000\nkeep_samples = 3000\nkeep_paths = true"))
    arguments = ("run", spec, "--out", store, "--no-prefect", "--workers", 1)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    result = tsdiff(*arguments, preexec_fn=limit_file_size)
    assert result.returncode == 1
    assert f"Cannot write to {store}" in result.stderr
    assert "Traceback" not in result.stderr
    assert load(store).bias.isnull().all()
    assert call(*arguments)[0] == 0
    assert load(store).bias.notnull().all()
