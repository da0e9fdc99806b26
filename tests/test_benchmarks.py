import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from benchmarks.measure import Measured
from benchmarks.report import Report

ROOT = Path(__file__).parents[1]


def test_the_quickest_rival_sets_the_ratio_and_any_wrong_one_fails():
    report, ours = Report.race("", ("first", "second")), Measured(2, 1.0, 0.003)
    report.add_race("right", ours, [[Measured(30, 1.01, 0.004), Measured(16, 1.0, 0.004)], []], 10)
    assert report.rows[0] == ("right", "2.00", "16.0", "", "8.00×", "10× MISSED", "2.0")
    assert report.agreed
    report.add_race("wrong", ours, [[Measured(30, 1.0, 0.004)], [Measured(90, 1.03, 0.004)]], 10)
    assert report.rows[1][-2:] == ("10× met", "6.0 WRONG")
    assert not report.agreed


@pytest.mark.slow
def test_a_quick_run_agrees_with_its_baselines(tmp_path):
    if not find_spec("diffrax"):
        pytest.skip("needs the bench group of dependencies")
    tables = tmp_path / "tables.md"
    options = ["--quick", "--only", "headline", "--only", "limits", "--markdown", tables]
    subprocess.run([sys.executable, "-m", "benchmarks", *options], cwd=ROOT, check=True)
    rows = [line for line in tables.read_text("utf-8").splitlines() if " arms |" in line]
    assert len(rows) == 9
