import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tsdiff.kernels

CALLER = """
from tsdiff.kernels.compiler import kernel
from tsdiff.kernels.callee import factor

@kernel
def scaled(x):
    return factor() * x
"""
CALLEE = """
from tsdiff.kernels.compiler import inline

@inline
def factor():
    return {}
"""
PROGRAM = """
from tsdiff.kernels.caller import scaled
print(repr(scaled({})), sum(scaled.stats.cache_hits.values()))
"""


@pytest.fixture
def kernels(tmp_path):
    """A copy of the package, with a small kernel that calls into another file."""
    shutil.copytree(Path(tsdiff.__file__).parent, tmp_path / "tsdiff")
    (tmp_path / "tsdiff/kernels/caller.py").write_text(CALLER)
    (tmp_path / "tsdiff/kernels/callee.py").write_text(CALLEE.format(2))
    return tmp_path


def start(folder, argument, cache="cache"):
    environment = os.environ | {"TSDIFF_CACHE": str(folder / cache), "PYTHONPATH": str(folder)}
    command = [sys.executable, "-c", PROGRAM.format(argument)]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def answer(process):
    return process.communicate()[0].split()


def test_entries_are_shared_until_damaged_or_outdated(kernels):
    racing = [start(kernels, argument) for argument in (3, 3, 1.25)]
    assert [answer(process)[0] for process in racing] == ["6", "6", "2.5"]
    assert answer(start(kernels, 1.25)) == ["2.5", "1"]

    for entry in kernels.glob("cache/*/*"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert answer(start(kernels, 3)) == ["6", "0"]

    (kernels / "tsdiff/kernels/callee.py").write_text(CALLEE.format(10))
    assert answer(start(kernels, 3)) == ["30", "0"]

    with (kernels / "tsdiff/model/numerics.py").open("a") as constants:
        constants.write("Z_95 = 2.0\n")
    assert answer(start(kernels, 3)) == ["30", "0"]


def test_a_cache_that_cannot_be_written_does_no_harm(kernels):
    (kernels / "file").touch()
    assert answer(start(kernels, 3, cache="file/cache")) == ["6", "0"]
