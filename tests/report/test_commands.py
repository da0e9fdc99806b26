"""The commands on a real store, and the plots on what the Python functions return."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import tsdiff
from tsdiff.cli import app
from tsdiff.pipeline.run import Run
from tsdiff.report import export, findings, plots


@pytest.fixture
def store(tmp_path):
    """A sweep that has been prepared and has not computed anything."""
    spec = {"name": "=<b>", "model": {"delta": 2}, "grid": {"gamma": [0.25, 0.0625]}}
    Run(spec, tmp_path / "store.zarr").prepare()
    return str(tmp_path / "store.zarr")


def test_both_commands_read_a_store(store, tmp_path):
    page, table = tmp_path / "a.html", tmp_path / "a.csv"
    for command in (["report", "--out", str(page)], ["export", "--out", str(table), "--by", "arm"]):
        result = CliRunner().invoke(app, [*command, store], catch_exceptions=False)
        assert (result.exit_code, result.output) == (0, f"Wrote {command[2]}.\n")
    assert "<h1>=&lt;b&gt;</h1>" in page.read_text(encoding="utf-8")
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["study"], row["status"]) for row in rows] == [("'=<b>", "pending")] * 4


@pytest.mark.slow
def test_a_file_of_another_kind_exits_with_two(store):
    metadata = Path(store) / "zarr.json"
    before = metadata.read_bytes()
    command = [sys.executable, "-m", "tsdiff", "export", store, "--out", metadata]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, metadata.read_bytes()) == (2, before)
    assert "an export is .csv" in result.stderr


@pytest.mark.parametrize(
    ("function", "settings", "label"),
    [
        ("simulate", {"gamma": 0.25}, "√γ · regret"),
        ("simulate", {"means": [0, 1], "horizon": 40}, "regret"),
        ("simulate_limit", {}, "regret of the limit"),
    ],
)
def test_one_simulation_is_drawn_in_its_own_units(function, settings, label, tmp_path):
    data = getattr(tsdiff, function)(tsdiff.Model(**settings), 256, keep_samples=3)
    drawn = {name for name in plots.__all__ if getattr(plots, name)(data).axes}
    assert drawn == {"regret", "distribution", "occupation", "landscape"}
    assert plots.regret(data).axes[0].get_ylabel() == f"{label}\n(median and 10–90%)"
    assert findings.regret_range(data).startswith(f"The mean final {label} is ")
    assert len(export.to_csv(data, tmp_path / "a.csv").read_bytes().splitlines()) == 2
