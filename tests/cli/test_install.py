"""tsdiff as users get it: installed in an environment of its own, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs_a_sweep(source, tmp_path):
    uv = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    assert uv, "`make test-slow` installs uv"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    commit = call("git", "-C", CHECKOUT, "rev-parse", "HEAD").strip()
    requirement = f"tsdiff @ git+{CHECKOUT.as_uri()}@{commit}"
    if source == "wheel":
        call(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", CHECKOUT)
        [requirement] = (tmp_path / "dist").glob("*.whl")
    call(uv, "venv", "--python", sys.executable, "env")
    pins = CHECKOUT / "constraints.txt"
    call(uv, "pip", "install", "--python", "env/bin/python", "--constraints", pins, requirement)
    assert not list(tmp_path.glob("env/lib/*/site-packages/flows"))

    call("env/bin/tsdiff", "init")
    assert "coupled" in call("env/bin/tsdiff", "plan", "convergence.toml")
    (tmp_path / "small.toml").write_text("replicates = 500\n[grid]\ngamma = [0.25, 0.125]\n")
    environment["PREFECT_HOME"] = str(tmp_path / "prefect")
    assert "verdict" in call("env/bin/tsdiff", "run", "small.toml", "--out", "small.zarr")
    assert xr.open_zarr(tmp_path / "small.zarr").bias.notnull().all()
