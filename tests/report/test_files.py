import re

import pytest

from tests.report.datasets import known
from tsdiff.errors import InputError
from tsdiff.report import export, html
from tsdiff.report.files import replacing

NOTHING_DONE = known()[["status", "regret_mean", "regret_se"]].where(False)
WRITERS = {"report": html.write, "export": export.to_csv}


@pytest.fixture(params=WRITERS)
def kind(request):
    return request.param


def test_its_own_earlier_output_is_replaced(tmp_path, kind):
    path = tmp_path / "new folder" / "out"
    for name in ("first", "second"):
        WRITERS[kind](NOTHING_DONE.assign_attrs(name=name), path)
    assert "second" in path.read_text(encoding="utf-8")
    assert list(path.parent.iterdir()) == [path]


def test_nothing_else_is_replaced(tmp_path, kind):
    other = next(write for name, write in WRITERS.items() if name != kind)
    other(NOTHING_DONE, tmp_path / "other")
    (tmp_path / "notes.csv").write_text("study,result\nmine,1\n")
    (tmp_path / "index.html").write_text("<!doctype html>\n<html>mine</html>")
    (tmp_path / "link").symlink_to("notes.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in (*before, tmp_path):
        with pytest.raises(InputError, match=f"is not a tsdiff {kind}"):
            WRITERS[kind](NOTHING_DONE, path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_place_that_cannot_be_written_is_a_plain_error(tmp_path, kind):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        WRITERS[kind](NOTHING_DONE, tmp_path / "file" / "out")
    with pytest.raises(InputError, match="local file"):
        WRITERS[kind](NOTHING_DONE, "s3://bucket/out")


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "out"
    path.write_text("ours")

    def interrupted():
        with replacing(path, "report", re.compile(b"ours"), "utf-8") as file:
            file.write("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["ours"]


@pytest.mark.parametrize("name", ["figure.pdf", "table.XLSX"])
def test_a_name_that_promises_another_format_is_refused(tmp_path, kind, name):
    with pytest.raises(InputError, match="cannot be written: a report is"):
        WRITERS[kind](NOTHING_DONE, tmp_path / name)
    assert not list(tmp_path.iterdir())
