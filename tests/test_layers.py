import ast
import subprocess
import sys
from pathlib import Path

import pytest

import tsdiff

LAYERS = ["errors", "model", "kernels", "simulation", "analysis", "report", "pipeline", "cli"]


def imports_of(layer):
    for source in (Path(tsdiff.__file__).parent / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (name.name for name in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_point_up_the_list(layer):
    names = [name.split(".") for name in imports_of(layer)]
    ours = {name[1] for name in names if name[0] == "tsdiff" and name[1:]}
    assert ours
    assert ours.isdisjoint(LAYERS[LAYERS.index(layer) + 1 :])
    if layer not in ("pipeline", "cli"):
        assert {name[0] for name in names}.isdisjoint({"prefect", "dask", "distributed"})


def test_importing_tsdiff_loads_nothing_heavy():
    program = "import sys, tsdiff, tsdiff.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "tsdiff.cli" in loaded
    assert {"prefect", "dask", "numba", "numpy", "xarray"}.isdisjoint(loaded)


def test_reading_a_store_does_not_load_numba():
    program = "import sys, tsdiff.pipeline.snapshot, tsdiff.report.html; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "xarray" in loaded
    assert "numba" not in loaded
