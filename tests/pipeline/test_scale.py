"""The driver's memory on the largest sweeps. TSDIFF_SCALE=1 runs them at full size."""

import os
import subprocess
import sys

import pytest
import xarray as xr

pytestmark = pytest.mark.slow

SCALE = float(os.environ.get("TSDIFF_SCALE", 0.03))
DRIVER = """
import resource, sys, tsdiff
tsdiff.sweep(sys.argv[1], sys.argv[2], prefect=False)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024))
"""
MANY_CELLS = f"""
replicates = 100
exact = false
[grid]
gamma = {{ powers_of_two = [-1, -4] }}
delta = {{ linear = [0.1, 5], count = 250 }}
alpha = {{ linear = [0.1, 1], count = {round(100 * SCALE)} }}
"""
MANY_REPLICATES = f"""
replicates = {round(1e9 * SCALE)}
limit_replicates = 10000
coupled = false
[model]
gamma = 0.0625
"""


@pytest.mark.parametrize("spec", [MANY_CELLS, MANY_REPLICATES], ids=["cells", "replicates"])
def test_the_driver_stays_under_a_gigabyte(spec, tmp_path):
    (tmp_path / "spec.toml").write_text(spec)
    command = [sys.executable, "-c", DRIVER, tmp_path / "spec.toml", tmp_path / "store"]
    peak = int(subprocess.check_output(command))
    print(f"The driver's peak was {peak / 1e6:.0f} MB")
    assert peak < 1e9
    assert (xr.open_zarr(tmp_path / "store").status == "done").all()
